import random
import time
import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from deap import tools

import gpresearch as gr
from gpresearch.bits.crossover import swap_tails
from gpresearch.problems import BitString, OneMax
from gpresearch.selection import SELECTIONS

import oracles
from helpers import LECTURE, texts


def test_the_result_is_made_of_deaps_types():
    run = gr.evolve(OneMax(30), population=40, generations=25, hall_of_fame=5, seed=1)
    assert isinstance(run.logbook, tools.Logbook)
    assert isinstance(run.hall_of_fame, tools.HallOfFame)
    assert run.logbook.select("gen") == list(range(26))
    assert run.best.fitness.values == (sum(run.best),) == (run.best_fitness,)
    assert run.best_fitness == max(run.logbook.select("max"))
    fitness = [sum(individual) for individual in run.population]
    assert [each.fitness.values[0] for each in run.population] == fitness
    last = run.logbook[-1]
    assert (last["min"], last["avg"], last["std"]) == pytest.approx(
        (min(fitness), np.mean(fitness), np.std(fitness))
    )


@pytest.mark.parametrize("size", [1, 6])
def test_the_hall_of_fame_holds_the_best_distinct_individuals_ever_seen(size):
    seen = {}

    def note(state):
        population = state.population
        seen.update(zip(texts(population.genomes.lists()), population.fitness, strict=True))

    run = gr.evolve("nk", population=9, mutation_rate=0.2, hall_of_fame=size, callback=note, seed=2)
    assert texts(run.hall_of_fame) == sorted(seen, key=seen.get, reverse=True)[:size]
    assert run.best_fitness > run.fitness.max()


def test_the_hand_run_from_the_lecture():
    """Its picks and cuts are played through the loop; the populations are the lecture's."""
    hand = [
        ("11101110 00110100 11101110 00000110", [3, None], "11110100 00101110 11101110 00000110"),
        ("11101110 11110100 11101110 00101110", [5, 2], "11101100 11110110 11101110 00101110"),
        ("11110110 11101110 00101110 11110110", [6, 4], "11110110 11101110 00100110 11111110"),
        ("11111110 11110110 11111110 11101110", [2, None], "11110110 11111110 11111110 11101110"),
        ("11111110 11111110 11101110 11111110", [None, 7], "11111110 11111110 11111110 11101110"),
        ("11111110 11111110 11111110 11101110", [3, 7], "11111110 11111110 11111110 11101110"),
    ]
    generations = []

    class ByHand(gr.selection.Roulette):
        def __call__(self, rng, population, count):
            return np.array(
                [generations[-1].index(p) for p in hand[len(generations) - 1][0].split()]
            )

    class AtCuts(gr.bits.OnePoint):
        def __call__(self, rng, pool, lineage, chance):
            for pair, cut in enumerate(hand[len(generations) - 1][1]):
                swap_tails(pool.words, pair, cut or 8)
            return pool

    run = gr.evolve(
        OneMax(8),
        initial=LECTURE,
        selection=ByHand(),
        crossover=AtCuts(),
        mutation_rate=0,
        generations=6,
        trace=True,
        seed=0,
        callback=lambda state: generations.append(texts(state.population.genomes.lists())),
    )
    assert [sorted(each) for each in generations[1:]] == [sorted(step[2].split()) for step in hand]
    assert list(run.trace["fitness"][:12]) == [2, 6, 1, 3, 5, 4, 6, 2, 5, 6, 6, 4]
    assert list(run.trace["cut"][4::2]) == [str(cut or "-") for step in hand for cut in step[1]]


@pytest.mark.parametrize("crossover", ["one_point", "two_point", "uniform", tools.cxOnePoint])
def test_the_trace_shows_the_cuts_that_were_made_and_changes_nothing(crossover):
    settings = {"population": 7, "elites": 1, "generations": 6, "crossover": crossover, "seed": 4}
    run = gr.evolve(OneMax(12), trace=True, **settings)
    assert run.population == gr.evolve(OneMax(12), **settings).population
    bred = run.trace.query("generation > 0 and cut != 'elite'")
    assert len(bred) == 36
    for one, other in zip(bred[::2].itertuples(), bred[1::2].itertuples(), strict=True):
        cuts = [] if one.cut == "-" else [int(cut) for cut in one.cut.split(",")]
        mask = [sum(cut <= locus for cut in cuts) % 2 for locus in range(12)]
        assert oracles.cross(one.parent, other.parent, mask) == (one.crossed, other.crossed)


@pytest.mark.parametrize(
    "selection",
    [part.name for part in SELECTIONS if not part.needs and part.name != "random_pairs"],
)
@pytest.mark.parametrize("minimize", [False, True])
def test_every_scheme_improves_awkward_fitness(selection, minimize):
    problem = BitString(30, lambda x: np.nan if x[0] else x.sum() - 15, minimize=minimize)
    run = gr.evolve(problem, selection=selection, generations=30, schemata=[], seed=1)
    mean = run.generations["mean_fitness"] * (-1 if minimize else 1)
    assert mean.iloc[-1] > mean.iloc[0] + 4
    assert run.best[0] == 0


def test_nan_is_never_the_best():
    values = {"00": 1, "01": np.nan, "10": 5, "11": 9}
    problem = BitString(2, lambda bits: values[texts([bits])[0]], minimize=True)
    for order in permutations(values):
        run = gr.evolve(problem, initial=order, generations=0, hall_of_fame=4, seed=0)
        assert (run.best_fitness, texts(run.hall_of_fame)) == (1, ["00", "10", "11", "01"])


