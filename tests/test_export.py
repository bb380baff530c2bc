"""IOHanalyzer's CSV."""

import math
from pathlib import Path

import pandas as pd
import pytest

import gpresearch as gr
from gpresearch.core.errors import UserError
from gpresearch.engine.export import to_iohanalyzer
from gpresearch.problems import IOH, BitString, OneMax, Parity, PrisonersDilemma, Trap

SMALL = {"population": 10, "generations": 12, "seed": 1}
STUDY = """
seeds = 3
[problem]
name = "trap"
[algorithm]
population = 10
[stop]
generations = 12
[sweep]
"problem.length" = [20, 40]
"problem.block" = [2, 5]
"algorithm.elites" = [0, 1]
[[variants]]
name = '=1+1, "x"'
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


@pytest.fixture
def results(cli):
    Path("s.toml").write_text(STUDY)
    assert cli("run", "s.toml", "--jobs", 1, "--no-report")[0] == 0
    return gr.load("results/s")


def test_a_study(cli, results, monkeypatch):
    status, output, errors = cli("export", "results/s")
    assert (status, errors) == (0, "24 of 24 runs. In IOHanalyzer, choose maximization.\n")
    text = Path(output.strip()).read_text()
    assert text.startswith("evaluations,raw_y,function,algorithm,dimension,run\n")
    table = pd.read_csv(output.strip())
    last = table.groupby("run").last()
    assert last.index.tolist() == list(range(1, 25))
    assert last["raw_y"].tolist() == results.runs["best_fitness"].tolist()
    assert last["evaluations"].tolist() == results.runs["evaluations"].tolist()
    assert last["dimension"].tolist() == results.runs["problem.length"].tolist()
    assert set(table["function"]) == {"trap(block=2)", "trap(block=5)"}
    assert set(table["algorithm"]) == {f'\'=1+1, "x", elites={count}' for count in (0, 1)}
    for number, (_, own) in enumerate(results.generations.groupby("run", observed=True), 1):
        written = table[table["run"] == number].set_index("evaluations")["raw_y"]
        assert written.reindex(own["evaluations"]).ffill().tolist() == own["best_so_far"].tolist()

    monkeypatch.setattr("gpresearch.study.results.ROWS_IN_A_CHUNK", 1)
    assert results.to_iohanalyzer("new/again.csv").read_text() == text


def test_only_an_export_is_overwritten(cli, results):
    Path("mine.csv").write_text("evaluations,raw_y\n")
    for name in ("mine.csv", "results"):
        status, _, errors = cli("export", "results/s", "--out", name)
        assert status == 2
        assert "is not an export" in errors
    assert Path("mine.csv").read_text() == "evaluations,raw_y\n"
    gr.evolve(OneMax(8), **SMALL).to_iohanalyzer("old.csv")
    assert cli("export", "results/s", "--out", "old.csv")[0] == 0
    assert pd.read_csv("old.csv")["run"].max() == 24


def test_a_failure_leaves_the_last_export(results, out):
    before = results.to_iohanalyzer(out).read_text()
    next(Path("results/s").rglob("generations.parquet")).write_text("damaged")
    with pytest.raises(UserError, match="damaged"):
        results.to_iohanalyzer(out)
    assert out.read_text() == before


def test_runs_that_end_at_odd_counts_leave_no_gaps_in_the_others(out):
    settings = {"baseline": "rmhc", "target": 30, "population": 20}
    runs = [gr.evolve(OneMax(30), seed=seed, **settings) for seed in range(5)]
    assert any(run.evaluations % 20 for run in runs)
    wide = pd.read_csv(to_iohanalyzer(runs, out)).pivot(
        index="evaluations", columns="run", values="raw_y"
    )
    for number, run in enumerate(runs, 1):
        assert wide[number].notna().tolist() == (wide.index <= run.evaluations).tolist()
        assert wide[number].idxmax() == run.evaluations


@pytest.mark.parametrize(("minimize", "worst"), [(False, -math.inf), (True, math.inf)])
def test_a_run_without_a_number_is_kept_as_a_failure(out, minimize, worst):
    run = gr.evolve(BitString(8, lambda bits: math.nan, minimize=minimize), **SMALL)
    table = pd.read_csv(run.to_iohanalyzer(out))
    assert table[["evaluations", "raw_y"]].to_numpy().tolist() == [[130, worst]]


def test_names_and_dimensions(out):
    problems = [IOH(2, 9), IOH(2, 9, instance=5), Trap(8, linkage="interleaved"), Parity(bits=3)]
    runs = [gr.evolve(problem, **SMALL) for problem in problems]
    table = pd.read_csv(to_iohanalyzer({"ga": runs}, out)).groupby("run").last()
    assert table[["function", "algorithm", "dimension"]].to_numpy().tolist() == [
        ["LeadingOnes", "ga", 9],
        ["LeadingOnes(instance=5)", "ga", 9],
        ["trap(linkage=interleaved)", "ga", 8],
        ["parity(bits=3)", "ga", 1],
    ]


def test_refusals(out):
    with pytest.raises(gr.SettingsError, match="would pool them"):
        to_iohanalyzer([gr.evolve(OneMax(8), elites=count, **SMALL) for count in (0, 1)], out)
    with pytest.raises(gr.SettingsError, match="at least one run"):
        to_iohanalyzer([], out)
    with pytest.raises(UserError, match="no best so far"):
        gr.evolve(PrisonersDilemma(), **SMALL).to_iohanalyzer(out)
    assert not out.exists()
