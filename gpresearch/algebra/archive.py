"""The formulas that the algebraic steps work on, one for each function."""

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.fitting.fitter import Fits

_CAPACITY = 1200
# What a formula's turn costs it in the queue for the next, in nats.
_TIRING = 3.0


def function_keys(fits: Fits) -> Floats:
    """Two formulas with the same loss are taken for one function."""
    return fits.misfit.round(4)


class Archive:
    """`weights` are numbers of rows. On few, short formulas are best, and so are not crowded out."""

    def __init__(self, empty: Fits, weights: Floats) -> None:
        self.fits, self._turns, self._weights = empty, np.zeros(0, np.int64), weights

    def add(self, found: Fits) -> Fits:
        """Returns those that were new, or simpler."""
        fits, known = self.fits.joined(found), len(self.fits)
        turns = np.concatenate((self._turns, np.zeros(len(found), np.int64)))
        keys = function_keys(fits)
        order = np.lexsort((fits.complexity, keys))
        kept = order[np.diff(keys[order], prepend=-np.inf) > 0]
        if len(kept) > _CAPACITY:
            lengths = fits.lengths(self._weights[:, None])[:, kept]
            ranks = lengths.argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
            kept = kept[ranks < _CAPACITY // len(self._weights)]
        self.fits, self._turns = fits.take(kept), turns[kept]
        return fits.take(kept[kept >= known])

    def next_parents(self, weights: Floats) -> tuple[Fits, Ints]:
        """For each number of rows, the best formula that is not tired; and its turns so far."""
        chosen, turns = [], []
        for lengths in self.fits.lengths(weights[:, None]):
            chosen.append(index := np.argmin(lengths + _TIRING * self._turns))
            turns.append(self._turns[index])
            self._turns[index] += 1
        return self.fits.take(np.array(chosen)), np.array(turns)
