import random
from itertools import permutations

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st

import gpresearch as gr
from gpresearch.core.population import Lineage, Population
from gpresearch.core.rng import stream
from gpresearch.engine.individuals import FitnessMax, Individuals
from gpresearch.problems import Flat, Parity, Program
from gpresearch.selection import SELECTIONS, Roulette, Tournament
from gpresearch.selection.pareto import pareto_standing
from gpresearch.selection.sound import AmongTheSound
from gpresearch.trees import BLOAT_CONTROLS

from helpers import follows, scored

CHAINS = Flat(["neg"], inputs=1)
THREE = ["add(x0, x1)", "mul(x1, x0)", "add(mul(x0, x0), x1)"]


def population(sizes, fitness):
    genomes = CHAINS.space.pack(["neg(" * (n - 1) + "x0" + ")" * (n - 1) for n in sizes])
    return Population(genomes, np.array(fitness, float), scored(fitness).score)


def controlled(control, selection):
    return BLOAT_CONTROLS.build(control).selection(selection, selection)


def admitted(control, *generations):
    """The sizes that survive, after each (parents, children)."""
    admit = BLOAT_CONTROLS.build(control).admission()
    return [
        list(admit(stream(0, "test"), Lineage(old, np.arange(len(new))), new).genomes.sizes)
        for old, new in generations
    ]


@pytest.mark.parametrize("control", [part.name for part in BLOAT_CONTROLS if part.name != "none"])
def test_every_control_holds_back_the_growth_that_none_allows(control):
    def final_size(spec):
        runs = [
            gr.evolve(
                Parity(5),
                bloat_control=spec,
                max_size=500,
                population=200,
                generations=60,
                seed=seed,
            )
            for seed in range(6)
        ]
        return np.mean([run.generations["mean_size"].iloc[-1] for run in runs])

    assert final_size(control) < 0.85 * final_size("none")


def test_the_defaults_keep_trees_small():
    run = gr.evolve(
        {"name": "regression", "formula": "pagie-1"}, generations=150, max_size=500, seed=0
    )
    assert run.generations["mean_size"].max() < 40


def test_the_size_evolution_equation():
    problem = Program(
        ["add", "mul"], lambda tree: THREE.index(str(tree)) + 1 if str(tree) in THREE else 0
    )
    settings = {"initial": THREE, "selection": "roulette", "crossover_rate": 1, "mutation_rate": 0}

    def first_rows(**limits):
        runs = [
            gr.evolve(problem, generations=1, seed=seed, schemata=[], **settings, **limits)
            for seed in range(1500)
        ]
        return runs[0].generations.iloc[0], np.mean(
            [run.tables["generations"]["size_change"][0] for run in runs]
        )

    row, change = first_rows()
    assert (row["mean_size"], row["predicted_size_change"]) == pytest.approx((11 / 3, 4 - 11 / 3))
    assert 11 / 3 + change == pytest.approx(4, abs=0.08)
    assert 11 / 3 + first_rows(max_size=5)[1] == pytest.approx(3.74125, abs=0.06)


def test_parsimony_adjusts_the_scores_that_selection_sees():
    trees = population([3, 3, 5], [4, 5, 6])
    for control, c in (
        ("covariant", 0.75),
        ({"name": "linear_parsimony", "coefficient": 0.5}, 0.5),
    ):
        weights = np.array([4, 5, 6]) - c * np.array([3, 3, 5])
        assert controlled(control, Roulette())[1].chances(trees) == pytest.approx(
            weights / weights.sum()
        )
    assert controlled("covariant", Roulette())[1].chances(trees) @ [3, 3, 5] == pytest.approx(
        11 / 3
    )


def test_lexicographic_parsimony_only_breaks_ties():
    law = controlled("lexicographic", Tournament(2))[1]
    assert law.chances(population([9, 2, 5, 1], [3, 3, 4, 0])) == pytest.approx(
        [3 / 16, 5 / 16, 7 / 16, 1 / 16]
    )


def test_the_double_tournament_is_deaps():
    trees = population([1, 4, 4, 7, 2, 7], [1, 5, 2, 5, 2, 9])
    select, law = controlled("double_tournament", Tournament(3))
    assert follows(np.bincount(select(stream(1, "test"), trees, 40_000)), law.chances(trees))
    individuals = Individuals(CHAINS.tree("x0").__class__, False).of(trees.genomes, trees.fitness)
    random.seed(1)
    picks = tools.selDoubleTournament(individuals, 40_000, 3, 1.4, fitness_first=False)
    counts = [sum(pick is each for pick in picks) for each in individuals]
    assert follows(counts, law.chances(trees))
    assert not follows(counts, Tournament(3).chances(trees))


def test_duels_go_in_front_of_any_selection():
    trees, rng = population([1, 9] * 50, [1] * 100), stream(2, "test")
    select, law = controlled("double_tournament", Roulette())
    picks = np.concatenate([select(rng, trees, 10) for _ in range(1000)])
    assert (law, np.mean(picks % 2 == 0)) == (None, pytest.approx(0.25 + 0.5 * 0.7, abs=0.02))


