"""Following a schema that nobody tracked, by rerunning the stored runs from their seeds."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gpresearch.core.errors import UserError
from gpresearch.core.spreadsheets import marked_as_text
from gpresearch.engine.execute import execute

if TYPE_CHECKING:
    from gpresearch.study.results import Results

CAVEAT = (
    "This schema was chosen after the runs, so it describes them but cannot test the theorem: "
    "a schema that catches the eye is one that was lucky. To test it, track it in a study with "
    "new seeds."
)

_FINGERPRINT = ["best_fitness", "mean_fitness", "std_fitness", "diversity"]


def follow(results: "Results", pattern: str, label: str | None) -> pd.DataFrame:
    """The schema's rows in every finished run, or in those of one configuration."""
    labels = [config.label for config in results.manifest.configs] if label is None else [label]
    plans = {name: results.plan_of(name, schemata={"track": [pattern]}) for name in labels}
    seeds = dict(zip(results.finished["run"], results.finished["seed"], strict=True))
    found = []
    for name, rows in results.chunks("generations", ["generation", *_FINGERPRINT]):
        for run_id, stored in rows.groupby("run", observed=True) if name in plans else ():
            # The stored length stands in for the stop rules, as a clock would not repeat itself.
            run = execute(plans[name].until(len(stored) - 1), seeds[run_id], str(run_id))
            old, new = stored[_FINGERPRINT].to_numpy(), run.generations[_FINGERPRINT].to_numpy()
            differs = ~np.isclose(old, new, rtol=1e-12, atol=0, equal_nan=True).all(axis=1)
            if differs.any():
                raise UserError(
                    f"run {run_id} comes out differently from generation {differs.argmax()} on, "
                    "so it cannot be replayed. Its code, data or libraries have changed, or it "
                    "draws on a random generator of its own."
                )
            found.append(run.schemata.assign(config=name, seed=seeds[run_id]))
    if not found:
        raise UserError(f"{results.folder} has no finished runs to replay.")
    return pd.concat(found, ignore_index=True)


def as_means(rows: pd.DataFrame) -> str:
    """For each configuration and generation, the means over the runs that got that far."""
    first = rows.iloc[0]
    columns = ["count", "mean_fitness", "holland", "exact", "variance", "next_count"]
    blocks = [
        f"{first['schema']}: order {first['order']}, defining length {first['defining_length']}"
    ]
    for label, own in rows.groupby("config", sort=False):
        groups = own.groupby("generation")
        means = groups[columns].mean().assign(runs=groups.size()).reset_index()
        table = means.to_string(index=False, float_format="{:.3f}".format, na_rep="-")
        blocks.append(f"{label}: means over runs; holland and exact predict next_count\n{table}")
    return "\n\n".join(blocks) + "\n"


def as_csv(rows: pd.DataFrame) -> str:
    labels = rows["config"].map(marked_as_text)
    return str(rows.assign(config=labels).to_csv(index=False, lineterminator="\n")).rstrip()