@pytest.mark.parametrize("crossover", [*gr.bits.CROSSOVERS, tools.cxOnePoint, tools.cxTwoPoint])
@pytest.mark.parametrize(("length", "population"), [(1, 1), (1, 4), (2, 3), (65, 65)])
def test_any_length_and_population(crossover, length, population):
    if "widths" in getattr(crossover, "model_fields", ()):
        crossover = crossover(widths=1)
    run = gr.evolve(
        OneMax(length), population=population, crossover=crossover, generations=3, seed=0
    )
    assert [len(each) for each in run.population] == [length] * population
    assert run.schemata["exact"].between(0, population).all()


def test_elites_keep_the_best_and_are_not_scored_again():
    run = gr.evolve("nk", population=11, elites=2, mutation_rate=0.3, generations=40, seed=1)
    assert run.generations["best_fitness"].is_monotonic_increasing
    assert run.evaluations == 11 + 40 * 9


@pytest.mark.parametrize(
    ("rules", "reason", "last"),
    [
        ({}, "generations", 100),
        ({"generations": 0}, "generations", 0),
        ({"evaluations": 59}, "evaluations", 4),
        ({"evaluations": 60, "generations": 9}, "evaluations", 5),
        ({"stagnation": 7}, "stagnation", 7),
        ({"target": 1}, "target", 0),
        ({"target": 2, "generations": 3}, "generations", 3),
        ({"callback": lambda state: state.generation == 3}, "callback", 3),
    ],
)
def test_stop_rules(rules, reason, last):
    run = gr.evolve(BitString(8, lambda bits: 1), population=10, seed=0, **rules)
    assert (run.stopped_by, run.last_generation, run.evaluations) == (reason, last, 10 * last + 10)


def test_a_target_is_reached_from_above_when_minimising():
    run = gr.evolve(BitString(30, np.sum, minimize=True), target=2, seed=0)
    best = run.generations["best_fitness"]
    assert (run.stopped_by, best.iloc[-1] <= 2, best.iloc[:-1].min() > 2) == ("target", True, True)


def test_the_clock_stops_a_run():
    run = gr.evolve(OneMax(8), seconds=0.05, callback=lambda state: time.sleep(0.01), seed=0)
    assert run.stopped_by == "seconds"
    assert run.seconds >= 0.05


def test_a_seed_fixes_the_run_and_the_first_population():
    def first(**settings):
        return gr.evolve(OneMax(70), generations=0, **settings).population

    assert first(seed=1) == first(seed=1, selection="sus", crossover="uniform") != first(seed=2)
    unseeded = gr.evolve(OneMax(70), generations=5)
    assert (
        gr.evolve(OneMax(70), generations=5, seed=unseeded.seed).population == unseeded.population
    )


def test_users_randomness_follows_the_seed_and_the_callers_is_left_alone():
    problem = BitString(9, lambda bits: random.random() + np.random.random(), noisy=True)
    results = []
    for callers_seed in (1, 2):
        random.seed(callers_seed)
        np.random.seed(callers_seed)
        results.append(gr.evolve(problem, generations=3, seed=7).best_fitness)
        assert random.random() == random.Random(callers_seed).random()
        assert np.random.random() == np.random.RandomState(callers_seed).random()
    assert results[0] == results[1]


def test_only_the_tables_grow_with_generations():
    def peak(generations):
        tracemalloc.start()
        gr.evolve(OneMax(640), population=2000, generations=generations, schemata=[], seed=0)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(1)
    assert peak(200) - peak(20) < 160_000  # one population


def test_royal_road_takes_the_published_number_of_evaluations():
    """Forrest and Mitchell report 61,334, with a standard deviation of about 32,000."""
    runs = [
        gr.evolve(
            "royal_road",
            population=128,
            selection={"name": "sigma_scaling", "cap": 1.5},
            crossover_rate=0.7,
            mutation_rate=0.005,
            target=64,
            schemata=[],
            seed=seed,
        )
        for seed in range(200)
    ]
    mean = np.mean([run.evaluations for run in runs])
    assert mean == pytest.approx(61_334, abs=3 * 32_000 / 200**0.5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"populaton": 5}, "Did you mean 'population'"),
        ({"population": 0}, "population: should be greater than or equal to 1, got 0"),
        ({"population": True}, "population: expected a number"),
        ({"crossover_rate": 70}, "crossover_rate: should be less than or equal to 1"),
        ({"mutation_rate": float("nan")}, "mutation_rate: should be a finite number"),
        ({"selection": "tournement"}, "selection: unknown selection.*'tournament'"),
        ({"selection": {"name": "tournament", "sise": 3}}, r"selection\.sise.*'size'"),
        ({"selection": {"size": 3}}, r"selection\.name: required"),
        ({"crossover": ""}, "unknown crossover"),
        ({"crossover": gr.selection.Roulette()}, "cannot serve as the crossover"),
        ({"elites": 100}, "no room for children"),
        ({"evaluations": 99}, "do not pay for the first population"),
        ({"schemata": ["11"]}, "has 2 positions, but genomes have 64"),
        ({"all_to_order": 9}, "at most 500,000 can be tracked"),
        ({"all_to_order": 2, "generations": 10**6}, "Track fewer schemata"),
        ({"initial": ["0" * 64], "population": 2}, "has 1 individuals, but population is 2"),
        ({"initial": []}, "initial"),
        ({"seed": -1}, "seed"),
    ],
)
def test_mistakes_are_named_before_the_run(settings, message):
    with pytest.raises(gr.SettingsError, match=message):
        gr.evolve(BitString(64, lambda bits: 1 / 0), **settings)
