"""What a compiled primitive is: one loop over a block of rows, with its SymPy form.

A loop gets the address to write to, the addresses of its arguments, and the number of rows.
NaN passes through every primitive.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gpresearch.core.jit import BLOCK_SIGNATURE, block_function, inline

Block = Callable[[Any, Any, int], None]


@dataclass(eq=False)
class Primitive:
    name: str
    arity: int
    block: Block
    symbolic: Callable[..., Any]
    """Takes the sympy module, then the arguments."""
    equals: tuple[Any, ...] = field(repr=False)
    """Functions that do the same, by which it is recognised in a DEAP primitive set."""
    gate: Block | None = None
    """The same on truth values packed 64 to a word."""
    slopes: dict[int, Block | None] = field(default_factory=dict)
    """The derivative by each argument, where it has one; None if that is 1."""

    @cached_property
    def compiled(self) -> Any:
        return block_function(self.block, packed=False)

    @cached_property
    def compiled_gate(self) -> Any:
        return self.gate and block_function(self.gate, packed=True)

    @cached_property
    def compiled_slopes(self) -> dict[int, Any]:
        return {at: each and block_function(each, False) for at, each in self.slopes.items()}

    def __call__(self, *arguments: Any) -> Any:
        """Apply it to numbers or arrays, as a tree compiled by DEAP does."""
        arrays = [np.array(each, np.float64, order="C") for each in np.broadcast_arrays(*arguments)]
        if len(arrays) != self.arity:
            raise TypeError(f"{self.name} takes {self.arity} arguments, got {len(arrays)}")
        out, addresses = np.empty_like(arrays[0]), np.array([each.ctypes.data for each in arrays])
        BLOCK_SIGNATURE(self.compiled.address)(out.ctypes.data, addresses.ctypes.data, out.size)
        return out[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)


PRIMITIVES: dict[str, Primitive] = {}


def _named(name: str) -> Primitive:
    return PRIMITIVES[name]


def known_as(function: Any, arity: int) -> Primitive | None:
    """The primitive that does what a function does, if there is one."""
    for each in PRIMITIVES.values():
        if each.arity == arity and any(function is same for same in (each, *each.equals)):
            return each
    return None


def primitive(
    name: str, arity: int, symbolic: Callable[..., Any], *equals: Any
) -> Callable[[Block], Block]:
    def register(block: Block) -> Block:
        PRIMITIVES[name] = Primitive(name, arity, block, symbolic, equals)
        return block

    return register


def gate(name: str) -> Callable[[Block], Block]:
    def register(block: Block) -> Block:
        PRIMITIVES[name].gate = block
        return block

    return register


def slope(name: str, argument: int = 0) -> Callable[[Block], Block]:
    """Register one step of the chain rule.

    The loop gets the derivative by the primitive's value, that value, and then the arguments.
    """

    def register(block: Block) -> Block:
        PRIMITIVES[name].slopes[argument] = block
        return block

    return register


@inline
def unless_nan(value: float, a: float, b: float) -> float:
    return np.nan if (a != a) | (b != b) else value * 1.0
