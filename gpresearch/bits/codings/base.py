"""What a coding is, and what the codings of single values share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set, Sized
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from gpresearch.bits.codings.levels import pattern_of, read_levels
from gpresearch.bits.space import BitSpace
from gpresearch.bits.strings import BitStrings
from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.settings import AnyCase, Count, Settings

MAX_REPEAT = 100_000

Code = Annotated[Literal["gray", "binary"], AnyCase]


class Coding(ABC):
    """A reversible map from values to strings of bits, the most significant bit first."""

    @property
    @abstractmethod
    def space(self) -> BitSpace:
        """Its strings, with a field for each single value."""

    @abstractmethod
    def schema(self, value: Any) -> str:
        """The pattern that matches all the strings that decode to this value, and no others."""

    @abstractmethod
    def values(self, genomes: BitStrings) -> list[Any]:
        """The value of each genome, in Python's own types."""

    @abstractmethod
    def arrays(self, genomes: BitStrings) -> Any:
        """The same as arrays, with a row for each genome."""

    @property
    def length(self) -> int:
        return self.space.length

    def encode(self, value: Any) -> str:
        """A string that decodes to this value; for a real, to the nearest on its grid."""
        return self.schema(value).replace("*", "0")

    def decode(self, bits: Any) -> Any:
        """The value of one string, given as text or as a sequence."""
        return self.values(self.space.pack([bits]))[0]

    def decode_all(self, population: Any) -> Any:
        """The values of many strings, as arrays with a row for each."""
        return self.arrays(self.space.pack(population))


class Scalar(Settings, Coding):
    """One of a number of values, its levels; or a list of such values."""

    kind: ClassVar[str]
    code: Code = "gray"
    """Under `gray`, neighbouring values are one flip apart."""
    repeat: Annotated[Count, Field(le=MAX_REPEAT)] | None = None
    """Makes the value a list of so many."""

    @property
    @abstractmethod
    def count(self) -> int:
        """How many different values there are."""

    @abstractmethod
    def level_of(self, value: Any) -> int: ...

    @abstractmethod
    def at_levels(self, levels: Ints) -> Array:
        """The values for a matrix of levels."""

    @cached_property
    def width(self) -> int:
        """The bits of a single value."""
        return (self.count - 1).bit_length()

    @cached_property
    def space(self) -> BitSpace:
        fields = (self.width,) * (self.repeat or 1)
        return BitSpace(sum(fields), fields=fields)

    def spec(self) -> dict[str, Any]:
        """The table that describes this coding in a study file."""
        keys = {key: getattr(self, key) for key in type(self).model_fields}
        return {"type": self.kind} | {key: each for key, each in keys.items() if each is not None}

    def schema(self, value: Any) -> str:  # type: ignore[override]
        """In a list, `...` leaves a value free."""
        return "".join(
            "*" * self.width
            if each is ...
            else pattern_of(self.level_of(each), self.count, self.code == "gray")
            for each in self.singles(value)
        )

    def singles(self, value: Any) -> list[Any]:
        """A value as a list, whether or not it is repeated."""
        if self.repeat is None or value is ...:
            return [value] * (self.repeat or 1)
        is_list = np.iterable(value) and not isinstance(value, str | Mapping | Set)
        if not (is_list and isinstance(value, Sized) and len(value) == self.repeat):
            raise SettingsError(f"expected a list of {self.repeat} values, got {brief(value)}.")
        return list(value)  # type: ignore[call-overload,no-any-return]

    def levels(self, genomes: BitStrings, start: int = 0) -> Ints:
        """Repeats by genomes, for a coding that begins at locus `start`."""
        levels = np.empty((self.repeat or 1, len(genomes.words)), np.int64)
        read_levels(genomes.words, start, self.width, self.count, self.code == "gray", levels)
        return levels

    def arrays(self, genomes: BitStrings, start: int = 0) -> Array:
        values = self.at_levels(self.levels(genomes, start))
        return values[0] if self.repeat is None else np.ascontiguousarray(values.T)

    def values(self, genomes: BitStrings, start: int = 0) -> list[Any]:
        values: list[Any] = self.arrays(genomes, start).tolist()
        return values

    def positions(self, genomes: BitStrings, start: int = 0) -> Floats:
        """Genomes by coordinates from 0 to 1."""
        return self.levels(genomes, start).T / (self.count - 1)

    def text(self, value: Any) -> str:
        """A single value, for people to read."""
        return repr(value)
