"""The report's tables, as text ready to show."""

from typing import Any

import numpy as np
import pandas as pd

from gpresearch.report.digest import Digest, slack
from gpresearch.report.findings import p_text
from gpresearch.report.groups import groups_of, size_medians
from gpresearch.report.outcome_figure import SCORES, as_number, scores_in
from gpresearch.study.document import as_text
from gpresearch.study.results import Results


def verdict_rows(results: Results, digests: list[Digest]) -> pd.DataFrame:
    verdicts = results.verdicts.set_index(["config", "hypothesis"])
    rows = []
    for digest in (each for each in digests if each.has_prediction):
        bound, exact = (verdicts.loc[digest.label, name] for name in ("holland", "exact"))
        counts = digest.shapes["counts"].sum()
        rows.append(
            {
                "configuration": digest.label,
                "the bound": _outcome(bound) if digest.has_bound else "none applies",
                "exact expectation": _outcome(exact),
                "from": exact["source"],
                "transitions": f"{exact['transitions']:,}",
                "slack": _percent(slack(digest.shapes)),
                "counts under the bound": _percent(
                    digest.shapes["below"].sum() / counts if counts else np.nan
                ),
            }
        )
    return pd.DataFrame(rows)


def _outcome(verdict: Any) -> str:
    if verdict["inconclusive"]:
        return "inconclusive"
    return f"{'rejected' if verdict['rejected'] else 'consistent'} ({p_text(verdict['p_value'])})"


def _percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{share:z.1%}"


def outcome_rows(results: Results) -> pd.DataFrame:
    configs = {each.label: (each, group) for group in groups_of(results) for each in group.configs}
    rows, failed = [], results.failures["config"].value_counts()
    for label, runs in results.finished.groupby("config", sort=False):
        config, group = configs[str(label)]
        ranked = runs.sort_values("best_fitness", ascending=config.minimize, kind="stable")
        fitness, reasons = ranked["best_fitness"], runs["stopped_by"].value_counts(sort=False)
        with np.errstate(all="ignore"):
            # From the first value, so that equal values have a spread of exactly 0.
            mean, spread = fitness.mean(skipna=False), (fitness - fitness.iloc[0]).std(skipna=False)
        rows.append(
            {
                "configuration": label,
                "runs": f"{len(runs):,}",
                "failed, and left out": f"{failed[label]:,}" if label in failed else "-",
                "best fitness, mean \N{PLUS-MINUS SIGN} sd": f"{mean:.5g}"
                + (f" \N{PLUS-MINUS SIGN} {spread:.3g}" if len(runs) > 1 else ""),
                "best of all": f"{fitness.iloc[0]:.6g}",
                **{
                    f"{SCORES[column]}, median": as_number(group.medians(column)[label])
                    for column in scores_in(group.runs)[1:]
                    if not group.has_trees or column != "test_fitness"
                },
                "reached the optimum": "-"
                if config.optimum is None
                else f"{(fitness == config.optimum).sum():,}",
                "mean evaluations": f"{runs['evaluations'].mean():,.0f}",
                "stopped by": ", ".join(f"{why} ({count:,})" for why, count in reasons.items()),
                "best individual": ranked["best"].iloc[0],
                "decoded": ranked.get("decoded", pd.Series([None])).fillna("").iloc[0],
            }
        )
    table = pd.DataFrame(rows).fillna("-")
    return table.loc[:, (table != "-").any()]


def size_rows(results: Results) -> pd.DataFrame:
    """For the configurations that have trees."""
    names = {
        "final_size": "mean size",
        "best_size": "size of the best",
        "best_fitness": "best fitness",
        "test_fitness": "unseen",
        "seconds": "seconds",
    }
    tables = [
        size_medians(results, group).reindex(columns=list(names))
        for group in groups_of(results)
        if group.has_trees and not group.seeks_formulas
    ]
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables).dropna(axis=1, how="all").rename(columns=names)
    text = table.map(lambda value: "-" if np.isnan(value) else f"{value:.3g}")
    return text.rename_axis("configuration").reset_index()


def setting_rows(results: Results) -> tuple[dict[str, str], pd.DataFrame]:
    """The settings that all configurations share, and a table of those that differ."""
    table = pd.DataFrame(
        {
            "configuration": config.label,
            "problem": as_text(config.settings["problem"]),
            **{
                key if section == "algorithm" else f"{section}.{key}": _setting(key, value)
                for section in ("algorithm", "stop", "schemata")
                for key, value in config.settings[section].items()
            },
        }
        for config in results.manifest.configs
    ).fillna("-")
    shared = [key for key in table.columns[1:] if table[key].nunique() == 1]
    return {key: table[key][0] for key in shared}, table.drop(columns=shared)


def _setting(key: str, value: Any) -> str:
    return f"{len(value):,} schemata" if key == "track" else as_text(value)
