"""Finding the instances of many schemata at once, 64 strings to an instruction."""

from collections.abc import Callable, Sequence

import numpy as np

from gpresearch.bits.space import MAX_SYMBOLS, BitSpace
from gpresearch.bits.strings import BINARY, BitStrings, from_locus, load_columns
from gpresearch.core.arrays import Array, Floats, Ints, Words
from gpresearch.core.intrinsics import ONE, ZERO
from gpresearch.core.jit import lean_kernel
from gpresearch.schemata.pattern import Schema


class BitPanel:
    """The schemata that a run tracks.

    A *reading* of a population has one bit for each individual in every row. Row s marks the
    instances of schema s; below those rows stands one for each locus that any schema fixes. With
    a larger alphabet, there is one for each symbol that is asked of a locus, and it marks those
    that have it.
    """

    is_slow_to_read = False

    def __init__(self, schemata: Sequence[Schema], space: BitSpace) -> None:
        self.schemata, self.space = schemata, space
        self.names = [schema.pattern for schema in schemata]
        self.orders = np.array([schema.order for schema in schemata], np.int64)
        self.defining_lengths = np.array([each.defining_length for each in schemata], np.int64)
        # Schema s owns entries starts[s]:starts[s + 1] of `rows` and `alleles`.
        self.starts = np.concatenate(([0], np.cumsum(self.orders)))
        fixed = np.array([locus for schema in schemata for locus in schema.loci], np.int64)
        place_of = space.alphabet.index
        self._places = np.array(
            [place_of(each.pattern[locus]) for each in schemata for locus in each.loci], np.int64
        )
        binary = space.alphabet == BINARY
        self._asked, rows = np.unique(
            fixed if binary else fixed * MAX_SYMBOLS + self._places, return_inverse=True
        )
        self.rows = rows + len(schemata)
        self.alleles = (self._places if binary else np.ones(len(fixed))).astype(np.uint64)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def chances(self) -> Floats:
        """For each schema, the chance that a random string is an instance."""
        chances = np.ones(len(self))
        owners = np.repeat(np.arange(len(self)), self.orders)
        np.multiply.at(chances, owners, self.space.chances[self._places])
        return chances

    def reader(self) -> Callable[[BitStrings], Words]:
        """The function that takes readings, with a workspace of its own."""
        binary = self.space.alphabet == BINARY
        loci = self._asked if binary else self._asked[:0]
        layout = (loci, self.starts, self.rows, self.alleles, np.empty(64, np.uint64))
        height, word = len(self) + len(self._asked), np.dtype(np.uint64)

        def read(genomes: BitStrings) -> Words:
            reading = np.empty((height, (len(genomes.words) + 63) >> 6), word)
            if not binary:
                _mark_symbols(genomes.words.view(np.uint8), self._asked, reading[len(self) :])
            _read(genomes.words, reading, *layout)
            return reading

        return read


@lean_kernel
def _mark_symbols(octets: Array, asked: Ints, rows: Words) -> None:
    for block in range(rows.shape[1]):
        first = 64 * block
        for index in range(len(asked)):
            locus, place, marks = (
                np.uint64(asked[index] // MAX_SYMBOLS),
                asked[index] % MAX_SYMBOLS,
                ZERO,
            )
            for lane in range(min(64, len(octets) - first)):
                marks |= np.uint64(octets[np.uint64(first + lane), locus] == place) << np.uint64(
                    lane
                )
            rows[index, block] = marks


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
