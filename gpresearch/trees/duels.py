"""Duels on size in front of selection. Two trees are drawn with replacement; ties are even."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.elementary import whole_powers
from gpresearch.core.jit import lean_kernel
from gpresearch.core.population import Population
from gpresearch.core.rng import Rng, reserve, uniform_at


def _winners(rng: Rng, population: Population, smaller_wins: float, count: int) -> Ints:
    winners = np.empty(count, np.int64)
    _duel(rng, population.genomes.sizes, smaller_wins, winners)
    return winners


@dataclass(frozen=True)
class DuelsThenTournament:
    """Every contestant has won a duel of its own: DEAP's `fitness_first=False`."""

    smaller_wins: float
    contestants: int
    universal = False

    def __call__(self, rng: Rng, population: Population, count: int) -> Ints:
        rounds = _winners(rng, population, self.smaller_wins, count * self.contestants)
        entrants = rounds.reshape(count, -1)
        winners: Ints = entrants[np.arange(count), population.score[entrants].argmax(axis=1)]
        return winners

    def chances(self, population: Population) -> Floats:
        sizes, count = population.genomes.sizes, len(population)
        equal = np.bincount(sizes)
        smaller = np.cumsum(equal) - equal
        larger = count - smaller - equal
        wins = self.smaller_wins * larger + equal / 2 + (1 - self.smaller_wins) * smaller
        entering = 2 * wins[sizes] / count**2
        ties = np.unique(population.score, return_inverse=True)[1]
        tie_mass = np.bincount(ties, entering)
        none_better = whole_powers(np.cumsum(tie_mass), self.contestants)
        tie_chance = none_better - np.concatenate(([0], none_better[:-1]))
        chances: Floats = entering * (tie_chance / tie_mass)[ties]
        return chances


@dataclass(frozen=True)
class AfterDuels:
    """Any selection, from a population of as many duel winners."""

    smaller_wins: float
    select: Callable[[Rng, Population, int], Ints]

    def __call__(self, rng: Rng, population: Population, count: int) -> Ints:
        winners = _winners(rng, population, self.smaller_wins, len(population))
        return winners[self.select(rng, population.take(winners), count)]


@lean_kernel
def _duel(rng: Rng, sizes: Ints, smaller_wins: float, winners: Ints) -> None:
    firsts, seconds, tosses = (
        reserve(rng, len(winners)),
        reserve(rng, len(winners)),
        reserve(rng, len(winners)),
    )
    for duel in range(len(winners)):
        one = np.int64(uniform_at(firsts, duel) * len(sizes))
        other = np.int64(uniform_at(seconds, duel) * len(sizes))
        # The order of drawing is random, so letting it break a tie is fair.
        first_is_smaller = sizes[np.uint64(one)] <= sizes[np.uint64(other)]
        first_wins = first_is_smaller == (uniform_at(tosses, duel) < smaller_wins)
        winners[duel] = other ^ ((one ^ other) & -np.int64(first_wins))
