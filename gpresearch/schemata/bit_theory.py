"""What the operators' laws predict for schemata over strings: the plan for one run."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from gpresearch.bits.masks import Gaps, IndependentMasks, Masks
from gpresearch.core.arrays import Floats, Words
from gpresearch.core.population import Brood, Population
from gpresearch.core.schedules import Rate, any_scheduled, rate_at
from gpresearch.schemata import counting, pair_moments
from gpresearch.schemata.moments import (
    NO_LAW,
    PAIRWISE,
    child_chances,
    sweep_of,
    tabulate_powers,
    workspace,
)
from gpresearch.schemata.panel import BitPanel
from gpresearch.schemata.tracker import Predict

# A schema whose exact sum is larger than this is replayed instead.
MAX_SPLITS = 20_000
MAX_TERMS = 50_000_000
MAX_TERMS_PER_INDIVIDUAL = 1000


@dataclass(frozen=True)
class BitLaws:
    """How strings are varied. `None` stands for an operator that declares no law."""

    masks: Masks | None
    crossover_rate: Rate
    flip_rate: Rate | None
    """The highest, if it depends on the parents."""
    mutation_probability: Rate
    universal: bool
    rates_by_distance: Floats | None = None

    def at(self, generation: int) -> Any:
        """These laws with plain numbers for rates."""
        return replace(
            self,
            crossover_rate=rate_at(self.crossover_rate, generation),
            flip_rate=self.flip_rate and rate_at(self.flip_rate, generation),
            mutation_probability=rate_at(self.mutation_probability, generation),
        )


@lru_cache(maxsize=4096)
def _disruption(masks: Masks | None, gaps: Gaps) -> float:
    return masks.disruption(gaps) if masks else 1.0


@lru_cache(maxsize=256)
def _splits(masks: Masks, gaps: Gaps) -> dict[int, float]:
    return masks.splits(gaps)


class BitTheory:
    """Holland's bound, and the exact chances for one child and for a pair, for a whole panel."""

    def __init__(self, panel: BitPanel, laws: BitLaws, brood: Brood) -> None:
        self._panel, self.laws = panel, laws
        self._size, self._children, self._pool = brood.population, brood.children, brood.pool
        gaps = [laws.masks.gaps(each.loci) if laws.masks else () for each in panel.schemata]
        self._highest, self._others = int(panel.orders.max()), len(panel.space.alphabet) - 1
        # An operator of unknown law is charged with destroying every instance that it touches.
        self.disruption = (panel.orders > 0) * np.array(
            [_disruption(laws.masks, each) for each in gaps]
        )
        self._plan(gaps)
        self.complete = not laws.universal and bool((self._spans[:, 0] != NO_LAW).all())
        self.newcomer = panel.chances

    def survival(self, generation: int) -> Floats:
        """The bound's chance that an instance comes through variation."""
        laws, orders = self.laws, self._panel.orders
        flips = (
            orders > 0 if laws.flip_rate is None else orders * rate_at(laws.flip_rate, generation)
        )
        crossing = rate_at(laws.crossover_rate, generation)
        survival: Floats = (
            1 - crossing * self.disruption - rate_at(laws.mutation_probability, generation) * flips
        )
        return survival

    def _plan(self, gaps: list[Gaps]) -> None:
        """Tabulate the splits of each shape of schema, or mark how else its sum is taken."""
        splits: list[int] = []
        chances: list[float] = []
        spans: dict[Gaps, tuple[int, int]] = {}
        for shape in dict.fromkeys(gaps):
            found = self._splits(shape)
            if isinstance(found, int):
                spans[shape] = (found, found)
            else:
                spans[shape] = (len(splits), len(splits) + len(found))
                splits.extend(found)
                chances.extend(found.values())
        width = max(1, -(-self._highest // 64))
        packed = b"".join(split.to_bytes(8 * width, "little") for split in splits)
        self._split_words = np.frombuffer(packed, np.uint64).reshape(-1, width).copy()
        self._split_chances = np.array(chances, np.float64)
        self._spans = np.array([spans[shape] for shape in gaps], np.int64)

    def _splits(self, gaps: Gaps) -> dict[int, float] | int:
        laws, order, population = self.laws, len(gaps) + 1, self._size
        if laws.masks is None or laws.flip_rate is None:
            return NO_LAW
        count = laws.masks.split_count(gaps) if laws.crossover_rate else 0
        if laws.rates_by_distance is not None:
            terms = population * (population + 1) // 2 * (count + 1)
            if (
                laws.universal
                or order > pair_moments.HIGHEST_ORDER
                or terms > pair_moments.MAX_TERMS
            ):
                return NO_LAW
        elif count:
            classes = min(population, 1 << order)
            budget = max(MAX_TERMS, MAX_TERMS_PER_INDIVIDUAL * population) // -(-order // 64)
            if isinstance(laws.masks, IndependentMasks) and not laws.universal and order > 4:
                return PAIRWISE if classes**2 <= budget else NO_LAW
            if count > MAX_SPLITS or count * (population if laws.universal else classes) > budget:
                return NO_LAW
        return _splits(laws.masks, gaps) if count else {}

    def _rates(self, generation: int) -> tuple[Floats, Floats, float, float]:
        """The arguments of `child_chances` that a schedule changes."""
        laws = self.laws
        swap_rate = laws.masks.rate if isinstance(laws.masks, IndependentMasks) else 0.0
        flip = rate_at(laws.flip_rate or 0.0, generation)
        return (
            tabulate_powers(1 - flip, flip / self._others, swap_rate, self._highest),
            self.survival(generation),
            rate_at(laws.crossover_rate, generation),
            rate_at(laws.mutation_probability, generation),
        )

    def predictor(self) -> Predict:
        """The function that fills in a generation's record, with a workspace of its own."""
        panel, laws = self._panel, self.laws
        shapes = (panel.starts, panel.rows, panel.alleles)
        sums = (*shapes, self._spans, self._split_words, self._split_chances)
        if laws.rates_by_distance is not None:
            return self._over_pairs(sums, laws.rates_by_distance)
        room = workspace(self._size, self._split_words.shape[1], self._highest)
        varies = any_scheduled(laws.crossover_rate, laws.flip_rate, laws.mutation_probability)
        may_mate_once = laws.universal and self._children == self._pool == self._size // 2 * 2
        fixed = (*sums, *self._rates(0), *room)

        def predict(now: Population, reading: Words, chances: Floats | None, out: Floats) -> None:
            if chances is None:
                chances, sweep = _UNKNOWN, _INDEPENDENT
            else:
                sweep = sweep_of(chances, self._pool) if laws.universal else _INDEPENDENT
            rest: Any = (*sums, *self._rates(now.generation), *room) if varies else fixed
            child_chances(reading, chances, sweep, out, *rest)
            if may_mate_once and len(chances) and chances.min() == chances.max():
                at = laws.at(now.generation)
                flip = np.array([at.flip_rate], float)
                rest = (flip, self._others, at.crossover_rate, at.mutation_probability)
                pair_moments.spread_of_one_mating(reading, self._size, out, *sums, *rest)

        return predict

    def _over_pairs(self, sums: Any, rates: Floats) -> Predict:
        has_sums = (self._spans[:, 0] != NO_LAW).any()

        def predict(now: Population, reading: Words, chances: Floats | None, out: Floats) -> None:
            out[counting.SURVIVAL] = self.survival(now.generation)
            if chances is not None and has_sums:
                strings, laws = now.genomes, self.laws.at(now.generation)
                rest: Any = (
                    *sums,
                    rates,
                    self._others,
                    laws.crossover_rate,
                    laws.mutation_probability,
                )
                pair_moments.chances_over_pairs(
                    reading, chances, strings.words, strings.width, out, *rest
                )

        return predict


_UNKNOWN = np.empty(0)
_INDEPENDENT = np.empty((0, 4))
