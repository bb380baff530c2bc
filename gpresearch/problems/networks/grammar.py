"""Kitano's (1990) graph grammar: S becomes 2 x 2 non-terminals, each of those 2 x 2 terminals,
and each terminal a block of links.

A chromosome is groups of five symbols: a left side, and a right side read row by row. Any string
is a grammar, by these rules:

- The first group is the rule for S, whatever its first symbol.
- The first production of a non-terminal wins. If it has none, A takes the right side of the first
  production, B that of the second, and so on round.
- Where a non-terminal is expected, a, b, c, d, e, ... are read as A, B, C, D, A, ..., and S as A.
- Where a terminal is expected, A to D are read as a to d, and S as a.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gpresearch.bits import BitSpace
from gpresearch.core.arrays import Array
from gpresearch.core.errors import SettingsError, brief

NON_TERMINALS, TERMINALS = "ABCD", "abcdefghijklmnop"
ALPHABET = "S" + NON_TERMINALS + TERMINALS
GROUP = 5
LARGEST_BLOCK = 128

# The terminals count up in binary, row by row, except that f and g change places.
_STANDARD = np.array([list(f"{n:04b}") for n in (*range(5), 6, 5, *range(7, 16))]) == "1"
_AS_TERMINAL = np.array([0, *range(4), *range(16)])
_AS_NON_TERMINAL = _AS_TERMINAL % 4


def blocks_from(own: Mapping[str, Any] | None) -> Array:
    """The 16 terminals' blocks, with some or all replaced. Smaller ones are scaled up."""
    blocks = dict(zip(TERMINALS, _STANDARD.reshape(16, 2, 2), strict=True))
    for symbol, rows in (own or {}).items():
        if symbol not in blocks:
            raise SettingsError(f"{brief(symbol)} is not a terminal; those are a to p.")
        blocks[symbol] = np.array([list(row) for row in rows_of(symbol, rows)]) == "1"
    side = max(map(len, blocks.values()))
    for symbol, block in blocks.items():
        if side % len(block):
            raise SettingsError(
                f"{symbol} is {len(block)} x {len(block)}, which does not scale up to the largest "
                f"block's {side} x {side}. Pad the blocks with zeros, or replace all of a to p."
            )
    return np.array(
        [each.repeat(side // len(each), 0).repeat(side // len(each), 1) for each in blocks.values()]
    )


def rows_of(symbol: str, block: Any) -> list[str]:
    """A user's block, given as rows of text or of numbers, as rows of text."""
    with suppress(SettingsError, TypeError):
        rows = block.split() if isinstance(block, str) else list(block)
        if 1 <= len(rows) <= LARGEST_BLOCK:
            return BitSpace(len(rows)).pack(rows).texts()
    raise SettingsError(
        f'should be a square of 0s and 1s with 1 to {LARGEST_BLOCK} rows, such as ["01", "10"]; '
        f"got {brief(block)}.",
        symbol,
    )


def rules_of(symbols: Array) -> tuple[Array, Array]:
    """For chromosomes by places in the alphabet, the right sides of S and of A to D."""
    groups = symbols.reshape(len(symbols), symbols.shape[1] // GROUP, GROUP)
    productions = groups[:, 1:]
    defines = productions[:, :, :1] == np.arange(1, 5)
    chosen = np.where(defines.any(axis=1), defines.argmax(axis=1), np.arange(4) % defines.shape[1])
    sides = np.take_along_axis(productions[:, :, 1:], chosen[:, :, None], axis=1)
    return _AS_NON_TERMINAL[groups[:, 0, 1:]], _AS_TERMINAL[sides]


def matrices_of(symbols: Array, blocks: Array) -> Array:
    """Each chromosome's whole matrix, four blocks on a side."""
    start, sides = rules_of(symbols)
    terminals = np.take_along_axis(sides, start[:, :, None], axis=1)
    count, side = len(symbols), blocks.shape[1]
    nested: Array = blocks[terminals].reshape(count, 2, 2, 2, 2, side, side)
    return nested.transpose(0, 1, 3, 5, 2, 4, 6).reshape(count, 4 * side, 4 * side)


def canonical(symbols: Array) -> str:
    """The first chromosome's grammar, written with no need of the rules for odd strings."""
    (start,), (sides,) = rules_of(symbols[:1])
    groups = ["S" + "".join(NON_TERMINALS[each] for each in start)]
    for head, side in zip(NON_TERMINALS, sides, strict=True):
        groups.append(head + "".join(TERMINALS[each] for each in side))
    return " ".join(groups)


def kitano_matrix(chromosome: str, terminals: Mapping[str, Any] | None = None) -> Array:
    """The matrix of 0s and 1s that a chromosome grows, before any link is dropped.

    Row i holds the links into unit i. Spaces in the chromosome are ignored.
    """
    text = "".join(chromosome.split())
    if len(text) % GROUP or len(text) < 2 * GROUP:
        raise SettingsError(
            f"a chromosome is two or more groups of {GROUP} symbols, but {brief(chromosome)} has "
            f"{len(text)} symbols."
        )
    symbols = BitSpace(len(text), ALPHABET).pack([text]).bits()
    matrix: Array = matrices_of(symbols, blocks_from(terminals))[0].astype(np.int64)
    return matrix
