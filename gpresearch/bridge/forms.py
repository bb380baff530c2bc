"""Running our compiled operators on a script's individuals, by way of arrays."""

from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from operator import attrgetter, setitem
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from gpresearch.bits import BitCrossover, BitFlip, BitStrings
from gpresearch.bits.space import bits_of
from gpresearch.bridge.copies import is_plain
from gpresearch.bridge.herd import compares_plainly, for_each
from gpresearch.core.arrays import Ints
from gpresearch.core.rng import Rng
from gpresearch.trees.crossover import BelowRoot, TreeCrossover
from gpresearch.trees.nodes import NODE, Limits, Trees, measure_all


@dataclass(frozen=True)
class BitForm:
    genes: tuple[Any, Any]
    """0 and 1, of the script's own type."""

    def can_run(self, part: Any) -> bool:
        return isinstance(part, BitCrossover) or (
            isinstance(part, BitFlip) and part.rate is not None
        )

    def vary(self, rng: Rng, part: Any, individuals: list[Any]) -> bool:
        """Change all of them in place. False if something else has made them unfit for arrays."""
        if (before := bits_of(individuals)) is None:
            return False
        after = part(rng, BitStrings.from_bits(before), None, 1.0).bits()
        changed = np.flatnonzero(before != after)
        rows, loci = np.divmod(changed, before.shape[1])
        owners = map(individuals.__getitem__, rows.tolist())
        genes = map(self.genes.__getitem__, after.ravel()[changed].tolist())
        for_each(setitem, owners, loci.tolist(), genes)
        return True


class _Signatures(NamedTuple):
    """All that a crossover asks of a grammar."""

    info: Ints
    lists: Any


class TreeForm:
    def can_run(self, part: Any) -> bool:
        return isinstance(part, TreeCrossover)

    def vary(self, rng: Rng, part: Any, individuals: list[Any]) -> bool:
        nodes = list(chain.from_iterable(individuals))
        # DEAP's plain crossover heeds types only under a typed root.
        is_typed = individuals[0].root.ret is not object or not isinstance(part, BelowRoot)
        trees = _shapes(individuals, nodes, is_typed)
        trees.nodes["value"] = np.arange(len(nodes))
        children = part(rng, trees, None, 1.0)
        places = children.nodes["value"].astype(np.int64)
        moved = np.fromiter(nodes, object, len(nodes))[places].tolist()
        rows = (moved[start:stop] for start, stop in pairwise(children.starts.tolist()))
        for_each(list.__setitem__, individuals, repeat(slice(None)), rows)
        return True


def heights_of(trees: list[Any]) -> Ints:
    return _shapes(trees, list(chain.from_iterable(trees)), is_typed=False).depths


def _shapes(trees: list[Any], nodes: list[Any], is_typed: bool) -> Trees:
    """Trees with a symbol for each arity and type."""
    ops = np.fromiter(map(attrgetter("arity"), nodes), np.int64, len(nodes))
    arities, codes = int(ops.max()) + 1, {object: 0}
    if is_typed:
        types = list(map(attrgetter("ret"), nodes))
        codes = {each: code for code, each in enumerate(dict.fromkeys(types))}
        ops += arities * np.fromiter(map(codes.__getitem__, types), np.int64, len(nodes))
    info = np.column_stack(np.divmod(np.arange(arities * len(codes)), arities)[::-1])
    packed, starts = np.zeros(len(nodes), NODE), np.cumsum([0, *map(len, trees)])
    packed["op"] = ops
    measure_all(packed, 0, len(nodes), info)
    signatures: Any = _Signatures(info, codes)
    return Trees(packed, starts, signatures, Limits())


Form = BitForm | TreeForm


def form_of(individuals: Any) -> Form | None:
    """None, unless they are bit strings or trees that behave as DEAP's classes do."""
    if not isinstance(individuals, list) or len(set(map(type, individuals))) != 1:
        return None
    sample = individuals[0]
    if not (is_plain(type(sample)) and compares_plainly(getattr(sample, "fitness", None))):
        return None
    if isinstance(sample, gp.PrimitiveTree):
        return TreeForm() if all(individuals) else None
    if bits_of(individuals) is None or len(gene := set(map(type, sample))) != 1:
        return None
    return BitForm(tuple(map(gene.pop(), (0, 1))))
