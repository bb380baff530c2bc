"""The makings of small DEAP scripts."""

import array
import operator
import random
from functools import partial

import numpy as np
from deap import base, creator, gp, tools

creator.create("Up", base.Fitness, weights=(1.0,))
creator.create("Down", base.Fitness, weights=(-1.0,))
creator.create("Both", base.Fitness, weights=(1.0, -1.0))
creator.create("AsList", list, fitness=creator.Up)
creator.create("AsArray", array.array, typecode="b", fitness=creator.Up)
creator.create("AsNumpy", np.ndarray, fitness=creator.Up)
creator.create("Minimised", list, fitness=creator.Down)
creator.create("TwoAims", list, fitness=creator.Both)
creator.create("AsTree", gp.PrimitiveTree, fitness=creator.Up)

AsList, AsArray, AsNumpy = creator.AsList, creator.AsArray, creator.AsNumpy
Minimised, TwoAims, AsTree = creator.Minimised, creator.TwoAims, creator.AsTree

PLAIN = gp.PrimitiveSet("main", 1)
PLAIN.addPrimitive(operator.add, 2)
PLAIN.addPrimitive(operator.mul, 2)
PLAIN.addPrimitive(operator.neg, 1)
PLAIN.addEphemeralConstant("digit", partial(random.randint, 1, 2))
PLAIN.renameArguments(ARG0="x")

TYPED = gp.PrimitiveSetTyped("main", [float, float], float)
TYPED.addPrimitive(operator.add, [float, float], float)
TYPED.addPrimitive(operator.lt, [float, float], bool)
TYPED.addPrimitive(operator.not_, [bool], bool)
TYPED.addPrimitive(lambda test, a, b: a if test else b, [bool, float, float], float, "pick")
TYPED.addTerminal(True, bool)


def toolbox_of(**changes):
    """OneMax, but for these aliases."""
    toolbox = base.Toolbox()
    usual = {
        "evaluate": lambda bits: (sum(bits),),
        "select": partial(tools.selTournament, tournsize=3),
        "mate": tools.cxTwoPoint,
        "mutate": partial(tools.mutFlipBit, indpb=0.05),
    }
    for alias, function in (usual | changes).items():
        toolbox.register(alias, function)
    return toolbox


def tree_toolbox(pset=PLAIN, **changes):
    usual = {
        "evaluate": lambda tree: (-abs(len(tree) - 9),),
        "mate": gp.cxOnePoint,
        "mutate": partial(gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=pset),
    }
    return toolbox_of(**usual | changes)


def strings(count, length=16, kind=AsList):
    return [kind(random.choices((0, 1), k=length)) for _ in range(count)]


def trees(count, pset=PLAIN):
    return [AsTree(gp.genHalfAndHalf(pset, 1, 3)) for _ in range(count)]


def given_fitness(individuals, values):
    for individual, value in zip(individuals, values, strict=True):
        individual.fitness.values = value if isinstance(value, tuple) else (value,)
    return individuals


def text(individual):
    is_tree = isinstance(individual, gp.PrimitiveTree)
    return str(individual) if is_tree else "".join(str(int(gene)) for gene in individual)


def summaries():
    stats = tools.Statistics(lambda each: each.fitness.values)
    stats.register("mean", np.mean)
    stats.register("max", np.max, axis=0)
    return stats
