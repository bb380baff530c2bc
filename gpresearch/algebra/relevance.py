"""Which variables the target seems to depend on, so that libraries are built of those."""

import math

import numpy as np

from gpresearch.core.arrays import Floats
from gpresearch.fitting.sample import Sample

MOST_VARIABLES = 9
_FEW = 4
_ROWS = 1000


def _ranks(values: Floats) -> Floats:
    """Between -1 and 1, and equal for equal values."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (2 * np.cumsum(counts) - counts)[which] / len(values) - 1
    return ranks


def relevant_variables(sample: Sample) -> list[int]:
    """By forward selection of cubics in each variable's rank, which outliers cannot sway."""
    varying = np.flatnonzero(sample.high > sample.low).tolist()
    if len(varying) <= _FEW:
        return varying
    target = sample.target[:_ROWS]
    ranks = np.array([_ranks(sample.inputs[each, :_ROWS]) for each in varying])
    cubics = np.stack((ranks, ranks**2, ranks**3), axis=1)
    # A factor that changes sign hides the others from the target, but not from its size.
    sizes = np.log(np.abs(target) + 1e-3 * np.abs(target).mean() + 1e-300)
    left = np.array([_ranks(target), sizes, _ranks(np.abs(target - np.median(target)))])
    cubics, left = cubics - cubics.mean(2, keepdims=True), left - left.mean(1, keepdims=True)
    chosen: list[int] = []
    while len(chosen) < min(MOST_VARIABLES, len(varying)):
        joint = cubics @ left.T
        gram = cubics @ cubics.mT + 1e-6 * np.eye(3)
        explained = (joint * np.linalg.solve(gram, joint)).sum(axis=1)
        chi_square = (explained / ((left**2).mean(axis=1) + 1e-12)).max(axis=1)
        chi_square[chosen] = -1
        best = int(chi_square.argmax())
        if chi_square[best] < 11 + 2 * math.log(len(varying)) and len(chosen) >= _FEW:
            break
        chosen.append(best)
        own = cubics[best].copy()
        dual = np.linalg.solve(gram[best], own)
        left, cubics = left - left @ dual.T @ own, cubics - cubics @ dual.T @ own
    return sorted(varying[each] for each in chosen)
