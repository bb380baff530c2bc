import random
from math import comb

import numpy as np
import pytest
from deap import tools

import gpresearch as gr
from gpresearch.problems import NK, OneMax

import oracles
from helpers import texts

PATTERNS = [
    str(gr.Schema(pattern, 70))
    for pattern in ["1...", "*01...", "0" + "*" * 68 + "1", "*" * 62 + "101...", "..."]
]


def scramble(individual):
    random.shuffle(individual)
    return (individual,)


@pytest.mark.parametrize(("population", "elites"), [(64, 0), (67, 0), (66, 3)])
def test_counts_and_ledger_match_a_recount_of_every_slot(population, elites):
    run = gr.evolve(
        NK(70),
        population=population,
        elites=elites,
        generations=4,
        mutation_rate=0.1,
        schemata=PATTERNS,
        trace=True,
        seed=1,
    )
    slots = dict(list(run.trace.groupby("generation")))
    assert (len(run.schemata), len(run.ledger)) == (25, 20)
    for row in run.schemata.itertuples():
        now = slots[row.generation]
        members = now[[oracles.matches(row.schema, child) for child in now["child"]]]
        assert row.count == len(members)
        assert row.mean_fitness == pytest.approx(members["fitness"].mean(), nan_ok=True)
    for row, counted in zip(run.ledger.itertuples(), run.schemata.itertuples(), strict=False):
        steps = slots[row.generation + 1]
        bred = (steps["cut"] != "elite").to_numpy()
        parent, crossed, child = (
            np.array([oracles.matches(row.schema, string) for string in steps[stage]])
            for stage in ("parent", "crossed", "child")
        )
        assert row[4:] == (
            sum(parent & bred),
            sum(parent & ~crossed),
            sum(crossed & ~parent),
            sum(crossed & ~child),
            sum(child & ~crossed),
            0,
            sum(child & ~bred),
        )
        assert counted.next_count == sum(child)


def test_holland_is_the_textbook_formula_to_the_letter():
    run = gr.evolve(
        OneMax(70),
        selection="roulette",
        crossover_rate=0.6,
        mutation_rate=0.02,
        generations=9,
        schemata=PATTERNS,
        seed=2,
    )
    rows = run.schemata.merge(run.generations, on="generation", suffixes=("", "_of_all"))
    ratio = (rows["mean_fitness"] / rows["mean_fitness_of_all"]).fillna(0)
    survival = 1 - 0.6 * rows["defining_length"] / 69 - rows["order"] * 0.02
    assert rows["holland"].to_numpy() == pytest.approx(rows["count"] * ratio * survival)


@pytest.mark.parametrize(
    "operators",
    [{}, {"selection": "sus"}, {"selection": tools.selBest, "mutation": scramble}, {"elites": 3}],
)
def test_instruments_never_change_a_run(operators):
    runs = [
        gr.evolve(NK(70), population=21, generations=6, schemata=schemata, seed=3, **operators)
        for schemata in ([], None, PATTERNS, {"all_to_order": 1, "replays": 3})
    ]
    histories = [run.generations.drop(columns="run") for run in runs]
    assert all(run.population == runs[0].population for run in runs)
    assert all(history.equals(histories[0]) for history in histories)


def test_a_census_has_every_schema_once_and_agrees_with_tracking_each_alone():
    settings = {"population": 30, "generations": 2, "crossover": "two_point", "seed": 4}
    run = gr.evolve(NK(7), schemata=["11..."], all_to_order=3, **settings)
    last = run.schemata.query("generation == 2")
    assert last["schema"].is_unique
    assert last.groupby("order").size().to_dict() == {o: comb(7, o) * 2**o for o in (1, 2, 3)}
    strings = texts(run.population)
    assert list(last["count"]) == [
        sum(oracles.matches(h, s) for s in strings) for h in last["schema"]
    ]
    for row in last[::29].itertuples():
        alone = gr.evolve(NK(7), schemata=[row.schema], **settings).schemata.iloc[-1]
        assert (row.exact, row.variance) == (alone["exact"], alone["variance"])


def test_allele_frequencies():
    run = gr.evolve(OneMax(70), generations=3, seed=5)
    last = run.alleles.query("generation == 3")
    assert last["frequency"].to_numpy() == pytest.approx(np.mean(run.population, axis=0))


def test_a_run_that_tracks_nothing_has_the_same_columns():
    off, on = (gr.evolve(OneMax(9), schemata=each, generations=1, seed=0) for each in ([], None))
    assert (len(off.schemata), len(off.ledger), len(off.alleles)) == (0, 0, 0)
    assert list(off.schemata) == list(on.schemata)
    assert list(off.ledger) == list(on.ledger)
