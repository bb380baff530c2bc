import random
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from deap import gp
from hypothesis import given, settings
from hypothesis import strategies as st

import gpresearch as gr
from gpresearch.problems import Flat, Parity, Regression
from gpresearch.schemata import tree_theory
from gpresearch.trees import BLOAT_CONTROLS

import oracles
import tree_oracles as oracle

THREE = ["add(x, y)", "mul(y, x)", "add(mul(x, x), y)"]
PATTERNS = ["add(x, =)", "add(mul(=, x), y)", "mul(x, x)"]

WILD = oracle.trees(("x0", "x1", "ONE", "ANY"), (("add", 2), ("ONE", 2), ("neg", 1)), max_leaves=3)
patterns = st.builds(
    lambda where, tree: where + oracle.write(tree), st.sampled_from(["", "", "..."]), WILD
)

STUDY = {
    "problem": Regression(formula="x0**2 + x0*x1 + x1", primitives=["add", "mul"], constants=[]),
    "population": 60,
    "selection": {"name": "tournament", "size": 2},
    "initialization": {"name": "ramped", "min_depth": 1, "max_depth": 2},
    "crossover": "one_point",
    "mutation_rate": 0,
    "bloat_control": "none",
    "generations": 6,
    "schemata": ["add(=, =)", "add(=(=, =), =(=, =))", "add(mul(#, #), #)", "...mul(x0, x0)"],
}


def judged(**changes):
    runs = [gr.evolve(**STUDY | changes, seed=seed) for seed in range(20)]
    return gr.verdicts(runs, level=0.001).set_index("hypothesis")


def test_order_length_and_defining_length():
    schema = gr.Schema("add(mul(=,x),y)")
    assert (str(schema), schema.order, len(schema), schema.defining_length) == (
        PATTERNS[1],
        4,
        5,
        3,
    )
    assert schema.matches(THREE[2])
    assert not schema.matches(THREE[0])
    assert (
        gr.Schema("=(=(x, #), =(=, y))").defining_length,
        gr.Schema("=(x, #)").defining_length,
    ) == (4, 0)


@pytest.mark.parametrize(
    ("crossover", "limits", "expected"),
    [
        ("one_point", {}, [4 / 9, 7 / 6, 1 / 18]),
        ("subtree", {}, [289 / 900, 377 / 675, 91 / 450]),
        ("koza", {}, [833 / 2400, 1333 / 1600, 2201 / 4800]),
        ({"name": "subtree", "functions": 0.9}, {"max_size": 5}, [43 / 120, 28 / 25, 2201 / 4800]),
        (gp.cxOnePoint, {}, [17 / 32, 47 / 64, 1 / 4]),
    ],
)
def test_published_vectors(crossover, limits, expected):
    found = [
        gr.expectation(h, THREE, [1, 2, 3], crossover=crossover, crossover_rate=1, **limits)
        for h in PATTERNS
    ]
    assert [each.exact for each in found] == pytest.approx(expected, abs=1e-9)
    bounds = [1 / 6, 3 / 4, 0] if crossover == "one_point" else [np.nan] * 3
    assert [each.holland for each in found] == pytest.approx(bounds, abs=1e-9, nan_ok=True)
    assert {each.source for each in found} == {"law"}


@settings(max_examples=150)
@given(
    st.lists(st.tuples(oracle.trees(max_leaves=3), st.integers(1, 3)), min_size=1, max_size=4),
    patterns,
    st.sampled_from(["one_point", "one_point", "subtree", "koza", "subtree_below_root"]),
    st.booleans(),
)
def test_mean_and_variance_match_enumeration(individuals, pattern, kind, tight):
    population, fitness = zip(*individuals, strict=True)
    limits = {
        "max_size": max(map(oracle.size, population)),
        "max_depth": max(map(oracle.depth, population)),
    }
    limits = limits if tight else {}
    problem = Flat(["add", "mul", "neg"])
    trees = [problem.tree(oracle.write(each)) for each in population]
    found = gr.expectation(pattern, trees, fitness, crossover=kind, crossover_rate=0.8, **limits)
    expected = oracle.next_count(
        pattern, population, oracles.roulette(fitness), kind, Fraction(4, 5), **limits
    )
    assert (found.exact, found.variance) == pytest.approx(expected, abs=1e-9)
    has_bound = kind == "one_point" and "#" not in pattern and "..." not in pattern
    assert found.holland <= found.exact + 1e-9 if has_bound else np.isnan(found.holland)


@given(
    st.lists(oracle.trees(max_leaves=7), min_size=1, max_size=70),
    st.lists(patterns, min_size=1, max_size=70, unique=True),
)
@settings(max_examples=25)
def test_counts_and_occurrences_match_a_recursive_matcher(population, tracked):
    run = gr.evolve(
        Flat(["add", "mul", "neg"]),
        initial=list(map(oracle.write, population)),
        schemata=tracked,
        replays=0,
        generations=0,
        max_depth=99,
        seed=0,
    )
    found = [[oracle.occurrences(pattern, tree) for tree in population] for pattern in tracked]
    assert list(run.schemata["count"]) == list(np.count_nonzero(found, axis=1))
    assert list(run.schemata["occurrences"]) == list(np.sum(found, axis=1))


