"""What a seeder is, and what it is asked."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from gpresearch.algebra.expressions import Expression, Free, as_expression, variable
from gpresearch.algebra.hints import Hint
from gpresearch.algebra.library import Terms, products
from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.registry import Part, Registry
from gpresearch.fitting.sample import Sample


@dataclass(frozen=True)
class Question:
    """Which formula of these variables gives the target? Seeders see only some of the rows."""

    sample: Sample
    max_size: int
    variables: Sequence[int]
    rows: Ints
    target: Floats
    """On those rows: the data's own, or what one branch of a formula should be."""
    weights: Floats
    """For its residuals."""
    turn: int
    """How often the seeder has been asked before."""
    parts: Sequence[Hint] = ()
    breadth: float = 1.0
    """The share of its usual library that the seeder should use."""

    def share(self, count: int) -> int:
        return int(count * self.breadth)

    def products(self, count: int, compounds: float | None = None) -> Terms:
        return products(
            self.sample, self.variables, self.rows, self.share(count), compounds, self.parts
        )

    @cached_property
    def log_weights(self) -> Floats:
        """For residuals of log|target|, which noise swamps where the target is small."""
        weights: Floats = self.weights * np.abs(self.target)
        return weights

    @cached_property
    def log_target(self) -> Floats:
        return log_size(self.target)

    @cached_property
    def scaling_variables(self) -> list[int]:
        """Those that are never 0, and so can have any whole power."""
        inputs = self.sample.inputs
        return [each for each in self.variables if inputs[each].all()]

    @cached_property
    def logarithms(self) -> Floats:
        """A row of ones, and then log|x| for each scaling variable."""
        inputs = self.sample.inputs[self.scaling_variables][:, self.rows]
        return np.vstack((np.ones(len(self.rows)), log_size(inputs)))

    def power_product(self, exponents: Floats) -> Expression:
        result = as_expression(1.0)
        for column, exponent in zip(self.scaling_variables, exponents.tolist(), strict=True):
            positive = self.sample.low[column] > 0
            base = variable(column)
            result *= base ** (Free(exponent) if positive else float(np.rint(exponent)))
        return result


def log_size(values: Floats) -> Floats:
    return np.log(np.abs(values) + np.finfo(values.dtype).tiny)


class Seeder(Part):
    """Proposes formulas by linear algebra. Their free numbers need only be near the best."""

    turns: ClassVar[int] = 1
    """How often it is asked before the search proper takes over most of the time."""
    thorough: ClassVar[bool] = False
    """Whether its formulas are so long that only all the rows can judge them."""

    @abstractmethod
    def propose(self, question: Question) -> Iterator[Expression]: ...


SEEDERS = Registry("seeder", Seeder)  # type: ignore[type-abstract]
