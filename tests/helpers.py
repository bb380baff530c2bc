"""Small things that many tests need."""

import numpy as np
from scipy.stats import chisquare

from gpresearch.core.population import Population, score_of

LECTURE = ["00000110", "11101110", "00100000", "00110100"]

REFERENCE = {
    "problem": {"name": "onemax", "length": 32},
    "population": 100,
    "selection": "roulette",
    "crossover": "one_point",
    "crossover_rate": 0.7,
    "mutation_rate": 0.01,
    "generations": 50,
    "schemata": [
        "".join("1" if locus - start in offsets else "*" for locus in range(32))
        for start in range(8)
        for offsets in ({0}, {0, 1}, {0, 24}, {0, 1, 2, 3}, {0, 8, 16, 24})
    ],
}


def scored(fitness, minimize=False):
    values = np.array(fitness, float)
    return Population(None, values, score_of(values, minimize))


def texts(individuals):
    return ["".join(str(int(bit)) for bit in individual) for individual in individuals]


def follows(counts, chances):
    """Whether counts pass a strict chi-square test. An impossible outcome must not occur."""
    counts, chances = np.array(counts, float), np.array(chances, float)
    possible = chances > 0
    if counts[~possible].any():
        return False
    expected = chances[possible] / chances.sum() * counts.sum()
    return possible.sum() == 1 or chisquare(counts[possible], expected).pvalue > 1e-4
