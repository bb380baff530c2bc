"""How well the predictions fit, over all tracked schemata."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from gpresearch.report import style
from gpresearch.report.digest import RESIDUAL_EDGES, Digest, slack, spread_evenly

_MIN_COUNTS_IN_A_BIN = 30


def observed_against_predicted(digests: list[Digest]) -> style.Plate | None:
    sample = pd.concat([digest.sample for digest in digests]).dropna(subset="exact")
    if sample.empty:
        return None
    sample = sample.sort_values("key", ignore_index=True)
    colours = style.order_colours(list(sample["order"]))
    figure, axes = style.panels(2, 2.4, 0.4, sharex=True, sharey=True)
    for ax, column, name in zip(
        axes, ("holland", "exact"), ("the bound", "exact expectation"), strict=True
    ):
        if sample[column].notna().any():
            sns.scatterplot(
                sample,
                x=column,
                y="next_count",
                hue="order",
                palette=colours,
                s=6,
                alpha=0.6,
                linewidth=0,
                legend=False,
                rasterized=True,
                ax=ax,
            )
        _diagonal(ax)
        ax.set(xlabel=name, ylabel="count that followed")
    _order_legend(figure, colours)
    return style.Plate(
        "observed-predicted",
        "Observed against predicted",
        f"{len(sample):,} transitions of single schemata, drawn at random from the configurations. "
        "Counts should lie on or above the diagonal on average at the left, and scatter evenly "
        "round it at the right.",
        figure,
    )


def slack_by_shape(digests: list[Digest]) -> style.Plate | None:
    bounded = [digest for digest in digests if len(digest.shapes)]
    if not bounded:
        return None
    shown = spread_evenly(bounded, style.MAX_PANELS)
    tables = [each.shapes.apply(slack, axis=1).rename("slack").reset_index() for each in shown]
    colours = style.order_colours([order for table in tables for order in table["order"]])
    figure, axes = style.panels(len(shown), 1.8, 0.7, sharex=True, sharey=True)
    for ax, digest, table in zip(axes, shown, tables, strict=True):
        sns.lineplot(
            table,
            x="defining_length",
            y="slack",
            hue="order",
            palette=colours,
            estimator=None,
            marker="o",
            markersize=4 if len(table) < 30 else 2,
            markeredgewidth=0,
            legend=False,
            clip_on=False,
            ax=ax,
        )
        ax.set(xlabel="", ylabel="", title=style.wrapped(digest.label, 26))
        ax.locator_params(axis="x", nbins=4, integer=True, min_n_ticks=1)
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.grid(axis="y", color="0.92")
    lowest = min(table["slack"].min() for table in tables)
    axes[0].set_ylim(min(0, np.nan_to_num(lowest)), 1)
    figure.supxlabel("defining length")
    figure.supylabel("slack of the bound")
    _order_legend(figure, colours)
    some = "" if len(shown) == len(bounded) else f" {len(shown)} of {len(bounded)} are shown."
    return style.Plate(
        "slack",
        "How tight is the bound?",
        "Slack is the share of the expected instances that the bound does not promise, over the "
        "generations in which a schema was present. At 0% the bound is exact; at 100% it says "
        f"nothing. One panel for each configuration.{some}",
        figure,
    )


def residuals(digests: list[Digest], colours: dict[str, Any]) -> style.Plate | None:
    counts = sum(digest.residuals.to_numpy() for digest in digests)
    if not np.sum(counts):
        return None
    labels = [digest.label for digest in digests]
    figure, (left, right) = style.panels(2, 2.0, style.legend_shape(labels)[1])
    centres = (RESIDUAL_EDGES[:-1] + RESIDUAL_EDGES[1:]) / 2
    sns.histplot(
        x=centres,
        weights=counts,
        bins=list(RESIDUAL_EDGES),
        stat="density",
        color="0.7",
        edgecolor="white",
        ax=left,
    )
    line = np.linspace(RESIDUAL_EDGES[0], RESIDUAL_EDGES[-1], 201)
    left.plot(line, np.exp(-(line**2) / 2) / np.sqrt(2 * np.pi), color=style.OBSERVED)
    left.set(xlabel="(count \N{MINUS SIGN} expectation) / predicted sd", ylabel="density")
    for digest in digests:
        bins = digest.spreads[digest.spreads["counts"] >= _MIN_COUNTS_IN_A_BIN]
        predicted, seen = (np.sqrt(bins[key] / bins["counts"]) for key in ("variance", "squares"))
        sns.scatterplot(x=predicted, y=seen, color=colours[digest.label], s=16, ax=right)
    right.set(xlabel="predicted sd", ylabel="root mean square residual")
    _diagonal(right)
    if len(labels) > 1:
        style.legend(figure, {label: _dot(colours[label]) for label in labels})
    return style.Plate(
        "residuals",
        "Residuals against their predicted spread",
        f"Left: all {int(np.sum(counts)):,} residuals with a predicted variance of at least 1, "
        "beside the standard normal curve. Their mean should be 0 and their spread 1; small "
        "counts are skewed, and the outer bars hold everything beyond them. Right: the same, "
        f"grouped by predicted spread, at least {_MIN_COUNTS_IN_A_BIN} to a point. Points off "
        "the diagonal mean that the children are more alike, or less, than the laws say.",
        figure,
    )


def _diagonal(ax: Axes) -> None:
    ax.axline((0, 0), slope=1, color=style.OBSERVED, linewidth=0.7)


def _dot(colour: Any) -> Line2D:
    return Line2D([], [], color=colour, marker="o", markersize=4, linestyle="")


def _order_legend(figure: Any, colours: dict[int, Any]) -> None:
    shown = spread_evenly(list(colours), 10)
    style.legend(figure, {f"order {order}": _dot(colours[order]) for order in shown})
