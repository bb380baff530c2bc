"""Costly fitness values, remembered by genome."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.rng import state_of_globals

MAX_BYTES = 2**26
_BYTES_FOR_AN_ENTRY = 80


class Memory:
    """When it is half full it starts afresh, and keeps only what is asked for again soon."""

    STATE = ("_entries", "_is_noisy")

    def __init__(self) -> None:
        self._recent: dict[Any, float] = {}
        self._earlier: dict[Any, float] = {}
        self._is_noisy = False

    @property
    def _entries(self) -> list[tuple[Array, Floats]]:
        """As arrays: a key is a string's bytes, or a tree's hash."""
        return [
            (_as_array(list(known)), np.array(list(known.values())))
            for known in (self._recent, self._earlier)
        ]

    @_entries.setter
    def _entries(self, entries: list[tuple[Array, Floats]]) -> None:
        self._recent, self._earlier = (
            dict(
                zip(
                    map(bytes, keys) if keys.ndim > 1 else keys.tolist(), each.tolist(), strict=True
                )
            )
            for keys, each in entries
        )

    def __call__(
        self, evaluate: Callable[[Any], Floats], genomes: Any, is_users: bool
    ) -> tuple[Floats, int]:
        """Each genome's fitness, and how many of them had to be computed."""
        if self._is_noisy or not len(genomes):
            return evaluate(genomes), len(genomes)
        keys = genomes.keys()
        if 2 * len(self._recent) * (sys.getsizeof(keys[0]) + _BYTES_FOR_AN_ENTRY) > MAX_BYTES:
            self._earlier, self._recent = self._recent, {}
        recent, earlier = self._recent, self._earlier
        if earlier:
            recent.update({key: earlier[key] for key in keys if key in earlier})
        unknown = {key: slot for slot, key in enumerate(keys) if key not in recent}
        if unknown:
            slots = np.fromiter(unknown.values(), np.int64, len(unknown))
            before = is_users and state_of_globals()
            values = evaluate(genomes if len(slots) == len(keys) else genomes.take(slots))
            # A function that draws random numbers is noisy, whether or not its author said so.
            self._is_noisy = bool(before) and before != state_of_globals()
            if len(slots) == len(keys):
                recent.update(zip(keys, values.tolist(), strict=True))
                return values, len(keys)
            if self._is_noisy:
                fitness, rest = np.empty(len(keys)), np.delete(np.arange(len(keys)), slots)
                fitness[slots], fitness[rest] = values, evaluate(genomes.take(rest))
                return fitness, len(keys)
            recent.update(zip(unknown, values.tolist(), strict=True))
        return np.fromiter(map(recent.__getitem__, keys), np.float64, len(keys)), len(unknown)


def _as_array(keys: list[Any]) -> Array:
    if keys and isinstance(keys[0], bytes):
        return np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)
    return np.array(keys, np.uint64)
