"""False alarms at level 0.05 under every registered part, in the settings of the tests.

uv run python benchmarks/variation_calibration.py [WORD]
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

import gpresearch as gr

VERDICTS, RUNS = 100, 4


def false_alarms(name: str, settings: dict[str, Any], first_seed: int) -> dict[str, Any]:
    seeds = (
        range(first, first + RUNS)
        for first in range(first_seed, first_seed + VERDICTS * RUNS, RUNS)
    )
    table = pd.concat(
        gr.verdicts(gr.evolve(**settings, seed=seed) for seed in each) for each in seeds
    )
    shares = table.groupby("hypothesis")[["rejected", "inconclusive"]].mean()
    return {"part": name, **shares["rejected"], "inconclusive": shares["inconclusive"]["exact"]}


if __name__ == "__main__":
    variations = runpy.run_path(str(Path(__file__).parents[1] / "tests/variations.py"))[
        "VARIATIONS"
    ]
    table = pd.DataFrame(
        Parallel(-1)(
            delayed(false_alarms)(name, settings, 1000 * (index + 1))
            for index, (name, settings) in enumerate(variations.items())
            if all(word in name for word in sys.argv[1:])
        )
    ).set_index("part")
    print(table.to_string(), table.describe(), sep="\n")
