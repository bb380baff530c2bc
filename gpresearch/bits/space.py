"""All the strings that a problem allows: their length, their alphabet and their fields."""

import array
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from string import ascii_letters, digits
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from gpresearch.bits.strings import BINARY, BitStrings
from gpresearch.core.arrays import Array, Floats
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.intrinsics import ALL_ONES
from gpresearch.core.jit import lean_kernel
from gpresearch.core.rng import Rng, random_words, uniform

MAX_SYMBOLS = 256

_COUNTING = digits + ascii_letters


def _as_alphabet(symbols: Any) -> str:
    if type(symbols) is int and 2 <= symbols <= len(_COUNTING):
        return _COUNTING[:symbols]
    if isinstance(symbols, list | tuple) and all(len(str(each)) == 1 for each in symbols):
        symbols = "".join(map(str, symbols))
    if not isinstance(symbols, str) or not 2 <= len(symbols) <= MAX_SYMBOLS:
        raise SettingsError(
            f'should be 2 to {MAX_SYMBOLS} symbols of one character each, such as "ACGT", or '
            f"their number from 2 to {len(_COUNTING)}; got {brief(symbols)}."
        )
    for symbol, uses in Counter(symbols).items():
        if symbol in "*.\N{HORIZONTAL ELLIPSIS}" or symbol.isspace() or not symbol.isprintable():
            raise SettingsError(f"{symbol!r} cannot be a symbol, as schemata could not be written.")
        if uses > 1:
            raise SettingsError(f"has {symbol!r} twice. Write the symbols with nothing between.")
    return symbols


Alphabet = Annotated[str, PlainValidator(_as_alphabet)]


@dataclass(frozen=True)
class BitSpace:
    """All strings of one length."""

    length: int
    alphabet: str = BINARY
    frequencies: tuple[float, ...] = ()
    """Each symbol's chance in a random string, if they differ."""
    fields: tuple[int, ...] = ()
    """The lengths of the runs of loci that belong together, if there are any."""

    @cached_property
    def chances(self) -> Floats:
        weights = np.array(self.frequencies or [1.0] * len(self.alphabet))
        chances: Floats = weights / weights.sum()
        return chances

    def random(self, rng: Rng, count: int) -> BitStrings:
        """Independent loci. A larger population from the same generator extends a smaller."""
        if self.frequencies or self.alphabet != BINARY:
            places = np.empty((count, self.length), np.uint8)
            _draw_symbols(rng, np.cumsum(self.chances)[:-1], places.reshape(-1))
            return BitStrings.from_bits(places, self.alphabet)
        width = -(-self.length // 64)
        words = random_words(rng, count * width).reshape(count, width)
        words[:, -1] &= ALL_ONES >> np.uint64(-self.length % 64)
        return BitStrings(words, self.length)

    def pack(self, individuals: Any, fallback: Any = None) -> BitStrings:
        if isinstance(individuals, BitStrings):
            if (individuals.length, individuals.alphabet) == (self.length, self.alphabet):
                return individuals.like(individuals.words.copy())
            individuals = individuals.lists()
        bits = bits_of(individuals) if self.alphabet == BINARY else None
        if bits is None or bits.shape[1] != self.length:
            bits = np.empty((len(individuals), self.length), np.uint8)
            for row, individual in zip(bits, individuals, strict=True):
                row[:] = self._places_of(individual)
        return BitStrings.from_bits(bits, self.alphabet)

    @property
    def unit(self) -> str:
        return "bits" if self.alphabet == BINARY else "symbols"

    @cached_property
    def _places(self) -> dict[Any, int]:
        places: dict[Any, int] = {symbol: place for place, symbol in enumerate(self.alphabet)}
        return places | {int(symbol): places[symbol] for symbol in places if symbol.isdecimal()}

    def _places_of(self, individual: Any) -> Array:
        try:
            genes = individual.tolist() if isinstance(individual, np.ndarray) else individual
            places = bytes(map(self._places.__getitem__, genes))
        except (KeyError, TypeError):
            symbols = "0s and 1s" if self.alphabet == BINARY else f"the symbols {self.alphabet}"
            raise SettingsError(f"{brief(individual)} is not a string of {symbols}.") from None
        if len(places) != self.length:
            raise SettingsError(
                f"{brief(individual)} has {len(places)} {self.unit}, but genomes have "
                f"{self.length}."
            )
        return np.frombuffer(places, np.uint8)


def bits_of(individuals: Any) -> Array | None:
    """A matrix of bytes, if they are lists or arrays of one length that hold whole 0s and 1s."""
    try:
        first = individuals[0]
        if isinstance(first, list):
            genes = np.frombuffer(b"".join(map(bytearray, map(list.copy, individuals))), np.uint8)
        elif isinstance(first, array.array) and len({each.typecode for each in individuals}) == 1:
            genes = np.frombuffer(b"".join(individuals), first.typecode)
        else:
            genes = np.concatenate(individuals)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        return None
    if genes.ndim != 1 or genes.dtype.kind not in "biu" or len(set(map(len, individuals))) > 1:
        return None
    if not len(genes) or genes.min() < 0 or genes.max() > 1:
        return None
    return genes.astype(np.uint8, copy=False).reshape(len(individuals), -1)


@lean_kernel
def _draw_symbols(rng: Rng, edges: Floats, places: Array) -> None:
    for index in range(len(places)):
        pointer, place = uniform(rng), 0
        for edge in range(len(edges)):
            place += edges[edge] <= pointer
        places[index] = place
