"""Automatically defined functions: an individual is a main tree and two trees that it may call."""

import math
import operator
import random
from functools import partial

import numpy as np
from deap import base, creator, gp, tools

CASES = [(x, x**4 + x**3 + x**2 + x) for x in np.linspace(-1, 1, 20, endpoint=False).tolist()]


def arithmetic(name, arguments, callees=()):
    pset = gp.PrimitiveSet(name, arguments)
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(operator.neg, 1)
    for callee in callees:
        pset.addADF(callee)
    return pset


inner = arithmetic("inner", 2)
outer = arithmetic("outer", 2, [inner])
program = arithmetic("program", 1, [outer, inner])
program.addTerminal(1.0)
PSETS = [program, outer, inner]  # a tree may call only those after it

creator.create("AdfError", base.Fitness, weights=(-1.0,))
creator.create("AdfProgram", list, fitness=creator.AdfError)


def new_program():
    return creator.AdfProgram(gp.PrimitiveTree(gp.genHalfAndHalf(pset, 1, 2)) for pset in PSETS)


def mean_squared_error(trees):
    formula = gp.compileADF(trees, PSETS)
    misses = [formula(x) - y for x, y in CASES]
    error = sum(miss * miss for miss in misses) / len(CASES)
    return (math.inf if math.isnan(error) else error,)


def mate(first, second):
    """Subtrees move only between trees of one role, which share their primitives."""
    role = random.randrange(len(PSETS))
    first[role], second[role] = gp.cxOnePoint(first[role], second[role])
    return first, second


def mutate(trees):
    role = random.randrange(len(PSETS))
    (trees[role],) = gp.mutUniform(trees[role], partial(gp.genFull, min_=0, max_=2), PSETS[role])
    return (trees,)


toolbox = base.Toolbox()
toolbox.register("population", tools.initRepeat, list, new_program)
toolbox.register("evaluate", mean_squared_error)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", mate)
toolbox.register("mutate", mutate)


def main(algorithms, seed, generations=10, size=100):
    random.seed(seed)
    best, stats = tools.HallOfFame(1), tools.Statistics(lambda each: each.fitness.values[0])
    stats.register("median", np.median)
    stats.register("min", min)
    population, logbook = algorithms.eaSimple(
        toolbox.population(size), toolbox, 0.5, 0.2, generations, stats, best, verbose=False
    )
    return population, logbook, best[0].fitness.values[0]


if __name__ == "__main__":
    from gpresearch import algorithms

    _, logbook, outcome = main(algorithms, seed=1)
    print(logbook)
    print(f"Least mean squared error: {outcome:g}")
