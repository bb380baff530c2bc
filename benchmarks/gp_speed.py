"""Trees evaluated a second in whole runs, beside Operon and DEAP, on one core.

Population 1,000, at most 50 nodes, tournaments of 5, no constant fitting, no bloat control and no
schemata. Only trees that were really run count: we skip children that equal their parents. Operon's
rate is its steady one, from the difference between a long run and a short one. DEAP runs two
generations from the middle of our run, so that its trees are as large as ours.

    uv run --group bench python benchmarks/gp_speed.py
"""

import operator
import random
import statistics
import time
import tracemalloc
import warnings
from functools import partial
from typing import Any

import numpy as np
from deap import algorithms, base, creator, gp, tools
from pyoperon.sklearn import SymbolicRegressor

import gpresearch as gr

from timing import against

POPULATION, MAX_SIZE, ROUNDS = 1000, 50, 5
ARITHMETIC = ["add", "sub", "mul", "div"]
NUMPY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "sin": np.sin,
    "exp": np.exp,
}
SETTINGS: dict[str, Any] = {
    "population": POPULATION,
    "selection": {"name": "tournament", "size": 5},
    "crossover_rate": 1.0,
    "mutation_rate": 0.25,
    "max_size": MAX_SIZE,
    "bloat_control": "none",
    "schemata": [],
}

creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Program", gp.PrimitiveTree, fitness=creator.Error)


def data(rows: int) -> tuple[Any, Any]:
    """Friedman's first function, which no tree of this size fits exactly."""
    x = np.random.default_rng(0).uniform(size=(rows, 5))
    y = (
        10 * np.sin(np.pi * x[:, 0] * x[:, 1])
        + 20 * (x[:, 2] - 0.5) ** 2
        + 10 * x[:, 3]
        + 5 * x[:, 4]
    )
    return x, y


def ours(problem: Any, generations: int, seed: int, **more: Any) -> tuple[float, float]:
    """Trees a second, and their mean size."""
    began = time.perf_counter()
    run = gr.evolve(problem, generations=generations, seed=seed, **SETTINGS | more)
    return run.fitness_calls / (time.perf_counter() - began), run.generations["mean_size"].mean()


def evolved(problem: Any, generations: int, seed: int) -> list[str]:
    run = gr.evolve(problem, generations=generations, seed=seed, **SETTINGS)
    return [str(tree) for tree in run.population]


def operon(x: Any, y: Any, names: list[str], generations: int, seed: int) -> tuple[float, float]:
    def fit(length: int) -> tuple[float, int, float]:
        model = SymbolicRegressor(
            allowed_symbols=",".join([*names, "constant", "variable"]),
            population_size=POPULATION,
            max_length=MAX_SIZE,
            max_depth=17,
            generations=length,
            max_evaluations=10**9,
            optimizer_iterations=0,
            objectives=["mse"],
            epsilon=0.0,
            random_state=seed,
        )
        began = time.perf_counter()
        model.fit(x, y)
        seconds = time.perf_counter() - began
        size = statistics.mean(each.Genotype.Length for each in model.individuals_[:POPULATION])
        return seconds, model.stats_["evaluation_count"], size

    short, long = fit(generations // 5), fit(generations)
    return (long[1] - short[1]) / (long[0] - short[0]), (short[2] + long[2]) / 2


def with_deap(
    pset: gp.PrimitiveSet, error: Any, trees: list[str], generations: int
) -> tuple[float, float]:
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda tree: (error(gp.compile(tree, pset)),))
    toolbox.register("select", tools.selTournament, tournsize=5)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=3), pset=pset)
    for alias in ("mate", "mutate"):
        toolbox.decorate(alias, gp.staticLimit(len, MAX_SIZE))
    sizes = tools.Statistics(len)
    sizes.register("size", np.mean)
    first = [creator.Program.from_string(tree, pset) for tree in trees]
    began = time.perf_counter()
    _, log = algorithms.eaSimple(first, toolbox, 1.0, 0.25, generations, sizes, verbose=False)
    return sum(log.select("nevals")) / (time.perf_counter() - began), np.mean(log.select("size"))


