"""Symbolic regression on two threads, on large tables, and through each interface."""

import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gpresearch as gr

from timing import against, rates


def table(rows: int, columns: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    inputs = rng.uniform(1, 5, (rows, columns))
    target = inputs[:, 0] * inputs[:, 1] / (inputs[:, 2] + np.exp(0.3 * inputs[:, 3]))
    return inputs, target + 0.01 * target.std() * rng.normal(size=rows)


def threads() -> None:
    inputs, target = table(1000, 5)

    def on(jobs: int) -> float:
        model = gr.SymbolicRegressor(max_evaluations=40_000, n_jobs=jobs, random_state=0)
        return model.fit(inputs, target).evaluations_

    speed = rates({"one": lambda: on(1), "two": lambda: on(2)}, rounds=5)
    print(f"two threads against one {against(speed['two'] / speed['one'], 1.7)}")


def large(rows: int, columns: int, seconds: float = 5) -> None:
    inputs, target = table(rows, columns)
    model, began = gr.SymbolicRegressor(max_time=seconds, random_state=0), time.perf_counter()
    model.fit(inputs, target)
    taken, formula = time.perf_counter() - began, model.model_.formula()
    tracemalloc.start()
    model.fit(inputs, target)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    print(
        f"{rows:,} x {columns}: {taken:.2f} of {seconds} s; {peak:.0f} MB beside "
        f"{inputs.nbytes / 2**20:.0f} MB of data; {formula}"
    )


def interfaces(evaluations: int = 20_000) -> None:
    """The same budget; what differs is starting up, reading and writing."""
    inputs, target = table(1000, 5)
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(inputs).add_prefix("x").assign(y=target).to_csv(
            Path(folder, "t.csv"), index=False
        )
        Path(folder, "s.toml").write_text(
            'seeds = 1\n[problem]\nname = "symbolic_regression"\nrows = 1000\nranges = [1, 5]\n'
            'formula = "a * b / (c + exp(0.3 * d))"\nnoise = 0.01\n'
            f"[stop]\nevaluations = {evaluations}\n[schemata]\ntrack = []\n"
        )

        def command(line: str) -> None:
            words = [sys.executable, "-m", "gpresearch", *line.split()]
            subprocess.run(words, cwd=folder, check=True, capture_output=True)

        fit = f"fit t.csv --target y --evaluations {evaluations} --out m"
        problem = gr.problems.SymbolicRegression(inputs, target)
        ways = {
            "SymbolicRegressor": lambda n: gr.SymbolicRegressor(
                max_evaluations=evaluations, random_state=n
            ).fit(inputs, target),
            "evolve": lambda n: gr.evolve(problem, evaluations=evaluations, schemata=[], seed=n),
            "run --no-report": lambda n: command(f"run s.toml --no-report --out s{n}"),
            "fit --no-report": lambda n: command(f"{fit} --no-report"),
            "fit": lambda n: command(fit),
            "predict": lambda n: command("predict m/model.json t.csv"),
        }
        for name, way in ways.items():
            times = []
            for turn in range(3):
                began = time.perf_counter()
                way(turn)
                times.append(time.perf_counter() - began)
            print(f"{name:20} {statistics.median(times):.1f} s")


if __name__ == "__main__":
    threads()
    for shape in ((100_000, 20), (1_000_000, 20), (1000, 500)):
        large(*shape)
    interfaces()
