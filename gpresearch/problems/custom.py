"""A fitness function of the user's own, over bit strings."""

from collections.abc import Iterator, Mapping, Set, Sized
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from gpresearch.bits import BitStrings
from gpresearch.core.arrays import Floats
from gpresearch.core.errors import UserCodeError, brief
from gpresearch.core.settings import at_key
from gpresearch.core.usercode import Function
from gpresearch.core.userfiles import FAILURES, describe_failure
from gpresearch.problems.base import PROBLEMS, BitProblem
from gpresearch.problems.returned import as_fitness, score_each

# Unpacked bits take 64 times the room, so a large population is handed over in slices.
MAX_BATCH_BITS = 2**24
_CACHED_BITS = 2**15


class _Bits(np.ndarray):
    """An array that a Python loop goes through as fast as through a list.

    NumPy makes a scalar object for each element, which would cost `sum(bits)` or
    `zip(weights, bits)` many times what the rest of the run does.
    """

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        plain = self.ndim == 1 and self.dtype.kind == "i"
        return iter(self.tolist()) if plain else super().__iter__()

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array


@PROBLEMS.register
class BitString(BitProblem):
    """Your own fitness function. It gets a copy of the string, as an int64 array of 0s and 1s."""

    name = "bit_string"
    positional = ("length", "fitness")
    fitness: Annotated[Function, Field(description="The function, written 'file.py:name'.")]
    minimize: bool = False
    """Whether lower fitness is better."""
    batch: bool = False
    """Whether the function takes a matrix, one string to a row, and returns a value for each."""
    noisy: bool = False
    """Whether to score a child afresh even if it equals its parent."""

    @model_validator(mode="after")
    def _callable_with_bits(self) -> Self:
        with at_key("fitness"):
            self.fitness.require_arguments("bits")
        return self

    @property
    def minimizes(self) -> bool:
        return self.minimize

    @property
    def reuses_scores(self) -> bool:
        return not (self.noisy or self.batch)

    @property
    def runs_user_code(self) -> bool:
        return True

    def evaluate(self, genomes: BitStrings) -> Floats:
        fitness = np.empty(len(genomes))
        step = max(1, (MAX_BATCH_BITS if self.batch else _CACHED_BITS) // self.length)
        for start in range(0, len(genomes), step):
            some = BitStrings(genomes.words[start : start + step], self.length)
            fitness[start : start + step] = self._score(some)
        return fitness

    def _score(self, genomes: BitStrings) -> Floats:
        def show(index: int) -> str:
            return f"chromosome {genomes.text(index)}"

        bits = genomes.bits().astype(np.int64)
        if not self.batch:
            return score_each(self.fitness, bits.view(_Bits), show)
        try:
            values = self.fitness.call(bits)
        except FAILURES as error:
            # Batches of one find the chromosome to blame, if there is a single one.
            culprit = next((i for i in range(len(genomes)) if self._fails_on(genomes, i)), None)
            where = f"a batch of {len(genomes)} chromosomes" if culprit is None else show(culprit)
            raise UserCodeError(
                f"fitness function {self.fitness} raised {describe_failure(error)} on {where}"
            ) from error
        is_list = (
            np.iterable(values)
            and isinstance(values, Sized)
            and not isinstance(values, Mapping | Set)
        )
        if not is_list or len(values) != len(genomes):
            raise UserCodeError(
                f"fitness function {self.fitness} has batch = true, so it should return one value "
                f"for each of {len(genomes)} rows, but returned {brief(values)}"
            )
        return as_fitness(self.fitness, values, show)

    def _fails_on(self, genomes: BitStrings, index: int) -> bool:
        try:
            self.fitness.call(genomes.bits(index, index + 1).astype(np.int64))
        except FAILURES:
            return True
        return False
