"""Even parity of six bits, from and, or, xor and not."""

import operator
import random
from functools import partial
from itertools import product

import numpy as np
from deap import base, creator, gp, tools

BITS = 6
CASES = [(bits, sum(bits) % 2 == 0) for bits in product((False, True), repeat=BITS)]

pset = gp.PrimitiveSet("parity", BITS, "b")
for gate in (operator.and_, operator.or_, operator.xor):
    pset.addPrimitive(gate, 2)
pset.addPrimitive(operator.not_, 1)
pset.addTerminal(False)
pset.addTerminal(True)

creator.create("ParityHits", base.Fitness, weights=(1.0,))
creator.create("ParityCircuit", gp.PrimitiveTree, fitness=creator.ParityHits)


def hits(tree):
    circuit = gp.compile(tree, pset)
    return (sum(circuit(*bits) == is_even for bits, is_even in CASES),)


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.ParityCircuit(gp.genFull(pset, 3, 5)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", hits)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=pset)


def main(algorithms, seed, generations=12, size=150):
    random.seed(seed)
    best, stats = tools.HallOfFame(1), tools.Statistics(lambda each: each.fitness.values[0])
    stats.register("avg", np.mean)
    stats.register("max", max)
    population, logbook = algorithms.eaSimple(
        toolbox.population(size), toolbox, 0.5, 0.2, generations, stats, best, verbose=False
    )
    return population, logbook, best[0].fitness.values[0]


if __name__ == "__main__":
    from gpresearch import algorithms

    _, logbook, outcome = main(algorithms, seed=1)
    print(logbook)
    print(f"Cases right, of {len(CASES)}: {outcome:g}")
