"""Exact figures that do not factorise, and so are sums over all pairs of parents.

That is so where the mutation rate depends on the parents' Hamming distance, and for the variance
where everyone mates just once. `others` counts the symbols that a locus can become.
"""

import numpy as np

from gpresearch.bits.strings import hamming
from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.intrinsics import ONE, ZERO, popcount
from gpresearch.core.jit import inline, integer, kernel
from gpresearch.schemata.counting import BOTH, CHILD, UNCROSSED
from gpresearch.schemata.moments import NO_LAW

HIGHEST_ORDER = 64
# A schema whose sum is larger is replayed instead.
MAX_TERMS = 100_000


@inline
def _mark_wrong(
    reading: Words, rows: Ints, alleles: Words, start: int, order: int, wrong: Words
) -> None:
    """For each individual, a bit for each fixed position at which it differs from the schema."""
    for one in range(len(wrong)):
        wrong[one] = ZERO
        for position in range(order):
            bit = (reading[rows[start + position], one >> 6] >> np.uint64(one & 63)) & ONE
            wrong[one] |= (bit ^ alleles[start + position]) << np.uint64(position)


@inline
def _tabulate(rates: Floats, others: int, mutating: float, matching: Floats) -> None:
    """The chance to end as an instance, by the rate and the number of positions that are wrong."""
    order = matching.shape[1] - 1
    for row in range(len(rates)):
        for errors in range(order + 1):
            mutated = (1 - rates[row]) ** (order - errors) * (rates[row] / others) ** errors
            matching[row, errors] = mutating * mutated + (1 - mutating) * (errors == 0)


@inline
def _children(
    one: np.uint64,
    other: np.uint64,
    matching: Floats,
    row: int,
    spans: Ints,
    schema: int,
    splits: Words,
    split_chances: Floats,
    crossing: float,
) -> tuple[float, float, float]:
    """For two mates: the chance for a child without crossover, for a child, and for both."""
    first, second = matching[row, popcount(one)], matching[row, popcount(other)]
    plain, plain_pair, change, pair_change = (first + second) / 2, first * second, 0.0, 0.0
    for split in range(spans[schema, 0], spans[schema, 1] if one != other else 0):
        moved = (one ^ other) & splits[split, 0]
        first, second = matching[row, popcount(one ^ moved)], matching[row, popcount(other ^ moved)]
        change += split_chances[split] * ((first + second) / 2 - plain)
        pair_change += split_chances[split] * (first * second - plain_pair)
    return plain, plain + crossing * change, plain_pair + crossing * pair_change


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
    """Fill in UNCROSSED, CHILD and BOTH, with `rates` by distance."""
    size = len(chances)
    distances, wrong = np.empty((size, size), np.int64), np.empty(size, np.uint64)
    for one in range(size):
        for other in range(one + 1):
            distances[one, other] = hamming(words, one, words, other, width)
    for schema in range(len(spans)):
        if spans[schema, 0] == NO_LAW:
            continue
        start, order = starts[schema], starts[schema + 1] - starts[schema]
        _mark_wrong(reading, rows, alleles, start, order, wrong)
        matching = np.empty((len(rates), order + 1))
        _tabulate(rates, others, mutating, matching)
        whole, uncrossed, child, both = 0.0, 0.0, 0.0, 0.0
        for one in range(size):
            for other in range(one + 1):
                mates = chances[one] * chances[other] * (1 if one == other else 2)
                plain, single, pair = _children(
                    wrong[one],
                    wrong[other],
                    matching,
                    distances[one, other],
                    spans,
                    schema,
                    splits,
                    split_chances,
                    crossing,
                )
                whole, uncrossed = whole + mates, uncrossed + mates * plain
                child, both = child + mates * single, both + mates * pair
        out[UNCROSSED, schema] = uncrossed / whole
        out[CHILD, schema], out[BOTH, schema] = child / whole, both / whole


@inline
def _merge_alike(wrong: Words, copies: Floats, most: int) -> int:
    """Move the distinct values to the front, and count them; or give up, with 0, past `most`."""
    count = 0
    for one in range(len(wrong)):
        each = 0
        while each < count and wrong[each] != wrong[one]:
            each += 1
        if each == count:
            if count == most:
                return 0
            wrong[count], copies[count], count = wrong[one], 0.0, count + 1
        copies[each] += 1
    return count


@kernel
def spread_of_one_mating(
    reading: Words,
    size: int,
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
    """Fill in BOTH where all are paired off at random, at the one rate in `rates`.

    Two pairs never share a parent. Their covariance goes into BOTH, so that the variance follows
    from it as for independent pairs.
    """
    wrong, copies, ordered = np.empty(size, np.uint64), np.empty(size), size * (size - 1.0)
    for schema in range(len(spans)):
        start, order = starts[schema], starts[schema + 1] - starts[schema]
        if spans[schema, 0] < 0 or order > HIGHEST_ORDER:
            continue
        _mark_wrong(reading, rows, alleles, start, order, wrong)
        count = _merge_alike(
            wrong, copies, int((MAX_TERMS / (1 + spans[schema, 1] - spans[schema, 0])) ** 0.5)
        )
        matching = np.empty((1, order + 1))
        _tabulate(rates, others, mutating, matching)
        both, squares, row_squares = 0.0, 0.0, 0.0
        for one in range(count):
            row = 0.0
            for other in range(count):
                _, single, pair = _children(
                    wrong[one],
                    wrong[other],
                    matching,
                    integer(0),
                    spans,
                    schema,
                    splits,
                    split_chances,
                    crossing,
                )
                mates, lead = copies[other] - (one == other), 2 * (single - out[CHILD, schema])
                row += mates * lead
                squares += copies[one] * mates * lead * lead
                both += copies[one] * mates * pair
            row_squares += copies[one] * row * row
        if count:
            disjoint = ordered * (size - 2.0) * (size - 3.0)
            covariance = (2 * squares - 4 * row_squares) / disjoint if size > 3 else 0.0
            out[BOTH, schema] = both / ordered + (size // 2 - 1) * covariance / 2
