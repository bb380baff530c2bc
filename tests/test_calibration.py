"""The verdict stays calibrated with every part in every registry."""

import pandas as pd
import pytest
from scipy.stats import binomtest

import gpresearch as gr
from gpresearch.bits import BitFlip, BitSpace, HammingFlip, Overwriting, SwapFields
from gpresearch.core.rng import stream
from gpresearch.schemata.verdicts import holm

from variations import STRINGS, VARIATIONS


def verdict(settings, seeds=range(4)):
    return gr.verdicts(gr.evolve(**settings, seed=seed) for seed in seeds).set_index("hypothesis")


def test_no_part_raises_more_false_alarms_than_the_level():
    # Seeds of their own, so that the verdicts are independent.
    found = pd.DataFrame(
        {
            name: verdict(settings, range(4 * index, 4 * index + 4))["p_value"]
            for index, (name, settings) in enumerate(VARIATIONS.items())
        }
    ).T
    assert list(found.index[found["exact"].isna()]) == []
    for p_values in (found["exact"], found["holland"].dropna()):
        assert list(p_values.index[holm(p_values) < 0.01]) == []
        assert binomtest((p_values < 0.1).sum(), len(p_values), 0.1, "greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "owner", "method", "fault"),
    [
        (
            "immigrants-10",
            BitSpace,
            "random",
            lambda self, rng, count: self.pack(["0" * 24] * count),
        ),
        ("mutation_rate-linear", BitFlip, "flip", lambda self, rng, pool, *_: pool),
        ("mutation-hamming", HammingFlip, "__call__", lambda self, rng, pool, *_, **__: pool),
        ("crossover-rows", SwapFields, "__call__", Overwriting().__call__),
    ],
)
def test_a_part_that_breaks_its_law_is_caught(name, owner, method, fault, monkeypatch):
    first = BitSpace(24).random(stream(0, "test"), 60)
    monkeypatch.setattr(owner, method, fault)
    assert verdict(VARIATIONS[f"strings-{name}"] | {"initial": first})["rejected"]["exact"]


def test_steps_of_two_children_give_a_verdict_on_a_false_claim():
    settings = STRINGS | {"population": 20, "replacement": "steady_state", "generations": 300}
    claim = gr.Operator(
        {"name": "tournament", "size": 1}, behaves_as={"name": "tournament", "size": 4}
    )
    assert verdict(settings | {"selection": claim})["rejected"]["exact"]
