"""What a function in a toolbox is, as far as that can be told from outside."""

import inspect
from functools import lru_cache, partial
from typing import Any, NamedTuple

from deap import gp

from gpresearch import bits, trees
from gpresearch.core.errors import SettingsError
from gpresearch.engine.operators import choose, unwrap
from gpresearch.engine.stock import stock_of
from gpresearch.selection import SELECTIONS

_FOR_STRINGS: dict[str, Any] = {
    "selection": SELECTIONS,
    "crossover": bits.CROSSOVERS,
    "mutation": bits.MUTATIONS,
}
_FOR_TREES: dict[str, Any] = _FOR_STRINGS | {
    "crossover": trees.CROSSOVERS,
    "mutation": trees.MUTATIONS,
}
_LIMITED = gp.staticLimit(len, 1)(len).__code__


def law_of(role: str, function: Any, or_claim: bool, for_trees: bool = False) -> Any:
    """Our operator with the distribution of one of DEAP's; or the one that a function claims."""
    inner, claim, keys = unwrap(function)
    registry = (_FOR_TREES if for_trees else _FOR_STRINGS)[role]
    if claim is not None and or_claim:
        law = choose(role, function, registry).law
        lacks_rate = isinstance(law, bits.BitFlip) and law.rate is None
        return bits.BitFlip(rate=keys.get("indpb")) if lacks_rate else law
    stock = stock_of(inner)
    if stock and stock.registry is registry and keys.keys() == stock.parameters.keys():
        try:
            return _stock_law(role, inner, **keys)
        except (SettingsError, TypeError):  # such as a chance above 1, which DEAP takes for 1
            pass
    return None


@lru_cache(maxsize=64)
def _stock_law(role: str, function: Any, **keys: Any) -> Any:
    stock = stock_of(function)
    assert stock is not None
    return choose(role, partial(function, **keys), stock.registry).law


class StaticLimit(NamedTuple):
    function: Any
    key: Any
    most: Any


def limit_of(function: Any) -> StaticLimit | None:
    """The parts of an operator that `gp.staticLimit` has decorated."""
    inner, claim, keys = unwrap(function)
    if claim is not None or getattr(inner, "__code__", None) is not _LIMITED:
        return None
    held = inspect.getclosurevars(inner).nonlocals
    if not held.keys() >= {"key", "max_value"}:
        return None
    return StaticLimit(partial(inner.__wrapped__, **keys), held["key"], held["max_value"])
