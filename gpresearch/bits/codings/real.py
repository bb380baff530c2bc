"""The coding of real numbers."""

import math
import numbers
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gpresearch.bits.codings.base import Scalar
from gpresearch.bits.codings.levels import spread_levels
from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.elementary import exps, logs
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.settings import AnyCase, Count, Number

DEFAULT_BITS = 16
MAX_BITS = 48

Bits = Annotated[Count, Field(le=MAX_BITS)]
_End = Annotated[Number, Field(ge=-1e290, le=1e290)]


class Real(Scalar):
    """A number on a grid of 2^bits points, of which the first is `low` and the last `high`."""

    kind = "real"
    positional: ClassVar[tuple[str, ...]] = ("low", "high")
    low: _End
    """The least value."""
    high: _End
    """The greatest value."""
    bits: Bits | None = None
    """By default 16, or as few as give the `precision`."""
    precision: Annotated[Number, Field(gt=0)] | None = None
    """The widest gap allowed between neighbours; on a log scale, as a share of the smaller."""
    scale: Annotated[Literal["linear", "log"], AnyCase] = "linear"
    """On a `log` scale, neighbours have equal ratios."""

    @model_validator(mode="after")
    def _has_a_grid(self) -> Self:
        if self.high <= self.low:
            raise SettingsError(f"should be greater than low, {self.low}.", "high")
        if self.scale == "log" and self.low <= 0:
            raise SettingsError(f"should be above 0 on a log scale, got {self.low}.", "low")
        if self.bits and self.precision:
            raise SettingsError("give either this or bits, not both.", "precision")
        first, last = self._ends
        rounding = math.ulp(max(abs(first), abs(last), float(self.scale == "log")))
        if self.width > MAX_BITS or self._gap(self.width) < 8 * rounding:
            raise SettingsError(
                f"the grid would be finer than {MAX_BITS} bits, or than floats can tell apart "
                f"between {self.low} and {self.high}. Ask for a coarser one.",
                "precision" if self.precision else "bits",
            )
        return self

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """On the scale on which the grid is even."""
        return self._scaled(self.low), self._scaled(self.high)

    def _scaled(self, value: float) -> float:
        return float(logs(np.array([value], np.float64))[0]) if self.scale == "log" else value

    def _gap(self, bits: int) -> float:
        return (self._ends[1] - self._ends[0]) / ((1 << bits) - 1)

    @cached_property
    def count(self) -> int:
        if self.precision is None:
            return 1 << (self.bits or DEFAULT_BITS)
        widest = math.log1p(self.precision) if self.scale == "log" else self.precision
        # A gap that equals the precision must not fail by a rounding error.
        enough = (
            bits for bits in range(1, MAX_BITS + 1) if self._gap(bits) <= widest * 1.000000001
        )
        return 1 << next(enough, MAX_BITS + 1)

    def share_of(self, value: float) -> float:
        """How far along the range a value lies, from 0 to 1."""
        return (self._scaled(value) - self._ends[0]) / (self._ends[1] - self._ends[0])

    def at_shares(self, shares: Floats) -> Floats:
        """The inverse of `share_of`, on the grid or off it."""
        return self._unscaled(self._ends[0] * (1 - shares) + self._ends[1] * shares)

    def _unscaled(self, scaled: Floats) -> Floats:
        values = np.clip(exps(scaled) if self.scale == "log" else scaled, self.low, self.high)
        values[scaled == self._ends[0]], values[scaled == self._ends[1]] = self.low, self.high
        return values

    def level_of(self, value: Any) -> int:
        number: Any = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, numbers.Real) or not self.low <= number <= self.high:
            raise SettingsError(
                f"expected a number from {self.low} to {self.high}, got {brief(value)}."
            )
        return round(self.share_of(float(value)) * (self.count - 1))

    def at_levels(self, levels: Ints) -> Floats:
        values = np.empty(levels.shape)
        spread_levels(levels, self.count - 1, *self._ends, values)
        return self._unscaled(values) if self.scale == "log" else values

    def text(self, value: Any) -> str:
        """With digits enough to tell the neighbours on the grid apart."""
        size = 1.0 if self.scale == "log" else max(abs(self.low), abs(self.high))
        digits = max(6, 2 + math.ceil(math.log10(size / self._gap(self.width))))
        return f"{value:.{digits}g}"
