"""What each variation costs beside the plain loop, and what islands gain on two cores.

uv run python benchmarks/variation_speed.py
"""

from functools import partial
from itertools import pairwise
from typing import Any

import gpresearch as gr

from timing import against, rates

VARIATIONS: dict[str, dict[str, Any]] = {
    "plain": {},
    "cuts between fields": {"crossover": {"name": "fields", "widths": 10}},
    "a schedule": {"mutation_rate": {"name": "linear", "start": 0.02, "end": 0.005}},
    "Hamming-dependent mutation": {"mutation": {"name": "hamming", "scale": 0.02}},
    "immigrants": {"immigrants": 10},
    "sharing": {"sharing": 10},
    "crowding": {"replacement": "crowding"},
    "plus": {"replacement": "plus"},
    "comma": {"replacement": "comma"},
    "steady state, 2 children": {"replacement": "steady_state"},
    "Lamarckian, 10 steps": {"local_search": "lamarckian"},
    "Baldwinian, 10 steps": {"local_search": "baldwinian"},
    "4 islands": {"islands": 4},
    "random search": {"baseline": "random_search"},
    "hill climbing": {"baseline": "rmhc"},
}
# These pay for a step of the loop, or of a climb, with one or two evaluations.
STEPWISE = ("steady state, 2 children", "hill climbing")
ISLAND_TARGET = 1.7


def python_fitness(bits: Any) -> int:
    return sum(a != b for a, b in pairwise(bits))


ISLANDS: dict[str, dict[str, Any]] = {
    "NK, 4 x 1,000": {"problem": gr.problems.NK(100, 4), "population": 4000, "generations": 300},
    "OneMax, 4 x 5,000": {"problem": "onemax", "population": 20_000, "generations": 600},
    "OneMax, 4 x 25": {"problem": "onemax", "population": 100, "generations": 5000},
    "a Python function, 4 x 250": {
        "problem": gr.problems.BitString(100, python_fitness),
        "population": 1000,
        "generations": 100,
    },
    "regression trees, 4 x 500": {
        "problem": gr.problems.Regression(formula="x * sin(y) + y", rows=1000),
        "population": 2000,
        "generations": 100,
    },
}


def evaluations(**settings: Any) -> int:
    return gr.evolve(**settings, seed=1).evaluations


def variations() -> None:
    columns = {}
    for size in (100, 1000):
        for label, schemata in (("", []), (", tracked", None)):
            run = partial(evaluations, problem="onemax", population=size, schemata=schemata)
            columns[f"{size:,}{label}"] = rates(
                {
                    name: partial(run, evaluations=4000 if name in STEPWISE else 220 * size, **keys)
                    for name, keys in VARIATIONS.items()
                }
            )
    print(f"| microseconds an evaluation | {' | '.join(columns)} |")
    for name in VARIATIONS:
        print(f"| {name} | {' | '.join(f'{1e6 / each[name]:.2g}' for each in columns.values())} |")


def islands() -> None:
    for name, settings in ISLANDS.items():
        run = partial(evaluations, islands=4, **settings)
        found = rates({f"{jobs}": partial(run, jobs=jobs) for jobs in (1, 2)})
        print(f"{name:30}{against(found['2'] / found['1'], ISLAND_TARGET)}", flush=True)


if __name__ == "__main__":
    variations()
    islands()
