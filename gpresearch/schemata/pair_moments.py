"""The exact chances where the mutation rate depends on the parents' Hamming distance.

Nothing factorises then, so the sums run over all pairs of parents.
"""

import numpy as np

from gpresearch.bits.strings import hamming
from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.intrinsics import ONE, ZERO, popcount
from gpresearch.core.jit import kernel
from gpresearch.schemata.counting import BOTH, CHILD, UNCROSSED
from gpresearch.schemata.moments import NO_LAW

HIGHEST_ORDER = 64


@kernel
def chances_over_pairs(
    reading: Words,
    chances: Floats,
    words: Words,
    width: int,
    out: Floats,
    starts: Ints,
    rows: Ints,
    alleles: Words,
    spans: Ints,
    splits: Words,
    split_chances: Floats,
    rates: Floats,
    others: int,
    crossing: float,
    mutating: float,
) -> None:
    """Fill in UNCROSSED, CHILD and BOTH. `others` counts the symbols that a locus can become."""
    size = len(chances)
    distances, wrong = np.empty((size, size), np.int64), np.empty(size, np.uint64)
    for one in range(size):
        for other in range(one + 1):
            distances[one, other] = hamming(words, one, words, other, width)
    for schema in range(len(spans)):
        if spans[schema, 0] == NO_LAW:
            continue
        start, order = starts[schema], starts[schema + 1] - starts[schema]
        for one in range(size):
            wrong[one] = ZERO
            for position in range(order):
                bit = (reading[rows[start + position], one >> 6] >> np.uint64(one & 63)) & ONE
                wrong[one] |= (bit ^ alleles[start + position]) << np.uint64(position)
        # The chance to end as an instance, by the parents' distance and the positions wrong.
        matching = np.empty((len(rates), order + 1))
        for distance in range(len(rates)):
            keep, gain = 1 - rates[distance], rates[distance] / others
            for errors in range(order + 1):
                mutated = keep ** (order - errors) * gain**errors
                matching[distance, errors] = mutating * mutated + (1 - mutating) * (errors == 0)
        whole, uncrossed, child, both = 0.0, 0.0, 0.0, 0.0
        for one in range(size):
            for other in range(one + 1):
                mates = chances[one] * chances[other] * (1 if one == other else 2)
                distance, difference = distances[one, other], wrong[one] ^ wrong[other]
                first = matching[distance, popcount(wrong[one])]
                second = matching[distance, popcount(wrong[other])]
                plain, plain_pair = (first + second) / 2, first * second
                change, pair_change = 0.0, 0.0
                for split in range(spans[schema, 0], spans[schema, 1] if difference else 0):
                    moved = difference & splits[split, 0]
                    first = matching[distance, popcount(wrong[one] ^ moved)]
                    second = matching[distance, popcount(wrong[other] ^ moved)]
                    change += split_chances[split] * ((first + second) / 2 - plain)
                    pair_change += split_chances[split] * (first * second - plain_pair)
                whole += mates
                uncrossed += mates * plain
                child += mates * (plain + crossing * change)
                both += mates * (plain_pair + crossing * pair_change)
        out[UNCROSSED, schema] = uncrossed / whole
        out[CHILD, schema], out[BOTH, schema] = child / whole, both / whole
