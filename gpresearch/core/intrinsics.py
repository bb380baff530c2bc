"""Processor instructions that numba has no name for. LLVM emulates any that are missing."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL_ONES = np.uint64(2**64 - 1)

_WORD = ir.IntType(64)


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
