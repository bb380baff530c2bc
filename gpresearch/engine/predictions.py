"""The schema theorem from Python: one prediction, and the verdict on a set of runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from gpresearch.core.arrays import Floats
from gpresearch.core.errors import SettingsError, brief
from gpresearch.engine.evolve import evolve
from gpresearch.engine.run import Run
from gpresearch.problems import BitProblem

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Expectation:
    """What one generation says about a schema's count in the next."""

    count: int
    mean_fitness: float
    holland: float
    exact: float
    variance: float
    source: str
    """`law`; `replay`; or `mixed`, where only the variance is from replay."""


class _Scored(BitProblem):
    """A population whose fitness is already known."""

    values: list[Any]
    minimize: bool

    @property
    def minimizes(self) -> bool:
        return self.minimize

    def evaluate(self, genomes: Any) -> Floats:
        return np.array(self.values, np.float64)


def expectation(
    schema: Any,
    population: Sequence[Any],
    fitness: Iterable[float],
    *,
    selection: Any = "roulette",
    minimize: bool = False,
    replays: int = 2000,
    seed: int = 0,
    **settings: Any,
) -> Expectation:
    """Holland's bound, and the exact mean and variance of a schema's next count.

    Args:
        schema: A pattern or a `Schema`.
        population: The strings of this generation, as text or as sequences.
        fitness: One number for each string.
        replays, seed: Used only for what no law gives.
        settings: Other keys of `[algorithm]`, such as `crossover_rate`.
    """
    try:
        values = np.array(list(fitness), np.float64).reshape(len(population)).tolist()
        length = len(population[0])
    except (TypeError, ValueError, IndexError):
        raise SettingsError(
            f"expected one number for each string of the population, got {brief(fitness)}.",
            "fitness",
        ) from None
    run = evolve(
        _Scored(length, values=values, minimize=minimize),
        initial=population,
        schemata=[schema],
        generations=0,
        selection=selection,
        replays=replays,
        seed=seed,
        **settings,
    )
    row = run.schemata.to_dict("records")[0]
    return Expectation(**{name: row[name] for name in Expectation.__dataclass_fields__})


def verdicts(runs: Run | Iterable[Run], level: float = 0.05) -> "pd.DataFrame":
    """Test independent runs of one configuration against the bound and the exact expectation.

    Decide on the number of runs beforehand, and pass them all.
    """
    from gpresearch.schemata.evidence import evidence_of
    from gpresearch.schemata.verdicts import verdict_table

    runs = [runs] if isinstance(runs, Run) else list(runs)
    if not runs:
        raise SettingsError("a verdict needs at least one run.")
    seed, uses = Counter(run.seed for run in runs).most_common(1)[0]
    if uses > 1:
        raise SettingsError(
            f"{uses} runs have seed {seed}, so they are not independent. Give each its own."
        )
    found = [evidence_of(run.schemata) for run in runs if len(run.schemata)]
    return verdict_table({"default": reduce(add, found) if found else None}, level)
