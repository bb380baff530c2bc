"""Mutation for bit strings."""

import math

import numpy as np

from gpresearch.bits.strings import BitStrings
from gpresearch.core.arrays import Words
from gpresearch.core.intrinsics import ONE
from gpresearch.core.jit import inline, integer, lean_kernel
from gpresearch.core.operators import Variation
from gpresearch.core.population import Lineage
from gpresearch.core.registry import Registry
from gpresearch.core.rng import Rng, uniform
from gpresearch.core.settings import Probability


class BitFlip(Variation):
    """Flip each bit independently."""

    name = "bit_flip"
    positional = ("rate",)
    rate: Probability | None = None
    """The chance that one bit flips; by default the algorithm's `mutation_rate`."""

    def __call__(self, rng: Rng, pool: BitStrings, lineage: Lineage, chance: float) -> BitStrings:
        if self.rate:
            _flip(rng, pool.words, pool.length, self.rate, chance)
        return pool


MUTATIONS = Registry("mutation", BitFlip)
MUTATIONS.register(BitFlip)


@inline
def _gap(rng: Rng, scale: float) -> int:
    """How many bits are passed over before the next flip: a geometric number."""
    return int(min(math.log(1.0 - uniform(rng)) * scale, 2.0**60))


@lean_kernel
def _flip(rng: Rng, words: Words, length: int, rate: float, chance: float) -> None:
    """Jump from flip to flip through the whole pool, so the cost follows the flips."""
    scale = max(1.0 / math.log1p(-rate), -1e300)
    position = _gap(rng, scale)
    decided, mutates = -1, True
    while position < len(words) * length:
        row = integer(np.uint64(position) // np.uint64(length))
        locus = np.uint64(position - row * length)
        if chance < 1 and row != decided:
            decided, mutates = row, uniform(rng) < chance
        if mutates:
            words[np.uint64(row), locus >> np.uint64(6)] ^= ONE << (locus & np.uint64(63))
        position += 1 + _gap(rng, scale)
