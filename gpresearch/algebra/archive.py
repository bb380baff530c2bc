"""The formulas that the algebraic steps work on, one for each function."""

from collections import Counter

import numpy as np

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.rng import random_words, stream
from gpresearch.fitting.fitter import Fits
from gpresearch.trees.roles import (
    ADD,
    DIV,
    FIXED,
    FREE,
    MUL,
    POW,
    ROLE,
    SQRT,
    SQUARE,
    SUB,
    roles_in,
)

_CAPACITY = 1200
# What a formula's turn costs it in the queue for the next, in nats.
_TIRING = 3.0


def function_keys(fits: Fits) -> Floats:
    """Two formulas with the same loss are taken for one function."""
    return fits.misfit.round(4)


class Archive:
    """`weights` are numbers of rows. On few, short formulas are best, and so are not crowded out.

    Formulas that differ only in their numbers and powers are one family, and tire together.
    """

    def __init__(self, empty: Fits, weights: Floats) -> None:
        self.fits, self._weights = empty, weights
        roles = roles_in(empty.trees.grammar).code[:, ROLE]
        marks = random_words(stream(0, "families"), len(roles))
        marks[roles == SUB] = marks[roles == ADD]
        self._marks = marks * ~np.isin(roles, (FREE, FIXED, MUL, DIV, SQUARE, SQRT, POW))
        self._turns: Counter[int] = Counter()
        self._visited: set[float] = set()

    def add(self, found: Fits) -> Fits:
        """Returns those that were new, or simpler."""
        fits, known = self.fits.joined(found), len(self.fits)
        keys = function_keys(fits)
        order = np.lexsort((fits.complexity, keys))
        kept = order[np.diff(keys[order], prepend=-np.inf) > 0]
        if len(kept) > _CAPACITY:
            lengths = fits.lengths(self._weights[:, None])[:, kept]
            ranks = lengths.argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
            kept = kept[ranks < _CAPACITY // len(self._weights)]
        self.fits = fits.take(kept)
        return fits.take(kept[kept >= known])

    def best(self, rows: float, count: int) -> Fits:
        return self.fits.take(np.argsort(self.fits.lengths(rows), kind="stable")[:count])

    def next_parents(self, weights: Floats) -> tuple[Fits, Array]:
        """For each number of rows, the best formula that is not tired; and which are new to it."""
        families, keys = self.fits.trees.totals(self._marks), function_keys(self.fits)
        turns = np.array([self._turns.get(each, 0) for each in families.tolist()])
        chosen, are_new = [], []
        for lengths in self.fits.lengths(weights[:, None]):
            chosen.append(index := np.argmin(lengths + _TIRING * turns))
            are_new.append(keys[index] not in self._visited)
            turns += families == families[index]
            self._turns[int(families[index])] += 1
            self._visited.add(keys[index])
        return self.fits.take(np.array(chosen)), np.array(are_new)
