"""The fittest distinct individuals of a run, as one model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gpresearch.core.arrays import Array
from gpresearch.problems import Problem


@dataclass(frozen=True)
class Ensemble:
    """Its members vote on a class, the best breaking a tie, and average a number."""

    members: list[Any]
    """DEAP individuals, best first."""
    problem: Problem = field(repr=False)
    genomes: Any = field(repr=False)

    def __len__(self) -> int:
        return len(self.members)

    def predict(self, inputs: Any) -> Array:
        """For rows with the columns that the problem learned from."""
        return self.problem.predict(self.genomes, inputs)

    @cached_property
    def test_fitness(self) -> float | None:
        """On the rows that selection never saw, if there are any."""
        return self.problem.joint_test_fitness(self.genomes)
