"""Individuals a second on OneMax, through each interface, beside DEAP and pygmo, on one core.

Tournaments of 2, one-point crossover at 0.7, mutation at 1/L. Our runs track eight schemata, and
their time includes setting up and building the generations, schemata and ledger DataFrames.

    uv run --group bench python benchmarks/ga_speed.py
"""

import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pygmo
import tomli_w
from deap import algorithms, base, creator, tools

import gpresearch as gr
from gpresearch.schemata.pattern import pattern_of
from gpresearch.study.design import read_study
from gpresearch.study.running import run_study

from timing import against, rates

# The last size has no target: nothing was tuned to it.
TARGETS = {(100, 64): 100, (1000, 100): 400, (1000, 1000): 1500, (5001, 333): None}
PYTHON_FITNESS_TARGET = 10
GENERATIONS = 200

creator.create("Higher", base.Fitness, weights=(1.0,))
creator.create("Bits", list, fitness=creator.Higher)


def schemata(length: int) -> list[str]:
    spread = [range(0, length, length // order + 1) for order in (3, 4, 6)]
    loci = [[0], [5, 6], [0, length - 1], range(20, 24), range(length - 8, length), *spread]
    return [pattern_of(length, each) for each in loci]


def deap_toolbox(length: int) -> base.Toolbox:
    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Bits(random.choices((0, 1), k=length)))
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / length)
    return toolbox


def ours(problem: Any, size: int, length: int, generations: int, runs: int = 1, **more: Any) -> int:
    done = 0
    for seed in range(runs):
        settings = {"schemata": schemata(length), "generations": generations, "seed": seed} | more
        run = gr.evolve(problem, population=size, **settings)
        _ = run.generations, run.schemata, run.ledger
        done += size * generations
    return done


class PygmoOneMax:
    def __init__(self, length: int) -> None:
        self.length = length

    def fitness(self, bits: Any) -> list[float]:
        return [-bits.sum()]

    def get_bounds(self) -> tuple[list[int], list[int]]:
        return [0] * self.length, [1] * self.length

    def get_nix(self) -> int:
        return self.length


def study(size: int, length: int, seeds: int, command_line: bool) -> int:
    document = {
        "seeds": seeds,
        "problem": {"name": "onemax", "length": length},
        "algorithm": {"population": size},
        "stop": {"generations": GENERATIONS},
        "schemata": {"track": schemata(length)},
    }
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "study.toml"), Path(folder, "out")
        path.write_text(tomli_w.dumps(document))
        if command_line:
            arguments = ["run", str(path), "--out", str(out), "--jobs", "1", "--no-report"]
            command = [sys.executable, "-m", "gpresearch", *arguments]
            subprocess.run(command, check=True, capture_output=True)
        else:
            run_study(read_study(path), out, jobs=1)
    return seeds * size * GENERATIONS


def compare(size: int, length: int, target: int | None) -> None:
    toolbox, few = deap_toolbox(length), max(2, 600_000 // (size * length))
    first = [toolbox.individual() for _ in range(size)]
    pygmo_first = pygmo.population(PygmoOneMax(length), size, seed=0)

    def with_deap() -> int:
        algorithms.eaSimple(list(first), toolbox, 0.7, 1.0, few, verbose=False)
        return size * few

    def with_pygmo() -> int:
        ga = pygmo.sga(5 * few, 0.7, m=1 / length, crossover="single", mutation="uniform", seed=0)
        pygmo.algorithm(ga).evolve(pygmo_first)
        return size * 5 * few

    runs = max(3, 3000 // size)
    compiled = partial(ours, gr.problems.OneMax(length), size, length, GENERATIONS, runs)

    def python(fitness: Any) -> Any:
        return partial(ours, gr.problems.BitString(length, fitness), size, length, 10 * few)

    contenders = {
        "DEAP eaSimple": (with_deap, None),
        "pygmo sga": (with_pygmo, None),
        "evolve": (compiled, target),
        "evolve, 2,000 generations": (
            partial(ours, gr.problems.OneMax(length), size, length, 2000, 1 + runs // 10),
            target,
        ),
        "evolve, schemata=[]": (partial(compiled, schemata=[]), None),
        "evolve, fitness bits.sum()": (
            python(lambda bits: bits.sum()),
            target and PYTHON_FITNESS_TARGET,
        ),
        "evolve, fitness sum(bits)": (
            python(lambda bits: sum(bits)),
            target and PYTHON_FITNESS_TARGET,
        ),
        "evolve, DEAP's toolbox": (
            partial(ours, None, size, length, 3 * few, toolbox=toolbox),
            None,
        ),
        "study file, 30 seeds": (partial(study, size, length, 30, False), None),
        "command line, 30 seeds": (partial(study, size, length, 30, True), None),
    }
    found = rates({name: work for name, (work, _) in contenders.items()})
    print(f"\npopulation {size:,} x {length:,} bits")
    for name, (_, wanted) in contenders.items():
        ratio = found[name] / found["DEAP eaSimple"]
        print(f"  {name:28}{found[name]:12,.0f} /s{against(ratio, wanted)}")


if __name__ == "__main__":
    for (size, length), target in TARGETS.items():
        compare(size, length, target)
