"""Fitness and diversity over time."""

import seaborn as sns
from matplotlib.figure import Figure

from gpresearch.report import style
from gpresearch.report.curves import curves_of
from gpresearch.report.groups import Group
from gpresearch.study.results import Results


def progress(results: Results, group: Group) -> style.Plate:
    if group.has_trees:
        # One tree that nearly overflows would make a mean meaningless.
        measures = {"best_so_far": "best fitness so far", "diversity": "share of distinct trees"}
        caption = "Medians over the seeds, with bands from the lower to the upper quartile."
    else:
        is_relative = any(config.is_relative for config in group.configs)
        measures = {
            "best_so_far": "best fitness" if is_relative else "best fitness so far",
            "mean_fitness": "mean fitness",
            "diversity": "diversity",
        }
        caption = (
            "Means over the seeds, with 95% confidence bands. Diversity is the share of loci at "
            "which two individuals differ, on average."
        )
    figure = over_time(results, group, measures, medians=group.has_trees)
    caption += " A run that ended early keeps its last values."
    return group.plate("progress", "Fitness and diversity", caption, figure)


def measured(results: Results, group: Group) -> style.Plate | None:
    """The problem's own columns of `generations`."""
    names = [
        name
        for name in group.configs[0].measures
        if all(name in each.measures for each in group.configs)
    ]
    if not names:
        return None
    figure = over_time(results, group, {name: name.replace("_", " ") for name in names})
    caption = "Means over the seeds, with 95% confidence bands."
    return group.plate("measures", "What the population is like", caption, figure)


def over_time(
    results: Results, group: Group, measures: dict[str, str], medians: bool = False
) -> Figure:
    """A panel for each column of `generations` in `measures`, which also gives its label."""
    axis, curves = curves_of(results, list(measures), group.labels, medians)
    figure, axes = style.panels(
        len(measures), 2.3 if len(measures) > 2 else 1.7, group.legend_height
    )
    for ax, (column, name) in zip(axes, measures.items(), strict=True):
        own = curves[curves["of"] == column].reset_index()
        if own["centre"].notna().any():
            sns.lineplot(
                own,
                x="time",
                y="centre",
                hue="config",
                style="config",
                palette=group.colours,
                dashes=group.dashes,
                estimator=None,
                legend=False,
                linewidth=1.1,
                marker="o" if own["time"].nunique() == 1 else None,
                ax=ax,
            )
        for label, band in own.groupby("config", sort=False):
            colour = group.colours[str(label)]
            ax.fill_between(band["time"], band["low"], band["high"], color=colour, alpha=0.15, lw=0)
        ax.set(xlabel=axis, ylabel=name)
        ax.locator_params(axis="x", nbins=4, integer=True)
        if column in ("best_so_far", "mean_fitness") and (medians or group.minimize):
            style.scale_fitness(ax, own[["low", "high"] if medians else ["centre"]].to_numpy())
    group.legend(figure)
    return figure
