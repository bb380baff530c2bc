"""Schedules, diversity, replacement, learning, baselines and the use of a result."""

import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpresearch as gr
from gpresearch.bits import BitSpace
from gpresearch.core.population import Lineage, Population
from gpresearch.core.rng import state_of_globals, stream
from gpresearch.core.schedules import SCHEDULES
from gpresearch.engine import memory
from gpresearch.engine.execute import execute
from gpresearch.engine.plan import Plan
from gpresearch.problems import BitString, Flat, LeadingOnes, OneMax, Regression, RoyalRoad, Trap
from gpresearch.selection.replacement import REPLACEMENTS
from gpresearch.selection.sharing import Sharing

import oracles
from helpers import LECTURE, follows, texts


def scored(strings, fitness):
    values = np.array(fitness, float)
    return Population(BitSpace(len(strings[0])).pack(strings), values, values)


def history(problem, **settings):
    """A run, and its populations."""
    seen = []
    return gr.evolve(
        problem, callback=lambda state: seen.append(state.population), **settings
    ), seen


def counted(function):
    def fitness(bits):
        calls.append(texts([bits])[0])
        return function(bits)

    calls = []
    return fitness, calls


@pytest.mark.parametrize(
    ("spec", "rates"),
    [
        ({"name": "linear", "start": 0.4, "end": 0.1}, [0.4, 0.25, 0.1, 0.1]),
        ({"name": "exponential", "start": 0.4, "end": 0.1}, [0.4, 0.2, 0.1, 0.1]),
        ({"name": "hyperbolic", "start": 0.4, "end": 0.1}, [0.4, 0.16, 0.1, 0.1]),
        ({"name": "steps", "values": [0.3, 0.2, 0], "changes": [5, 11]}, [0.3, 0.2, 0.2, 0]),
    ],
)
def test_schedules(spec, rates):
    assert list(map(SCHEDULES.build(spec).over(10).at, (0, 5, 10, 50))) == pytest.approx(rates)


@pytest.mark.parametrize("key", ["mutation_rate", "mutation_probability", "crossover_rate"])
@pytest.mark.parametrize("mutation", ["bit_flip", "hamming"])
def test_each_generation_is_bred_and_predicted_at_its_own_rate(key, mutation):
    key = "crossover_rate" if (key, mutation) == ("mutation_rate", "hamming") else key
    schedule = {"name": "linear", "start": 0.8, "end": 0, "generations": 4}
    run, seen = history(
        OneMax(8),
        generations=6,
        schemata=["1**1*1**"],
        seed=1,
        mutation=mutation,
        **{key: schedule},
    )
    for now, row, rate in zip(
        seen, run.schemata.itertuples(), [0.8, 0.6, 0.4, 0.2, 0], strict=False
    ):
        found = gr.expectation(
            row.schema,
            now.genomes.texts(),
            now.fitness,
            selection="tournament",
            mutation=mutation,
            **{key: rate},
        )
        assert (row.holland, row.exact, row.variance) == pytest.approx(
            (found.holland, found.exact, found.variance)
        )
    moved = run.ledger.filter(like=key.partition("_")[0]).sum(axis=1)
    assert moved[0] > 0 == moved[4] == moved[5]


def test_the_vector_with_an_elite_and_an_immigrant():
    found = gr.expectation(
        "**11*1**",
        LECTURE,
        [2, 6, 1, 3],
        crossover_rate=0.6,
        mutation_rate=0.1,
        elites=1,
        immigrants=1,
    )
    assert (found.exact, found.variance) == pytest.approx((0.5672285714, 0.4572874620), abs=1e-9)


def test_immigrants_are_random_and_are_counted():
    frozen = {"crossover_rate": 0, "mutation_rate": 0, "schemata": ["1**"], "seed": 0}
    run, seen = history(OneMax(3), population=50, immigrants=20, generations=100, **frozen)
    arrivals = Counter(text for now in seen[1:] for text in now.genomes.texts()[30:])
    assert follows([arrivals["".join(bits)] for bits in product("01", repeat=3)], [1] * 8)
    assert run.evaluations == 50 * 101
    assert run.schemata["bred_count"].equals(run.schemata["next_count"])


