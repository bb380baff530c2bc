"""OneMax on `array` individuals, with the loop left to eaSimple."""

import array
import random

import numpy as np
from deap import base, creator, tools

LENGTH = 100

creator.create("ShortFitness", base.Fitness, weights=(1.0,))
creator.create("ShortBits", array.array, typecode="b", fitness=creator.ShortFitness)


def count_ones(bits):
    return (sum(bits),)


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.ShortBits(random.choices((0, 1), k=LENGTH)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", count_ones)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", tools.cxTwoPoint)
toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)


def main(algorithms, seed, generations=25, size=300):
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
    print(f"Most ones: {outcome:g}")
