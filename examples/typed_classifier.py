"""Strongly typed GP: a test on the measurements of a tumour that says whether it is benign."""

import operator
import random
from functools import partial

import numpy as np
from deap import base, creator, gp, tools
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

TABLE, IS_BENIGN = load_breast_cancer(return_X_y=True)
COLUMNS = list(scale(TABLE).T.copy())

# Each primitive works on whole columns.
pset = gp.PrimitiveSetTyped("classifier", [float] * len(COLUMNS), bool, "column")
for function in (operator.add, operator.sub, operator.mul):
    pset.addPrimitive(function, [float, float], float)
for function in (np.logical_and, np.logical_or):
    pset.addPrimitive(function, [bool, bool], bool)
pset.addPrimitive(np.logical_not, [bool], bool)
pset.addPrimitive(operator.lt, [float, float], bool)
pset.addPrimitive(np.where, [bool, float, float], float)
pset.addEphemeralConstant("threshold", partial(random.uniform, -2, 2), float)
pset.addTerminal(False, bool)
pset.addTerminal(True, bool)

creator.create("ClassifierAccuracy", base.Fitness, weights=(1.0,))
creator.create("Classifier", gp.PrimitiveTree, fitness=creator.ClassifierAccuracy)


def accuracy(tree):
    with np.errstate(all="ignore"):
        return (float(np.mean(gp.compile(tree, pset)(*COLUMNS) == IS_BENIGN)),)


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.Classifier(gp.genHalfAndHalf(pset, 1, 2)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", accuracy)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)


def main(algorithms, seed, generations=15, size=100):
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
    print(f"Accuracy on the training rows: {outcome:.3f}")
