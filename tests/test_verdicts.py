import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm, ttest_1samp

import gpresearch as gr
from gpresearch.bits.crossover import swap_tails
from gpresearch.schemata.verdicts import holm

from helpers import REFERENCE

FLAT = {
    "problem": gr.problems.BitString(10, lambda bits: np.ones(len(bits)), batch=True),
    "initial": ["0001100000"] * 4 + ["0000000000"] * 36,
    "selection": "roulette",
    "crossover_rate": 1,
    "mutation_rate": 0,
    "schemata": ["***11*****"],
    "generations": 1,
}


class KeepsEveryone(gr.selection.Roulette):
    def __call__(self, rng, population, count):
        return np.arange(count)


class CutsEarly(gr.bits.OnePoint):
    def __call__(self, rng, pool, lineage, chance):
        draws = np.random.default_rng(int(rng[0]))
        for pair in np.flatnonzero(draws.random(len(pool) // 2) < chance):
            swap_tails(pool.words, pair, int(min(draws.integers(1, pool.length, 2))))
        return pool


NEVER_CROSSES = {"crossover": gr.Operator("none", behaves_as="one_point")}
FAULTS = {
    "twin children": ({"crossover": "faulty_overwriting"}, "dispersion", 1, False),
    "selection ignores fitness": (
        {"selection": gr.Operator("tournament", size=1, behaves_as="roulette")},
        "selection",
        -1,
        True,
    ),
    "mutation rate doubled": (
        {"mutation": gr.Operator("bit_flip", rate=0.02, behaves_as="bit_flip")},
        "mutation",
        1,
        False,
    ),
    "crossover never applied": (NEVER_CROSSES, "crossover", -1, False),
    "frozen population": (
        {
            "selection": KeepsEveryone(),
            "mutation": gr.Operator("bit_flip", rate=0, behaves_as="bit_flip"),
            **NEVER_CROSSES,
        },
        "dispersion",
        -1,
        True,
    ),
}


def judged(seeds, level=0.05, **changes):
    runs = [gr.evolve(**REFERENCE | changes, seed=seed) for seed in seeds]
    return gr.verdicts(runs, level).set_index("hypothesis")


def test_a_correct_ga_passes_although_a_quarter_of_its_counts_are_under_the_bound():
    verdicts = judged(range(20), level=0.001)
    assert not (verdicts["rejected"] | verdicts["inconclusive"]).any()
    assert list(verdicts["transitions"]) == [1000, 1000]
    tables = [gr.evolve(**REFERENCE, seed=seed).schemata for seed in range(20)]
    present = [table.query("count > 0").dropna() for table in tables]
    below = np.concatenate([rows["next_count"] < rows["holland"] for rows in present])
    assert below.mean() == pytest.approx(0.235, abs=0.015)


@pytest.mark.parametrize("fault", FAULTS)
def test_each_broken_ga_is_caught(fault):
    changes, score, sign, breaks_the_bound = FAULTS[fault]
    # Without replays there is no audit, so this is the work of the counts alone.
    verdicts = judged(range(20), level=0.001, replays=0, **changes)
    exact = verdicts.loc["exact"]
    assert (exact["rejected"], exact["strongest"], np.sign(exact["statistic"])) == (
        True,
        score,
        sign,
    )
    assert verdicts.loc["holland", "rejected"] == breaks_the_bound


@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"mutation rate doubled"}))
def test_one_run_catches_the_gross_faults(fault):
    assert judged([0], **FAULTS[fault][0]).loc["exact", "rejected"]


def test_cuts_that_favour_one_end_are_caught_schema_by_schema():
    ends = ["1" + "*" * 7 + "1...", "*" * 23 + "1" + "*" * 7 + "1"]
    settings = {"crossover": CutsEarly(), "schemata": ends, "selection": "tournament"}
    assert judged(range(200), 0.001, **settings, generations=20).loc["exact", "rejected"]


def test_a_claim_is_tested_even_when_the_variance_is_replayed():
    assert judged(range(12), selection="sus", **NEVER_CROSSES).loc["exact", "rejected"]


def test_the_classical_bound_is_no_bound_for_two_point_crossover():
    def bound_rejected(crossover):
        runs = [gr.evolve(**FLAT, crossover=crossover, seed=seed) for seed in range(1000)]
        return gr.verdicts(runs, level=0.001).set_index("hypothesis").loc["holland", "rejected"]

    assert bound_rejected(gr.Operator("two_point", behaves_as="one_point"))
    assert not bound_rejected("two_point")


