"""Crossovers that keep fields whole: the numbers of a coding, the rows of a matrix, or rules."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from gpresearch.bits.crossover import CROSSOVERS, BitCrossover, swap_between
from gpresearch.bits.masks import CutMasks, FieldMasks, IndependentMasks, Masks, OneOfMasks
from gpresearch.bits.space import BitSpace
from gpresearch.bits.strings import BitStrings
from gpresearch.core.arrays import Ints, Words
from gpresearch.core.errors import SettingsError
from gpresearch.core.jit import lean_kernel
from gpresearch.core.population import Lineage
from gpresearch.core.rng import Rng, below, draw_distinct, uniform
from gpresearch.core.settings import Count, Probability


class FieldCrossover(BitCrossover):
    widths: Count | list[Count] | None = None
    """The loci in each field, or one number for all. By default the problem's own fields."""

    def suited_to(self, space: BitSpace) -> Self:
        widths = self.widths or list(space.fields)
        if not widths:
            raise SettingsError(
                "required, as this problem's strings have no fields of their own.", "widths"
            )
        if isinstance(widths, int):
            widths = [widths] * max(1, space.length // widths)
        if sum(widths) != space.length:
            raise SettingsError(
                f"the fields cover {sum(widths):,} loci, but genomes have {space.length:,}.",
                "widths",
            )
        return type(self)(**dict(self) | {"widths": widths})

    @cached_property
    def edges(self) -> Ints:
        """Where each field starts, and then where the last one ends."""
        assert isinstance(self.widths, list)
        return np.cumsum([0, *self.widths])

    @property
    def count(self) -> int:
        return len(self.edges) - 1

    def _by_field(self, masks: CutMasks | IndependentMasks | OneOfMasks) -> Masks:
        return FieldMasks(masks, tuple(self.edges.tolist()))


@CROSSOVERS.register
class BetweenFields(FieldCrossover):
    """Alternate between the parents at distinct cuts, which fall only between fields."""

    name = "fields"
    aliases = ("between_fields", "field_point")
    positional = ("points",)
    points: Annotated[Count, Field(le=1000)] = 1
    """The number of cuts; with too few fields, there is one between each two."""

    def masks(self, length: int) -> Masks:
        return self._by_field(CutMasks(min(self.points, self.count - 1), self.count - 1))

    def __call__(self, rng: Rng, pool: BitStrings, lineage: Lineage, chance: float) -> BitStrings:
        drawn = np.empty(min(self.points, self.count - 1), np.int64)
        _cut_between(rng, pool.words, chance, self.edges, pool.width, drawn)
        return pool


@CROSSOVERS.register
class SwapFields(FieldCrossover):
    """Exchange one row or field, drawn at random (Miller, Todd and Hegde, 1989)."""

    name = "rows"
    aliases = ("row", "swap_fields", "swap_rows")
    swap_rate: Probability | None = None
    """Instead, exchange each field independently, with this chance."""

    def masks(self, length: int) -> Masks:
        one = self.swap_rate is None
        return self._by_field(
            OneOfMasks(self.count) if one else IndependentMasks(self.swap_rate or 0)
        )

    def __call__(self, rng: Rng, pool: BitStrings, lineage: Lineage, chance: float) -> BitStrings:
        rate = -1.0 if self.swap_rate is None else self.swap_rate
        _swap_fields(rng, pool.words, chance, self.edges, pool.width, rate)
        return pool


@lean_kernel
def _cut_between(
    rng: Rng, words: Words, chance: float, edges: Ints, width: int, drawn: Ints
) -> None:
    for pair in range(len(words) // 2):
        if uniform(rng) < chance:
            draw_distinct(rng, drawn, len(edges) - 2)
            for index in range(len(drawn)):
                swap_between(words, pair, width * edges[drawn[index]], width * edges[-1])


@lean_kernel
def _swap_fields(
    rng: Rng, words: Words, chance: float, edges: Ints, width: int, rate: float
) -> None:
    """A negative rate stands for exactly one field."""
    for pair in range(len(words) // 2):
        if uniform(rng) < chance:
            first = below(rng, len(edges) - 1) if rate < 0 else 0
            for field in range(first, first + 1 if rate < 0 else len(edges) - 1):
                if rate < 0 or uniform(rng) < rate:
                    swap_between(words, pair, width * edges[field], width * edges[field + 1])
