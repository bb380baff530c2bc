"""How often the verdicts reject correct and broken GAs, at level 0.05.

uv run python benchmarks/calibration.py
"""

from functools import reduce
from operator import add
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import gpresearch as gr
from gpresearch.schemata.evidence import evidence_of
from gpresearch.schemata.pattern import pattern_of
from gpresearch.schemata.verdicts import verdict_table

REFERENCE: dict[str, Any] = {
    "problem": gr.problems.OneMax(32),
    "population": 100,
    "selection": "roulette",
    "crossover_rate": 0.7,
    "mutation_rate": 0.01,
    "generations": 50,
    "schemata": [
        pattern_of(32, [start + offset for offset in offsets])
        for start in range(8)
        for offsets in ([0], [0, 1], [0, 24], [0, 1, 2, 3], [0, 8, 16, 24])
    ],
}
NEVER_CROSSES = {"crossover": gr.Operator("none", behaves_as="one_point")}

# Each with its number of runs.
CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "correct": (20_000, {}),
    "correct, tournaments": (10_000, {"selection": "tournament"}),
    "correct, one schema": (10_000, {"schemata": ["1..."], "mutation_rate": 0.05}),
    "correct, selection alone": (10_000, {"crossover_rate": 0, "mutation_rate": 0}),
    "correct, universal sampling": (4000, {"selection": "sus"}),
    "twin children": (1000, {"crossover": "faulty_overwriting"}),
    "selection ignores fitness": (
        1000,
        {"selection": gr.Operator("tournament", size=1, behaves_as="roulette")},
    ),
    "mutation rate doubled": (
        1000,
        {"mutation": gr.Operator("bit_flip", rate=0.02, behaves_as="bit_flip")},
    ),
    "crossover never applied": (1000, NEVER_CROSSES),
    "frozen population": (
        1000,
        {
            "selection": gr.Operator(lambda individuals, k: individuals, behaves_as="roulette"),
            "mutation": gr.Operator("bit_flip", rate=0, behaves_as="bit_flip"),
            **NEVER_CROSSES,
        },
    ),
}


def rejection_rates(name: str, runs: int, changes: dict[str, Any]) -> str:
    found = [
        evidence_of(gr.evolve(**REFERENCE | changes, seed=seed).schemata) for seed in range(runs)
    ]

    def rates(size: int) -> Any:
        batches = [reduce(add, found[start : start + size]) for start in range(0, runs, size)]
        tables = [verdict_table({"": batch}, 0.05) for batch in batches[:2000]]
        return np.mean([table["rejected"] for table in tables], axis=0)

    (_, single), (bound, exact) = rates(1), rates(20)
    return f"| {name} | {runs:,} | {single:.1%} | {exact:.1%} | {bound:.1%} |"


if __name__ == "__main__":
    print("| GA | runs | exact, 1 run | exact, 20 runs | bound, 20 runs |")
    jobs = (delayed(rejection_rates)(name, *case) for name, case in CASES.items())
    for line in Parallel(-1, return_as="generator")(jobs):
        print(line, flush=True)
