"""Lexicase selection: cases, in random order, each thin out the candidates."""

from typing import Annotated

import numpy as np
from pydantic import Field

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.jit import kernel
from gpresearch.core.population import Population
from gpresearch.core.rng import Rng, below
from gpresearch.core.settings import Number
from gpresearch.selection.base import SELECTIONS, Selection


@SELECTIONS.register
class Lexicase(Selection):
    """Keep those with the least error on each case in turn (Spector, 2012). For trees."""

    name = "lexicase"
    needs = "cases"
    has_law = False

    def tolerances(self, errors: Floats) -> Floats:
        return np.zeros(errors.shape[1])

    def chances(self, population: Population) -> Floats:
        """No law: the exact chances sum over every order of the cases."""
        return np.full(len(population), np.nan)

    def __call__(self, rng: Rng, population: Population, count: int) -> Ints:
        assert population.errors is not None
        errors = np.nan_to_num(population.errors, nan=1e300, posinf=1e300)
        # Individuals that behave alike stay together, so one of them does for all.
        groups: dict[bytes, list[int]] = {}
        for index, row in enumerate(errors):
            groups.setdefault(row.tobytes(), []).append(index)
        members = np.array([index for group in groups.values() for index in group])
        starts = np.cumsum([0, *map(len, groups.values())])
        by_case = np.ascontiguousarray(errors[members[starts[:-1]]].T)
        return members[_thin_out(rng, by_case, self.tolerances(errors), starts, count)]


@SELECTIONS.register
class EpsilonLexicase(Lexicase):
    """Lexicase that keeps all within epsilon of the best remaining (La Cava et al., 2016)."""

    name = "epsilon_lexicase"
    epsilon: Annotated[Number, Field(ge=0)] | None = None
    """By default each case's median absolute deviation over the population."""

    def tolerances(self, errors: Floats) -> Floats:
        if self.epsilon is not None:
            return np.full(errors.shape[1], self.epsilon)
        by_case = np.ascontiguousarray(errors.T)
        deviations: Floats = np.median(np.abs(by_case - np.median(by_case, 1, keepdims=True)), 1)
        return deviations


@kernel
def _thin_out(rng: Rng, errors: Floats, tolerances: Floats, starts: Ints, count: int) -> Ints:
    """`errors` is cases by groups; group g is individuals `starts[g]` to `starts[g + 1]`."""
    cases, groups = errors.shape
    order, pool, picks = np.arange(cases), np.empty(groups, np.int64), np.empty(count, np.int64)
    for pick in range(count):
        for group in range(groups):
            pool[group] = group
        left, step = groups, 0
        while left > 1 and step < cases:
            other = step + below(rng, cases - step)
            case = order[other]
            order[other], order[step], step = order[step], case, step + 1
            least = np.inf
            for index in range(left):
                least = min(least, errors[case, np.uint64(pool[index])])
            kept = 0
            for index in range(left):
                pool[np.uint64(kept)] = group = pool[index]
                kept += errors[case, np.uint64(group)] <= least + tolerances[case]
            left = kept
        individuals = 0
        for index in range(left):
            individuals += starts[pool[index] + 1] - starts[pool[index]]
        chosen, index = below(rng, individuals), 0
        while chosen >= starts[pool[index] + 1] - starts[pool[index]]:
            chosen, index = chosen - starts[pool[index] + 1] + starts[pool[index]], index + 1
        picks[pick] = starts[pool[index]] + chosen
    return picks
