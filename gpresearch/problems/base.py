"""What a problem is."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from gpresearch.bits import BitSpace
from gpresearch.core.arrays import Floats
from gpresearch.core.population import Learner, Space
from gpresearch.core.registry import Part, Registry
from gpresearch.core.settings import Count

Length = Annotated[Count, Field(le=10_000_000, description="The number of bits.")]


class Problem(Part):
    """A space of genomes, and a fitness for each of them."""

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def evaluate(self, genomes: Any) -> Floats:
        """The fitness of each genome of a packed population."""

    def __call__(self, individual: Any) -> float:
        """The fitness of one individual, given as text or as a sequence."""
        return float(self.evaluate(self.space.pack([individual]))[0])

    @property
    def minimizes(self) -> bool:
        return False

    @property
    def optimum(self) -> float | None:
        """The best possible fitness, where it is known."""
        return None

    @property
    def building_blocks(self) -> list[str]:
        """Schemata that good solutions are made of; tracked unless others are named."""
        return []

    @property
    def case_count(self) -> int:
        """How many cases `case_errors` tells apart; 0 if fitness is all there is."""
        return 0

    def case_errors(self, genomes: Any) -> Floats:
        """Genomes by cases; lower is better."""
        return np.empty((len(genomes), 0))

    def test_fitness(self, genomes: Any) -> Floats | None:
        """The fitness on cases that selection never saw, where there are any."""
        return None

    def learner(self, space: Any) -> Learner | None:
        """A new one, if scoring also improves the children, which keep what they gain."""
        return None

    def describe(self, learner: Any) -> dict[str, Any]:
        """Further columns of `runs`, about what a run's learner found."""
        return {}

    @property
    def defaults(self) -> dict[str, Any]:
        """Keys of `[algorithm]` that suit this problem better than the usual ones."""
        return {}

    @property
    def reuses_scores(self) -> bool:
        """Whether a child that equals its parent takes over the parent's fitness."""
        return False

    @property
    def runs_user_code(self) -> bool:
        return False


class BitProblem(Problem):
    """A problem over strings of one length."""

    positional: ClassVar[tuple[str, ...]] = ("length",)
    length: Length

    @cached_property
    def space(self) -> BitSpace:
        return BitSpace(self.length)


PROBLEMS = Registry("problem", Problem)  # type: ignore[type-abstract]
