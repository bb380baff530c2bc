"""Crossovers for strings. Neighbours in the pool mate, and give complementary children."""

from abc import abstractmethod
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from gpresearch.bits.masks import CutMasks, IndependentMasks, Masks
from gpresearch.bits.space import BitSpace
from gpresearch.bits.strings import BitStrings, from_locus, whole_loci
from gpresearch.core.arrays import Ints, Words
from gpresearch.core.intrinsics import ZERO, trailing_zeros
from gpresearch.core.jit import inline, lean_kernel
from gpresearch.core.operators import Variation
from gpresearch.core.population import Lineage
from gpresearch.core.registry import Registry
from gpresearch.core.rng import Rng, below, draw_distinct, next_word, uniform
from gpresearch.core.settings import Count, Probability


class BitCrossover(Variation):
    """A crossover whose law is its distribution of masks."""

    @abstractmethod
    def masks(self, length: int) -> Masks:
        """The law on strings of this length."""

    def suited_to(self, space: BitSpace) -> Self:
        """This crossover, with whatever it takes from the problem's strings."""
        return self


CROSSOVERS = Registry("crossover", BitCrossover)  # type: ignore[type-abstract]


class CutCrossover(BitCrossover):
    """Cuts both parents at the same places. A cut at c lies after the first c bits."""

    @abstractmethod
    def cuts_and_sites(self, length: int) -> tuple[int, int]:
        """How many distinct cuts are drawn, and from 1 up to which place."""

    def masks(self, length: int) -> Masks:
        return CutMasks(*self.cuts_and_sites(length))

    def __call__(self, rng: Rng, pool: BitStrings, lineage: Lineage, chance: float) -> BitStrings:
        cuts, sites = self.cuts_and_sites(pool.length)
        _cut_and_swap(rng, pool.words, chance, np.empty(cuts, np.int64), sites, pool.width)
        return pool


@CROSSOVERS.register
class OnePoint(CutCrossover):
    """Swap the tails after one cut, drawn from 1..L-1."""

    name = "one_point"

    def cuts_and_sites(self, length: int) -> tuple[int, int]:
        return min(1, length - 1), length - 1


@CROSSOVERS.register
class TwoPoint(CutCrossover):
    """Swap what lies between two distinct cuts, drawn from 1..L as DEAP's cxTwoPoint does."""

    name = "two_point"

    def cuts_and_sites(self, length: int) -> tuple[int, int]:
        return min(2, length), length


@CROSSOVERS.register
class NPoint(CutCrossover):
    """Alternate between the parents at distinct cuts, drawn from 1..L-1."""

    name = "n_point"
    positional = ("points",)
    points: Annotated[Count, Field(le=1000)] = 3
    """The number of cuts; a shorter string is cut at all its L-1 places."""

    def cuts_and_sites(self, length: int) -> tuple[int, int]:
        return min(self.points, length - 1), length - 1


@CROSSOVERS.register
class Uniform(BitCrossover):
    """Swap each position independently."""

    name = "uniform"
    positional = ("swap_rate",)
    swap_rate: Probability = 0.5
    """The chance that one position is swapped, in a pair that is crossed."""

    def masks(self, length: int) -> Masks:
        return IndependentMasks(self.swap_rate)

    def __call__(self, rng: Rng, pool: BitStrings, lineage: Lineage, chance: float) -> BitStrings:
        _swap_at_random(rng, pool.words, chance, round(self.swap_rate * 2**53), pool.width)
        return pool


@CROSSOVERS.register
class NoCrossover(CutCrossover):
    """Leave the parents as they are."""

    name = "none"

    def cuts_and_sites(self, length: int) -> tuple[int, int]:
        return 0, length


@CROSSOVERS.register
class Overwriting(OnePoint):
    """Faulty on purpose, as a negative control: claims one_point, but the children are twins.

    It is what comes of writing over the first parent and then copying from it.
    """

    name = "faulty_overwriting"

    def __call__(self, rng: Rng, pool: BitStrings, lineage: Lineage, chance: float) -> BitStrings:
        _overwrite(rng, pool.words, chance, pool.length, pool.width)
        return pool


@inline
def _swap(words: Words, pair: int, word: int, mask: np.uint64) -> None:
    first, second, column = np.uint64(2 * pair), np.uint64(2 * pair + 1), np.uint64(word)
    difference = (words[first, column] ^ words[second, column]) & mask
    words[first, column] ^= difference
    words[second, column] ^= difference


@inline
def swap_tails(words: Words, pair: int, cut: int) -> None:
    """Exchange everything after the first `cut` bits between rows 2 pair and 2 pair + 1."""
    for word in range(words.shape[1]):
        _swap(words, pair, word, from_locus(word, cut))


@inline
def swap_between(words: Words, pair: int, start: int, stop: int) -> None:
    for word in range(start >> 6, ((stop - 1) >> 6) + 1):
        _swap(words, pair, word, from_locus(word, start) & ~from_locus(word, stop))


@lean_kernel
def _cut_and_swap(
    rng: Rng, words: Words, chance: float, drawn: Ints, sites: int, width: int
) -> None:
    for pair in range(len(words) // 2):
        # A pair that is not crossed is cut past its end, which spares an unpredictable branch.
        shift = (uniform(rng) >= chance) * 64 * words.shape[1]
        draw_distinct(rng, drawn, sites)
        for index in range(len(drawn)):
            swap_tails(words, pair, width * drawn[index] + shift)


@lean_kernel
def _swap_at_random(rng: Rng, words: Words, chance: float, numerator: int, width: int) -> None:
    """Each bit of a mask is 1 with chance numerator / 2^53, built up one binary digit at a time."""
    lowest = trailing_zeros(np.uint64(numerator))
    for pair in range(len(words) // 2):
        if uniform(rng) < chance:
            for word in range(words.shape[1]):
                mask = ~ZERO if numerator >> 53 else ZERO
                undecided = ~ZERO
                digit = 52
                while digit >= lowest and undecided:
                    settled = undecided & next_word(rng)
                    if (numerator >> digit) & 1:
                        mask |= settled
                    undecided ^= settled
                    digit -= 1
                _swap(words, pair, word, whole_loci(mask, width))


@lean_kernel
def _overwrite(rng: Rng, words: Words, chance: float, length: int, width: int) -> None:
    for pair in range(len(words) // 2):
        if uniform(rng) < chance:
            swap_tails(words, pair, width * below(rng, length))
            for word in range(words.shape[1]):
                words[2 * pair, word] = words[2 * pair + 1, word]
