"""What the runs ended with: a figure, and the same in words."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from gpresearch.report import style
from gpresearch.report.groups import Group

MAX_ROWS = 40

SCORES = {
    "best_fitness": "best fitness",
    "polished_fitness": "polished",
    "test_fitness": "on unseen cases",
    "ensemble_test_fitness": "ensemble, on unseen cases",
}


def scores_in(runs: pd.DataFrame) -> list[str]:
    return [column for column in SCORES if column in runs and runs[column].notna().any()]


def draw_runs(axes: list[Axes], group: Group, runs: pd.DataFrame, columns: list[str]) -> None:
    """A row of dots for each configuration, in a panel for each column."""
    # Spread out evenly and not at random, so that the figure is the same each time.
    rank = runs.groupby("config").cumcount() / runs.groupby("config")["run"].transform("size")
    row = runs["config"].map(group.labels.index).astype(float) + 0.5 * (rank - rank.mean())
    for ax, column in zip(axes, columns, strict=True):
        look = {"palette": group.colours, "legend": False, "s": 14, "linewidth": 0}
        sns.scatterplot(runs.assign(row=row), x=column, y="row", hue="config", ax=ax, **look)
        ax.grid(axis="y", color="0.92")
        ax.set(ylabel="")
    names = [style.wrapped(group.short(label), 36, lines=2) for label in group.labels]
    axes[0].set_yticks(np.arange(len(names)), names)
    axes[0].set_ylim(len(names) - 0.5, -0.5)


def outcomes(group: Group) -> style.Plate | None:
    # Rounding errors are not worth a panel.
    columns = [
        each
        for each in scores_in(group.runs)
        if group.runs[each].map("{:.6g}".format).nunique() > 1
    ]
    if not columns or len(group.labels) > MAX_ROWS or len(group.labels) == len(columns) == 1:
        return None
    height = (0.6 + 0.24 * len(group.labels)) / (1.4 if len(columns) < 3 else 1)
    figure, axes = style.panels(len(columns), height, sharey=True)
    draw_runs(axes, group, group.runs, columns)
    for ax, column in zip(axes, columns, strict=True):
        medians = group.medians(column)
        ax.plot(medians, np.arange(len(medians)), "|", color=style.OBSERVED, markersize=13, mew=1.4)
        ax.set_xlabel(style.wrapped(SCORES[column], 22))
        ax.locator_params(axis="x", nbins=4)
        style.scale_fitness(ax, group.runs[column].to_numpy(), "x")
    better = "Lower" if group.minimize else "Higher"
    caption = f"A dot for each run, and a bar at the median. {better} is better."
    return group.plate("outcomes", "What each run ended with", caption, figure)


def about_outcomes(group: Group) -> str:
    """A description: whether a difference is more than chance is not tested here."""
    sentences = []
    for column in scores_in(group.runs):
        medians = (
            group.medians(column).dropna().sort_values(ascending=group.minimize, kind="stable")
        )
        shown = medians.map(as_number)
        best, worst = shown.iloc[0], shown.iloc[-1]
        first, last = _named(group, shown, best), _named(group, shown, worst)
        span = f"runs from {best} under {first} to {worst} under {last}"
        if best == worst:
            span = f"is {best}" + " in every configuration" * (len(medians) > 1)
        sentences.append(f"The median {_WORDS[column]} {span}.")
    problems = [config.settings["problem"] for config in group.configs]
    shared = set.intersection(*map(set, problems)) - {"name"}
    if differing := sorted(
        key for key in shared if any(each[key] != problems[0][key] for each in problems)
    ):
        sentences.append(
            f"The problem itself varies ({', '.join(differing)}), and fitness may with it."
        )
    return " ".join(sentences)


def as_number(value: float) -> str:
    """Four digits, or all those before the point."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}".replace("nan", "-")


_WORDS = {
    "best_fitness": "best fitness",
    "polished_fitness": "fitness after polishing",
    "test_fitness": "score on unseen cases",
    "ensemble_test_fitness": "score of an ensemble on them",
}


def _named(group: Group, shown: pd.Series, value: str) -> str:
    labels = shown.index[shown == value]
    others = len(labels) - 1
    return f"'{group.short(labels[0])}'" + (f" (tied with {others} more)" if others else "")
