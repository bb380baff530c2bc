"""A run that is saved and taken up again equals an unbroken one; so does one that is spread."""

import os
import random
import time
from pathlib import Path

import pandas as pd
import pytest

import gpresearch as gr
from gpresearch.core.tables import to_frame
from gpresearch.engine import checkpoints, spread
from gpresearch.problems import BitString, Program

from claims import swap_heads
from variations import VARIATIONS


def assert_same(one, other):
    assert one.tables.keys() == other.tables.keys()
    for name in one.tables:
        left, right = (to_frame(each.tables[name]).drop(columns="run") for each in (one, other))
        pd.testing.assert_frame_equal(left, right, check_exact=True)
    ignored = {"seconds": 0, "run": "", "stopped_by": ""}
    assert one.summary() | ignored == other.summary() | ignored
    assert list(map(str, one.population)) == list(map(str, other.population))
    assert list(map(str, one.hall_of_fame)) == list(map(str, other.hall_of_fame))


def noisy(bits):
    return bits.sum() + random.random()


OTHERS = {
    "remembered": {"problem": BitString(6, sum), "hall_of_fame": 3},
    "remembered trees": {"problem": Program(["add"], len), "population": 20},
    "noisy": {"problem": BitString(9, noisy, noisy=True)},
    "noisy unsaid": {"problem": BitString(9, noisy)},
    "relative": {"problem": {"name": "prisoners_dilemma", "noise": 0.1}, "population": 10},
    "audited": {"problem": "trap", "crossover": gr.Operator(swap_heads, behaves_as="one_point")},
    "traced": {"problem": "onemax", "population": 4, "trace": True},
    "climber": {"problem": "trap", "baseline": "rmhc", "population": 9},
    "fragments": {"problem": "ant", "population": 20, "generations": 25},
    "two processes": {"problem": "parity", "population": 40, "islands": 3, "jobs": 2},
}


@pytest.mark.parametrize("name", [*VARIATIONS, *OTHERS])
def test_three_sittings_equal_one(name, tmp_path):
    settings = {"generations": 10} | (VARIATIONS | OTHERS)[name] | {"seed": 1, "evaluations": None}
    if name in VARIATIONS:
        settings["population"] = 20
    heard, ends = [], (4, settings["generations"] - 3)

    def pause(state):
        heard.append(state.generation)
        return state.generation in ends

    for _ in range(3):
        run = gr.evolve(**settings, callback=pause, checkpoint=tmp_path / "saved")
    assert heard == list(range(settings["generations"] + 1))
    assert_same(run, gr.evolve(**settings))


def test_a_finished_run_can_be_taken_further(tmp_path):
    keys = {"problem": BitString(20, sum), "checkpoint": tmp_path / "saved"}
    runs = [gr.evolve(**keys, generations=each) for each in (4, 7, 10, 10)]
    assert len({run.seed for run in runs}) == 1
    assert_same(runs[-1], gr.evolve(keys["problem"], generations=10, seed=runs[0].seed))


def test_the_clock_goes_on_from_where_it_was(tmp_path):
    keys = {"problem": "onemax", "checkpoint": tmp_path / "saved"}
    first = gr.evolve(**keys, generations=1, callback=lambda _: time.sleep(0.05))
    again = gr.evolve(**keys, seconds=0.09)
    assert (again.stopped_by, again.last_generation) == ("seconds", first.last_generation)


def test_an_interrupt_loses_only_what_followed_the_last_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "_PARTS", 0)
    calls = []

    def fitness(bits):
        calls.append(time.sleep(0.0005))
        if len(calls) == 75:
            raise KeyboardInterrupt
        return bits.sum()

    keys = {"problem": BitString(40, fitness, noisy=True), "population": 10, "generations": 9}
    with pytest.raises(KeyboardInterrupt):
        gr.evolve(**keys, seed=0, checkpoint=tmp_path / "saved")
    run = gr.evolve(**keys, checkpoint=tmp_path / "saved")
    assert len(calls) in (105, 115)
    assert_same(run, gr.evolve(**keys, seed=0))


def test_a_file_that_does_not_belong_is_refused_and_kept(tmp_path):
    path, scale = tmp_path / "saved", [1]
    keys = {"problem": BitString(9, lambda bits: scale[0] * bits.sum()), "checkpoint": path}
    gr.evolve(**keys, generations=3, seed=1)
    saved = path.read_bytes()
    for change, reason in (
        ({"seed": 2}, "another seed"),
        ({"elites": 1}, "other settings"),
        ({"generations": 2}, "past this run's end"),
        ({"stagnation": 2}, "ended sooner"),
        ({"scale": 2}, "another fitness function"),
    ):
        scale[0] = change.pop("scale", 1)
        with pytest.raises(gr.SettingsError, match=reason):
            gr.evolve(**keys | change)
    assert path.read_bytes() == saved
    for content in (saved[:-9], saved[:99] + b"?" + saved[100:], b"my notes"):
        path.write_bytes(content)
        with pytest.raises(gr.SettingsError, match="damaged"):
            gr.evolve(**keys)
        assert path.read_bytes() == content


@pytest.mark.parametrize("kind", ["plain", "noisy", "unsaid", "trees"])
def test_spreading_evaluations_changes_nothing(kind, tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(spread, "WORTH_WORKERS", 1e-9)

    def fitness(genome):
        Path(tmp_path, str(os.getpid())).touch()
        value = len(genome) if kind == "trees" else genome.sum()
        return value + (random.random() if kind in ("noisy", "unsaid") else 0)

    problem = BitString(12, fitness, noisy=kind == "noisy")
    keys = {"problem": Program(["add"], fitness) if kind == "trees" else problem, "seed": 3}
    keys |= {"population": 20, "generations": 4}
    assert_same(gr.evolve(**keys, jobs=2), gr.evolve(**keys))
    assert len(list(tmp_path.iterdir())) > 1
    assert any("noisy = true" in str(each.message) for each in recwarn) == (kind == "unsaid")
