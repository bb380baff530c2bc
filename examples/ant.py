"""The artificial ant on the Santa Fe trail. A tree compiles to a routine that steers an ant."""

import random
from functools import partial

import numpy as np
from deap import base, creator, gp, tools

from gpresearch.problems import Ant

MOVES, SIDE = 600, 32
TRAIL = {(row, column) for row, column in np.argwhere(Ant().food).tolist()}


class Forager:
    """It starts at the top left, facing east. A step and a turn each take one move."""

    def __init__(self):
        self.food, self.moves_left = set(TRAIL), MOVES
        self.place, self.heading = (0, 0), (0, 1)

    def ahead(self):
        (row, column), (down, across) = self.place, self.heading
        return (row + down) % SIDE, (column + across) % SIDE

    def step(self):
        if self.moves_left > 0:
            self.place = self.ahead()
            self.food.discard(self.place)
        self.moves_left -= 1

    def turn(self, clockwise):
        down, across = self.heading
        self.heading = (across, -down) if clockwise else (-across, down)
        self.moves_left -= 1


def in_turn(*routines):
    def routine(ant):
        for each in routines:
            each(ant)

    return routine


def if_food_ahead(then, otherwise):
    return lambda ant: then(ant) if ant.ahead() in ant.food else otherwise(ant)


pset = gp.PrimitiveSet("ant", 0)
pset.addPrimitive(if_food_ahead, 2)
pset.addPrimitive(in_turn, 2, "prog2")
pset.addPrimitive(in_turn, 3, "prog3")
pset.addTerminal(Forager.step, "move")
pset.addTerminal(lambda ant: ant.turn(clockwise=False), "left")
pset.addTerminal(lambda ant: ant.turn(clockwise=True), "right")

creator.create("AntFood", base.Fitness, weights=(1.0,))
creator.create("AntProgram", gp.PrimitiveTree, fitness=creator.AntFood)


def food_eaten(tree):
    routine, ant = gp.compile(tree, pset), Forager()
    while ant.moves_left > 0:
        routine(ant)
    return (len(TRAIL) - len(ant.food),)


toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.AntProgram(gp.genFull(pset, 1, 2)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", food_eaten)
toolbox.register("select", tools.selTournament, tournsize=7)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)


def main(algorithms, seed, generations=10, size=100):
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
    print(f"Food eaten, of {len(TRAIL)}: {outcome:g}")
