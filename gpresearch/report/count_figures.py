"""The counts of single schemata over time, beside what was predicted for them."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gpresearch.report import style
from gpresearch.report.curves import half_width
from gpresearch.report.digest import Digest, spread_evenly

_GENERATIONS_OF_ONE_RUN = 60
_NOTATION = "Titles give the schema, its order o and its defining length d."
_BEFORE_SURVIVAL = " Counts are among the children, before survival or migration decides who stays."
_COUNT: dict[str, Any] = {
    "color": style.OBSERVED,
    "marker": "o",
    "markersize": 2.2,
    "linestyle": "",
}
_BELOW: dict[str, Any] = {"color": style.BOUND, "marker": "v", "markersize": 3.2, "linestyle": ""}
_PREDICTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "exact": ("exact expectation", {"color": style.EXACT, "linewidth": 1.2}),
    "holland": ("the bound", {"color": style.BOUND, "linewidth": 1.2, "linestyle": "--"}),
}


def mean_counts(digest: Digest) -> style.Plate:
    figure, axes = style.panels(len(digest.featured), 1.7, 0.6, sharex=True)
    for ax, schema in zip(axes, digest.featured.index, strict=True):
        _draw_means(ax, digest.courses.loc[schema])
        ax.set_title(_title(digest, schema))
    _finish_means(figure)
    return style.Plate(
        "counts",
        "Counts against the bound and the expectation",
        f"m(H,t) in the configuration '{digest.label}', averaged over the runs that followed H "
        "at the time. Both predictions are made from the generation before. The theorem says that "
        f"the expectation never falls under the bound. {_NOTATION}"
        + _BEFORE_SURVIVAL
        * digest.before_survival,
        figure,
    )


def counts_by_config(digests: list[Digest]) -> style.Plate | None:
    """The longest of the lowest-order schemata that crossover can break."""
    shapes = digests[0].featured.sort_values(["order", "defining_length"], ascending=[True, False])
    schema = [*shapes.index[shapes["order"] > 1], *shapes.index][0]
    tracking = [digest for digest in digests if schema in digest.featured.index]
    if len(tracking) < 2:
        return None
    shown = spread_evenly(tracking, style.MAX_PANELS)
    figure, axes = style.panels(len(shown), 1.7, 0.6, sharey=True)
    for ax, digest in zip(axes, shown, strict=True):
        _draw_means(ax, digest.courses.loc[schema])
        ax.set_title(style.wrapped(digest.label, 26))
    _finish_means(figure)
    which = "each" if len(shown) == len(digests) else len(shown)
    return style.Plate(
        "counts-by-configuration",
        "One schema in each configuration",
        f"The same for {style.short_schema(schema)} (order {shapes['order'][schema]}, defining "
        f"length {shapes['defining_length'][schema]}) in {which} of the configurations.",
        figure,
    )


def one_run(digest: Digest) -> style.Plate:
    followed = digest.featured[digest.featured.index.isin(digest.first_run["schema"])]
    varied = followed.drop_duplicates()
    schemata = spread_evenly(list((varied if len(varied) > 2 else followed).index), 6)
    figure, axes = style.panels(len(schemata), 1.8, 0.6, sharex=True)
    for ax, schema in zip(axes, schemata, strict=True):
        rows = digest.first_run[digest.first_run["schema"] == schema].set_index("generation")
        rows = rows.head(_GENERATIONS_OF_ONE_RUN)
        _draw_predictions(ax, rows, rows["exact"], 2 * np.sqrt(rows["variance"]), style.EXACT)
        below = rows["next_count"] < rows["holland"] - 1e-9
        for chosen, look in ((~below, _COUNT), (below, _BELOW)):
            ax.plot(rows.index[chosen] + 1, rows["next_count"][chosen], **look)
        ax.set_title(_title(digest, schema))
    _finish(
        figure,
        {
            "count": Line2D([], [], **_COUNT),
            "count under the bound": Line2D([], [], **_BELOW),
            "\N{PLUS-MINUS SIGN} 2 sd": Patch(color=style.EXACT, alpha=0.2, linewidth=0),
        },
    )
    return style.Plate(
        "one-run",
        "A single run",
        f"The start of the first run of '{digest.label}'. "
        "Counts scatter round the exact expectation, so where "
        "the bound is tight they often fall under it. That is no violation of the theorem.",
        figure,
    )


def _title(digest: Digest, schema: str) -> str:
    order, length = digest.featured.loc[schema]
    return f"{style.wrapped(style.short_schema(schema), 25)}\no = {order}, d = {length}"


def _draw_means(ax: Axes, sums: pd.DataFrame) -> None:
    runs = sums["runs"].to_numpy()
    means = sums.div(runs, axis=0)
    with np.errstate(all="ignore"):
        variance = (means["next_square"] - means["next_count"] ** 2).clip(0) * runs / (runs - 1)
    margin = half_width(np.sqrt(variance.to_numpy()), runs)
    _draw_predictions(ax, means, means["next_count"], margin, style.OBSERVED)
    ax.plot(means.index + 1, means["next_count"], **_COUNT, markevery=-(-len(means) // 17))


def _draw_predictions(ax: Axes, rows: pd.DataFrame, centre: Any, margin: Any, colour: Any) -> None:
    time = rows.index.to_numpy() + 1
    low = np.maximum(centre - margin, 0)
    ax.fill_between(time, low, centre + margin, color=colour, alpha=0.17, linewidth=0)
    for column, (_, look) in _PREDICTIONS.items():
        if rows[column].notna().any():
            marker = "_" if len(rows) == 1 else None
            values = rows[column].to_numpy()
            sns.lineplot(x=time, y=values, estimator=None, marker=marker, ax=ax, **look)
    ax.locator_params(axis="x", nbins=4, integer=True)
    ax.locator_params(axis="y", nbins=5)


def _finish_means(figure: Figure) -> None:
    band = Patch(color=style.OBSERVED, alpha=0.17, linewidth=0)
    _finish(figure, {"mean count": Line2D([], [], **_COUNT), "its 95% interval": band})


def _finish(figure: Figure, handles: dict[str, Any]) -> None:
    lines = {name: Line2D([], [], **look) for name, look in _PREDICTIONS.values()}
    style.legend(figure, handles | lines)
    figure.supxlabel("generation t")
    figure.supylabel("instances m(H,t)")
