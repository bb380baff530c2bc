"""NSGA-II (Deb et al., 2002) on two objectives: a high score and a small size."""

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.jit import kernel
from gpresearch.core.population import Population
from gpresearch.selection.base import SELECTIONS
from gpresearch.selection.ranked import Tournament


@SELECTIONS.register
class NSGA2(Tournament):
    """Tournaments, and survival among parents and children, by front and crowding. For trees.

    The objectives are fitness and size: it is a tournament with `bloat_control = "pareto"`.
    """

    name = "nsga2"
    aliases = ("nsga_ii",)
    needs = "sizes"


def pareto_standing(population: Population, sizes: Ints) -> Floats:
    """Higher for an earlier front and, within a front, for a less crowded place.

    A repeat of another's score and size comes after all distinct ones, or copies of the smallest
    trees would fill the first front. Failed individuals come last.
    """
    order = np.lexsort((-population.score, sizes))
    return _standing(population.score, sizes, order)


@kernel
def _standing(score: Floats, sizes: Ints, order: Ints) -> Floats:
    """In order of size, an individual joins the first front whose latest member it beats."""
    count = len(order)
    standing, front_of = np.full(count, -np.inf), np.full(count, -1)
    before, after = np.full(count, -1), np.full(count, -1)
    first, last = np.empty(count, np.int64), np.empty(count, np.int64)
    fronts, original = 0, -1
    for index in order:
        if score[index] == -np.inf:
            continue
        if original >= 0 and score[index] == score[original] and sizes[index] == sizes[original]:
            standing[index] = -2.0 * (count + front_of[original])
            continue
        low, high, original = 0, fronts, index
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if score[index] > score[last[middle]] else (middle + 1, high)
        if low == fronts:
            first[low], fronts = index, fronts + 1
        else:
            before[index], after[last[low]] = last[low], index
        last[low], front_of[index] = index, low
    for index in range(count):
        front = front_of[index]
        if front >= 0:
            room = 1.5
            if before[index] >= 0 and after[index] >= 0:
                one, other, start, end = before[index], after[index], first[front], last[front]
                by_score = (score[other] - score[one]) / (score[end] - score[start])
                by_size = (sizes[other] - sizes[one]) / (sizes[end] - sizes[start])
                room = (by_size + (by_score if by_score >= 0 else 1.0)) / 2
            standing[index] = room - 2.0 * front
    return standing
