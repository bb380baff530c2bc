"""Operators and problems by name, for Python, study files, `gpresearch list` and the tests."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar

from gpresearch.core.errors import SettingsError, brief, suggest
from gpresearch.core.settings import Settings, as_table


class Part(Settings):
    """An operator or a problem: a name and typed parameters."""

    name: ClassVar[str] = ""
    aliases: ClassVar[tuple[str, ...]] = ()

    def spec(self) -> dict[str, Any]:
        """The table that describes this part in a study file."""
        return {"name": self.name or type(self).__name__, **self.model_dump(exclude_none=True)}


P = TypeVar("P", bound=Part)
C = TypeVar("C", bound=type[Part])


def plain_name(name: str) -> str:
    """A name without what people vary: letter case and the separators between words."""
    return re.sub(r"[-_\s]", "", name.lower())


class Registry(Generic[P]):
    """The parts of one kind, such as selection schemes."""

    def __init__(self, kind: str, base: type[P]) -> None:
        self.kind = kind
        self.base = base
        self._parts: dict[str, Any] = {}

    def register(self, part: C) -> C:
        """Class decorator that makes a part available by its name."""
        for name in (part.name, *part.aliases):
            self._parts[plain_name(name)] = part
        return part

    def __iter__(self) -> Iterator[type[P]]:
        return iter(dict.fromkeys(self._parts.values()))

    def keys_of(self, name: str) -> list[str]:
        """A part's parameters; none, if there is no such part."""
        part = self._parts.get(plain_name(name))
        return list(part.model_fields) if part else []

    def build(self, spec: Any) -> P:
        """The part that a name or a table describes. A ready part is returned as it is."""
        if isinstance(spec, self.base):
            return spec
        parameters = as_table(spec)
        name = parameters.pop("name")
        if not isinstance(name, str) or plain_name(name) not in self._parts:
            hint = suggest(str(name), (part.name for part in self))
            raise SettingsError(f"unknown {self.kind} {brief(name)}. {hint}")
        # Study files ignore letter case, and a few parameters, such as X, have capitals.
        spelt = {key.lower(): key for key in self.keys_of(name)}
        parameters = {spelt.get(key, key): value for key, value in parameters.items()}
        part: P = self._parts[plain_name(name)](**parameters)
        return part
