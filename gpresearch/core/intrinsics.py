"""Processor instructions that numba has no name for. LLVM emulates any that are missing."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL_ONES = np.uint64(2**64 - 1)

_WORD, _FLOAT = ir.IntType(64), ir.DoubleType()


@intrinsic
def popcount(_typing: Any, word: Any) -> Any:
    """The number of ones in a word."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), emit


@intrinsic
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """The position of a word's lowest one, or 64."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.uint64), emit


@intrinsic
def high_product(_typing: Any, left: Any, right: Any) -> Any:
    """The upper half of the 128-bit product of two words."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), _WORD)

    return types.int64(types.uint64, types.uint64), emit


@intrinsic
def transpose_tile(_typing: Any, tile: Any) -> Any:
    """Transpose 64 contiguous words in place, as a 64 x 64 matrix of bits.

    Six rounds exchange ever smaller off-diagonal squares. Written on one 64-lane vector, as
    the loop vectoriser leaves the plain version scalar.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, lanes = ir.VectorType(_WORD, 64), range(64)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(data, vector.as_pointer())
        rows = builder.load(address, align=8)
        for side in (32, 16, 8, 4, 2, 1):
            low = sum(1 << bit for bit in lanes if not bit & side)
            across = ir.VectorType(ir.IntType(32), 64)([lane ^ side for lane in lanes])
            partners = builder.shuffle_vector(rows, rows, across)
            shift = vector([side] * 64)
            is_lower = ir.VectorType(ir.IntType(1), 64)([bool(lane & side) for lane in lanes])
            moved = builder.select(
                is_lower, builder.lshr(partners, shift), builder.shl(partners, shift)
            )
            taken = vector([low if lane & side else low << side for lane in lanes])
            rows = builder.xor(rows, builder.and_(builder.xor(rows, moved), taken))
        builder.store(rows, address, align=8)
        return context.get_dummy_value()

    return types.void(tile), emit


@intrinsic
def bits_of(_typing: Any, number: Any) -> Any:
    """The 64 bits of a float, as an integer."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], _WORD)

    return types.int64(types.float64), emit


@intrinsic
def float_from(_typing: Any, bits: Any) -> Any:
    """The float that has these 64 bits."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], _FLOAT)

    return types.float64(types.int64), emit


@intrinsic
def fma(_typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, rounded once, and so the same on every processor."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.fma(*args)

    return types.float64(types.float64, types.float64, types.float64), emit


@intrinsic
def call_at(_typing: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Call the C function at an address, with three arguments of the size of a pointer."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [_WORD] * 3)
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])
        return _context.get_dummy_value()

    return types.void(*[types.int64] * 4), emit


@intrinsic
def floats_at(_typing: Any, address: Any) -> Any:
    """An address as a pointer to floats, which can be indexed."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], _FLOAT.as_pointer())

    return types.CPointer(types.float64)(types.int64), emit


@intrinsic
def squared_distance(_typing: Any, left: Any, right: Any, groups: Any) -> Any:
    """The sum of squared differences of the floats at two addresses, in groups of 32."""

    def term(builder: Any, one: Any, other: Any) -> Any:
        gap = builder.fsub(one, other)
        return builder.fmul(gap, gap)

    return types.float64(*[types.int64] * 3), _vector_sum(term)


@intrinsic
def dot(_typing: Any, left: Any, right: Any, groups: Any) -> Any:
    """The sum of products of the floats at two addresses, in groups of 32."""
    return types.float64(*[types.int64] * 3), _vector_sum(ir.IRBuilder.fmul)


def _vector_sum(term: Any) -> Any:
    """A sum in a fixed order: fast-math would let the order depend on the processor."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector, lane = ir.VectorType(_FLOAT, 32), ir.IntType(32)
        sums = cgutils.alloca_once(builder, vector)
        builder.store(vector([0.0] * 32), sums)
        with cgutils.for_range(builder, args[2]) as loop:
            one, other = (
                builder.load(
                    builder.gep(builder.inttoptr(each, vector.as_pointer()), [loop.index]), align=8
                )
                for each in args[:2]
            )
            builder.store(builder.fadd(builder.load(sums), term(builder, one, other)), sums)
        total = builder.load(sums)
        for half in (16, 8, 4, 2, 1):
            low, high = (
                builder.shuffle_vector(
                    total, total, ir.VectorType(lane, half)(list(range(start, start + half)))
                )
                for start in (0, half)
            )
            total = builder.fadd(low, high)
        return builder.extract_element(total, lane(0))

    return emit
