"""Populations of strings, packed into words.

Over `0` and `1`, locus j is bit j % 64 of word j // 64. Over any other alphabet it is a byte,
which holds its symbol's place in the alphabet. The unused end of the last word is zero.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints, Words
from gpresearch.core.intrinsics import ALL_ONES, ONE, ZERO, popcount, transpose_tile
from gpresearch.core.jit import inline, integer, kernel, lean_kernel

BINARY = "01"

_LOW_BITS = np.uint64(0x0101010101010101)


@dataclass(slots=True, eq=False)
class BitStrings:
    """Strings of one length, a row of `words` for each."""

    words: Words
    length: int
    alphabet: str = BINARY

    @classmethod
    def from_bits(cls, bits: Array, alphabet: str = BINARY) -> "BitStrings":
        """From a matrix like that of `bits`."""
        count, length = bits.shape
        if alphabet == BINARY:
            bits = np.packbits(bits.astype(bool), axis=1, bitorder="little")
        octets = np.zeros((count, -(-bits.shape[1] // 8) * 8), np.uint8)
        octets[:, : bits.shape[1]] = bits
        return cls(octets.view(np.uint64), length, alphabet)

    @property
    def width(self) -> int:
        """How many bits a locus takes."""
        return 1 if self.alphabet == BINARY else 8

    def __len__(self) -> int:
        return len(self.words)

    @property
    def arrays(self) -> tuple[Words]:
        return (self.words,)

    def like(self, words: Words) -> "BitStrings":
        return BitStrings(words, self.length, self.alphabet)

    def take(self, indices: Ints) -> "BitStrings":
        return BitStrings(self.words.take(indices, 0), self.length, self.alphabet)

    def head(self, count: int) -> "BitStrings":
        return self.like(self.words[:count])

    def joined(self, others: "BitStrings") -> "BitStrings":
        return self.like(np.concatenate((self.words, others.words)))

    def differs(self, others: "BitStrings", indices: Ints) -> Array:
        return _differs(self.words, others.words, indices)

    def distances(self, own: Ints, others: "BitStrings", theirs: Ints) -> Ints:
        """Hamming distances."""
        distances = np.empty(len(own), np.int64)
        _pair_distances(self.words, own, others.words, theirs, self.width, distances)
        return distances

    def nearness(self, by_distance: Floats) -> Floats:
        totals = np.zeros(len(self))
        _add_nearness(
            np.ascontiguousarray(self.words.T),
            self.width,
            by_distance,
            np.empty(len(self), np.int64),
            totals,
        )
        return totals

    def keys(self) -> list[Any]:
        whole_row = np.dtype((np.void, 8 * self.words.shape[1]))
        keys: list[Any] = self.words.view(whole_row).ravel().tolist()
        return keys

    def bits(self, start: int = 0, stop: int | None = None) -> Array:
        """These rows as a new matrix of bytes: each locus's place in the alphabet, so 0 or 1."""
        octets = self.words[start:stop].view(np.uint8)
        if self.alphabet != BINARY:
            return octets[:, : self.length].copy()
        return np.unpackbits(octets, axis=1, count=self.length, bitorder="little")

    def text(self, index: int) -> str:
        return self.like(self.words[index : index + 1]).texts()[0]

    def texts(self) -> list[str]:
        joined, length = (
            self.bits().tobytes().decode("latin-1").translate(self.alphabet),
            self.length,
        )
        return [joined[start : start + length] for start in range(0, len(joined), length)]

    def lists(self) -> list[list[Any]]:
        """Digits become integers, and other symbols stay text."""
        rows: list[list[Any]] = self.bits().tolist()
        if self.alphabet == BINARY:
            return rows
        genes = list(map(int, self.alphabet)) if self.alphabet.isdecimal() else self.alphabet
        return [[genes[place] for place in row] for row in rows]


@inline
def bit_at(words: Words, row: int, locus: int) -> int:
    return integer((words[row, np.uint64(locus >> 6)] >> np.uint64(locus & 63)) & ONE)


@inline
def from_locus(word: int, locus: int) -> np.uint64:
    """The mask, within one word, of the loci from `locus` on."""
    offset = locus - 64 * word
    return ZERO if offset >= 64 else np.uint64(ALL_ONES << np.uint64(max(offset, 0)))


