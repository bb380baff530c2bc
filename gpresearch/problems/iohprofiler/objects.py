"""An `ioh` problem object of the user's, with whatever loggers and constraints it has."""

import sys
from typing import Any, ClassVar, Self

from pydantic import model_validator

from gpresearch.bits import BitStrings
from gpresearch.core.arrays import Floats
from gpresearch.core.errors import SettingsError, UserCodeError, brief
from gpresearch.core.userfiles import FAILURES, describe_failure
from gpresearch.problems.iohprofiler.base import IOHProblem, library, not_pseudo_boolean


class IOHObject(IOHProblem):
    """No score is reused, so ioh's counter and its loggers see each evaluation that we count."""

    positional: ClassVar[tuple[str, ...]] = ("problem",)
    problem: Any

    @model_validator(mode="after")
    def _is_over_bits(self) -> Self:
        problem, classes = self.problem, library().problem
        if isinstance(problem, classes.RealSingleObjective):
            raise not_pseudo_boolean(f"the real-valued {problem.meta_data.name}")
        if not isinstance(problem, classes.IntegerSingleObjective):
            raise SettingsError(f"expected an ioh problem, got {brief(problem)}.")
        lowest, highest = problem.bounds.lb, problem.bounds.ub
        if (set(lowest), set(highest)) != ({0}, {1}):
            raise not_pseudo_boolean(
                f"{problem.meta_data.name}, with bounds from {min(lowest)} to {max(highest)},"
            )
        self.tell_notes()
        return self

    @property
    def native(self) -> Any:
        return self.problem

    @property
    def runs_user_code(self) -> bool:
        # Wrapped functions and subclasses may draw from the global generators.
        classes = library().problem
        stock = classes.PBO | classes.GraphProblem | classes.WModelOneMax
        return not isinstance(self.problem, stock | classes.WModelLeadingOnes)

    def evaluate(self, genomes: BitStrings) -> Floats:
        try:
            return super().evaluate(genomes)
        except FAILURES as error:
            raise UserCodeError(
                f"ioh problem {self.problem.meta_data.name} raised {describe_failure(error)}"
            ) from error


def adopted(problem: Any) -> Any:
    """An ioh problem as one of ours, and anything else as it is."""
    ioh = sys.modules.get("ioh")  # whoever has such a problem has imported it
    classes = getattr(ioh, "problem", None)
    is_theirs = classes is not None and isinstance(
        problem, (classes.IntegerSingleObjective, classes.RealSingleObjective)
    )
    return IOHObject(problem=problem) if is_theirs else problem