def test_shared_fitness():
    population = scored(["0000", "0000", "0011", "1111"], [4, 4, 3, 2])
    niches = np.array([2 + 1 / 3, 2 + 1 / 3, 2, 1 + 1 / 3])
    assert Sharing(3).scorer(None)(population) == pytest.approx([4, 4, 3, 2] / niches)
    negative = scored(["0000", "0000", "0011", "1111"], [-1, -1, -2, -np.inf])
    assert Sharing(3).scorer(None)(negative) == pytest.approx([3 / 7, 3 / 7, 0, -np.inf])
    points = np.array([[0, 0], [0, 0], [0.3, 0.4], [1, 1]])
    on_values = Sharing(1, alpha=2, on="values").scorer(lambda _: points)(population)
    assert on_values == pytest.approx([4 / 2.75, 4 / 2.75, 3 / 2.65, 2 / 1.15])


@pytest.mark.parametrize(
    ("settings", "keeps_both"),
    [
        ({"selection": "sus"}, False),
        ({"selection": "sus", "sharing": 6}, True),
        ({"replacement": "crowding"}, True),
    ],
)
def test_niching_keeps_both_peaks(settings, keeps_both):
    two_peaks = BitString(12, lambda bits: np.abs(bits.sum(axis=1) - 6) ** 3, batch=True)
    ends = (
        gr.evolve(
            two_peaks,
            population=60,
            generations=300,
            crossover_rate=0.1,
            schemata=[],
            seed=seed,
            **settings,
        )
        for seed in range(5)
    )
    ones = [run.genomes.bits().sum(axis=1) for run in ends]
    assert [min(sum(each <= 3), sum(each >= 9)) >= 10 for each in ones] == [keeps_both] * 5


def test_the_distance_between_trees():
    written = [
        "add(x0, x1)",
        "mul(x0, x0)",
        "add(mul(x0, x1), x1)",
        "x0",
        "add(x0, 0.5)",
        "add(x0, 0.25)",
    ]
    trees = Flat(constants=[-1, 1]).space.pack(written)
    everyone = np.arange(len(trees))
    assert trees.distances(everyone * 0, trees, everyone).tolist() == [0, 2, 3, 3, 1, 1]
    matrix = np.array([trees.distances(everyone * 0 + one, trees, everyone) for one in everyone])
    assert (matrix == matrix.T).all()
    assert matrix[4, 5] == 1
    assert trees.nearness(np.array([1, 0.5, 0])) == pytest.approx(
        np.maximum(1 - matrix / 2, 0).sum(axis=1)
    )


@given(st.lists(st.integers(0, 3), min_size=9, max_size=9), st.integers(1, 8))
def test_plus_and_comma_keep_the_best(fitness, mu):
    everyone = scored([f"{index:04b}" for index in range(9)], fitness)
    children, parents = (everyone.take(each) for each in np.split(np.arange(9), [9 - mu]))
    for name, candidates in (("plus", 9), ("comma", 9 - mu)):
        if candidates >= mu:
            survivors = REPLACEMENTS.build(name)(None, Lineage(parents, None), children, 0)
            best = sorted(range(candidates), key=lambda index: -fitness[index])[:mu]
            assert sorted(int(text, 2) for text in survivors.genomes.texts()) == sorted(best)


def test_a_child_crowds_out_the_nearer_parent_unless_it_is_worse():
    parents = scored(["0000", "1111", "0101", "1010", "0110"], [2, 2, 5, 1, 0])
    children = scored(["1110", "0001", "0100", "1011"], [2, 1, 4, 4])
    survivors = REPLACEMENTS.build("crowding")(None, Lineage(parents, np.arange(4)), children, 0)
    assert survivors.genomes.texts() == ["1110", "0000", "0101", "1011", "0110"]


@pytest.mark.parametrize("replace", ["worst", "oldest", "random"])
def test_steady_state(replace):
    replacement = {"name": "steady_state", "children": 3, "replace": replace}
    run, seen = history("nk", population=10, replacement=replacement, mutation_rate=0.5, seed=1)
    assert (run.last_generation, run.evaluations) == (300, 10 + 3 * 300)
    left = Counter()
    for before, after in pairwise(seen):
        old, stayed = before.genomes.texts(), after.genomes.texts()[3:]
        left.update(slot for slot, text in enumerate(old) if text not in stayed)
        assert set(stayed) < set(old)
        assert replace != "worst" or sorted(after.fitness[3:]) == sorted(before.fitness)[3:]
    assert replace != "oldest" or set(left) == {7, 8, 9}
    assert replace != "random" or follows([left[slot] for slot in range(10)], [1] * 10)
    assert run.schemata["bred_count"].equals(run.schemata["next_count"]) == (replace != "random")