@inline
def ones_between(words: Words, row: int, start: int, stop: int) -> int:
    ones = 0
    for word in range(start >> 6, ((stop - 1) >> 6) + 1):
        inside = from_locus(word, start) & ~from_locus(word, stop)
        ones += popcount(words[row, np.uint64(word)] & inside)
    return ones


@inline
def whole_loci(mask: np.uint64, width: int) -> np.uint64:
    """A mask of every locus whose lowest bit is in this one."""
    return mask if width == 1 else np.uint64((mask & _LOW_BITS) * np.uint64(255))


@inline
def differing_loci(one: np.uint64, other: np.uint64, width: int) -> int:
    difference = one ^ other
    if width > 1:
        difference |= difference >> np.uint64(4)
        difference |= difference >> np.uint64(2)
        difference = (difference | difference >> ONE) & _LOW_BITS
    return integer(popcount(difference))


@inline
def hamming(words: Words, row: int, others: Words, other: int, width: int) -> int:
    distance = 0
    for word in range(words.shape[1]):
        distance += differing_loci(words[row, word], others[other, word], width)
    return distance


@inline
def load_columns(words: Words, block: int, word: int, tile: Words) -> None:
    """Make `tile[j]` locus 64 word + j of the strings from 64 block on, one bit for each."""
    rows = min(64, len(words) - 64 * block)
    for row in range(rows):
        tile[np.uint64(row)] = words[np.uint64(64 * block + row), np.uint64(word)]
    for row in range(rows, 64):
        tile[np.uint64(row)] = ZERO
    transpose_tile(tile)


@kernel
def count_alleles(words: Words, ones: Array) -> float:
    """Fill in the number of ones at each locus, and return the population's diversity.

    That is the mean Hamming distance between two different individuals, per locus.
    """
    size, width = words.shape
    tile = np.empty(64, np.uint64)
    totals = np.zeros((width, 64), np.int64)
    for block in range((size + 63) >> 6):
        for word in range(width):
            load_columns(words, block, word, tile)
            for bit in range(64):
                totals[word, bit] += popcount(tile[bit])
    differing = 0
    for locus in range(len(ones)):
        total = totals[locus >> 6, locus & 63]
        ones[locus] = total
        differing += total * (size - total)
    return 2.0 * differing / float(len(ones) * size * max(size - 1, 1))


@lean_kernel
def count_symbols(octets: Array, counts: Array) -> float:
    """The same for a larger alphabet, with a row of counts for each locus."""
    size, length = len(octets), len(counts)
    for locus in range(length):
        for symbol in range(counts.shape[1]):
            counts[locus, symbol] = 0
    differing = 0
    for row in range(size):
        for locus in range(length):
            differing += row - counts[locus, octets[row, locus]]
            counts[locus, octets[row, locus]] += 1
    return 2.0 * differing / float(length * size * max(size - 1, 1))


@kernel
def _differs(words: Words, others: Words, indices: Ints) -> Array:
    differs = np.empty(len(words), np.bool_)
    for row in range(len(words)):
        difference = ZERO
        for word in range(words.shape[1]):
            difference |= words[row, word] ^ others[indices[row], word]
        differs[row] = difference != ZERO
    return differs


@lean_kernel
def _pair_distances(
    words: Words, own: Ints, others: Words, theirs: Ints, width: int, distances: Ints
) -> None:
    for pair in range(len(own)):
        distances[pair] = hamming(words, own[pair], others, theirs[pair], width)


@lean_kernel
def _add_nearness(
    columns: Words, width: int, by_distance: Floats, distances: Ints, totals: Floats
) -> None:
    """`columns` is words by strings, so that one string meets many others in a vector."""
    beyond = len(by_distance) - 1
    for row in range(columns.shape[1]):
        for other in range(row):
            distances[other] = 0
        for word in range(len(columns)):
            for other in range(row):
                distances[other] += differing_loci(columns[word, row], columns[word, other], width)
        total = by_distance[0]
        for other in range(row):
            nearness = by_distance[np.uint64(min(distances[other], beyond))]
            total += nearness
            totals[other] += nearness
        totals[row] += total