def test_how_often_a_single_count_falls_under_the_bound():
    counts = [gr.evolve(**FLAT, seed=seed).schemata["next_count"][0] for seed in range(1000)]
    assert np.mean(np.array(counts) < 32 / 9) == pytest.approx(0.5105263526, abs=0.05)
    found = gr.expectation(
        "**1*****",
        ["00000110", "11101110", "00100000", "00110100"],
        [2, 6, 1, 3],
        crossover_rate=0.6,
        mutation_rate=0.1,
    )
    assert binom.cdf(2, 4, found.exact / 4) == pytest.approx(0.2339296296, abs=1e-9)


SMALL = {"population": 40, "generations": 30, "schemata": REFERENCE["schemata"][:10]}


@pytest.mark.parametrize(
    ("runs", "batches", "changes"),
    [
        (1, 400, {}),
        (4, 150, {"selection": "tournament", "population": 99, "elites": 3}),
        (
            1,
            600,
            {
                "schemata": ["1...", "0..."],
                "selection": {"name": "tournament", "size": 1},
                "mutation_rate": 0.1,
            },
        ),
        (20, 100, {}),
        (10, 150, {"crossover_rate": 0, "mutation_rate": 0}),  # the bound is exact
        (2, 150, SMALL | {"selection": "sus", "replays": 4}),
    ],
)
def test_false_alarms_come_at_the_stated_rate(runs, batches, changes):
    verdicts = [judged(range(n * runs, (n + 1) * runs), **changes) for n in range(batches)]
    p_values = np.array([each["p_value"].to_numpy() for each in verdicts])
    assert not np.isnan(p_values).any()
    for level in (0.005, 0.05, 0.25):
        assert ((p_values < level).sum(axis=0) <= binom.ppf(0.999, batches, level)).all()
    assert (p_values[:, 1] < 0.25).sum() >= binom.ppf(0.001, batches, 0.15)


def test_few_replays_raise_no_false_alarm(monkeypatch):
    """Dividing by a variance estimated from three replays would, many times over."""
    monkeypatch.setattr("gpresearch.schemata.bit_theory.MAX_SPLITS", -1)
    verdicts = judged(range(200), 0.001, **SMALL, replays=3)
    assert set(verdicts["source"]) == {"replay"}
    assert not (verdicts["rejected"] | verdicts["inconclusive"]).any()


def test_the_statistics_are_the_documented_ones():
    def rows_of(fault):
        runs = [gr.evolve(**REFERENCE | FAULTS[fault][0], seed=seed) for seed in range(10)]
        rows = pd.concat(run.schemata for run in runs).dropna(subset="next_count")
        return gr.verdicts(runs), rows.query("variance >= 1")

    verdicts, rows = rows_of("twin children")
    terms = (rows["next_count"] - rows["exact"]) ** 2 / rows["variance"] - 1
    terms = terms.groupby([rows["run"], rows["generation"]]).sum()
    z = terms.sum() / np.sqrt((terms**2).sum())
    assert verdicts["statistic"][1] == pytest.approx(z)
    assert verdicts["p_value"][1] == pytest.approx(5 * 2 * norm.sf(z), rel=1e-6, abs=0)

    verdicts, rows = rows_of("selection ignores fitness")
    rows = rows[(rows["schema"] == verdicts["strongest"][0].split()[1]) & (rows["count"] > 0)]
    sums = ((rows["next_count"] - rows["holland"]) / np.sqrt(rows["variance"])).groupby(rows["run"])
    assert verdicts["statistic"][0] == pytest.approx(ttest_1samp(sums.sum(), 0).statistic)


@pytest.mark.parametrize("changes", [{"generations": 3}, {"generations": 0}, {"schemata": []}])
def test_too_little_evidence_is_inconclusive(changes):
    verdicts = judged([0], **changes)
    assert verdicts["inconclusive"].all()
    assert not verdicts["rejected"].any()


def test_a_count_that_cannot_happen_is_a_rejection():
    mutation = gr.Operator("bit_flip", rate=0.5, behaves_as={"name": "bit_flip", "rate": 0})
    run = gr.evolve(
        gr.problems.OneMax(4), initial=["0000"] * 8, mutation=mutation, generations=1, seed=0
    )
    assert gr.verdicts(run).iloc[1]["p_value"] == 0


def test_runs_must_be_independent():
    with pytest.raises(gr.SettingsError, match="2 runs have seed 1"):
        judged([1, 2, 1])


def test_holms_correction():
    assert holm([0.01, 0.03, 0.04]) == pytest.approx([0.03, 0.06, 0.06])
    assert holm([0.6, np.nan, 0.01]) == pytest.approx([0.6, np.nan, 0.02], nan_ok=True)