@pytest.mark.parametrize("name", ["lamarckian", "baldwinian"])
def test_what_is_learned_is_inherited_or_only_scored(name):
    fitness, calls = counted(sum)
    run, seen = history(
        BitString(30, fitness, noisy=True),
        population=10,
        elites=1,
        evaluations=1000,
        seed=3,
        local_search={"name": name, "steps": 8, "share": 0.5},
    )
    assert run.evaluations == len(calls) == 10 + 5 * 8 + 23 * (9 + 4 * 8)
    assert sum(run.best) == run.best_fitness == max(text.count("1") for text in calls)
    lead = np.array([now.fitness - now.genomes.bits().sum(axis=1) for now in seen])
    assert lead.min() == 0
    assert np.count_nonzero(lead, axis=1).max() <= 5
    assert (lead.max() > 0) == (name == "baldwinian")


def test_a_baldwinian_child_starts_from_its_own_genes():
    frozen = {"crossover_rate": 0, "mutation_rate": 0, "generations": 30, "seed": 0}
    run = gr.evolve(
        BitString(30, sum),
        initial=["0" * 30] * 4,
        local_search={"name": "baldwin", "steps": 2},
        **frozen,
    )
    assert (run.best_fitness, texts(run.population)) == (2, ["0" * 30] * 4)


@pytest.mark.parametrize(
    ("problem", "baseline", "mean"),
    [
        (LeadingOnes(6), "one_plus_one", 1 + 29.78976),
        (OneMax(4), "rmhc", 1 + (4 * 4 + 6 * 6 + 4 * 22 / 3 + 25 / 3) / 16),
        (RoyalRoad(4, 4), "rmhc", 1 + (4 * 15 + 6 * 56 / 3 + 4 * 61 / 3 + 64 / 3) / 16),
    ],
)
def test_climbers_take_the_time_that_theory_gives(problem, baseline, mean):
    plan = Plan.from_spec(
        {
            "problem": problem,
            "algorithm": {"baseline": baseline, "population": 7},
            "stop": {"target": problem.optimum},
            "schemata": {"track": []},
        }
    )
    times = [execute(plan, seed, "").evaluations for seed in range(1500)]
    assert abs(np.mean(times) - mean) < 3.5 * np.std(times) / np.sqrt(len(times))


@pytest.mark.parametrize("baseline", ["random_search", "rmhc", "one_plus_one"])
@pytest.mark.parametrize("problem", [Trap(), Regression(formula="koza-1")], ids=["bits", "trees"])
def test_a_baseline_has_the_budget_of_the_ga_whose_keys_it_inherits(problem, baseline):
    settings = {"population": 30, "generations": 9, "elites": 2, "islands": 3, "seed": 5}
    run = gr.evolve(problem, baseline=baseline, **settings)
    assert list(run.generations["evaluations"]) == list(range(30, 30 + 9 * (30 - 3 * 2), 30))
    assert problem(run.best) == run.best_fitness
    assert "elites" not in run.plan.spec()["algorithm"]
    again = gr.evolve(problem, **run.plan.spec()["algorithm"], evaluations=246, seed=5)
    assert (again.id, again.best_fitness) == (run.id, run.best_fitness)


def test_a_costly_fitness_is_computed_once_for_each_genome():
    fitness, calls = counted(sum)
    run = gr.evolve(BitString(10, fitness), generations=30, seed=1)
    assert run.fitness_calls == len(calls) == len(set(calls)) < run.evaluations == 3100
    assert run.generations["mean_fitness"].equals(
        gr.evolve(OneMax(10), generations=30, seed=1).generations["mean_fitness"]
    )


def test_a_full_memory_forgets_without_changing_the_run(monkeypatch):
    roomy = gr.evolve(BitString(10, sum), generations=30, seed=1)
    monkeypatch.setattr(memory, "MAX_BYTES", 2000)
    tight = gr.evolve(BitString(10, sum), generations=30, seed=1)
    assert tight.fitness_calls > roomy.fitness_calls
    assert tight.generations["mean_fitness"].equals(roomy.generations["mean_fitness"])


