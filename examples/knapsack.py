"""A knapsack with two objectives, little weight and much value, by NSGA-II's selection."""

import random
from itertools import compress

import numpy as np
from deap import base, creator, tools

ITEMS = 40
WEIGHTS, VALUES = np.random.default_rng(0).integers(1, (11, 101), (ITEMS, 2)).T.tolist()

creator.create("SackFitness", base.Fitness, weights=(-1.0, 1.0))
creator.create("Sack", list, fitness=creator.SackFitness)


def weight_and_value(packed):
    return sum(compress(WEIGHTS, packed)), sum(compress(VALUES, packed))


def hypervolume(front):
    """The share of the box from (all weight, no value) to (no weight, all value) it dominates."""
    area = reached = 0
    for weight, value in sorted(each.fitness.values for each in front):
        area += (sum(WEIGHTS) - weight) * (value - reached)
        reached = value
    return area / (sum(WEIGHTS) * sum(VALUES))


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.Sack(random.choices((0, 1), k=ITEMS)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", weight_and_value)
toolbox.register("select", tools.selNSGA2)
toolbox.register("mate", tools.cxUniform, indpb=0.5)
toolbox.register("mutate", tools.mutFlipBit, indpb=2 / ITEMS)


def main(algorithms, seed, generations=15, size=50):
    random.seed(seed)
    front, stats = tools.ParetoFront(), tools.Statistics(lambda each: each.fitness.values)
    stats.register("min", np.min, axis=0)
    stats.register("max", np.max, axis=0)
    population, logbook = algorithms.eaMuPlusLambda(
        toolbox.population(size),
        toolbox,
        mu=size,
        lambda_=2 * size,
        cxpb=0.7,
        mutpb=0.2,
        ngen=generations,
        stats=stats,
        halloffame=front,
        verbose=False,
    )
    return population, logbook, hypervolume(front)


if __name__ == "__main__":
    from gpresearch import algorithms

    _, logbook, outcome = main(algorithms, seed=1)
    print(logbook)
    print(f"Hypervolume of the front: {outcome:.4f}")
