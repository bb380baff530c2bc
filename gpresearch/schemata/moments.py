"""The exact chance that a child, and that both children of a pair, are instances of a schema.

After Stephens and Waelbroeck (1999); docs/theory.md has the formulas. Individuals that agree
on a schema's fixed positions form one *class*, and all sums run over classes.
"""

import numpy as np

from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.intrinsics import ONE, ZERO, popcount
from gpresearch.core.jit import inline, integer, kernel, lean_kernel
from gpresearch.schemata.counting import BOTH, CHILD, SURVIVAL, UNCROSSED
from gpresearch.selection.wheel import wheel_of

# In place of a span of splits: sum over pairs of parents, or leave the schema to replay.
PAIRWISE, NO_LAW = -1, -2

_MERGED_ORDER = 12

# Rows of the table of weights: the chance that a class matches, after mutation, on a split
# and on the rest; then the same for a child that mutation passes over.
_SPLIT, _REST, _BARE_SPLIT, _BARE_REST, _MASS = range(5)


def sweep_of(chances: Floats, pointers: int) -> Floats:
    """How the pool of universal sampling changes as the wheel's offset goes from 0 to 1.

    Each row is an individual, its copies at the start, the offset at which it loses one, and
    the individual that gains it; in order of that offset.
    """
    order, edges = wheel_of(chances, pointers)
    reached = np.ceil(edges)
    moments = edges - reached + 1
    rows = np.column_stack((order, np.diff(reached, prepend=0), moments, np.roll(order, -1)))
    return rows[np.argsort(moments, kind="stable")].astype(np.float64)


@inline
def _project(reading: Words, rows: Ints, start: int, stop: int, genes: Words) -> None:
    """Gather each individual's bits at the fixed positions into `genes[word, individual]`."""
    for word in range(max(1, (stop - start + 63) >> 6)):
        for individual in range(genes.shape[1]):
            genes[word, individual] = ZERO
    for position in range(stop - start):
        row, shift = np.uint64(position >> 6), np.uint64(position & 63)
        for block in range(reading.shape[1]):
            column = reading[np.uint64(rows[start + position]), block]
            for lane in range(64):
                bit = (column >> np.uint64(lane)) & ONE
                genes[row, np.uint64(64 * block + lane)] |= bit << shift


@inline
def _classify(
    genes: Words, chances: Floats, order: int, weights: Floats, classes: Ints, work: Floats
) -> int:
    """Leave each class's genes in `genes` and its selection mass in `weights`; count them.

    `classes[i]` becomes individual i's class, if there is room for it.
    """
    size = count = len(chances)
    if order > _MERGED_ORDER or 1 << order > 4 * size:
        for individual in range(size):
            weights[_MASS, individual] = chances[individual]
        for individual in range(len(classes)):
            classes[individual] = individual
    else:
        for cell in range(4 << order):
            work[cell] = 0.0
        # Four tallies for each class, so that a run of equal individuals is not one long chain.
        for individual in range(size):
            tally = (genes[0, individual] << np.uint64(2)) + np.uint64(individual & 3)
            work[tally] += chances[individual]
        for individual in range(len(classes)):
            classes[individual] = genes[0, individual]
        count = 0
        for code in range(1 << order):
            cell = 4 * code
            mass = work[cell] + work[cell + 1] + work[cell + 2] + work[cell + 3]
            # An individual that is never picked may stand in any class.
            work[code] = count if mass > 0 else 0
            if mass > 0:
                genes[0, count], weights[_MASS, count] = code, mass
                count += 1
        for individual in range(len(classes)):
            classes[individual] = int(work[classes[individual]])
    whole = 0.0
    for each in range(count):
        whole += weights[_MASS, each]
    for each in range(count):
        weights[_MASS, each] /= whole
    return count


