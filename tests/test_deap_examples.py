"""The scripts in examples/ run under DEAP's loops and under ours."""

import random
import runpy
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from deap import creator

from gpresearch.problems import Ant

EXAMPLES = Path(__file__).parents[1] / "examples"
NAMES = sorted(path.stem for path in EXAMPLES.glob("*.py"))
GENERATIONS, SIZE = 5, 30


@cache
def load(name):
    # creator warns of a class that is made twice, and such warnings are errors here.
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def median_score(population):
    return np.median([each.fitness.wvalues[0] for each in population])


@pytest.mark.parametrize("package", ["deap", "gpresearch"])
@pytest.mark.parametrize("name", NAMES)
def test_example(name, package):
    example, algorithms = load(name), import_module(f"{package}.algorithms")
    first, _, at_first = example.main(algorithms, 1, generations=0, size=SIZE)
    population, logbook, outcome = example.main(algorithms, 1, generations=GENERATIONS, size=SIZE)

    assert logbook.select("gen") == list(range(GENERATIONS + 1))
    assert logbook[0]["nevals"] == len(population) == SIZE
    assert all(0 < row["nevals"] <= 2 * SIZE for row in logbook)
    for each in population:
        assert type(each) is type(first[0])
        assert each.fitness.values == example.toolbox.evaluate(each)
    assert {str(each) for each in population} - {str(each) for each in first}

    if name == "knapsack":
        assert at_first < outcome < 1
    else:
        sign = first[0].fitness.weights[0]
        assert sign * outcome >= max(each.fitness.wvalues[0] for each in first + population)
        # Nearly every small circuit gets half of parity's cases right.
        assert median_score(population) > median_score(first) or name == "parity"

    again = example.main(algorithms, 1, generations=GENERATIONS, size=SIZE)
    assert list(map(str, again[0])) == list(map(str, population))


def test_the_ant_eats_what_ours_does():
    example, ours = load("ant"), Ant()
    random.seed(0)
    trees = example.toolbox.population(40)
    eaten = [example.food_eaten(tree)[0] for tree in trees]
    assert eaten == [ours(str(tree)) for tree in trees]
    assert max(eaten) > 3


def test_the_numpy_crossover_loses_no_bits():
    example = load("onemax_numpy")
    first, second = example.swap_middles(creator.NumpyBits([0] * 8), creator.NumpyBits([1] * 8))
    assert first.any()
    assert (first + second == 1).all()


def test_the_hypervolume_of_two_points():
    example = load("knapsack")
    weight, value = sum(example.WEIGHTS), sum(example.VALUES)
    points = [(weight / 2, value), (0, value / 4)]
    front = [SimpleNamespace(fitness=SimpleNamespace(values=point)) for point in points]
    assert example.hypervolume(front) == 1 / 4 + 3 / 8
