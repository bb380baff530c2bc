"""The grammatical encoding of Kitano (1990)."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from gpresearch.bits import BitSpace, BitStrings
from gpresearch.core.arrays import Array, Floats
from gpresearch.core.settings import Count
from gpresearch.problems.base import PROBLEMS
from gpresearch.problems.networks import grammar
from gpresearch.problems.networks.base import Hidden, Momentum, NetworkProblem, Rate


@PROBLEMS.register
class Kitano(NetworkProblem):
    """A neural network's links, grown by Kitano's grammar; its error is minimised."""

    name = "kitano"
    hidden: Hidden | None = None
    """As for network. By default enough to fill the matrix, and at least half its side."""
    learning_rate: Rate | None = None
    """By default 0.1, or less where the inputs are strongly correlated."""
    momentum: Momentum = 0.9
    """The share of each change of the weights that carries over into the next."""
    productions: Annotated[Count, Field(le=10_000)] = 4
    """The groups of five symbols that follow the rule for S."""
    terminals: dict[str, Any] | None = None
    """Your own subnets for any of a to p, as squares of 0s and 1s: { b = ["01", "10"] }."""

    @field_validator("terminals")
    @classmethod
    def _as_text(cls, terminals: dict[str, Any] | None) -> dict[str, Any] | None:
        """Checked before the data is read, and kept in a form that a study file can hold."""
        grammar.blocks_from(terminals)
        return terminals and {key: grammar.rows_of(key, rows) for key, rows in terminals.items()}

    @cached_property
    def _blocks(self) -> Array:
        return grammar.blocks_from(self.terminals)

    @property
    def _matrix_size(self) -> int:
        return max(self._blocks.size, super()._matrix_size)

    def hidden_units(self, inputs: int, outputs: int) -> int | list[int]:
        side = 4 * self._blocks.shape[1]
        return max(side - inputs - outputs, side // 2) if self.hidden is None else self.hidden

    @cached_property
    def space(self) -> BitSpace:
        groups = (grammar.GROUP,) * (1 + self.productions)
        return BitSpace(sum(groups), grammar.ALPHABET, fields=groups)

    @property
    def defaults(self) -> dict[str, Any]:
        return {"crossover": "n_point", "mutation": "hamming"}

    def matrices(self, genomes: BitStrings) -> Array:
        """The grown matrix is repeated like a tile, as far as the network needs."""
        grown = grammar.matrices_of(genomes.bits(), self._blocks)
        places = np.arange(self.layout.units) % grown.shape[1]
        rows: Array = grown.take(places[self.layout.inputs :], 1)
        return rows[:, :, places[: -self.layout.outputs]]

    def learning(self, genomes: BitStrings) -> tuple[Floats, Floats]:
        rate = self.learning_rate or self._safe_rate
        return np.full(len(genomes), rate), np.full(len(genomes), self.momentum)

    def decoded(self, genomes: BitStrings) -> str:
        return f"{grammar.canonical(genomes.bits(0, 1))}: {super().decoded(genomes)}"
