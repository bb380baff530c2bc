"""Finding the instances of many schemata at once, 64 strings to an instruction."""

from collections.abc import Callable, Sequence

import numpy as np

from gpresearch.bits.strings import BitStrings, from_locus, load_columns
from gpresearch.core.arrays import Ints, Words
from gpresearch.core.intrinsics import ONE
from gpresearch.core.jit import lean_kernel
from gpresearch.schemata.pattern import Schema


class BitPanel:
    """The schemata that a run tracks.

    A *reading* of a population has one bit for each individual in every row. Row s marks the
    instances of schema s; below those rows stands one for each locus that any schema fixes.
    """

    is_slow_to_read = False

    def __init__(self, schemata: Sequence[Schema]) -> None:
        self.schemata = schemata
        self.names = [schema.pattern for schema in schemata]
        self.orders = np.array([schema.order for schema in schemata], np.int64)
        self.defining_lengths = np.array([each.defining_length for each in schemata], np.int64)
        # Schema s owns entries starts[s]:starts[s + 1] of `rows` and `alleles`.
        self.starts = np.concatenate(([0], np.cumsum(self.orders)))
        fixed = np.array([locus for schema in schemata for locus in schema.loci], np.int64)
        self.loci, rows = np.unique(fixed, return_inverse=True)
        self.rows = rows + len(schemata)
        self.alleles = np.array(
            [schema.pattern[locus] == "1" for schema in schemata for locus in schema.loci],
            np.uint64,
        )

    def __len__(self) -> int:
        return len(self.names)

    def reader(self) -> Callable[[BitStrings], Words]:
        """The function that takes readings, with a workspace of its own."""
        layout = (self.loci, self.starts, self.rows, self.alleles, np.empty(64, np.uint64))
        height, word = len(self) + len(self.loci), np.dtype(np.uint64)

        def read(genomes: BitStrings) -> Words:
            reading = np.empty((height, (len(genomes.words) + 63) >> 6), word)
            _read(genomes.words, reading, *layout)
            return reading

        return read


@lean_kernel
def _read(
    words: Words, reading: Words, loci: Ints, starts: Ints, rows: Ints, alleles: Words, tile: Words
) -> None:
    schemata, blocks = len(starts) - 1, reading.shape[1]
    for block in range(blocks):
        loaded = -1
        for index in range(len(loci)):
            if loci[index] >> 6 != loaded:
                loaded = loci[index] >> 6
                load_columns(words, block, loaded, tile)
            reading[schemata + index, block] = tile[np.uint64(loci[index] & 63)]
    for schema in range(schemata):
        for block in range(blocks):
            members = ~from_locus(block, len(words))
            for entry in range(np.uint64(starts[schema]), np.uint64(starts[schema + 1])):
                members &= reading[np.uint64(rows[entry]), block] ^ (alleles[entry] - ONE)
            reading[schema, block] = members
