"""Counts and sums over the instances of each schema, whatever the genome.

A reading has a row for each schema, with one bit for each individual.
"""

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints, Words
from gpresearch.core.intrinsics import ONE, popcount, trailing_zeros
from gpresearch.core.jit import inline, lean_kernel

# What is recorded for each schema in a generation. From MASS on they are chances: that one
# parent is an instance; that, by the bound, it then comes through variation; that a child is an
# instance, if there were no crossover and as things are; and that both children of a pair are.
COUNT, FINITE, OCCURRENCES, MEAN_FITNESS, ELITES = range(5)
MASS, SURVIVAL, UNCROSSED, CHILD, BOTH = range(5, 10)
FIELDS = 10

LEDGER_COLUMNS = (
    "selected",
    "crossover_lost",
    "crossover_gained",
    "mutation_lost",
    "mutation_gained",
    "survival_lost",
    "survival_gained",
)


@lean_kernel
def describe(reading: Words, fitness: Floats, chances: Floats, elites: Ints, out: Floats) -> None:
    """Fill in each schema's count, mean finite fitness, elites and selection mass."""
    whole = 0.0
    for chance in chances:
        whole += chance
    for schema in range(out.shape[1]):
        count, finite, total, mass = 0, 0, 0.0, 0.0
        for block in range(reading.shape[1]):
            members = reading[schema, block]
            count += popcount(members)
            while members:
                member = np.uint64(64 * block + trailing_zeros(members))
                members &= members - ONE
                mass += chances[member]
                if abs(fitness[member]) < np.inf:
                    finite += 1
                    total += fitness[member]
        kept = 0
        for elite in elites:
            kept += popcount((reading[schema, elite >> 6] >> np.uint64(elite & 63)) & ONE)
        out[COUNT, schema], out[FINITE, schema] = count, finite
        out[MEAN_FITNESS, schema] = total / finite
        out[ELITES, schema] = kept
        out[MASS, schema] = mass / whole


@lean_kernel
def count_into(reading: Words, counts: Array) -> None:
    for schema in range(len(counts)):
        count = 0
        for block in range(reading.shape[1]):
            count += popcount(reading[schema, block])
        counts[schema] = count


@lean_kernel
def gather(reading: Words, chosen: Ints, out: Words) -> None:
    """Set, in a blank reading, the bits of copies of the chosen individuals."""
    for schema in range(len(out)):
        for slot in range(len(chosen)):
            member = (reading[schema, chosen[slot] >> 6] >> np.uint64(chosen[slot] & 63)) & ONE
            out[schema, slot >> 6] |= member << np.uint64(slot & 63)


@inline
def _compare(before: Words, after: Words, out: Array, row: int) -> None:
    """Instances lost and gained, slot by slot. A slot that did not exist held no instance."""
    shared = min(before.shape[1], after.shape[1])
    for schema in range(out.shape[1]):
        lost, gained = 0, 0
        for block in range(shared):
            lost += popcount(before[schema, block] & ~after[schema, block])
            gained += popcount(after[schema, block] & ~before[schema, block])
        for block in range(shared, before.shape[1]):
            lost += popcount(before[schema, block])
        for block in range(shared, after.shape[1]):
            gained += popcount(after[schema, block])
        out[row, schema], out[row + 1, schema] = lost, gained


@lean_kernel
def account(selected: Words, crossed: Words, mutated: Words, survived: Words, out: Array) -> None:
    """Fill in one transition of the ledger, a row for each of `LEDGER_COLUMNS`."""
    count_into(selected, out[0])
    _compare(selected, crossed, out, 1)
    _compare(crossed, mutated, out, 3)
    _compare(mutated, survived, out, 5)
