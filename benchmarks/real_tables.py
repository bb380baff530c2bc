"""Test R2 on real tables: `python benchmarks/real_tables.py DATA_FOLDER`.

Each table of DATA_FOLDER/regression has its target last. Operon gets twice the time.
"""

import argparse
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from contenders import CONTENDERS, warm_up
from laws import size_of


def attempt(path: Path, tool: str, seconds: float, seed: int) -> dict[str, Any]:
    table = pd.read_csv(path)
    train, test = train_test_split(table.to_numpy(float), test_size=0.25, random_state=seed)
    answer = CONTENDERS[tool](train[:, :-1], train[:, -1], list(table.columns[:-1]), seconds, seed)
    predicted, wanted = answer.predict(test[:, :-1]), test[:, -1]
    linear = LinearRegression().fit(train[:, :-1], train[:, -1]).predict(test[:, :-1])
    gains = (linear - wanted) ** 2 - (predicted - wanted) ** 2
    low, high = train[:, -1].min(), train[:, -1].max()
    return {
        "table": path.stem,
        "tool": tool,
        "r2": 1 - np.mean((predicted - wanted) ** 2) / wanted.var(),
        "size": size_of(answer.formula),
        "linear": 1 - np.mean((linear - wanted) ** 2) / wanted.var(),
        # By more than two standard errors of the paired difference.
        "behind": gains.mean() < -2 * gains.std() / np.sqrt(len(gains)),
        # Farther from the training targets than their whole range.
        "wild": int((~(abs(predicted - (low + high) / 2) < 1.5 * (high - low))).sum()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--jobs", type=int, default=1, help="fits at a time, one to a core")
    options = parser.parse_args()
    warm_up()
    results = pd.DataFrame(
        joblib.Parallel(options.jobs)(
            joblib.delayed(attempt)(path, tool, seconds, seed)
            for path in sorted((options.data / "regression").glob("*.csv"))
            for seed in range(11, 11 + options.seeds)
            for tool, seconds in (("gpresearch", options.seconds), ("Operon", 2 * options.seconds))
        )
    )
    how = {"r2": "median", "size": "median", "linear": "median", "behind": "sum", "wild": "sum"}
    tables = results.groupby(["table", "tool"]).agg(how)
    print(tables.unstack().round(4).to_string(), end="\n\n")
    print(tables.groupby("tool").agg(how).round(4).to_string())
    r2 = tables["r2"].unstack()
    print(
        f"At least Operon's R2 on {(r2['gpresearch'] >= r2['Operon']).sum()} of {len(r2)} tables."
    )


if __name__ == "__main__":
    main()
