"""Schemes whose chances depend on how much fitter an individual is."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from gpresearch.core.arrays import Floats
from gpresearch.core.elementary import exp
from gpresearch.core.jit import inline, kernel
from gpresearch.core.population import Population
from gpresearch.core.settings import Number
from gpresearch.selection.base import SELECTIONS, Selection, WheelSelection


@SELECTIONS.register
class Roulette(Selection):
    """Chances proportional to fitness; if any score is negative, to its lead over the worst."""

    name = "roulette"

    def chances(self, population: Population) -> Floats:
        return _roulette(population.score)


@SELECTIONS.register
class UniversalSampling(Roulette):
    """Stochastic universal sampling: roulette's chances, from one spin with many pointers."""

    name = "sus"
    aliases = ("stochastic_universal", "stochastic_universal_sampling")

    @property
    def universal(self) -> bool:
        return True


@SELECTIONS.register
class SigmaScaling(WheelSelection):
    """Weights of 1 + (f - mean) / (2 sd), and at least 0."""

    name = "sigma_scaling"
    cap: Annotated[Number, Field(gt=0)] | None = None
    """The largest weight allowed."""

    def chances(self, population: Population) -> Floats:
        return _sigma_scaled(population.score, self.cap or math.inf)


@SELECTIONS.register
class Boltzmann(WheelSelection):
    """Weights of exp(f / temperature)."""

    name = "boltzmann"
    positional = ("temperature",)
    temperature: Annotated[Number, Field(gt=0)] = 1.0
    """In units of fitness; lower selects harder."""

    def chances(self, population: Population) -> Floats:
        return _boltzmann(population.score, self.temperature)


@inline
def _finite_range(score: Floats) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for value in score:
        if np.isfinite(value):
            low, high = min(low, value), max(high, value)
    return low, high


@inline
def _magnitude(low: float, high: float) -> float:
    """What to divide scores by, so that their sums and squares neither overflow nor vanish."""
    largest = max(abs(low), abs(high))
    return 1.0 if largest == 0 or 1e-100 < largest < 1e100 else largest


@inline
def _normalise(weights: Floats, score: Floats) -> None:
    """Weights become chances. If they cannot, the individuals with the top score share alike."""
    total, best = 0.0, -np.inf
    for index in range(len(score)):
        best = max(best, score[index])
        if not np.isfinite(score[index]):
            weights[index] = 0.0
        total += weights[index]
    if total == 0 or best == np.inf:
        total = 0.0
        for index in range(len(score)):
            weights[index] = score[index] == best
            total += weights[index]
    for index in range(len(score)):
        weights[index] /= total


@kernel
def _roulette(score: Floats) -> Floats:
    low, high = _finite_range(score)
    unit = _magnitude(low, high)
    weights = np.empty(len(score))
    for index in range(len(score)):
        weights[index] = score[index] / unit - min(low, 0.0) / unit
    _normalise(weights, score)
    return weights


@kernel
def _sigma_scaled(score: Floats, cap: float) -> Floats:
    low, high = _finite_range(score)
    unit = _magnitude(low, high)
    # Measured from the lowest score, so that equal scores have a spread of exactly zero.
    weights = np.empty(len(score))
    count, total, squares = 0, 0.0, 0.0
    for index in range(len(score)):
        weights[index] = score[index] / unit - low / unit
        if np.isfinite(score[index]):
            count += 1
            total += weights[index]
    mean = total / count
    for index in range(len(score)):
        if np.isfinite(score[index]):
            squares += (weights[index] - mean) ** 2
    spread = math.sqrt(squares / count)
    for index in range(len(score)):
        lead = (weights[index] - mean) / (2 * spread) if spread > 0 else 0.0
        weights[index] = min(max(1 + lead, 0.0), cap)
    _normalise(weights, score)
    return weights


@kernel
def _boltzmann(score: Floats, temperature: float) -> Floats:
    _, high = _finite_range(score)
    weights = np.empty(len(score))
    for index in range(len(score)):
        weights[index] = exp((score[index] - high) / temperature)
    _normalise(weights, score)
    return weights
