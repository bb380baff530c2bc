"""Size and bloat: the figures for studies of trees, one set for each problem."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gpresearch.report import style
from gpresearch.report.digest import spread_evenly
from gpresearch.report.groups import Group
from gpresearch.report.progress_figure import over_time
from gpresearch.report.tree_drawings import trees_figure
from gpresearch.study.results import Results
from gpresearch.trees import text

_DRAWN_TREES = 6
_DRAWN_NODES = 60
_FIRST: dict[str, Any] = {"color": "0.3", "fill": False, "linewidth": 0.8}
_RUN: dict[str, Any] = {"s": 12, "alpha": 0.45, "linewidth": 0}
_MEDIAN: dict[str, Any] = {"s": 60, "edgecolor": "0.1", "linewidth": 0.6}


def tree_plates(results: Results, group: Group) -> Iterator[style.Plate | None]:
    measures = {"mean_size": "mean size (nodes)", "mean_depth": "mean depth"}
    if all(config.settings["schemata"].get("inactive_nodes") for config in group.configs):
        measures["inactive_share"] = "share of inactive nodes"
    yield group.plate(
        "size",
        "Size over time",
        "Means over the seeds, with 95% confidence bands.",
        over_time(results, group, measures),
    )
    yield _distributions(results, group)
    yield _fitness_against_size(results, group)
    yield _growth(results, group)
    yield _best_trees(results, group)


def _distributions(results: Results, group: Group) -> style.Plate:
    shown = spread_evenly(group.labels, style.MAX_PANELS)
    last = results.finished.set_index("run")["generations"]
    counts: dict[str, list[pd.DataFrame]] = {}
    for label, rows in results.chunks("sizes", labels=shown):
        is_last = (
            rows["generation"].to_numpy()
            == last[rows["run"].cat.categories].to_numpy()[rows["run"].cat.codes]
        )
        ends = [rows[rows["generation"] == 0].assign(last=False), rows[is_last].assign(last=True)]
        counts.setdefault(label, []).append(pd.concat(ends)[["size", "count", "last"]])
    tables = {label: pd.concat(pieces, ignore_index=True) for label, pieces in counts.items()}
    largest = max(table["size"].max() for table in tables.values())
    # Bins of an even width, as trees of binary functions have only odd sizes.
    width = 2 * max(1, round(largest / 60))
    figure, axes = style.panels(len(tables), 1.5, 0.6, sharex=True)
    for ax, (label, table) in zip(axes, tables.items(), strict=True):
        for is_last, look in (
            (True, {"color": group.colours[label], "linewidth": 0}),
            (False, _FIRST),
        ):
            sns.histplot(
                table[table["last"] == is_last],
                x="size",
                weights="count",
                stat="percent",
                bins=list(np.arange(0.5, largest + width, width)),
                element="step",
                ax=ax,
                **look,
            )
        ax.set(xlabel="", ylabel="", title=style.wrapped(group.short(label), 26))
    figure.supxlabel("size (nodes)")
    figure.supylabel("% of the trees")
    handles = {
        "first generation": Line2D([], [], color="0.3", lw=0.8),
        "last generation": Patch(color="0.6"),
    }
    style.legend(figure, handles)
    caption = f"The sizes of all trees, pooled over the seeds, in bins of {width} nodes."
    return group.plate(
        "size-distribution", "Size distributions", caption + group.some(shown), figure
    )


def _fitness_against_size(results: Results, group: Group) -> style.Plate:
    runs = group.runs
    measures = {"best_fitness": "best fitness"}
    if "test_fitness" in runs and runs["test_fitness"].notna().any():
        measures["test_fitness"] = "its fitness on unseen cases"
    figure, axes = style.panels(len(measures), 2.1, group.legend_height, sharey=True)
    for ax, (column, name) in zip(axes, measures.items(), strict=True):
        finite = runs[np.isfinite(runs[column])]
        medians = runs.assign(**{column: runs[column].fillna(group.worst)}).groupby(
            "config", as_index=False
        )
        for rows, look in ((finite, _RUN), (medians[["best_size", column]].median(), _MEDIAN)):
            if len(rows):
                sns.scatterplot(
                    rows,
                    x="best_size",
                    y=column,
                    hue="config",
                    style="config",
                    palette=group.colours,
                    markers=group.markers,
                    legend=False,
                    ax=ax,
                    **look,
                )
        ax.set(xlabel="size of the best tree (nodes)", ylabel="", title=name)
    axes[0].set_ylabel("fitness")
    style.scale_fitness(axes[0], runs[list(measures)].to_numpy())
    group.legend(figure, markers=True)
    failed = int((~np.isfinite(runs[list(measures)])).any(axis=1).sum())
    caption = "Each run's best tree; the large marks are the medians of a configuration."
    if failed:
        caption += (
            f" {failed:,} trees with no finite fitness count as the worst, and are not drawn."
        )
    return group.plate("fitness-size", "Fitness against size", caption, figure)


def _growth(results: Results, group: Group) -> style.Plate | None:
    columns = ["predicted_size_change", "size_change"]
    sums: dict[str, list[pd.DataFrame]] = {}
    shown = spread_evenly(group.labels, style.MAX_PANELS)
    for label, rows in results.chunks("generations", ["generation", *columns], shown):
        known = rows.dropna(subset=columns).assign(runs=1)
        if len(known):
            sums.setdefault(label, []).append(known.groupby("generation")[[*columns, "runs"]].sum())
    if not sums:
        return None
    figure, axes = style.panels(len(sums), 1.5, 0.6, sharex=True)
    looks: dict[str, dict[str, Any]] = {
        "predicted from selection": {"color": style.EXACT, "linestyle": "--"},
        "observed": {"color": style.OBSERVED},
    }
    for ax, (label, pieces) in zip(axes, sums.items(), strict=True):
        totals = pd.concat(pieces).groupby(level=0).sum()
        for column, look in zip(columns, looks.values(), strict=True):
            grown = [0, *(totals[column] / totals["runs"]).cumsum()]
            sns.lineplot(x=range(len(grown)), y=grown, estimator=None, ax=ax, **look)
        ax.set_title(style.wrapped(group.short(label), 26))
        ax.locator_params(axis="x", nbins=4, integer=True)
    figure.supxlabel("generation")
    figure.supylabel("growth (nodes)")
    style.legend(figure, {name: Line2D([], [], **look) for name, look in looks.items()})
    return group.plate(
        "growth",
        "Predicted against observed growth",
        "Each generation's change in mean size, averaged over the runs and added up. The "
        "size-evolution equation predicts it from selection alone, so the gap is the work of the "
        "limits, of mutation, and of any control that turns children away."
        + group.some(list(sums)),
        figure,
    )


def _best_trees(results: Results, group: Group) -> style.Plate | None:
    ranked = group.runs.sort_values(["best_fitness", "best_size"], ascending=[group.minimize, True])
    best = ranked.drop_duplicates("config")
    drawn = best[best["best_size"] <= _DRAWN_NODES].head(_DRAWN_TREES)
    drawn = (
        drawn
        if len(drawn)
        else best.nsmallest(1, "best_size").query(f"best_size <= {4 * _DRAWN_NODES}")
    )
    if drawn.empty:
        return None
    figure = trees_figure(
        [[(token.name, token.arity) for token in text.parse(tree)] for tree in drawn["best"]],
        [
            f"{group.short(run.config)}: fitness {run.best_fitness:.4g}, {run.best_size:.0f} nodes"
            for run in drawn.itertuples()
        ],
    )
    return group.plate(
        "best-trees",
        "The best trees",
        f"The best tree of a configuration, for at most {_DRAWN_TREES} whose tree is small enough "
        "to draw. Constants are rounded here; the stored runs have every tree in full.",
        figure,
    )
