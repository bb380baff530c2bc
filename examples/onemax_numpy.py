"""OneMax on NumPy individuals, whose slices are views and whose == is not a truth value."""

import random

import numpy as np
from deap import base, creator, tools

LENGTH = 100

creator.create("NumpyFitness", base.Fitness, weights=(1.0,))
creator.create("NumpyBits", np.ndarray, fitness=creator.NumpyFitness)


def count_ones(bits):
    return (int(np.count_nonzero(bits)),)


def swap_middles(first, second):
    """Two-point crossover. Without the copy, the second child would get its own bits back."""
    middle = slice(*sorted(random.sample(range(1, len(first) + 1), 2)))
    kept = first[middle].copy()
    first[middle] = second[middle]
    second[middle] = kept
    return first, second


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.NumpyBits(random.choices((0, 1), k=LENGTH)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", count_ones)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", swap_middles)
toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)


def main(algorithms, seed, generations=25, size=300):
    random.seed(seed)
    best = tools.HallOfFame(1, similar=np.array_equal)
    stats = tools.Statistics(lambda each: each.fitness.values[0])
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
