"""The two problems of runtime theory."""

import numpy as np

from gpresearch.bits import BitStrings
from gpresearch.core.arrays import Floats, Words
from gpresearch.core.intrinsics import popcount, trailing_zeros
from gpresearch.core.jit import lean_kernel
from gpresearch.problems.base import PROBLEMS, BitProblem, Length


class _AllOnes(BitProblem):
    length: Length = 100

    @property
    def optimum(self) -> float:
        return float(self.length)


@PROBLEMS.register
class OneMax(_AllOnes):
    """The number of ones."""

    name = "onemax"

    def evaluate(self, genomes: BitStrings) -> Floats:
        fitness = np.empty(len(genomes.words))
        _count_ones(genomes.words, fitness)
        return fitness


@PROBLEMS.register
class LeadingOnes(_AllOnes):
    """The number of ones before the first zero."""

    name = "leading_ones"

    def evaluate(self, genomes: BitStrings) -> Floats:
        fitness = np.empty(len(genomes.words))
        _count_leading_ones(genomes.words, fitness)
        return fitness


@lean_kernel
def _count_ones(words: Words, fitness: Floats) -> None:
    for row in range(len(words)):
        ones = 0
        for word in range(words.shape[1]):
            ones += popcount(words[row, word])
        fitness[row] = ones


@lean_kernel
def _count_leading_ones(words: Words, fitness: Floats) -> None:
    for row in range(len(words)):
        ones = 0
        for word in range(words.shape[1]):
            ones += trailing_zeros(~words[row, word])
            if ones < 64 * (word + 1):
                break
        fitness[row] = ones
