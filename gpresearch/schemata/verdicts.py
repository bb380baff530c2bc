"""Calibrated tests of a run against Holland's bound and against the exact expectation.

docs/theory.md gives the method and the measured error rates.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from gpresearch.core.arrays import Floats
from gpresearch.core.errors import SettingsError
from gpresearch.schemata import departures
from gpresearch.schemata.evidence import SCORES, Evidence

MIN_TRANSITIONS = 30
# From this many runs on, a single schema is tested by Student's t over the runs.
MANY_RUNS = 10


class Finding(NamedTuple):
    """A p-value, and the score that gave it."""

    p_value: float
    strongest: str
    statistic: float


_NOTHING = Finding(np.nan, "", np.nan)


def verdict_table(evidence: Mapping[str, Evidence | None], level: float) -> pd.DataFrame:
    """Two rows for each configuration, corrected across configurations by Holm's method."""
    if not 0 < level < 1:
        raise SettingsError(f"should lie between 0 and 1, got {level}.", "level")
    table = pd.DataFrame(
        [
            {"config": config, "hypothesis": hypothesis, **_row(found, hypothesis, level)}
            for config, found in evidence.items()
            for hypothesis in ("holland", "exact")
        ]
    )
    adjusted = table.groupby("hypothesis")["unadjusted_p_value"].transform(holm)
    table.insert(3, "p_value", adjusted)
    table.insert(4, "rejected", adjusted < level)
    table.insert(5, "inconclusive", adjusted.isna())
    table["stage"] = table["stage"].where(table["rejected"], "")
    return table


def holm(p_values: Any) -> Floats:
    """Holm's step-down correction. NaN stands for a test that was not made."""
    values = np.asarray(p_values, np.float64)
    tested = np.count_nonzero(~np.isnan(values))
    order = np.argsort(values)
    adjusted = np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * (tested - np.arange(len(values))))
    return np.minimum(adjusted, 1)


def _row(evidence: Evidence | None, hypothesis: str, level: float) -> dict[str, Any]:
    finding, transitions, runs, replayed, stages = _NOTHING, 0, 0, False, {}
    if evidence is not None:
        runs, replayed = len(evidence.runs), evidence.runs["not_by_law"].any()
        transitions = int(evidence.runs[f"{hypothesis}_transitions"].sum())
        is_enough = transitions * evidence.runs["worth"].mean() >= MIN_TRANSITIONS
        if hypothesis == "exact":
            stages = _audited(evidence)
            finding = _strongest([*stages.values(), *(_scores(evidence) if is_enough else ())])
            if evidence.runs["impossible"].any():
                finding = Finding(0.0, "a count that the laws rule out", np.inf)
        elif is_enough:
            finding = _test_bound(evidence)
    departing = {name: each for name, each in stages.items() if each.p_value * len(stages) < level}
    if departing:
        # The audit knows the cause, at which a score only hints.
        finding = _strongest(list(departing.values()))._replace(p_value=finding.p_value)
    return {
        "source": "replay" if replayed else "law",
        "transitions": transitions,
        "runs": runs,
        "unadjusted_p_value": finding.p_value,
        "strongest": finding.strongest,
        "statistic": finding.statistic,
        "stage": ", ".join(departing),
    }


def _audited(evidence: Evidence) -> dict[str, Finding]:
    if evidence.audit is None:
        return {}
    found = departures.by_stage(departures.summed(evidence.audit))
    return {stage: Finding(*finding) for stage, *finding in found}  # type: ignore[arg-type]


def _scores(evidence: Evidence) -> list[Finding]:
    runs = len(evidence.runs)
    findings = []
    for score in SCORES:
        squares = evidence.runs[f"{score}_squares"].sum()
        if squares > 0:
            # Not a t test over the runs: their sums are skewed when a count feeds its own weight.
            statistic = nearer = float(evidence.runs[score].sum() / np.sqrt(squares))
            if score == "dispersion" and statistic < 0:
                nearer = np.clip(_unskewed(statistic, evidence), statistic, 0)
            findings.append(Finding(2 * float(ndtr(-abs(nearer))), score, statistic))
    if runs >= MANY_RUNS:
        # Cuts that favour one end cancel in the sum over schemata, but not schema by schema.
        names, statistics, tails = _by_schema(evidence, "own")
        if len(names):
            each = np.argmin(tails)
            p_value = min(1.0, 2 * tails[each] * len(names))
            findings.append(Finding(p_value, f"schema {names[each]}", statistics[each]))
    return findings


def _strongest(findings: list[Finding]) -> Finding:
    if not findings:
        return _NOTHING
    strongest = min(findings, key=lambda each: (each.p_value, -abs(each.statistic)))
    return strongest._replace(p_value=min(1.0, len(findings) * strongest.p_value))


def _test_bound(evidence: Evidence) -> Finding:
    names, statistics, tails = _by_schema(evidence, "bound")
    lower_tails = np.where(statistics < 0, tails, 1 - tails)
    if not len(names):
        return _NOTHING
    each = np.argmin(lower_tails)
    p_value = min(1.0, lower_tails[each] * len(names))
    return Finding(p_value, f"schema {names[each]}", statistics[each])


def _by_schema(evidence: Evidence, test: str) -> tuple[pd.Index, Floats, Floats]:
    """One test for each schema that has any terms: its statistic, and the nearer tail."""
    sums = evidence.schemata[evidence.schemata[f"{test}_squares"] > 0]
    total, run_squares, squares, variance = (
        sums[test + ending].to_numpy() for ending in ("", "_run_squares", "_squares", "_variance")
    )
    runs = len(evidence.runs)
    if runs < MANY_RUNS:
        statistics = total / np.sqrt(squares)
        tails = ndtr(-np.abs(statistics))
    else:
        spread = np.sqrt(np.maximum(run_squares - total**2 / runs, 0) * runs / (runs - 1))
        with np.errstate(all="ignore"):
            statistics = np.where(total == 0, 0.0, total / spread)
        tails = stdtr(runs - 1, -np.abs(statistics))
    # A schema that drifts out early leaves a run's sum a little under zero, and one that survives
    # leaves it far above, so a few runs can all look low. The predicted variance is not fooled.
    return sums.index, statistics, np.maximum(tails, ndtr(-np.abs(total) / np.sqrt(variance)))


def _unskewed(statistic: float, evidence: Evidence) -> float:
    """Hall's (1992) transformation. Squared residuals are skewed, and so too often look small."""
    sums = evidence.runs.sum()
    mean = sums["dispersion"] / sums["exact_transitions"]
    squares = sums["dispersion_squares"] - mean * sums["dispersion"]
    if squares <= 1e-9 * sums["dispersion_squares"]:
        return statistic
    cubes = sums["dispersion_cubes"] - 3 * mean * squares - mean**2 * sums["dispersion"]
    skew = cubes / squares**1.5
    return float(statistic + skew * statistic**2 / 3 + skew**2 * statistic**3 / 27 + skew / 6)
