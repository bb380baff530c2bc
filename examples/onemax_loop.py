"""OneMax on lists, with the generational loop written out by hand."""

import random

from deap import base, creator, tools

LENGTH = 100

creator.create("LoopFitness", base.Fitness, weights=(1.0,))
creator.create("LoopBits", list, fitness=creator.LoopFitness)


def count_ones(bits):
    return (sum(bits),)


toolbox = base.Toolbox()
toolbox.register("bit", random.randrange, 2)
toolbox.register("individual", tools.initRepeat, creator.LoopBits, toolbox.bit, LENGTH)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", count_ones)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", tools.cxTwoPoint)
toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)


def main(algorithms, seed, generations=15, size=300):
    random.seed(seed)
    population, logbook = toolbox.population(size), tools.Logbook()
    logbook.header = "gen", "nevals", "avg", "max"
    for generation in range(generations + 1):
        if generation:
            parents = toolbox.select(population, size)
            population = algorithms.varAnd(parents, toolbox, cxpb=0.5, mutpb=0.2)
        changed = [each for each in population if not each.fitness.valid]
        for each, values in zip(changed, toolbox.map(toolbox.evaluate, changed), strict=True):
            each.fitness.values = values
        scores = [each.fitness.values[0] for each in population]
        logbook.record(gen=generation, nevals=len(changed), avg=sum(scores) / size, max=max(scores))
    return population, logbook, max(logbook.select("max"))


if __name__ == "__main__":
    from gpresearch import algorithms

    _, logbook, outcome = main(algorithms, seed=1)
    print(logbook)
    print(f"Most ones: {outcome:g}")