@pytest.mark.parametrize("noise", [random.random, np.random.random])
def test_a_function_that_draws_random_numbers_is_not_remembered(noise):
    run, seen = history(BitString(2, lambda bits: noise()), generations=1, mutation_rate=1, seed=1)
    assert len(set(seen[0].fitness)) == 100
    assert run.fitness_calls > 150


def test_an_ensemble_of_trees_averages_the_fittest_distinct_ones():
    problem = Regression(formula="koza-1")
    run = gr.evolve(problem, population=60, generations=5, ensemble=4, seed=2)
    ensemble, (inputs, target) = run.ensemble(), problem.test_table
    assert len({str(each) for each in ensemble.members}) == 4
    assert (str(ensemble.members[0]), len(run.hall_of_fame)) == (str(run.best), 1)
    assert sorted(map(problem, ensemble.members))[-1] <= sorted(set(run.fitness))[3]
    mean = np.mean([each(inputs[:, 0]) + 0 * target for each in ensemble.members], axis=0)
    assert ensemble.predict(inputs) == pytest.approx(mean)
    assert run.summary()["ensemble_test_fitness"] == pytest.approx(np.mean((mean - target) ** 2))
    assert np.mean((run.predict(inputs) - target) ** 2) == pytest.approx(run.test_fitness)


def test_polishing_starts_from_the_best():
    run = gr.evolve(OneMax(40), generations=1, polish=600, seed=0)
    assert run.best_fitness < run.summary()["polished_fitness"] == sum(run.polish().solution) == 40
    line = gr.evolve(
        Regression(formula="3.7*x + 1.25"), initial=["add(mul(0.5, x), 0.1)"], generations=0, seed=0
    )
    polished = line.polish(50)
    assert polished.solution(2.0) == pytest.approx(8.65)
    assert polished.fitness < 1e-20
    assert line.polish(2).evaluations == 2


def test_scattered_traps_are_the_same_traps():
    together = Trap(130, 5)
    for linkage in ("interleaved", "scattered"):
        moved = Trap(130, 5, linkage=linkage)
        strings = moved.space.random(stream(0, "test"), 20)
        assert sorted(moved.loci) == list(range(130))
        assert list(moved.evaluate(strings)) == [
            together(bits[moved.loci]) for bits in strings.bits()
        ]
        assert all(moved(block.replace("*", "0")) == 105 for block in moved.building_blocks)
    assert Trap(8, 4, linkage="interleaved").building_blocks == ["1*1*1*1*", "*1*1*1*1"]


@pytest.mark.parametrize(
    ("problem", "settings", "message"),
    [
        ("onemax", {"replacement": "crowding", "selection": "roulette"}, "mates everyone once"),
        ("onemax", {"replacement": "crowding", "immigrants": 1}, "no parent to replace"),
        ("onemax", {"replacement": "crowding", "sharing": 3}, "never looks"),
        ("onemax", {"replacement": "plus", "elites": 1}, "never loses the best"),
        ("onemax", {"replacement": {"name": "comma", "children": 99}}, "cannot fill"),
        ("onemax", {"replacement": {"name": "steady_state", "children": 100}}, "leave none"),
        ("onemax", {"immigrants": 99, "elites": 2}, "do not fit"),
        ("onemax", {"sharing": 0.1}, "reaches no neighbour"),
        ("onemax", {"sharing": {"radius": 0.1, "on": "values"}}, "do not stand for numbers"),
        ("onemax", {"sharing": True}, "sharing.radius: expected a number"),
        ("onemax", {"local_search": {"name": "lamarckian", "mutation": "hamming"}}, "two parents"),
        ("onemax", {"local_search": "lamarckian", "evaluations": 500}, "takes 1100"),
        ("onemax", {"islands": {"count": 20, "topology": "complete"}}, "19 would arrive"),
        ("onemax", {"islands": 101}, "do not fill"),
        ("onemax", {"islands": 10, "elites": 10}, "an island of 10"),
        ("onemax", {"islands": 2, "trace": True}, "plain generational"),
        ("onemax", {"replacement": {"name": "comma", "children": 100}}, "nothing selects"),
        ("prisoners_dilemma", {"islands": 2}, "different company"),
        ("onemax", {"ensemble": 3}, "predict nothing"),
        (
            "onemax",
            {"mutation_rate": {"name": "linear", "start": 1, "end": 0}, "seconds": 1},
            "mutation_rate.generations",
        ),
        ("onemax", {"mutation_rate": {"name": "exponential", "start": 1, "end": 0}}, "or end at 0"),
        (
            "onemax",
            {
                "mutation_rate": {"name": "linear", "start": 1, "end": 0},
                "mutation": "deap.tools.mutFlipBit",
            },
            "only bit_flip",
        ),
        ("parity", {"replacement": "plus", "bloat_control": "pareto"}, "decides who survives"),
        ("parity", {"replacement": "comma", "bloat_control": "covariant"}, "which is random here"),
        ("parity", {"replacement": "steady_state", "bloat_control": "tarpeian"}, "too few"),
        ("parity", {"sharing": 4, "selection": "lexicase"}, "never looks"),
        ({"name": "symbolic_regression", "formula": "x"}, {"islands": 2}, "one archive"),
        (BitString(4, sum, noisy=True), {"polish": 10}, "no fixed fitness"),
    ],
)
def test_combinations_that_make_no_sense(problem, settings, message):
    with pytest.raises(gr.SettingsError, match=message):
        gr.evolve(problem, **settings)