def test_constants_match_by_value_or_as_a_kind():
    run = gr.evolve(
        Flat(constants=[0, 1]),
        initial=["add(0.5, x0)", "add(0.25, 0.5)", "x0"],
        generations=0,
        schemata=["...0.5", "add(const, #)", "add(0.25, const)"],
        seed=0,
    )
    assert list(run.schemata["count"]) == [2, 2, 1]


def test_a_number_matches_whichever_symbol_holds_it():
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(np.add, 2)
    pset.addTerminal(0)
    pset.addEphemeralConstant("c", partial(random.randint, -1, 1))
    run = gr.evolve(Flat(pset), generations=0, schemata=["...0"], replays=0, seed=1)
    zeros = sum(getattr(node, "value", None) == 0 for tree in run.population for node in tree)
    assert run.schemata["occurrences"][0] == zeros
    assert gr.Schema("...const").matches("add(0.5, x0)")
    assert not gr.Schema("...0").matches("add(0.5, x0)")


def test_with_point_mutation_the_bound_is_a_law_and_the_mean_is_replayed():
    found = gr.expectation(
        PATTERNS[1],
        THREE,
        [1, 2, 3],
        crossover="one_point",
        crossover_rate=1,
        mutation={"name": "point", "rate": 0.1},
        mutation_rate=1,
    )
    assert (found.source, found.holland) == ("replay", pytest.approx(3 / 4 * 0.9**4))
    assert found.holland < found.exact < 7 / 6


def test_past_its_limit_the_sum_gives_way_to_replay(monkeypatch):
    monkeypatch.setattr(tree_theory, "MOST_DISTINCT_NODES", 5)
    found = gr.expectation(PATTERNS[1], THREE, [1, 2, 3], crossover="subtree", crossover_rate=1)
    assert (found.source, found.exact) == ("replay", pytest.approx(377 / 675, abs=0.06))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"crossover": "koza", "elites": 3},
        {"crossover": "deap.gp.cxOnePoint"},
        {"crossover": "size_fair", "selection": "epsilon_lexicase", "replays": 8},
        {"mutation": "point", "mutation_rate": 1},
        {
            "schemata": None,
            "replays": 8,
            "generations": 25,
            "mutation_rate": 0.5,
            "crossover": "koza",
        },
        *({"bloat_control": part.name} for part in BLOAT_CONTROLS),
    ],
    ids=str,
)
def test_correct_runs_pass(changes):
    verdicts = judged(**changes)
    assert not verdicts["rejected"].any()
    assert not verdicts.loc["exact", "inconclusive"]


def test_subtree_crossover_is_caught_posing_as_one_point():
    claim = gr.Operator(gp.cxOnePoint, behaves_as="one_point")
    shapes = {"name": "full", "min_depth": 1, "max_depth": 2}
    verdicts = judged(crossover=claim, problem=Flat(), initialization=shapes, population=200)
    assert not judged(problem=Flat(), initialization=shapes, population=200)["rejected"].any()
    assert verdicts.loc["exact", "rejected"]


def test_without_variation_the_selected_instances_are_the_next_count():
    run = gr.evolve(**STUDY | {"population": 71, "crossover_rate": 0}, seed=1)
    assert list(run.ledger["selected"]) == list(run.schemata["next_count"].dropna())
    assert not run.ledger.filter(regex="lost|gained").any(axis=None)


def test_instruments_never_change_a_run():
    options = [
        {"schemata": []},
        {},
        {"replays": 3, "inactive_nodes": True},
        {"schemata": ["...sin(#)"]},
    ]
    problem = Regression(formula="koza-1")
    runs = [gr.evolve(problem, population=31, generations=22, seed=1, **each) for each in options]
    assert len({tuple(map(str, run.population)) for run in runs}) == 1


def test_with_nothing_named_frequent_fragments_are_counted_and_not_replayed():
    seen = []
    run = gr.evolve(
        Parity(4),
        population=50,
        generations=45,
        seed=2,
        callback=lambda state: seen.append(list(map(state.population.genomes.text, range(50)))),
    )
    assert list(run.schemata["generation"]) == list(np.repeat(range(46), 3))
    assert (run.schemata["replays"] == 0).all()
    assert (run.schemata.query("generation % 20 == 0")["count"] > 0).all()
    for row in run.schemata.query("generation in (0, 19, 20, 44)").itertuples():
        counts = [
            sum(oracle.occurrences(row.schema, oracle.read(tree)) > 0 for tree in seen[generation])
            for generation in (row.generation, row.generation + 1)
        ]
        assert [row.count, row.next_count] == counts


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("add(x0, mul(=, #)", r"never closed, at character 1 of '>>>add"),
        ("add(x0, #))", r"expected the end, not '\)', at character 11"),
        ("add(x0,, #)", "expected a name or a number before ','"),
        ("add(x0, mull(=, #))", r"unknown name 'mull' \(Did you mean 'mul'\?\).*add\(x0, +>>>mull"),
        ("add(x0)", "add takes 2 arguments, not 1"),
        ("#(x0, x1)", "# is a whole subtree"),
        ("=(x0)", "no primitive takes 1 arguments"),
        ("11*...", r"unexpected '\*'"),
        ("", "the text is empty"),
    ],
)
def test_a_malformed_pattern_is_pointed_at(pattern, message):
    with pytest.raises(gr.SettingsError, match=rf"schemata\.track: .*{message}"):
        gr.evolve(Flat(), schemata=[pattern])
