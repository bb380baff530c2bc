"""Rates that change from generation to generation."""

from abc import abstractmethod
from bisect import bisect_right
from decimal import Context, Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from gpresearch.core.errors import SettingsError
from gpresearch.core.registry import Part, Registry
from gpresearch.core.settings import Count, Integer, Probability, Settings


class Schedule(Part):
    """A rate that depends on the number of the generation that breeds, and on nothing else."""

    @abstractmethod
    def at(self, generation: int) -> float: ...

    def over(self, generations: int | None) -> Self:
        """This schedule in a run of so many generations, if their number is known."""
        return self


SCHEDULES = Registry("schedule", Schedule)  # type: ignore[type-abstract]


class _Ramp(Schedule):
    positional = ("start", "end", "generations")
    start: Probability
    """The rate at which generation 0 breeds."""
    end: Probability
    """The rate that is reached, and then kept."""
    generations: Count | None = None
    """The generation at which it is reached. By default the run's last."""

    @abstractmethod
    def between(self, progress: float) -> float: ...

    def at(self, generation: int) -> float:
        assert self.generations is not None
        return (
            self.end
            if generation >= self.generations
            else self.between(generation / self.generations)
        )

    def over(self, generations: int | None) -> Self:
        if self.generations is None and generations is None:
            raise SettingsError(
                "required, as neither generations nor evaluations say how long the run is.",
                "generations",
            )
        return self.model_copy(update={"generations": self.generations or generations or 1})


@SCHEDULES.register
class Linear(_Ramp):
    """The rate moves by the same amount in each generation."""

    name = "linear"

    def between(self, progress: float) -> float:
        return self.start + progress * (self.end - self.start)


class _PositiveRamp(_Ramp):
    @model_validator(mode="after")
    def _never_zero(self) -> Self:
        if not (self.start and self.end):
            raise SettingsError(f"a {self.name} schedule cannot start or end at 0. Use linear.")
        return self


@lru_cache(maxsize=2**14)
def _geometric_mean(start: float, end: float, weight: float) -> float:
    """In decimal arithmetic, as the last digit of a float's power depends on the machine."""
    exact, first = Context(prec=19), Decimal.from_float(start)
    growth = exact.ln(exact.divide(Decimal.from_float(end), first))
    return float(
        exact.multiply(first, exact.exp(exact.multiply(growth, Decimal.from_float(weight))))
    )


@SCHEDULES.register
class Exponential(_PositiveRamp):
    """The rate moves by the same factor in each generation."""

    name = "exponential"
    aliases = ("geometric",)

    def between(self, progress: float) -> float:
        return _geometric_mean(self.start, self.end, progress)


@SCHEDULES.register
class Hyperbolic(_PositiveRamp):
    """One over the rate moves in a straight line (Bäck and Schütz, 1996)."""

    name = "hyperbolic"

    def between(self, progress: float) -> float:
        return 1 / ((1 - progress) / self.start + progress / self.end)


@SCHEDULES.register
class Steps(Schedule):
    """The rate jumps from one value to the next."""

    name = "steps"
    positional = ("values", "changes")
    values: Annotated[list[Probability], Field(min_length=1)]
    """The rates, in turn."""
    changes: list[Annotated[Integer, Field(ge=1)]]
    """The generations at which the second and later values take over."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if len(self.changes) != len(self.values) - 1:
            raise SettingsError(f"should list {len(self.values) - 1} generations.", "changes")
        if any(later <= earlier for earlier, later in pairwise(self.changes)):
            raise SettingsError("should rise.", "changes")
        return self

    def at(self, generation: int) -> float:
        return self.values[bisect_right(self.changes, generation)]


class _Constant(Settings):
    rate: Probability


def _as_rate(value: Any) -> "float | Schedule":
    if isinstance(value, dict | Schedule):
        return SCHEDULES.build(value)
    try:
        return _Constant(rate=value).rate
    except SettingsError as error:
        raise SettingsError(error.reason) from None


Rate = Annotated[float | Schedule, PlainValidator(_as_rate)]
OptionalRate = Annotated[
    float | Schedule | None,
    PlainValidator(lambda value: None if value is None else _as_rate(value)),
]


def rate_at(rate: Rate, generation: int) -> float:
    return rate.at(generation) if isinstance(rate, Schedule) else rate


def any_scheduled(*rates: Rate | None) -> bool:
    return any(isinstance(rate, Schedule) for rate in rates)
