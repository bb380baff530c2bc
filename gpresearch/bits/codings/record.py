"""Named codings, one after another."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from gpresearch.bits.codings.base import Coding, Scalar
from gpresearch.bits.codings.discrete import Category, Flag, Integer
from gpresearch.bits.codings.real import Real
from gpresearch.bits.space import BitSpace
from gpresearch.bits.strings import BitStrings
from gpresearch.core.arrays import Array, Floats
from gpresearch.core.errors import SettingsError, brief, suggest
from gpresearch.core.settings import at_key

MAX_LENGTH = 10_000_000

_TYPES: dict[str, type[Scalar]] = {each.kind: each for each in (Real, Integer, Flag, Category)}
_SYNONYMS = {"float": "real", "int": "integer", "bool": "flag", "boolean": "flag"}


class Record(Coding):
    """Named values: `Record(rate=Real(0, 1), shape=["round", "flat"])`.

    The fields may also come as one dict, or as a list of tables that each have a `name`.
    """

    def __init__(self, given: Any = None, /, **named: Any) -> None:
        self.fields: dict[str, Scalar] = {}
        for name, spec in [*_named(given), *named.items()]:
            if not isinstance(name, str) or not name.strip():
                raise SettingsError(f"a field's name should be text, got {brief(name)}.")
            if name in self.fields:
                raise SettingsError("given twice. Remove or rename one.", name)
            with at_key(name):
                self.fields[name] = _as_scalar(spec)
        lengths = [each.length for each in self.fields.values()]
        if not 0 < sum(lengths) <= MAX_LENGTH:
            raise SettingsError(
                f"should have from 1 to {MAX_LENGTH:,} bits in all, but has {sum(lengths):,}."
            )
        self._layout = list(zip(self.fields.items(), accumulate(lengths, initial=0), strict=False))

    def __repr__(self) -> str:
        return f"Record({self.fields})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.spec() == other.spec()

    def spec(self) -> list[dict[str, Any]]:
        """A list, because a table's keys would keep neither their order nor their case."""
        return [{"name": name, **coding.spec()} for name, coding in self.fields.items()]

    @cached_property
    def space(self) -> BitSpace:
        widths = tuple(width for each in self.fields.values() for width in each.space.fields)
        return BitSpace(sum(widths), fields=widths)

    def schema(self, value: Any) -> str:
        """The fields that are not named stay free."""
        if not isinstance(value, Mapping):
            raise SettingsError(f"expected a dict of values by name, got {brief(value)}.")
        for name in value:
            if name not in self.fields:
                raise SettingsError(f"unknown field. {suggest(str(name), self.fields)}", str(name))
        parts = []
        for name, coding in self.fields.items():
            with at_key(name):
                parts.append(coding.schema(value.get(name, ...)))
        return "".join(parts)

    def encode(self, value: Any) -> str:
        bits = super().encode(value)
        for name in self.fields:
            if name not in value:
                raise SettingsError("required, as a string holds a value for each field.", name)
        return bits

    def arrays(self, genomes: BitStrings) -> dict[str, Array]:
        return {name: coding.arrays(genomes, start) for (name, coding), start in self._layout}

    def values(self, genomes: BitStrings) -> list[dict[str, Any]]:
        # Filling the dicts field by field is several times quicker than zipping each.
        records: list[dict[str, Any]] = [{} for _ in range(len(genomes))]
        for (name, coding), start in self._layout:
            for record, value in zip(records, coding.values(genomes, start), strict=True):
                record[name] = value
        return records

    def positions(self, genomes: BitStrings) -> Floats:
        """Genomes by coordinates from 0 to 1."""
        parts = [coding.positions(genomes, start) for (_, coding), start in self._layout]
        return np.ascontiguousarray(np.hstack(parts))

    def text(self, value: Mapping[str, Any], exact: bool = False) -> str:
        """Named values, for people to read; if `exact`, reals keep all their digits."""
        parts = []
        for name, coding in self.fields.items():
            show = repr if exact and isinstance(coding, Real) else coding.text
            singles = ", ".join(map(show, coding.singles(value[name])))
            parts.append(f"{name} = [{singles}]" if coding.repeat else f"{name} = {singles}")
        return ", ".join(parts)


def _named(given: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(given, Record):
        yield from given.fields.items()
    elif isinstance(given, Mapping):
        yield from given.items()
    elif isinstance(given, list | tuple):
        for table in given:
            if not isinstance(table, Mapping) or "name" not in table:
                raise SettingsError(f"expected a table with a name, got {brief(table)}.")
            yield table["name"], {key: each for key, each in table.items() if key != "name"}
    elif given is not None:
        raise SettingsError(f"expected a table of codings by name, got {brief(given)}.")


def _as_scalar(spec: Any) -> Scalar:
    if isinstance(spec, Scalar):
        return spec
    if isinstance(spec, list):
        return Category(choices=spec)
    keys = {"type": spec} if isinstance(spec, str) else spec
    if not isinstance(keys, Mapping):
        raise SettingsError(
            'expected a coding such as { type = "real", low = 0, high = 1 }, or a list of '
            f"choices, got {brief(spec)}."
        )
    keys = dict(keys)
    kind = str(keys.pop("type", "category" if "choices" in keys else "")).strip().lower()
    if (known := _SYNONYMS.get(kind, kind)) not in _TYPES:
        fault = f"unknown type {brief(kind)}." if kind else "required."
        raise SettingsError(f"{fault} {suggest(kind, _TYPES)}", "type")
    return _TYPES[known](**keys)
