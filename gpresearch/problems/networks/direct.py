"""The direct encoding of Miller, Todd and Hegde (1989): a bit for each possible link."""

from functools import cached_property
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field

from gpresearch.bits import BitSpace, BitStrings
from gpresearch.bits.codings import Real
from gpresearch.core.arrays import Array, Floats
from gpresearch.core.errors import SettingsError
from gpresearch.problems.base import PROBLEMS
from gpresearch.problems.networks.base import (
    BY_SHAPE,
    ONE,
    SEVERAL,
    Hidden,
    Momentum,
    NetworkProblem,
    Rate,
)

GENE_BITS = 6

T = TypeVar("T")
OrRange = Annotated[
    Annotated[T, ONE] | Annotated[list[T], Field(min_length=2, max_length=2), SEVERAL], BY_SHAPE
]


@PROBLEMS.register
class Network(NetworkProblem):
    """A neural network's links, as rows of a lower-triangular matrix; its error is minimised."""

    name = "network"
    hidden: Hidden = 8
    """The number of hidden units, each of which may feed any later one; or a list of layers."""
    learning_rate: OrRange[Rate] | None = None
    """A number, or [low, high] to let it evolve, on a log scale. By default 0.1 or less."""
    momentum: OrRange[Momentum] = 0.9
    """A number, or [low, high] to let it evolve."""

    def model_post_init(self, context: Any) -> None:
        for key, (low, high) in self._ranges.items():
            if low >= high:
                raise SettingsError(f"should be [low, high], got {[low, high]}.", key)
        super().model_post_init(context)

    @property
    def _ranges(self) -> dict[str, list[float]]:
        given = {"learning_rate": self.learning_rate, "momentum": self.momentum}
        return {key: value for key, value in given.items() if isinstance(value, list)}

    def hidden_units(self, inputs: int, outputs: int) -> int | list[int]:
        return self.hidden

    @cached_property
    def space(self) -> BitSpace:
        fields = (*self.layout.reach.tolist(), *[GENE_BITS] * len(self._ranges))
        return BitSpace(sum(fields), fields=fields)

    @property
    def defaults(self) -> dict[str, Any]:
        return {"crossover": "rows"}

    def matrices(self, genomes: BitStrings) -> Array:
        allowed = self.layout.allowed
        matrices = np.zeros((len(genomes), *allowed.shape), bool)
        matrices[:, allowed] = genomes.bits()[:, : self.layout.reach.sum()]
        return matrices

    def learning(self, genomes: BitStrings) -> tuple[Floats, Floats]:
        start, values = int(self.layout.reach.sum()), []
        settings: Any = {"log": self.learning_rate or self._safe_rate, "linear": self.momentum}
        for scale, setting in settings.items():
            if isinstance(setting, list):
                coding = Real(low=setting[0], high=setting[1], bits=GENE_BITS, scale=scale)
                values.append(coding.arrays(genomes, start))
                start += GENE_BITS
            else:
                values.append(np.full(len(genomes), setting))
        return values[0], values[1]
