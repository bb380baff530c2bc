"""The multiplexer of six inputs: two address bits choose one of four data bits."""

import operator
import random
from functools import partial
from itertools import product

import numpy as np
from deap import base, creator, gp, tools

CASES = [(bits, bits[2 + 2 * bits[0] + bits[1]]) for bits in product((0, 1), repeat=6)]


def choose(condition, then, otherwise):
    return then if condition else otherwise


pset = gp.PrimitiveSet("multiplexer", 6, "line")
pset.addPrimitive(operator.and_, 2)
pset.addPrimitive(operator.or_, 2)
pset.addPrimitive(operator.not_, 1)
pset.addPrimitive(choose, 3)
pset.addTerminal(0)
pset.addTerminal(1)

creator.create("MultiplexerHits", base.Fitness, weights=(1.0,))
creator.create("MultiplexerCircuit", gp.PrimitiveTree, fitness=creator.MultiplexerHits)


def hits(tree):
    circuit = gp.compile(tree, pset)
    return (sum(circuit(*bits) == wanted for bits, wanted in CASES),)


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.MultiplexerCircuit(gp.genFull(pset, 2, 4)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", hits)
toolbox.register("select", tools.selTournament, tournsize=7)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=pset)


def main(algorithms, seed, generations=12, size=80):
    random.seed(seed)
    best, stats = tools.HallOfFame(1), tools.Statistics(lambda each: each.fitness.values[0])
    stats.register("avg", np.mean)
    stats.register("max", max)
    population, logbook = algorithms.eaSimple(
        toolbox.population(size), toolbox, 0.8, 0.1, generations, stats, best, verbose=False
    )
    return population, logbook, best[0].fitness.values[0]


if __name__ == "__main__":
    from gpresearch import algorithms

    _, logbook, outcome = main(algorithms, seed=1)
    print(logbook)
    print(f"Cases right, of {len(CASES)}: {outcome:g}")
