"""The report of `gpresearch fit`: the formula, the front, and how well it predicts."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gpresearch.core.rng import stream, uniforms
from gpresearch.regression.tables import TableFit
from gpresearch.regression.terminal import ENDINGS, r2_text, repeat_options
from gpresearch.report import style
from gpresearch.report.publishing import write_page
from gpresearch.report.tree_drawings import trees_figure

_MOST_POINTS = 3000
_SETS = {"training": "0.55", "held out": style.EXACT}


def write_fit_report(fit: TableFit, folder: Path) -> Path:
    model, front = fit.model, fit.model.pareto_front
    scores = np.array([fit.scores(place) for place in range(len(front))])
    table = pd.DataFrame(
        {
            "size": front["size"].astype(str) + np.where(front["chosen"], " (chosen)", ""),
            "training R²": map(r2_text, scores[:, 0]),
            "held-out R²": map(r2_text, scores[:, 1]),
            "formula": front["formula"],
        }
    )
    return write_page(
        folder,
        "fit.html",
        _plates(fit, front, scores),
        fit=fit,
        model=model,
        facts=fit.facts,
        scores=[r2_text(each) for each in scores[model.chosen]],
        front=table,
        ending=ENDINGS[model.stopped_by],
        repeat=repeat_options(fit),
        version=version("gpresearch"),
    )


def _plates(fit: TableFit, front: pd.DataFrame, scores: Any) -> Iterator[style.Plate]:
    yield _front(fit, front, scores)
    yield from _predictions(fit)
    yield _tree(fit)


def _legend(figure: Figure, **more: Any) -> None:
    marks = {
        name: Line2D([], [], color=colour, marker="o", ls="") for name, colour in _SETS.items()
    }
    style.legend(figure, marks | more)


def _front(fit: TableFit, front: pd.DataFrame, scores: Any) -> style.Plate:
    figure, (ax,) = style.panels(1, 1.9, 0.3)
    # R2 cannot show a share below the precision of a float.
    unexplained, sizes = np.maximum(1 - scores, 1e-16), front["size"].to_numpy()
    for shares, colour in zip(unexplained.T, _SETS.values(), strict=True):
        ax.plot(sizes, shares, "o-", color=colour, drawstyle="steps-post", markersize=3.5, lw=1)
    chosen = ax.axvline(fit.model.size, color=style.BOUND, linestyle="--", linewidth=0.8, zorder=0)
    ax.set(xlabel="size (nodes)", ylabel="unexplained variance, 1 \N{MINUS SIGN} R²")
    ax.locator_params(axis="x", integer=True)
    style.scale_shares(ax.yaxis, unexplained)
    _legend(figure, chosen=chosen)
    caption = (
        "The best formula of each size. The choice is the shortest description of the training "
        "rows; the held-out rows played no part in it."
    ) + " An exact fit is drawn at 1e-16." * bool((unexplained == 1e-16).any())
    return style.Plate("front", "Error against size", caption, figure)


def _predictions(fit: TableFit) -> list[style.Plate]:
    data, name = fit.data, style.wrapped(fit.data.target_name, 34)
    shown = np.argsort(uniforms(stream(0, "points"), len(data.target)))[:_MOST_POINTS]
    rows = pd.DataFrame(
        {
            "observed": data.target[shown],
            "predicted": fit.model.predict(data.inputs[shown]),
            "rows": np.where(fit.is_test[shown], "held out", "training"),
        }
    ).sort_values("rows", ascending=False, kind="stable")
    rows = rows[np.isfinite(rows["predicted"])].assign(
        residual=rows["observed"] - rows["predicted"]
    )
    some = f" {len(rows):,} of {len(data.target):,} rows are drawn." * (
        len(rows) < len(data.target)
    )

    def scatter(ax: Axes, x: str, y: str) -> None:
        look = {"s": 9, "alpha": 0.7, "linewidth": 0, "legend": False, "rasterized": True}
        sns.scatterplot(rows, x=x, y=y, hue="rows", palette=_SETS, ax=ax, **look)

    agreement, (ax,) = style.panels(1, 2.3, 0.3)
    scatter(ax, "observed", "predicted")
    start = rows["observed"].min()
    ax.axline((start, start), slope=1, color=style.OBSERVED, linewidth=0.6, zorder=0)
    ax.set(xlabel=f"observed {name}", ylabel=f"predicted {name}")
    residuals, (left, right) = style.panels(2, 1.8, 0.3, sharey=True, width_ratios=[3, 1])
    scatter(left, "predicted", "residual")
    left.axhline(0, color=style.OBSERVED, linewidth=0.6, zorder=0)
    left.set(xlabel=f"predicted {name}", ylabel="observed \N{MINUS SIGN} predicted")
    edges = np.linspace(*left.get_ylim(), 31)
    for label, own in rows.groupby("rows", sort=False):
        shares = np.histogram(own["residual"], edges)[0] * 100 / len(own)
        right.stairs(shares, edges, orientation="horizontal", color=_SETS[label], linewidth=1.1)
    right.set(xlabel="% of rows")
    _legend(agreement)
    _legend(residuals)
    on_line, pattern = (
        "A perfect formula would put every row on the line.",
        "A pattern here is something that the formula misses.",
    )
    return [
        style.Plate("predicted", "Predicted against observed", on_line + some, agreement),
        style.Plate("residuals", "Residuals", pattern + some, residuals),
    ]


def _tree(fit: TableFit) -> style.Plate:
    short = {
        name: name[:15] + "\N{HORIZONTAL ELLIPSIS}" for name in fit.model.features if name[16:]
    }
    names = [(short.get(name, name), arity) for name, arity in fit.model.tree().names()]
    return style.Plate(
        "tree", "The tree", "Constants are rounded here.", trees_figure([names], [""])
    )
