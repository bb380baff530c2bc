"""Users' primitives, called from the interpreter like the compiled ones."""

import ctypes
import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from gpresearch.core.arrays import Array
from gpresearch.core.errors import SettingsError, UserCodeError
from gpresearch.core.jit import BLOCK_SIGNATURE
from gpresearch.core.userfiles import FAILURES, describe_failure
from gpresearch.trees.grammar import Symbol

_WIDEST_GATE = 8


class Callbacks:
    """Wraps a run of the interpreter, and raises afterwards what could not be raised through it."""

    def __init__(self, packed: bool) -> None:
        self._packed = packed
        self._alive: list[Any] = []
        self._failure: tuple[str, BaseException] | None = None

    @property
    def in_use(self) -> bool:
        return bool(self._alive)

    def address_for(self, symbol: Symbol) -> int:
        if not callable(symbol.meaning):
            raise SettingsError(f"primitive {symbol.name} has no function in its primitive set.")
        apply = _by_truth_table(symbol) if self._packed else _by_calls(symbol)
        cell: Any = ctypes.c_uint64 if self._packed else ctypes.c_double

        def block(out: int, arguments: int, rows: int) -> None:
            if self._failure:
                return
            try:
                addresses = (out, *(ctypes.c_int64 * len(symbol.arguments)).from_address(arguments))
                result, *given = (
                    np.frombuffer((cell * rows).from_address(a), cell) for a in addresses
                )
                with np.errstate(all="ignore"):
                    result[:] = apply(given)
            except BaseException as error:
                self._failure = symbol.name, error

        self._alive.append(BLOCK_SIGNATURE(block))
        return ctypes.cast(self._alive[-1], ctypes.c_void_p).value or 0

    def __enter__(self) -> None:
        self._failure = None

    def __exit__(self, *_: object) -> None:
        if self._failure:
            name, error = self._failure
            if not isinstance(error, FAILURES):
                raise error
            raise UserCodeError(f"primitive {name} raised {describe_failure(error)}") from error


def _by_calls(symbol: Symbol) -> Callable[[list[Array]], Any]:
    """One call for each row, with Python's numbers.

    A function written for numbers can mean something else on arrays: one that catches
    ZeroDivisionError, say. Only a ufunc is known to be safe, and gets whole blocks.
    """
    function = symbol.meaning
    if hasattr(function, "nin"):
        return lambda given: function(*given)
    kinds = [each if each in (bool, int) else float for each in symbol.arguments]

    def one(*values: float) -> float:
        try:
            if any(map(math.isnan, values)):
                return math.nan
            result = function(*[kind(value) for kind, value in zip(kinds, values, strict=True)])
            return math.nan if isinstance(result, complex) else float(result)
        except (ArithmeticError, ValueError):
            return math.nan

    def apply(given: list[Array]) -> Any:
        columns = [each.tolist() for each in given]
        if set(kinds) == {float} and not any(np.isnan(each).any() for each in given):
            try:
                return np.array(list(map(float, map(function, *columns))))
            except (ArithmeticError, ValueError, TypeError):
                pass  # some row is out of the function's domain; take them one by one
        return list(map(one, *columns))

    return apply


def _by_truth_table(symbol: Symbol) -> Callable[[list[Array]], Any]:
    """The function is asked once for each setting of its inputs."""
    if len(symbol.arguments) > _WIDEST_GATE:
        raise SettingsError(f"gate {symbol.name} has more than {_WIDEST_GATE} inputs.")
    settings = product((False, True), repeat=len(symbol.arguments))
    try:
        true_at = [setting for setting in settings if symbol.meaning(*setting)]
    except FAILURES as error:
        raise SettingsError(f"primitive {symbol.name} raised {describe_failure(error)}") from None

    def apply(given: list[Array]) -> Array:
        result = np.zeros_like(given[0])
        for setting in true_at:
            terms = [each if on else ~each for each, on in zip(given, setting, strict=True)]
            result |= np.bitwise_and.reduce(terms)
        return result

    return apply
