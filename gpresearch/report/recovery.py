"""What the runs of symbolic regression found: a figure, and the same in words."""

import pandas as pd

from gpresearch.report import style
from gpresearch.report.groups import Group
from gpresearch.report.outcome_figure import draw_runs

_EXACT = 1e-16


def _unexplained(group: Group) -> pd.Series:
    """A formula with no finite value on some row counts as explaining nothing."""
    return (1 - group.runs["formula_r2"]).fillna(1).clip(_EXACT, 1)


def about_recovery(group: Group) -> str:
    exact = (_unexplained(group) <= _EXACT).groupby(group.runs["config"], sort=False)
    counts = pd.DataFrame({"found": exact.sum(), "runs": exact.size()}).rename(index=group.short)
    named = [f"'{name}' ({found} of {runs})" for name, found, runs in counts.itertuples() if found]
    medians = _unexplained(group).groupby(group.runs["config"], sort=False).median()
    if named:
        return f"Runs found an exact fit under {', '.join(named)}."
    return (
        "No run found an exact fit. The median share of unexplained variance is least under "
        f"'{group.short(medians.idxmin())}' ({medians.min():.2g})."
    )


def recovery_headline(groups: list[Group]) -> str:
    shares = pd.concat(map(_unexplained, groups))
    return f"{(shares <= _EXACT).sum():,} of {len(shares):,} runs found an exact fit."


def recovery(group: Group) -> style.Plate:
    runs = group.runs.assign(unexplained=_unexplained(group))
    figure, axes = style.panels(2, 0.5 + 0.13 * len(group.labels), sharey=True, width_ratios=[2, 1])
    draw_runs(axes, group, runs, ["unexplained", "formula_size"])
    axes[0].set(xlabel="unexplained variance, 1 \N{MINUS SIGN} R²")
    style.scale_shares(axes[0].xaxis, runs["unexplained"].to_numpy())
    axes[1].set(xlabel="size (nodes)", xlim=(0, None))
    caption = (
        "The formula that each run chose, scored on unseen rows if the problem has any. An exact "
        "fit is drawn at 1e-16, and one no better than the mean at 1."
    )
    return group.plate("recovery", "What was found", caption, figure)
