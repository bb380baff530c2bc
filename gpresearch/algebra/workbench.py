"""Fitting, snapping and simplifying together, on one sample."""

from collections.abc import Sequence

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.fitting import constants
from gpresearch.fitting.fitter import POLISH, Effort, Fits, Fitter
from gpresearch.fitting.sample import Sample
from gpresearch.forms.reading import EXPAND, FREE_COEFFICIENTS, FREE_EXPONENTS, WIDEN_ALL
from gpresearch.forms.simplifier import Simplifier
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.nodes import Trees

_TRIES = 5
_NEARLY_EQUAL = 0.03
_WIDE = Effort(first_steps=25, steps=4)
_MOST_NODES_WIDENED = 200


class Workbench:
    """Several threads may share one."""

    def __init__(self, grammar: Grammar, sample: Sample) -> None:
        self.grammar, self.sample, self.rows = grammar, sample, float(len(sample))
        self.fitter = Fitter(grammar, sample)
        self.simplifier = Simplifier(grammar, sample.low > 0, self.fitter.nats)

    def fit(self, trees: Trees, effort: Effort = POLISH) -> Fits:
        """Those that give finite values."""
        fits = self.fitter.fit(trees, effort)
        return fits.where(fits.misfit < np.inf)

    def settled(self, fits: Fits, rows: float | None = None) -> Fits:
        """Snapped and simplified, until nothing more snaps.

        On fewer `rows` than there are, more snaps; and only the formulas that change come back.
        """
        done, table = [], constants.coefficients(constants.PLAIN)
        for turn in range(3):
            trees, snaps = self.fitter.snapped(fits, rows or self.rows, table)
            if turn or rows:
                done += [fits.where(snaps == 0)] if turn else []
                trees = trees.take(np.flatnonzero(snaps))
            fits = self.fit(self.simplifier.shortest(trees, _TRIES))
            if not len(fits):
                break
        return fits.joined(*done)

    def widened(self, trees: Trees, variables: Sequence[int]) -> Fits:
        """Refitted with every number free, and a free power of each variable in every term."""
        mode = FREE_COEFFICIENTS + FREE_EXPONENTS + WIDEN_ALL
        wide = self.simplifier.reshaped(self.simplifier.shortest(trees), mode, variables)
        return self.fit(wide.take(np.flatnonzero(wide.sizes <= _MOST_NODES_WIDENED)), _WIDE)

    def rewritten(self, trees: Trees) -> Fits:
        """The same functions, or nearly, in ways that may need fewer nodes or free numbers."""
        simplifier = self.simplifier
        both = trees.joined(simplifier.reshaped(trees, EXPAND))
        tied = simplifier.shortest(both, tolerance=_NEARLY_EQUAL)
        freed = simplifier.reshaped(trees, FREE_COEFFICIENTS)
        return self.settled(self.fit(tied.joined(freed)))


def leaders(fits: Fits, lengths: Floats, groups: Ints, count: int) -> Ints:
    """The places of the shortest in each group, with only one for each function."""
    order = np.lexsort((lengths, groups))
    order = order[fits.misfit[order] < np.inf]
    functions = (fits.misfit[order] * 1000).round() + 1e7 * groups[order]
    order = order[np.sort(np.unique(functions, return_index=True)[1])]
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    places: Ints = order[ranks < count]
    return places
