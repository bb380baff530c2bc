"""Trees as text, such as `add(x0, mul(2.0, x1))`. Reading evaluates nothing."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gpresearch.core.errors import SettingsError

_TOKEN = re.compile(
    r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])|\w+|'[^']*'|[=#(),])|\s*(\S)"
)


class Token(NamedTuple):
    """One node of a tree that has been read, and where it stood."""

    name: str
    arity: int
    place: int = 0

    @property
    def number(self) -> float | None:
        try:
            return float(self.name) if self.name[-1] in "0123456789." else None
        except ValueError:
            return None


def readable(name: str) -> str:
    """A name that is not one token goes in quotes."""
    found = _TOKEN.fullmatch(name)
    is_token = found and found[1] == name and name not in ("=", "#", "(", ")", ",")
    return name if is_token else "'" + name.replace("'", "") + "'"


def fault(text: str, place: int, reason: str) -> SettingsError:
    """An error that points at a place in a text."""
    start = max(0, place - 30)
    shown = f"{'...' if start else ''}{text[start:place]} >>>{text[place : place + 30]}"
    return SettingsError(f"{reason}, at character {place + 1} of '{shown.strip()}'.")


def parse(text: str) -> list[Token]:
    """The nodes in prefix order."""
    nodes: list[Token] = []
    open_calls: list[int] = []
    wants_node, may_open = True, False
    for found in _TOKEN.finditer(text):
        word, place = found[1] or found[2], found.start(1 if found[1] else 2)
        if found[2]:
            raise fault(text, place, f"unexpected {word!r}; write calls, as in add(x0, 1)")
        if wants_node:
            if word in "(),":
                raise fault(text, place, f"expected a name or a number before {word!r}")
            if open_calls:
                parent = nodes[open_calls[-1]]
                nodes[open_calls[-1]] = parent._replace(arity=parent.arity + 1)
            nodes.append(Token(word, 0, place))
        elif word == "(" and may_open:
            open_calls.append(len(nodes) - 1)
        elif word == ")" and open_calls:
            open_calls.pop()
        elif word != "," or not open_calls:
            wanted = "',' or ')'" if open_calls else "the end"
            raise fault(text, place, f"expected {wanted}, not {word!r}")
        wants_node, may_open = word in "(,", wants_node
    if open_calls:
        raise fault(text, nodes[open_calls[-1]].place, "this call is never closed")
    if not nodes:
        raise SettingsError("expected a tree, such as add(x0, 1), but the text is empty.")
    return nodes


def write(nodes: Iterable[tuple[str, int]]) -> str:
    """Text from names and arities in prefix order."""
    pieces: list[str] = []
    waiting: list[int] = []
    for name, arity in nodes:
        pieces.append(f"{name}(" if arity else name)
        if arity:
            waiting.append(arity)
            continue
        while waiting and waiting[-1] == 1:
            waiting.pop()
            pieces.append(")")
        if waiting:
            waiting[-1] -= 1
            pieces.append(", ")
    return "".join(pieces)


def parents_of(arities: Iterable[int]) -> list[int]:
    """Each node's parent, or -1 for the root."""
    parents: list[int] = []
    slots = [-1]
    for index, arity in enumerate(arities):
        parents.append(slots.pop())
        slots.extend([index] * arity)
    return parents
