"""Populations of bit strings, 64 loci to a word.

Locus j is bit j % 64 of word j // 64, and the unused bits of the last word are zero.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpresearch.core.arrays import Array, Ints, Words
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.intrinsics import ALL_ONES, ONE, ZERO, popcount, transpose_tile
from gpresearch.core.jit import inline, integer, kernel
from gpresearch.core.rng import Rng, random_words


@dataclass(slots=True, eq=False)
class BitStrings:
    """Strings of one length, a row of `words` for each."""

    words: Words
    length: int

    @classmethod
    def from_bits(cls, bits: Array) -> "BitStrings":
        count, length = bits.shape
        octets = np.zeros((count, -(-length // 64) * 8), np.uint8)
        octets[:, : -(-length // 8)] = np.packbits(bits.astype(bool), axis=1, bitorder="little")
        return cls(octets.view(np.uint64), length)

    def __len__(self) -> int:
        return len(self.words)

    def take(self, indices: Ints) -> "BitStrings":
        return BitStrings(self.words.take(indices, 0), self.length)

    def head(self, count: int) -> "BitStrings":
        return BitStrings(self.words[:count], self.length)

    def joined(self, others: "BitStrings") -> "BitStrings":
        return BitStrings(np.concatenate((self.words, others.words)), self.length)

    def differs(self, others: "BitStrings", indices: Ints) -> Array:
        return _differs(self.words, others.words, indices)

    def bits(self, start: int = 0, stop: int | None = None) -> Array:
        """These rows as a new 0/1 matrix of bytes."""
        octets = self.words[start:stop].view(np.uint8)
        return np.unpackbits(octets, axis=1, count=self.length, bitorder="little")

    def text(self, index: int) -> str:
        return (self.bits(index, index + 1) + ord("0")).tobytes().decode()

    def lists(self) -> list[list[int]]:
        rows: list[list[int]] = self.bits().tolist()
        return rows


@dataclass(frozen=True)
class BitSpace:
    """All strings of one length."""

    length: int

    def random(self, rng: Rng, count: int) -> BitStrings:
        """Fair coin tosses. A larger population from the same generator extends a smaller."""
        width = -(-self.length // 64)
        words = random_words(rng, count * width).reshape(count, width)
        words[:, -1] &= ALL_ONES >> np.uint64(-self.length % 64)
        return BitStrings(words, self.length)

    def pack(self, individuals: Any, fallback: Any = None) -> BitStrings:
        if isinstance(individuals, BitStrings) and individuals.length == self.length:
            return BitStrings(individuals.words.copy(), self.length)
        bits = np.empty((len(individuals), self.length), np.uint8)
        for row, individual in zip(bits, individuals, strict=True):
            row[:] = self._bits_of(individual)
        return BitStrings.from_bits(bits)

    def _bits_of(self, individual: Any) -> Array:
        try:
            genes = individual.tolist() if isinstance(individual, np.ndarray) else individual
            bits = bytes([_BIT[gene] for gene in genes])
        except (KeyError, TypeError):
            raise SettingsError(f"{brief(individual)} is not a string of 0s and 1s.") from None
        if len(bits) != self.length:
            raise SettingsError(
                f"{brief(individual)} has {len(bits)} bits, but genomes have {self.length}."
            )
        return np.frombuffer(bits, np.uint8)


_BIT = {0: 0, 1: 1, "0": 0, "1": 1}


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


@kernel
def _differs(words: Words, others: Words, indices: Ints) -> Array:
    differs = np.empty(len(words), np.bool_)
    for row in range(len(words)):
        difference = ZERO
        for word in range(words.shape[1]):
            difference |= words[row, word] ^ others[indices[row], word]
        differs[row] = difference != ZERO
    return differs