def compare(rows: int, names: list[str]) -> None:
    x, y = data(rows)
    columns, generations = list(np.ascontiguousarray(x.T)), 100 if rows <= 1000 else 40
    pset = gp.PrimitiveSet("main", 5, prefix="x")
    for name in names:
        pset.addPrimitive(NUMPY[name], NUMPY[name].nin, name)
    pset.addEphemeralConstant("constant", partial(random.uniform, -1, 1))

    def error(function: Any) -> float:
        return np.nan_to_num(np.mean((function(*columns) - y) ** 2), nan=np.inf)

    problem = gr.problems.Regression(x, y, names)
    ours(problem, 2, 0)
    seen: dict[str, list[tuple[float, float]]] = {}
    for seed in range(ROUNDS):
        seen.setdefault("evolve", []).append(ours(problem, generations, seed))
        seen.setdefault("Operon", []).append(operon(x, y, names, generations, seed))
        seen.setdefault("DEAP", []).append(
            with_deap(pset, error, evolved(problem, generations // 2, seed), 2)
        )
    print(f"\n{rows:,} rows; {', '.join(names)}")
    trees = {name: statistics.median(rate for rate, _ in each) for name, each in seen.items()}
    for name, each in seen.items():
        node_rows = statistics.median(rate * size for rate, size in each) * rows / 1e9
        size = statistics.median(size for _, size in each)
        lead = against(trees["evolve"] / trees[name], {"Operon": 2, "DEAP": 10}.get(name))
        print(
            f"  {name:15}{trees[name]:11,.0f} trees/s {size:4.0f} nodes "
            f"{node_rows:6.2f} G node-rows/s{lead}"
        )


def fragments(rows: int) -> None:
    """What counting the default fragments adds, from many short runs side by side."""
    problem = gr.problems.Regression(*data(rows), ARITHMETIC)
    ratios = [
        ours(problem, 60, seed)[0] / ours(problem, 60, seed, schemata=None)[0] for seed in range(31)
    ]
    print(
        f"{rows:6,} rows: fragments add {statistics.median(ratios) - 1:.0%} (target: at most 25%)"
    )


def parity(bits: int) -> None:
    pset = gp.PrimitiveSet("main", bits, prefix="x")
    gates = {"and_": operator.and_, "or_": operator.or_}
    gates |= {"nand": lambda a, b: ~(a & b), "nor": lambda a, b: ~(a | b)}
    for name, gate in gates.items():
        pset.addPrimitive(gate, 2, name)
    columns = [(np.arange(2**bits) >> index) % 2 == 1 for index in range(bits)]
    even = ~np.logical_xor.reduce(columns)
    cases = list(zip(*(each.astype(int).tolist() for each in columns), strict=True))
    problem = gr.problems.Parity(bits)

    def by_case(function: Any) -> int:
        return sum(
            (function(*case) & 1) != right for case, right in zip(cases, even.tolist(), strict=True)
        )

    grown = evolved(problem, 50, 0)
    contenders = {
        "evolve": lambda: ours(problem, 100, 0),
        "DEAP, a case at a time": lambda: with_deap(pset, by_case, grown[:100], 2),
        "DEAP, NumPy gates": lambda: with_deap(
            pset, lambda f: np.sum(f(*columns) != even), grown, 2
        ),
    }
    seen = [{name: work()[0] for name, work in contenders.items()} for _ in range(ROUNDS)]
    trees = {name: statistics.median(each[name] for each in seen) for name in contenders}
    print(f"\neven-{bits}-parity")
    for name, rate in trees.items():
        print(
            f"  {name:24}{rate:11,.0f} trees/s"
            + against(trees["evolve"] / rate, 100 if "DEAP" in name else None)
        )


def memory(rows: int) -> None:
    x, y = data(rows)
    tracemalloc.start()
    began = time.perf_counter()
    gr.evolve(gr.problems.Regression(x, y), generations=2, seed=0, **SETTINGS)
    peak, seconds = tracemalloc.get_traced_memory()[1], time.perf_counter() - began
    tracemalloc.stop()
    print(
        f"{rows:9,} rows: {peak / 1e6:.0f} MB beyond the "
        f"data's {(x.nbytes + y.nbytes) / 1e6:.0f} MB, {seconds:.1f} s"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for rows in (20, 1000, 10_000):
        for names in (ARITHMETIC, [*ARITHMETIC, "sin", "exp"]):
            compare(rows, names)
    parity(11)
    for rows in (20, 1000):
        fragments(rows)
    for rows in (100_000, 1_000_000):
        memory(rows)
