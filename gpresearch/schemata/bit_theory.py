"""What the operators' laws predict for schemata over bit strings: the plan for one run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from gpresearch.bits.masks import Gaps, IndependentMasks, Masks
from gpresearch.core.arrays import Floats, Words
from gpresearch.core.population import Population
from gpresearch.schemata.moments import (
    NO_LAW,
    PAIRWISE,
    child_chances,
    sweep_of,
    tabulate_powers,
    workspace,
)
from gpresearch.schemata.panel import BitPanel

# A schema whose exact sum is larger than this is replayed instead.
MAX_SPLITS = 20_000
MAX_TERMS = 50_000_000
MAX_TERMS_PER_INDIVIDUAL = 1000


@dataclass(frozen=True)
class BitLaws:
    """How strings are varied. `None` stands for an operator that declares no law."""

    masks: Masks | None
    crossover_rate: float
    flip_rate: float | None
    mutation_probability: float
    universal: bool


@lru_cache(maxsize=4096)
def _disruption(masks: Masks | None, gaps: Gaps) -> float:
    return masks.disruption(gaps) if masks else 1.0


@lru_cache(maxsize=256)
def _splits(masks: Masks, gaps: Gaps) -> dict[int, float]:
    return masks.splits(gaps)


class BitTheory:
    """Holland's bound, and the exact chances for one child and for a pair, for a whole panel."""

    def __init__(self, panel: BitPanel, laws: BitLaws, population: int, pool: int) -> None:
        self._panel, self.laws, self._size, self._pool = panel, laws, population, pool
        gaps = [tuple(b - a for a, b in pairwise(schema.loci)) for schema in panel.schemata]
        fixes_any = panel.orders > 0
        # An operator of unknown law is charged with destroying every instance that it touches.
        self.disruption = fixes_any * np.array([_disruption(laws.masks, each) for each in gaps])
        per_mutant = fixes_any if laws.flip_rate is None else panel.orders * laws.flip_rate
        self.survival = (
            1 - laws.crossover_rate * self.disruption - laws.mutation_probability * per_mutant
        )
        self._plan(gaps, population)
        swap_rate = laws.masks.rate if isinstance(laws.masks, IndependentMasks) else 0.0
        self._powers = tabulate_powers(laws.flip_rate or 0.0, swap_rate, int(panel.orders.max()))
        self.complete = not laws.universal and bool((self._spans[:, 0] != NO_LAW).all())

    def _plan(self, gaps: list[Gaps], population: int) -> None:
        """Tabulate the splits of each shape of schema, or mark how else its sum is taken."""
        splits: list[int] = []
        chances: list[float] = []
        spans: dict[Gaps, tuple[int, int]] = {}
        for shape in dict.fromkeys(gaps):
            found = self._splits(shape, population)
            if isinstance(found, int):
                spans[shape] = (found, found)
            else:
                spans[shape] = (len(splits), len(splits) + len(found))
                splits.extend(found)
                chances.extend(found.values())
        width = max(1, -(-int(self._panel.orders.max()) // 64))
        packed = b"".join(split.to_bytes(8 * width, "little") for split in splits)
        self._split_words = np.frombuffer(packed, np.uint64).reshape(-1, width).copy()
        self._split_chances = np.array(chances, np.float64)
        self._spans = np.array([spans[shape] for shape in gaps], np.int64)

    def _splits(self, gaps: Gaps, population: int) -> dict[int, float] | int:
        laws, order = self.laws, len(gaps) + 1
        if laws.masks is None or laws.flip_rate is None:
            return NO_LAW
        if laws.crossover_rate == 0:
            return {}
        classes, count = min(population, 1 << order), laws.masks.split_count(order)
        budget = max(MAX_TERMS, MAX_TERMS_PER_INDIVIDUAL * population) // -(-order // 64)
        if isinstance(laws.masks, IndependentMasks) and not laws.universal and order > 4:
            return PAIRWISE if classes**2 <= budget else NO_LAW
        if count > MAX_SPLITS or count * (population if laws.universal else classes) > budget:
            return NO_LAW
        return _splits(laws.masks, gaps)

    def predictor(self) -> Callable[[Population, Words, Floats | None, Floats], None]:
        """The function that fills in a generation's record, with a workspace of its own."""
        panel, laws = self._panel, self.laws
        fixed = (
            *(panel.starts, panel.rows, panel.alleles),
            *(self._spans, self._split_words, self._split_chances, self._powers, self.survival),
            *(laws.crossover_rate, laws.mutation_probability),
            *workspace(self._size, self._split_words.shape[1], int(panel.orders.max())),
        )

        def predict(_: Population, reading: Words, chances: Floats | None, out: Floats) -> None:
            if chances is None:
                chances, sweep = _UNKNOWN, _INDEPENDENT
            else:
                sweep = sweep_of(chances, self._pool) if laws.universal else _INDEPENDENT
            child_chances(reading, chances, sweep, out, *fixed)

        return predict


_UNKNOWN = np.empty(0)
_INDEPENDENT = np.empty((0, 4))