@given(
    st.lists(st.text("01", min_size=4, max_size=4), min_size=2, max_size=6),
    st.text("01*", min_size=4, max_size=4),
)
def test_the_variance_under_crowding_matches_every_pairing(population, pattern):
    size, masks, rates = (
        len(population),
        oracles.cut_masks(4, 1, 3),
        (Fraction(3, 5), Fraction(1, 10)),
    )
    pairs = {
        mates: tuple(
            map(float, oracles.next_count(pattern, population, {mates: 1}, masks, *rates, 2))
        )
        for mates in permutations(range(size), 2)
    }
    pairings = np.array(
        [
            [pairs[order[i : i + 2]] for i in range(0, size - 1, 2)]
            for order in permutations(range(size))
        ]
    ).sum(axis=1)
    found = gr.expectation(
        pattern,
        population,
        range(size),
        selection="random_pairs",
        replacement="crowding",
        crossover_rate=0.6,
        mutation_rate=0.1,
    )
    means, variances = pairings.T
    assert found.source == "law"
    assert (found.exact, found.variance) == pytest.approx(
        (means.mean(), variances.mean() + means.var()), abs=1e-12
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"replacement": "steady_state", "generations": 500},
        {"local_search": {"name": "lamarckian", "steps": 2}},
        {"replacement": "comma", "generations": 20},
        {"elites": 10, "generations": 20},
    ],
)
def test_a_baseline_spends_what_the_ga_does_on_its_generations(keys):
    spent = gr.evolve("onemax", seed=1, **keys).evaluations
    run = gr.evolve("onemax", seed=1, baseline="random_search", **keys)
    assert run.evaluations == spent
    assert Plan.from_spec(run.plan.spec()).spec() == run.plan.spec()


def test_immigrants_learn_as_often_as_children():
    keys = {"population": 400, "immigrants": 200, "generations": 1, "crossover_rate": 0}
    search = {"name": "lamarckian", "steps": 150, "share": 0.5}
    run = gr.evolve(gr.problems.OneMax(64), local_search=search, seed=1, **keys)
    assert 80 < (run.fitness[200:] > 50).sum() < 120


@pytest.mark.parametrize(
    "keys", [{"islands": 2}, {"baseline": "rmhc"}, {"local_search": "lamarckian"}]
)
def test_a_prediction_is_about_one_scored_population(keys):
    with pytest.raises(gr.SettingsError, match="one scored population"):
        gr.expectation("1*", ["10", "01", "11", "00"], [1, 1, 2, 0], **keys)


def test_a_prediction_takes_the_selection_that_goes_with_the_replacement():
    found = gr.expectation(
        "1*", ["10", "01", "11", "00"], [9, 1, 2, 0], replacement="crowding", mutation_rate=0
    )
    assert (found.exact, found.variance) == pytest.approx((2, 0))


@pytest.mark.parametrize("draw", [random.random, np.random.random, np.random.normal])
def test_any_single_draw_shows_in_the_state_of_the_globals(draw):
    np.random.seed(0)
    np.random.random()  # so that the next draw moves only the place among the words
    before = state_of_globals()
    assert state_of_globals() == before
    draw()
    assert state_of_globals() != before
