"""Drawing individuals with given chances."""

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.jit import kernel
from gpresearch.core.rng import Rng, shuffle, uniform


@kernel
def spin_independently(rng: Rng, chances: Floats, count: int) -> Ints:
    """Independent picks, in constant time each: a guide table says where to start looking."""
    size = len(chances)
    edges = np.empty(size)
    total = 0.0
    for index in range(size):
        total += chances[index]
        edges[index] = total
    guide = np.zeros(size + 2, np.int64)
    for index in range(size):
        edges[index] /= total
        guide[int(edges[index] * size) + 1] += 1
    for cell in range(size):
        guide[cell + 1] += guide[cell]
    picks = np.empty(count, np.int64)
    for pick in range(count):
        pointer = uniform(rng)
        index = guide[int(pointer * size)]
        while edges[index] <= pointer:
            index += 1
        picks[pick] = index
    return picks


def wheel_of(chances: Floats, pointers: int) -> tuple[Ints, Floats]:
    """The individuals round the wheel, likeliest first as in DEAP, and where each sector ends.

    The unit is the distance between two pointers.
    """
    order = np.argsort(-chances, kind="stable")
    edges = np.cumsum(chances[order])
    return order, edges / edges[-1] * pointers


@kernel
def spin_once(rng: Rng, order: Ints, edges: Floats, count: int) -> Ints:
    """Stochastic universal sampling (Baker, 1987), shuffled so that mates are not clones."""
    picks = np.empty(count, np.int64)
    offset = uniform(rng)
    sector = 0
    for pick in range(count):
        while edges[sector] - pick <= offset:
            sector += 1
        picks[pick] = order[sector]
    shuffle(rng, picks)
    return picks
