"""One run's islands, side by side."""

import seaborn as sns
from matplotlib.lines import Line2D

from gpresearch.report import style
from gpresearch.report.digest import spread_evenly
from gpresearch.report.groups import Group
from gpresearch.study.results import Results

_MAX_CONFIGS = 4


def islands(results: Results, group: Group) -> style.Plate | None:
    shown = spread_evenly([each.label for each in group.configs if each.has_islands], _MAX_CONFIGS)
    if not shown:
        return None
    figure, axes = style.grid(2, len(shown), 1.7, 0.6, sharex="col", sharey="row")
    for (top, bottom), label in zip(axes.T, shown, strict=True):
        fitness = results.first_run("islands", ["island", "generation", "mean_fitness"], label)
        counts = results.first_run(
            "island_schemata", ["island", "generation", "schema", "count"], label
        )
        look = {"x": "generation", "hue": "island", "palette": "husl", "legend": False, "lw": 0.7}
        sns.lineplot(fitness, y="mean_fitness", estimator=None, ax=top, **look)
        top.set(title=style.wrapped(group.short(label), 26), ylabel="mean fitness")
        if len(counts):
            schema = counts["schema"].iloc[0]
            counts = counts[counts["schema"] == schema]
            sns.lineplot(counts, y="count", estimator=None, ax=bottom, **look)
            mean = counts.groupby("generation")["count"].mean()
            bottom.plot(mean.index, mean, color=style.OBSERVED, linewidth=1.3)
            bottom.set(
                ylabel="instances m(H,t)", title=style.wrapped(style.short_schema(schema), 26, 2)
            )
        bottom.set_xlabel("generation")
        bottom.locator_params(axis="x", nbins=4, integer=True)
    lines = {"an island": {"color": "tab:pink", "lw": 0.7}, "their mean": {"color": style.OBSERVED}}
    style.legend(figure, {name: Line2D([], [], **look) for name, look in lines.items()})  # type: ignore[arg-type]
    caption = (
        "The first run of each configuration. Above, each island's mean fitness; below, its count "
        "of the first schema that was tracked."
    )
    return group.plate("islands", "Island by island", caption, figure)
