"""The best formula of each size that a run has seen."""

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.fitting.fitter import Fits


class Front:
    """Among formulas of one size, the best is the one with the shortest description."""

    def __init__(self, empty: Fits, rows: float, max_size: int) -> None:
        self._fits, self._rows, self._max_size = empty, rows, max_size

    def _least_by_size(self, values: Floats) -> Floats:
        least = np.full(self._max_size + 1, np.inf)
        least[self._fits.trees.sizes] = values
        return np.minimum.accumulate(least)

    @property
    def losses(self) -> Floats:
        """For each size, the least loss at that size or below, hazards counted."""
        return self._least_by_size(np.exp(self._fits.misfit))

    def offer(self, fits: Fits) -> Ints:
        """Returns the places of those that now stand on the front, the greatest gains first."""
        known, sizes = len(self._fits), np.concatenate((self._fits.trees.sizes, fits.trees.sizes))
        lengths = np.concatenate((self._fits.lengths(self._rows) - 1e-3, fits.lengths(self._rows)))
        gains = self._least_by_size(lengths[:known])[sizes] - lengths
        order = np.lexsort((lengths, sizes))
        kept = order[(np.diff(sizes[order], prepend=0) > 0) & (lengths[order] < np.inf)]
        self._fits = self._fits.joined(fits).take(kept)
        leaders = kept[gains[kept] > 0.5]
        return leaders[np.argsort(-gains[leaders], kind="stable")] - known

    def members(self) -> Fits:
        """In order of size, each with a lower loss or a shorter description than all before."""
        fits, smaller = self._fits, self._fits.trees.sizes - 1
        lengths = fits.lengths(self._rows)
        better = fits.misfit < self._least_by_size(fits.misfit)[smaller]
        return fits.where(better | (lengths < self._least_by_size(lengths)[smaller]))