@inline
def _weigh(
    wrong: Words, count: int, order: int, splits: Words, split: int, powers: Floats, weights: Floats
) -> None:
    """Each class's chance to match on a split (-1 is the empty one) and on the rest."""
    width, inside = (order + 63) >> 6, 0
    for word in range(width if split >= 0 else 0):
        inside += popcount(splits[split, word])
    for each in range(count):
        here, there = 0, 0
        for word in range(width):
            mask = splits[np.uint64(split), word] if split >= 0 else ZERO
            here += popcount(wrong[word, each] & mask)
            there += popcount(wrong[word, each] & ~mask)
        right_here, right_there = np.uint64(inside - here), np.uint64(order - inside - there)
        weights[_SPLIT, each] = powers[0, right_here] * powers[1, np.uint64(here)]
        weights[_REST, each] = powers[0, right_there] * powers[1, np.uint64(there)]
        weights[_BARE_SPLIT, each] = here == 0
        weights[_BARE_REST, each] = there == 0


@inline
def _one_parent(weights: Floats, count: int, first: int, second: int) -> float:
    """The mean, over one pick, of a product of two weights."""
    total = 0.0
    for each in range(count):
        total += weights[_MASS, each] * weights[first, each] * weights[second, each]
    return total


@inline
def _two_parents(weights: Floats, count: int, row: int, classes: Ints, sweep: Floats) -> float:
    """The chance that one mate matches on the split and the other on the rest."""
    split, rest = 0.0, 0.0
    if len(sweep) == 0:
        for each in range(count):
            split += weights[_MASS, each] * weights[row, each]
            rest += weights[_MASS, each] * weights[row + 1, each]
        return split * rest
    # Mates are two different slots of one pool: integrate the pool's sums over the offset.
    pool, offset, product = 0.0, 0.0, 0.0
    for step in range(len(sweep)):
        each, copies = classes[int(sweep[step, 0])], sweep[step, 1]
        pool += copies
        split += copies * weights[row, each]
        rest += copies * weights[row + 1, each]
    for step in range(len(sweep)):
        product += (sweep[step, 2] - offset) * split * rest
        offset = sweep[step, 2]
        loser, gainer = classes[int(sweep[step, 0])], classes[int(sweep[step, 3])]
        split += weights[row, gainer] - weights[row, loser]
        rest += weights[row + 1, gainer] - weights[row + 1, loser]
    return (product - pool * _one_parent(weights, count, row, row + 1)) / (pool * (pool - 1))


@inline
def _over_pairs(
    wrong: Words, count: int, order: int, weights: Floats, mixed: Floats, row: int
) -> float:
    """Uniform crossover, where each position's factor depends only on which parents are wrong.

    `mixed[row + k]` holds powers of that factor: for neither, the first, the second, and both.
    """
    total = 0.0
    for first in range(count):
        if weights[_MASS, first] > 0:
            inner = 0.0
            for second in range(count):
                only_first, only_second, both = 0, 0, 0
                for word in range((order + 63) >> 6):
                    only_first += popcount(wrong[word, first] & ~wrong[word, second])
                    only_second += popcount(wrong[word, second] & ~wrong[word, first])
                    both += popcount(wrong[word, first] & wrong[word, second])
                inner += (
                    weights[_MASS, second]
                    * mixed[row, np.uint64(order - only_first - only_second - both)]
                    * mixed[row + 1, np.uint64(only_first)]
                    * mixed[row + 2, np.uint64(only_second)]
                    * mixed[row + 3, np.uint64(both)]
                )
            total += weights[_MASS, first] * inner
    return total


@kernel
def tabulate_powers(keep: float, gain: float, swap: float, highest: int) -> Floats:
    """Powers of each factor that a position can contribute, a row for each.

    Mutation leaves a right symbol with chance `keep`, and mends a wrong one with chance `gain`.
    """
    stay = 1 - swap
    mutated = (keep, stay * gain + swap * keep, stay * keep + swap * gain, gain)
    passed_over, one_of_each = (1.0, swap, stay, 0.0), (keep, stay * gain, swap * gain, 0.0)
    bases = (keep, gain, *mutated, *passed_over, *one_of_each)
    powers = np.empty((len(bases), highest + 1))
    for row in range(len(bases)):
        powers[row, 0] = 1.0
        for power in range(highest):
            powers[row, power + 1] = powers[row, power] * bases[row]
    return powers


