"""Koza's quartic, x^4 + x^3 + x^2 + x, from 20 points, with constants and a limit on height."""

import math
import operator
import random
from functools import partial

import numpy as np
from deap import base, creator, gp, tools

CASES = [(x, x**4 + x**3 + x**2 + x) for x in np.linspace(-1, 1, 20, endpoint=False).tolist()]


def divide(top, bottom):
    return top / bottom if abs(bottom) > 1e-9 else 1.0


pset = gp.PrimitiveSet("quartic", 1)
pset.renameArguments(ARG0="x")
for function in (operator.add, operator.sub, operator.mul, divide):
    pset.addPrimitive(function, 2)
for function in (operator.neg, math.sin, math.cos):
    pset.addPrimitive(function, 1)
pset.addEphemeralConstant("small_integer", partial(random.randint, -1, 1))

creator.create("FormulaError", base.Fitness, weights=(-1.0,))
creator.create("Formula", gp.PrimitiveTree, fitness=creator.FormulaError)


def mean_squared_error(tree):
    formula = gp.compile(tree, pset)
    try:
        return (sum((formula(x) - y) ** 2 for x, y in CASES) / len(CASES),)
    except (OverflowError, ValueError):
        return (math.inf,)


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.Formula(gp.genHalfAndHalf(pset, 1, 2)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", mean_squared_error)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
for name in ("mate", "mutate"):
    toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), 17))


def main(algorithms, seed, generations=12, size=200):
    random.seed(seed)
    best = tools.HallOfFame(1)
    stats = tools.MultiStatistics(
        error=tools.Statistics(lambda tree: tree.fitness.values[0]), size=tools.Statistics(len)
    )
    stats.register("min", min)
    stats.register("median", np.median)
    population, logbook = algorithms.eaSimple(
        toolbox.population(size), toolbox, 0.5, 0.1, generations, stats, best, verbose=False
    )
    return population, logbook, best[0].fitness.values[0]


if __name__ == "__main__":
    from gpresearch import algorithms

    _, logbook, outcome = main(algorithms, seed=1)
    print(logbook)
    print(f"Least mean squared error: {outcome:g}")
