"""Hinton and Nowlan's (1987) model of how learning can guide evolution."""

import math
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from gpresearch.bits import BitSpace, BitStrings
from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.intrinsics import ALL_ONES, ONE, ZERO, popcount
from gpresearch.core.jit import lean_kernel
from gpresearch.core.rng import Rng, uniform
from gpresearch.core.settings import Count, Number
from gpresearch.problems.base import PROBLEMS, StringProblem

# Beyond this, the chance of a right guess is too small for a float.
MAX_LOCI = 1000
# Of the places 0, 1 and 2 that a locus's byte can hold, only that of "?" has this bit.
_UNDECIDED_BITS = np.uint64(0x0202020202020202)


def _as_target(target: Any) -> str:
    listed = isinstance(target, list | tuple | np.ndarray)
    text = "".join(map(str, target)) if listed else target
    if not isinstance(text, str) or not 0 < len(text) <= MAX_LOCI or text.strip("01"):
        raise SettingsError(
            f'should be 1 to {MAX_LOCI:,} 0s and 1s in quotes, such as "0110"; got {brief(target)}.'
        )
    return text


@PROBLEMS.register
class HintonNowlan(StringProblem):
    """A needle in a haystack, where each locus marked ? is guessed anew in every trial of life."""

    name = "hinton_nowlan"
    positional = ("length",)
    length: Annotated[Count, Field(le=MAX_LOCI)] | None = None
    """The number of loci. By default 20, or the target's."""
    target: Annotated[str, BeforeValidator(_as_target)] | None = None
    """The one good setting. By default all ones."""
    trials: Annotated[Count, Field(le=10**9)] = 1000
    """The guesses in a lifetime."""
    gain: Annotated[Number, Field(gt=0, le=1e9)] = 19.0
    """Fitness is 1, plus this times the share of the trials that are left after success."""
    learning: bool = True
    """Without it there is no ?, and only the target itself gains anything."""

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.target and self.length not in (None, len(self.target)):
            raise SettingsError(
                f"has {len(self.target)} loci, but the length is {self.length}.", "target"
            )
        return self

    @cached_property
    def needle(self) -> str:
        return self.target or "1" * (self.length or 20)

    @cached_property
    def space(self) -> BitSpace:
        length = len(self.needle)
        return BitSpace(length, "01?", (0.25, 0.25, 0.5)) if self.learning else BitSpace(length)

    @property
    def optimum(self) -> float:
        return 1 + self.gain

    @property
    def defaults(self) -> dict[str, Any]:
        return {
            "population": 1000,
            "selection": "roulette",
            "crossover": "one_point",
            "crossover_rate": 1.0,
            "mutation_rate": 0.0,
        }

    @property
    def is_noisy(self) -> bool:
        return self.learning

    @cached_property
    def _needle_words(self) -> Words:
        words: Words = self.space.pack([self.needle]).words[0]
        return words

    def _alleles(self, genomes: BitStrings) -> Ints:
        """Two rows: each genome's incorrect loci, and its undecided ones."""
        counts = np.empty((2, len(genomes)), np.int64)
        _count(
            genomes.words, self._needle_words, _UNDECIDED_BITS if self.learning else ZERO, counts
        )
        return counts

    @cached_property
    def _log_misses(self) -> Floats:
        """For each number of undecided loci, the logarithm of the chance that a guess fails."""
        return np.array([-math.inf, *(math.log1p(-(0.5**n)) for n in range(1, MAX_LOCI + 1))])

    @cached_property
    def _expected(self) -> Floats:
        """For each number of undecided loci. Trial t is used if the t - 1 before it failed."""
        guess = np.ldexp(1.0, -np.arange(MAX_LOCI + 1))
        # The chance of success in so many trials, by doubling: expm1 depends on the machine.
        found = np.zeros_like(guess)
        for digit in f"{self.trials:b}":
            found *= 2 - found
            found += int(digit) * guess * (1 - found)
        used = found / guess
        used[0] = 0
        expected: Floats = 1 + self.gain * np.maximum(0, 1 - used / self.trials)
        return expected

    def evaluate(self, genomes: BitStrings) -> Floats:
        """The expectation of `noisy_fitness`."""
        incorrect, undecided = self._alleles(genomes)
        return np.where(incorrect, 1.0, self._expected[undecided])

    def noisy_fitness(self, rng: Rng, genomes: BitStrings) -> Floats:
        fitness = np.empty(len(genomes))
        _live(rng, self._alleles(genomes), self._log_misses, self.trials, self.gain, fitness)
        return fitness

    def measures(self, genomes: BitStrings) -> dict[str, float]:
        incorrect, undecided = self._alleles(genomes).sum(axis=1).tolist()
        loci = len(genomes) * genomes.length
        return {
            "correct_alleles": (loci - incorrect - undecided) / loci,
            "incorrect_alleles": incorrect / loci,
            "undecided_alleles": undecided / loci,
        }

    def decoded(self, genomes: BitStrings) -> str:
        incorrect, undecided = self._alleles(genomes.head(1))[:, 0].tolist()
        return (
            f"{genomes.length - incorrect - undecided} loci correct, {incorrect} incorrect and "
            f"{undecided} undecided; expected fitness {self.evaluate(genomes.head(1))[0]:.4g}"
        )

    def picture(self, genomes: BitStrings) -> dict[str, Any]:
        return {
            "kind": "genotype",
            "genotype": genomes.text(0),
            "target": self.needle,
            "expected_fitness": float(self.evaluate(genomes.head(1))[0]),
        }


@lean_kernel
def _count(words: Words, needle: Words, undecided_bits: np.uint64, counts: Ints) -> None:
    for row in range(len(words)):
        incorrect, undecided = 0, 0
        for word in range(len(needle)):
            open_loci = words[row, word] & undecided_bits
            decided = ALL_ONES ^ open_loci ^ (open_loci >> ONE)
            incorrect += popcount((words[row, word] ^ needle[word]) & decided)
            undecided += popcount(open_loci)
        counts[0, row], counts[1, row] = incorrect, undecided


@lean_kernel
def _live(
    rng: Rng, alleles: Ints, log_misses: Floats, trials: int, gain: float, fitness: Floats
) -> None:
    """The trial of success is geometric. Who is born right needs none."""
    for row in range(len(fitness)):
        used = float(trials) if alleles[0, row] else 0.0
        if alleles[1, row] and not alleles[0, row]:
            used = 1 + np.floor(math.log(1.0 - uniform(rng)) / log_misses[alleles[1, row]])
        fitness[row] = 1 + gain * max(0.0, 1 - used / trials)
