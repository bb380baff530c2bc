"""Codings of whole numbers, flags and categories."""

import copy
import math
from functools import cached_property
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from gpresearch.bits.codings.base import Scalar
from gpresearch.bits.strings import BitStrings
from gpresearch.core import settings
from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.errors import SettingsError, brief

MAX_CHOICES = 2000

_End = Annotated[settings.Integer, Field(ge=-(10**18), le=10**18)]


class Integer(Scalar):
    """A whole number from `low` to `high`, both included."""

    kind = "integer"
    positional: ClassVar[tuple[str, ...]] = ("low", "high")
    low: _End
    """The least value."""
    high: _End
    """The greatest value."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.high <= self.low:
            raise SettingsError(f"should be greater than low, {self.low}.", "high")
        return self

    @property
    def count(self) -> int:
        return self.high - self.low + 1

    def level_of(self, value: Any) -> int:
        number: Any = value
        if not isinstance(value, Real) or not self.low <= number <= self.high or number % 1:
            raise SettingsError(
                f"expected a whole number from {self.low} to {self.high}, got {brief(value)}."
            )
        return int(number) - self.low

    def at_levels(self, levels: Ints) -> Array:
        return levels + self.low


class Flag(Scalar):
    """True or false, in one bit."""

    kind = "flag"

    @property
    def count(self) -> int:
        return 2

    def level_of(self, value: Any) -> int:
        if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
            raise SettingsError(f"expected true or false, got {brief(value)}.")
        return int(value)

    def at_levels(self, levels: Ints) -> Array:
        return levels.astype(bool)


def _places(choices: list[Any], value: Any) -> list[int]:
    """Where a value is among the choices. As 1 equals True, those of its own type come first."""
    try:
        equal = [place for place, each in enumerate(choices) if each is value or each == value]
    except ValueError:  # arrays are neither equal nor unequal
        equal = [place for place, each in enumerate(choices) if np.array_equal(each, value)]
    return [place for place in equal if type(choices[place]) is type(value)] or equal


def _as_choices(given: Any) -> list[Any]:
    is_list = isinstance(given, list | tuple | range) or np.ndim(given) > 0
    if not is_list or not 2 <= len(given) <= MAX_CHOICES:
        raise SettingsError(f"should be a list of 2 to {MAX_CHOICES:,} values, got {brief(given)}.")
    choices = [each.tolist() if isinstance(each, np.generic) else each for each in given]
    for choice in choices:
        if len(_places(choices, choice)) > 1:
            raise SettingsError(f"has {brief(choice)} twice. Remove one.")
    return choices


class Category(Scalar):
    """One of a list of values."""

    kind = "category"
    positional: ClassVar[tuple[str, ...]] = ("choices",)
    choices: Annotated[list[Any], PlainValidator(_as_choices)]
    """The values to choose from."""

    @property
    def count(self) -> int:
        return len(self.choices)

    def level_of(self, value: Any) -> int:
        if not (places := _places(self.choices, value)):
            raise SettingsError(f"expected one of {brief(self.choices)}, got {brief(value)}.")
        return places[0]

    def at_levels(self, levels: Ints) -> Array:
        if self._can_change:
            copies = map(copy.deepcopy, self._table[levels.ravel()])
            return np.fromiter(copies, object).reshape(levels.shape)
        return self._table[levels]

    @cached_property
    def _table(self) -> Array:
        """Of objects, unless one of NumPy's own types holds every choice as it is."""
        if all(type(each) in (str, int, float, bool) for each in self.choices):
            plain = np.array(self.choices)
            if repr(plain.tolist()) == repr(self.choices):
                return plain
        return np.fromiter(self.choices, object)

    @cached_property
    def _can_change(self) -> bool:
        return any(isinstance(each, list | dict | set | np.ndarray) for each in self.choices)

    def positions(self, genomes: BitStrings, start: int = 0) -> Floats:
        """A coordinate for each choice, so that any two are 1 apart."""
        is_chosen = self.levels(genomes, start).T[:, :, None] == np.arange(self.count)
        positions: Floats = math.sqrt(0.5) * is_chosen.reshape(len(genomes), -1)
        return positions

    def text(self, value: Any) -> str:
        return getattr(value, "__name__", None) or repr(value)