@inline
def _same_loci(starts: Ints, rows: Ints, schema: int) -> bool:
    """Whether a schema fixes the loci of the one before it."""
    order = starts[schema + 1] - starts[schema]
    same = schema > 0 and starts[schema] - starts[schema - 1] == order
    for entry in range(starts[schema], starts[schema + 1]):
        same = same and rows[entry] == rows[entry - order]
    return bool(same)


def workspace(size: int, width: int, highest: int) -> tuple[Words, Words, Floats, Floats, Ints]:
    """The last arguments of `child_chances`, for this population and this highest order."""
    return (
        np.empty((width, -(-size // 64) * 64), np.uint64),
        np.empty((width, size), np.uint64),
        np.empty((5, size)),
        np.empty(4 << min(highest, _MERGED_ORDER)),
        np.empty(size, np.int64),
    )


@lean_kernel
def child_chances(
    reading: Words,
    chances: Floats,
    sweep: Floats,
    out: Floats,
    starts: Ints,
    rows: Ints,
    alleles: Words,
    spans: Ints,
    splits: Words,
    split_chances: Floats,
    powers: Floats,
    survival: Floats,
    crossing: float,
    mutating: float,
    genes: Words,
    wrong: Words,
    weights: Floats,
    work: Floats,
    classes: Ints,
) -> None:
    """Fill in SURVIVAL, and UNCROSSED, CHILD and BOTH where they have a closed form."""
    count, classes = 0, classes[: len(sweep)]
    for schema in range(len(spans)):
        out[SURVIVAL, schema] = survival[schema]
        if spans[schema, 0] == NO_LAW or len(chances) == 0:
            continue
        start, order = starts[schema], starts[schema + 1] - starts[schema]
        if not _same_loci(starts, rows, schema):
            _project(reading, rows, start, start + order, genes)
            count = _classify(genes, chances, order, weights, classes, work)
        for word in range((order + 63) >> 6):
            wanted = ZERO
            for position in range(64 * word, min(order, 64 * word + 64)):
                wanted |= alleles[start + position] << np.uint64(position & 63)
            for each in range(count):
                wrong[word, each] = genes[word, each] ^ wanted

        # Each chance is first taken without crossover: for a mutated child, for one passed
        # over, and for siblings of whom just one is mutated. Crossover then adds its changes.
        _weigh(wrong, count, order, splits, integer(-1), powers, weights)
        plain = _one_parent(weights, count, _SPLIT, _REST)
        bare = _one_parent(weights, count, _BARE_SPLIT, _BARE_REST)
        change, bare_change, mixed_change = 0.0, 0.0, 0.0
        if spans[schema, 0] == PAIRWISE:
            change = _over_pairs(wrong, count, order, weights, powers, 2) - plain
            if mutating < 1:
                bare_change = _over_pairs(wrong, count, order, weights, powers, 6) - bare
                mixed_change = _over_pairs(wrong, count, order, weights, powers, 10) - plain * bare
        for split in range(spans[schema, 0], spans[schema, 1]):
            _weigh(wrong, count, order, splits, split, powers, weights)
            chance = split_chances[split]
            change += chance * (_two_parents(weights, count, _SPLIT, classes, sweep) - plain)
            if mutating < 1:
                crossed = _two_parents(weights, count, _BARE_SPLIT, classes, sweep)
                bare_change += chance * (crossed - bare)
                siblings = _one_parent(weights, count, _SPLIT, _BARE_REST)
                siblings *= _one_parent(weights, count, _BARE_SPLIT, _REST)
                mixed_change += chance * (siblings - plain * bare)
        passing = 1 - mutating
        uncrossed = mutating * plain + passing * bare
        out[UNCROSSED, schema] = uncrossed
        out[CHILD, schema] = uncrossed + crossing * (mutating * change + passing * bare_change)
        if len(sweep) == 0:
            out[BOTH, schema] = uncrossed**2 + 2 * mutating * passing * crossing * mixed_change
