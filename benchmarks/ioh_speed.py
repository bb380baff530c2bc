"""Generations of one GA on ioh's problems, here and in DEAP, on one core.

1,000 individuals, tournaments of 2, one-point crossover at 0.7, mutation at 1/L. The last column
is ioh alone on random strings in one batch, which no loop that scores everyone can beat.

    uv run python benchmarks/ioh_speed.py
"""

import random
from functools import partial
from typing import Any

import ioh
import numpy as np
from deap import algorithms, base, creator, tools

import gpresearch as gr

from timing import rates

SIZE, GENERATIONS = 1000, 10
WORK = SIZE * (GENERATIONS + 1)

creator.create("Higher", base.Fitness, weights=(1.0,))
creator.create("Bits", list, fitness=creator.Higher)


def in_deap(problem: Any) -> int:
    length, toolbox = problem.meta_data.n_variables, base.Toolbox()
    toolbox.register("evaluate", lambda bits: (problem(bits),))
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / length)
    population = [creator.Bits(random.choices((0, 1), k=length)) for _ in range(SIZE)]
    algorithms.eaSimple(population, toolbox, 0.7, 1.0, GENERATIONS, verbose=False)
    return WORK


def here(problem: Any) -> int:
    return int(gr.evolve(problem, population=SIZE, generations=GENERATIONS).evaluations)


def alone(problem: Any, strings: Any) -> int:
    return len(problem(strings))


def main() -> None:
    print("| individuals a second | DEAP | an object | by name | ioh alone |\n" + "|---" * 5 + "|")
    for name in ("OneMax", "LABS", "NQueens"):
        problem = ioh.get_problem(name, 1, 100, ioh.ProblemClass.PBO)
        contenders = {
            "deap": partial(in_deap, problem),
            "object": partial(here, problem),
            "name": partial(here, gr.problems.IOH(name, 100)),
            "alone": partial(alone, problem, np.random.default_rng(0).integers(0, 2, (WORK, 100))),
        }
        found = rates(contenders)
        cells = (f"{rate:,.0f} ({rate / found['deap']:.0f}x)" for rate in found.values())
        print(f"| {name}, 100 bits | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
