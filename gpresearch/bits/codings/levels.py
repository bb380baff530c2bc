"""From bits to levels, which number a field's values from 0, and back.

The patterns of a field go in pairs that differ in the last bit alone. If there are fewer levels
than patterns, some pairs, evenly spread, stand for one level. So the strings that have a given
level are always the instances of one schema.
"""

import numpy as np

from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.intrinsics import ONE, high_product
from gpresearch.core.jit import inline, integer, lean_kernel

_HALVES = tuple(np.uint64((2**64 - 1) // (2**2**power + 1)) for power in range(6))


def pattern_of(level: int, count: int, gray: bool) -> str:
    """The schema of one level out of `count`."""
    width = (count - 1).bit_length()
    pairs = 1 << (width - 1)
    pair = ((level + 1) * pairs - 1) // count
    first, stop = pair * count // pairs, (pair + 1) * count // pairs
    number = 2 * pair + level - first
    bits = format(number ^ (number >> 1) if gray else number, f"0{width}b")
    return bits if stop - first == 2 else f"{bits[:-1]}*"


@inline
def _reversed(word: np.uint64) -> np.uint64:
    for power in range(6):
        shift, mask = np.uint64(1 << power), _HALVES[power]
        word = ((word >> shift) & mask) | ((word & mask) << shift)
    return word


@inline
def _from_gray(code: np.uint64) -> np.uint64:
    for power in range(6):
        code ^= code >> np.uint64(1 << power)
    return code


@inline
def _level_of(number: int, width: int, count: int) -> int:
    last = number & 1
    edge = np.uint64((number >> 1) + last) << np.uint64(65 - width)
    level = integer(high_product(edge, np.uint64(count))) - last
    return count - 1 if number == (1 << width) - 1 else level


@lean_kernel
def read_levels(words: Words, start: int, width: int, count: int, gray: bool, levels: Ints) -> None:
    """Fill in a row of `levels` for each of the like fields that follow locus `start`."""
    for field in range(len(levels)):
        locus = start + field * width
        first, last = np.uint64(locus >> 6), np.uint64((locus + width - 1) >> 6)
        offset = np.uint64(locus & 63)
        for row in range(len(words)):
            # What a field within one word takes from `last` lies beyond its width.
            spill = (words[row, last] << ONE) << (np.uint64(63) - offset)
            levels[field, row] = integer((words[row, first] >> offset) | spill)
        for row in range(len(words)):
            code = _reversed(np.uint64(levels[field, row])) >> np.uint64(64 - width)
            levels[field, row] = integer(_from_gray(code) if gray else code)
        if count != 1 << width:
            for row in range(len(words)):
                levels[field, row] = _level_of(levels[field, row], width, count)


@lean_kernel
def spread_levels(levels: Ints, top: int, low: float, high: float, values: Floats) -> None:
    """Weighing both ends keeps the grid of a symmetric range symmetric to the last bit."""
    for field in range(len(levels)):
        for row in range(levels.shape[1]):
            level = levels[field, row]
            value = (low * float(top - level) + high * float(level)) / float(top)
            values[field, row] = low if level == 0 else high if level == top else value