def test_tarpeian_spares_the_evaluation_of_large_trees_only():
    seen = []
    problem = Program(["neg"], lambda tree: seen.append(len(tree)) or 1, inputs=1, noisy=True)
    run = gr.evolve(
        problem,
        initial=["x0", "neg(neg(x0))"] * 2000,
        bloat_control="tarpeian",
        generations=0,
        seed=1,
    )
    assert (seen.count(1), run.fitness_calls, run.evaluations) == (2000, len(seen), 4000)
    assert follows([seen.count(3), np.isnan(run.fitness).sum()], [0.7, 0.3])


def test_the_dynamic_limit_rises_only_for_the_runs_best():
    parents = population([2, 3, 4], [1, 2, 3])
    survivors = admitted(
        {"name": "dynamic_limit", "on": "size"},
        (parents, population([5, 4, 9], [3, 0, 1])),
        (parents, population([6, 9, 5], [4, 3.5, 0])),
        (parents, population([6, 7, 1], [0, 4, 0])),
    )
    assert survivors == [[2, 4, 4], [6, 3, 5], [6, 3, 1]]


def test_equalisation_fills_quotas_and_opens_a_bin_only_for_the_runs_best():
    # Mean fitness 1 and 3 give the two bins quotas of 1 and 3.
    parents = population([1, 1, 7, 7], [1, 1, 3, 3])
    survivors = admitted(
        "operator_equalisation",
        (parents, population([2, 3, 8, 12], [0, 0, 0, 3])),
        (parents, population([2, 3, 8, 12], [0, 2, 0, 4])),
    )
    assert survivors == [[2, 7, 8, 7], [2, 3, 8, 12]]


class TwoAims(FitnessMax):
    weights = (1.0, -1.0)


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=1, max_size=25, unique=True)
)
def test_fronts_and_crowding_are_deaps(points):
    individuals = [
        type("Point", (), {"fitness": TwoAims(point), "index": i})()
        for i, point in enumerate(points)
    ]
    fitness, sizes = np.array(points).T
    standing = pareto_standing(scored(fitness), sizes.copy())
    for rank, front in enumerate(tools.sortNondominated(individuals, len(points))):
        tools.emo.assignCrowdingDist(front)
        for each in front:
            assert standing[each.index] == pytest.approx(
                min(each.fitness.crowding_dist, 1.5) - 2 * rank
            )


def test_nsga2_never_loses_the_best_or_the_smallest():
    run = gr.evolve(Parity(4), selection="nsga2", population=60, generations=30, seed=1)
    assert run.generations["best_fitness"].is_monotonic_increasing
    assert run.sizes.groupby("generation")["size"].min().is_monotonic_decreasing
    flows = run.ledger.filter(like="gained").sum(axis=1) - run.ledger.filter(like="lost").sum(
        axis=1
    )
    assert list(run.ledger["selected"] + flows) == list(run.schemata["next_count"].dropna())


@pytest.mark.parametrize("name", ["lexicase", "epsilon_lexicase"])
def test_lexicase_matches_enumeration_of_the_case_orders(name):
    errors = np.array(
        [[0, 3, 2, 1], [0, 3, 2, 1], [1, 0, 5, 1], [2, 2, 0, 2], [1, 1, 1, 3], [4, 4, 4, 1.0]]
    )
    spread = np.median(np.abs(errors - np.median(errors, axis=0)), axis=0) * (name != "lexicase")
    chances = np.zeros(7)
    for order in permutations(range(4)):
        pool = np.arange(6)
        for case in order:
            pool = pool[errors[pool, case] <= errors[pool, case].min() + spread[case]]
        chances[pool] += 1 / len(pool)
    with_failure = np.vstack((errors, [0, 0, 0, np.nan]))
    candidates = population([1] * 7, -with_failure.sum(axis=1))
    candidates.errors = with_failure
    picks = AmongTheSound(SELECTIONS.build(name))(stream(3, "test"), candidates, 30_000)
    assert follows(np.bincount(picks, minlength=7), chances)


@pytest.mark.parametrize(
    ("problem", "settings", "message"),
    [
        ("parity", {"selection": "roulette", "bloat_control": "lexicographic"}, "only ranks trees"),
        ("parity", {"selection": "lexicase", "bloat_control": "covariant"}, "never looks at"),
        (
            "parity",
            {"selection": "nsga2", "bloat_control": "tarpeian"},
            "itself the pareto control",
        ),
        ("parity", {"bloat_control": "tarpian"}, "Did you mean 'tarpeian'"),
        ("parity", {"mutation": {"subtre": 1}}, "Did you mean 'subtree'"),
        ("parity", {"crossover": tools.cxOnePoint}, "another kind of genome"),
        ("parity", {"initial": ["and(x0, x1)"], "max_size": 2}, "3 nodes.*max_size is 2"),
        ("ant", {"selection": "lexicase"}, "needs a problem with cases"),
        ("flat", {"inactive_nodes": True}, "no outputs"),
        ("onemax", {"selection": "nsga2"}, "is for trees"),
        ("onemax", {"max_size": 9}, "is for trees"),
    ],
)
def test_combinations_that_make_no_sense_are_refused(problem, settings, message):
    with pytest.raises(gr.SettingsError, match=message):
        gr.evolve(problem, **settings)
