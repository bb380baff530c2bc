import array
import copy
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, creator, tools
from scipy.stats import ttest_ind

import gpresearch as gr
from gpresearch.problems import BitString, OneMax

creator.create("Higher", base.Fitness, weights=(1.0,))
creator.create("Lower", base.Fitness, weights=(-1.0,))
creator.create("Listed", list, fitness=creator.Higher)
creator.create("Packed", array.array, typecode="b", fitness=creator.Higher)
creator.create("Numpy", np.ndarray, fitness=creator.Higher)
creator.create("Costly", list, fitness=creator.Lower)


def toolbox_for(individual=creator.Listed):
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initRepeat, individual, partial(random.randint, 0, 1), 24)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    return toolbox


def runs_of(count, **settings):
    settings = {"problem": OneMax(16), "population": 40, "generations": 12} | settings
    return [gr.evolve(seed=seed, **settings) for seed in range(count)]


@pytest.mark.parametrize(
    "operators",
    [
        {
            "selection": tools.selRoulette,
            "crossover": tools.cxOnePoint,
            "mutation": tools.mutFlipBit,
        },
        {"selection": "deap.tools.selStochasticUniversalSampling", "population": 41},
        {"selection": {"name": "deap.tools.selTournament", "tournsize": 4}},
        {"selection": tools.selRandom, "crossover": partial(tools.cxUniform, indpb=0.2)},
        {"toolbox": toolbox_for(), "problem": None, "mutation_probability": 0.3},
        {"selection": tools.selRoulette, "problem": BitString(16, np.sum, minimize=True)},
        {"selection": tools.selRoulette, "problem": BitString(16, lambda bits: 0)},
    ],
)
def test_deaps_own_operators_obey_the_laws_they_are_given(operators):
    runs = runs_of(20, **operators)
    assert set(runs[0].schemata["source"]) <= {"law", "mixed"}
    verdicts = gr.verdicts(runs, level=0.001)
    assert not (verdicts["rejected"] | verdicts["inconclusive"]).any()


def test_the_compiled_path_makes_the_same_progress_as_easimple():
    toolbox, theirs = toolbox_for(), []
    random.seed(0)
    for _ in range(60):
        final, _ = algorithms.eaSimple(
            toolbox.population(n=30), toolbox, 0.6, 0.4, 6, verbose=False
        )
        theirs.append(np.mean(final))

    def ours(size):
        runs = runs_of(
            60,
            problem=OneMax(24),
            population=30,
            generations=6,
            crossover="two_point",
            selection=gr.selection.Tournament(size),
            crossover_rate=0.6,
            mutation_rate=0.05,
            mutation_probability=0.4,
        )
        return [np.mean(run.population) for run in runs]

    assert ttest_ind(ours(3), theirs).pvalue > 0.001 > ttest_ind(ours(2), theirs).pvalue


def test_a_toolbox_gives_one_run_for_every_class_of_individual():
    classes = (creator.Listed, creator.Packed, creator.Numpy)
    runs = [gr.evolve(toolbox=toolbox_for(each), generations=5, seed=1) for each in classes]
    assert tuple(type(run.best) for run in runs) == classes
    assert all(np.array_equal(run.population, runs[0].population) for run in runs)


def test_a_toolbox_that_minimises():
    toolbox = toolbox_for(creator.Costly)
    assert gr.evolve(toolbox=toolbox, generations=30, seed=1).best_fitness == 0
    with pytest.raises(gr.SettingsError, match="weights"):
        gr.evolve(OneMax(24), toolbox=toolbox)


def test_a_decorated_operator_is_replayed_unless_it_claims_a_law():
    toolbox = toolbox_for()
    toolbox.decorate("mate", lambda cross: lambda a, b: cross(a, b))
    settings = {"toolbox": toolbox, "population": 10, "generations": 2, "seed": 0}
    assert gr.evolve(**settings).schemata["exact"].isna().all()
    named = gr.evolve(schemata=["11..."], **settings)
    assert set(named.schemata["source"]) == set(gr.verdicts(named)["source"]) == {"replay"}
    toolbox.register("mate", gr.Operator(toolbox.mate, behaves_as="two_point"))
    assert set(gr.evolve(**settings).schemata["source"]) == {"law"}


def test_the_bound_assumes_the_worst_of_an_unknown_crossover():
    found = gr.expectation(
        "1*",
        ["10", "01"],
        [3, 1],
        crossover=lambda a, b: ([0, 0], [0, 0]),
        crossover_rate=0.4,
        mutation_rate=0,
    )
    assert found.holland == pytest.approx(2 * 0.75 * 0.6)
    assert found.exact == pytest.approx(found.holland, abs=0.08)


def test_operators_see_fitness_as_they_would_in_deap():
    seen = []

    def mate(a, b):
        seen.append(a.fitness.values == (sum(a),))
        return a, b

    def select(individuals, k):
        return copy.deepcopy(tools.selBest(individuals, k))

    runs_of(1, crossover=mate, selection=select, population=7)
    assert seen
    assert all(seen)


@pytest.mark.parametrize(
    ("operators", "error", "message"),
    [
        ({"crossover": lambda a, b: None}, gr.UserCodeError, "should return two children"),
        ({"mutation": lambda a: a}, gr.UserCodeError, "should return a tuple"),
        ({"mutation": lambda a: (a[1:],)}, gr.UserCodeError, "has 15 bits"),
        ({"mutation": lambda a: ([2] * 16,)}, gr.UserCodeError, "not a string of 0s and 1s"),
        ({"mutation": lambda a: 1 / 0}, gr.UserCodeError, "mutation.*raised ZeroDivisionError"),
        ({"selection": lambda pop, k: pop[:2]}, gr.UserCodeError, "asked for 40.*returned 2"),
        ({"selection": lambda pop, k: range(k)}, gr.UserCodeError, "individuals it was given"),
        ({"crossover": tools.cxBlend}, gr.SettingsError, "missing a required argument: 'alpha'"),
        ({"crossover": tools.mutFlipBit}, gr.SettingsError, "is a mutation, not a crossover"),
        ({"crossover": "deap.tools.cxTwoPiont"}, gr.SettingsError, "'cxTwoPoint'"),
        ({"crossover": partial(tools.cxUniform, indpb=2)}, gr.SettingsError, r"crossover\.indpb"),
        ({"mutation": lambda a: (a,), "mutation_rate": 0.1}, gr.SettingsError, "takes no indpb"),
        (
            {"mutation": partial(tools.mutFlipBit, indpb=0.05), "mutation_rate": 0.2},
            gr.SettingsError,
            "already has a rate of 0.05.*mutation_probability",
        ),
    ],
)
def test_faulty_operators_are_named(operators, error, message):
    with pytest.raises(error, match=message):
        runs_of(1, **operators)
