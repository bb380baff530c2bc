"""Boolean functions, learned from their whole truth table. Fitness counts the right cases."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.settings import Count
from gpresearch.problems.base import PROBLEMS
from gpresearch.problems.cases import CaseProblem
from gpresearch.problems.programs import Primitives
from gpresearch.trees import Trees


class BooleanProblem(CaseProblem):
    packed = True

    @abstractmethod
    def truth(self, bits: Array) -> Array:
        """The right output for each column of `bits`, which has a row for each variable."""

    @property
    def case_count(self) -> int:
        return 1 << len(self.variables)

    @property
    def optimum(self) -> float:
        return float(self.case_count)

    @cached_property
    def table(self) -> tuple[Floats, Floats]:
        # A table of fewer than 64 cases is repeated to fill its word.
        cases = np.arange(max(self.case_count, 64))
        bits = np.array([(cases >> index) & 1 for index in range(len(self.variables))], np.uint8)
        words = np.packbits(np.vstack((bits, self.truth(bits))), axis=1, bitorder="little")
        cells = words.view(np.float64)
        return np.ascontiguousarray(cells[:-1].T), cells[-1]

    def evaluate(self, genomes: Trees) -> Floats:
        wrong = self.interpreter.errors(genomes, *self.table)
        return self.case_count - wrong / max(1, 64 // self.case_count)

    def case_errors(self, genomes: Trees) -> Floats:
        inputs, target = self.table
        wrong = self.interpreter.outputs(genomes, inputs).view(np.uint8) ^ target.view(np.uint8)
        return np.unpackbits(wrong, 1, self.case_count, "little").astype(np.float64)


@PROBLEMS.register
class Parity(BooleanProblem):
    """Even parity: true if an even number of the inputs are."""

    name = "parity"
    aliases = ("even_parity",)
    positional = ("bits",)
    bits: Annotated[Count, Field(le=22)] = 5
    """The number of inputs."""
    primitives: Primitives = ("and", "or", "nand", "nor")

    @property
    def variables(self) -> list[str]:
        return [f"x{index}" for index in range(self.bits)]

    def truth(self, bits: Array) -> Array:
        even: Array = 1 - np.bitwise_xor.reduce(bits)
        return even


@PROBLEMS.register
class Multiplexer(BooleanProblem):
    """The first inputs, x0 the lowest, spell in binary which of the others is the output."""

    name = "multiplexer"
    positional = ("address_bits",)
    address_bits: Annotated[Count, Field(le=4)] = 2
    """2 gives the 6-multiplexer, and 3 the 11-multiplexer."""
    primitives: Primitives = ("and", "or", "not", "if")

    @property
    def variables(self) -> list[str]:
        return [f"x{index}" for index in range(self.address_bits + 2**self.address_bits)]

    def truth(self, bits: Array) -> Array:
        address = 2 ** np.arange(self.address_bits) @ bits[: self.address_bits]
        chosen: Array = bits[self.address_bits + address, np.arange(bits.shape[1])]
        return chosen
