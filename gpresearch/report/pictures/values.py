"""Named values, each at its place in its range."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpresearch.report import style

HEADING = "The best values"

_MAX_TICKS = 20


def draw(pictures: dict[str, Any]) -> tuple[Figure, str]:
    most = max(len(picture["rows"]) for picture in pictures.values())
    height = (0.5 + 0.34 * most) / (1.4 if len(pictures) < 3 else 1)
    figure, axes = style.panels(len(pictures), height)
    to_the_left: list[str] = []
    for ax, (title, picture) in zip(axes, pictures.items(), strict=True):
        rows = picture["rows"]
        for place, row in enumerate(rows):
            _draw_row(ax, place, row)
        names = [style.wrapped(row["name"], 14, 2) + " (log)" * row["log"] for row in rows]
        column = ax.get_subplotspec().colspan.start  # type: ignore[union-attr]
        ax.set_yticks(range(len(rows)), names, visible=column == 0 or names != to_the_left)
        to_the_left = names
        ax.set(xticks=[], xlim=(-0.05, 1.05), ylim=(most - 0.4, -0.7))
        ax.set_title(style.wrapped(title, 30))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    caption = "Each line is the range of a field, with a tick for each value if there are few."
    if any(picture["count"] > len(picture["rows"]) for picture in pictures.values()):
        caption += f" Only the first {most} values are shown."
    return figure, caption


def _draw_row(ax: Axes, place: int, row: dict[str, Any]) -> None:
    ticks = np.linspace(0, 1, row["levels"] if row["levels"] <= _MAX_TICKS else 2)
    ax.plot(ticks, np.full(len(ticks), place), color="0.7", lw=1, marker="|", ms=4, mew=1)
    ax.plot(row["share"], place, "o", color=style.EXACT, ms=5)
    above: dict[str, Any] = {"textcoords": "offset points", "xytext": (0, 4), "fontsize": 7}
    side = "left" if row["share"] < 0.15 else "right" if row["share"] > 0.85 else "center"
    ax.annotate(style.wrapped(row["text"], 24, 1), (row["share"], place), ha=side, **above)
    below: dict[str, Any] = above | {
        "xytext": (0, -3),
        "fontsize": 5.5,
        "color": "0.45",
        "va": "top",
    }
    for share, end, side in zip((0, 1), row["ends"], ("left", "right"), strict=False):
        ax.annotate(end, (share, place), ha=side, **below)
