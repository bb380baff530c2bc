"""Fitness and diversity over time."""

from typing import Any

import seaborn as sns
from matplotlib.lines import Line2D

from gpresearch.report import style
from gpresearch.report.curves import curves_of
from gpresearch.study.results import Results

_DASHES = ((1, 0), (1, 0), (1, 0), (1, 0), (3, 1), (3, 1), (1, 1), (1, 1))
_MEASURES = {
    "best_so_far": "best fitness so far",
    "mean_fitness": "mean fitness",
    "diversity": "diversity",
}


def progress(results: Results, colours: dict[str, Any]) -> style.Plate:
    axis, curves = curves_of(results, list(_MEASURES))
    labels = list(dict.fromkeys(curves["config"]))
    dashes = {label: _DASHES[index % len(_DASHES)] for index, label in enumerate(colours)}
    figure, axes = style.panels(len(_MEASURES), 2.3, style.legend_shape(labels)[1])
    for ax, (column, name) in zip(axes, _MEASURES.items(), strict=True):
        own = curves[curves["of"] == column].reset_index()
        if own["mean"].notna().any():
            marker = "o" if own["time"].nunique() == 1 else None
            sns.lineplot(
                own,
                x="time",
                y="mean",
                hue="config",
                palette=colours,
                style="config",
                dashes=dashes,
                estimator=None,
                legend=False,
                linewidth=1.1,
                marker=marker,
                ax=ax,
            )
        for label, band in own.groupby("config", sort=False):
            colour = colours[str(label)]
            ax.fill_between(band["time"], band["low"], band["high"], color=colour, alpha=0.2, lw=0)
        ax.set(xlabel=axis, ylabel=name)
        ax.locator_params(axis="x", nbins=4, integer=True)
    if len(labels) > 1:
        style.legend(
            figure,
            {label: Line2D([], [], color=colours[label], dashes=dashes[label]) for label in labels},
        )
    return style.Plate(
        "progress",
        "Fitness and diversity",
        "Means over the seeds, with 95% confidence bands. A run that ended early keeps its last "
        "values. Diversity is the share of loci at which two individuals differ, on average.",
        figure,
    )
