"""Bloat controls that turn scored children away. Each object serves one run."""

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.jit import lean_kernel
from gpresearch.core.population import Lineage, Population
from gpresearch.core.rng import Rng
from gpresearch.selection import Roulette
from gpresearch.selection.wheel import spin_independently


def _with_parents(
    children: Population, slots: Ints, parents: Population, which: Ints
) -> Population:
    if not len(slots):
        return children
    indices = np.arange(len(children))
    indices[slots] = len(children) + which
    return children.joined(parents).take(indices)


class DynamicLimit:
    STATE = ("_limit", "_best")

    def __init__(self, measure: str, start: int | None) -> None:
        self._measure, self._limit, self._best = measure, start, -np.inf

    def __call__(self, rng: Rng, lineage: Lineage, children: Population) -> Population:
        parents = lineage.parents
        limit = self._limit or int(getattr(parents.genomes, self._measure).max())
        values = getattr(children.genomes, self._measure)
        self._best = max(
            self._best, parents.score.max(), children.score[values <= limit].max(initial=-np.inf)
        )
        if (top := children.score.max()) > self._best:
            self._best, limit = top, int(values[children.score == top].min())
        self._limit = limit
        over = np.flatnonzero(values > limit)
        return _with_parents(children, over, parents, lineage.chosen[over])


class Equaliser:
    """A child that is turned away is replaced by a parent from a bin that has room left."""

    STATE = ("_open_bins", "_best")

    def __init__(self, width: int) -> None:
        self._width, self._open_bins, self._best = width, 0, -np.inf

    def __call__(self, rng: Rng, lineage: Lineage, children: Population) -> Population:
        parents = lineage.parents
        old, new = ((each.genomes.sizes - 1) // self._width for each in (parents, children))
        self._open_bins = max(self._open_bins, int(old.max()) + 1)
        self._best = max(self._best, parents.score.max())
        bins = max(self._open_bins, int(new.max()) + 1)
        bin_best = np.full(bins, -np.inf)
        np.maximum.at(bin_best, old, parents.score)
        room = len(children) * _shares(old, parents.score, bins)
        refused = np.empty(len(children), np.bool_)
        self._open_bins = _admit(
            new, children.score, self._open_bins, self._best, bin_best, room, refused
        )
        slots = np.flatnonzero(refused)
        if not len(slots):
            return children
        sound = (parents.score > -np.inf) | (parents.score.max() == -np.inf)
        chances = sound * np.maximum(room, 1e-9)[old] / np.maximum(np.bincount(old, sound), 1)[old]
        return _with_parents(children, slots, parents, spin_independently(rng, chances, len(slots)))


def _shares(bin_of: Ints, score: Floats, bins: int) -> Floats:
    """In proportion to each bin's mean finite score, rescaled as roulette does."""
    finite = np.isfinite(score)
    members = np.bincount(bin_of, finite, bins)
    with np.errstate(all="ignore"):
        means = np.bincount(bin_of, np.where(finite, score / members[bin_of], 0), bins).astype(
            float
        )
    means[members == 0] = -np.inf
    return Roulette().chances(Population(None, means, means))


@lean_kernel
def _admit(
    bin_of: Ints,
    score: Floats,
    open_bins: int,
    run_best: float,
    bin_best: Floats,
    room: Floats,
    refused: Array,
) -> int:
    """Returns how many bins are open afterwards."""
    for child in range(len(score)):
        place = bin_of[child]
        if score[child] > run_best:
            run_best, open_bins = score[child], max(open_bins, place + 1)
        enters = place < open_bins and (room[place] >= 0.5 or score[child] > bin_best[place])
        refused[child] = not enters
        if enters:
            room[place] -= 1
            bin_best[place] = max(bin_best[place], score[child])
    return open_bins
