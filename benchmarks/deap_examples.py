"""Each script in examples/ under DEAP's loops and under ours: the same outcomes, and how fast?

The p-values are Mann-Whitney's, two-sided and not corrected: of twenty, one is expected below
0.05. The speed-up is that of a whole `main`, as the median over the seeds. No loop can remove the
time in `evaluate`, which is timed around `toolbox.map`.

    uv run python benchmarks/deap_examples.py [--seeds N] [EXAMPLE ...]
"""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from deap import algorithms as deap_algorithms
from scipy.stats import mannwhitneyu

EXAMPLES = Path(__file__).parents[1] / "examples"
COLUMNS = ("example", "DEAP", "gpresearch", "p, outcome", "p, nevals", "speed-up", "in evaluate")


class TimedMap:
    def __init__(self) -> None:
        self.seconds = 0.0

    def __call__(self, function: Any, items: Any) -> list[Any]:
        items = list(items)  # making the individuals is the loop's work
        began = time.perf_counter()
        values = list(map(function, items))
        self.seconds += time.perf_counter() - began
        return values


def measure(example: Any, algorithms: Any, seed: int) -> tuple[float, float, float, float]:
    """The outcome, the mean of nevals, all seconds, and those in `evaluate`."""
    example.toolbox.register("map", timed := TimedMap())
    began = time.perf_counter()
    _, logbook, outcome = example.main(algorithms, seed)
    seconds = time.perf_counter() - began
    return outcome, float(np.mean(logbook.select("nevals"))), seconds, timed.seconds


def compare(name: str, seeds: int) -> list[str]:
    example, modules = (
        import_module(name),
        (deap_algorithms, import_module("gpresearch.algorithms")),
    )
    for algorithms in modules:
        example.main(algorithms, 0, generations=2)  # compiles, and warms the caches
    # The test needs independent samples, and one seed would give both the same first population.
    turns = [
        [measure(example, algorithms, 2 * seed + side) for side, algorithms in enumerate(modules)]
        for seed in range(seeds)
    ]
    outcome, nevals, seconds, evaluating = np.array(turns).T
    return [
        name,
        *(f"{each.mean():.4g} \N{PLUS-MINUS SIGN} {each.std(ddof=1):.2g}" for each in outcome),
        *(f"{mannwhitneyu(*each).pvalue:.2f}" for each in (outcome, nevals)),
        f"{np.median(seconds[0] / seconds[1]):.1f}x",
        f"{evaluating[1].sum() / seconds[1].sum():.0%}",
    ]


def main() -> None:
    known = sorted(path.stem for path in EXAMPLES.glob("*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("--seeds", type=int, default=30, help="runs under each module")
    arguments = parser.parse_args()
    if arguments.seeds < 2 or not set(arguments.examples) <= set(known):
        parser.error(f"give at least 2 seeds, and examples from: {', '.join(known)}")
    sys.path.insert(0, str(EXAMPLES))
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in arguments.examples:
        print(f"| {' | '.join(compare(name, arguments.seeds))} |", flush=True)


if __name__ == "__main__":
    main()
