"""What all figures share: type, colours, labels and layout."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

WIDTH = 7.2
MAX_PANELS = 12
_WRITTEN_OUT = 12

_COLOURBLIND = sns.color_palette("colorblind")
DISTINCT_COLOURS = len(_COLOURBLIND)
OBSERVED, EXACT, BOUND = "0.15", _COLOURBLIND[0], _COLOURBLIND[3]


@dataclass(frozen=True)
class Plate:
    """A figure, the name of its files, and what the page says about it."""

    name: str
    heading: str
    caption: str
    figure: Figure


@contextmanager
def house_style() -> Iterator[None]:
    settings: Any = {
        **sns.axes_style("ticks"),
        **sns.plotting_context("paper", font_scale=0.9),
        "font.sans-serif": ["DejaVu Sans"],  # comes with matplotlib, so it is the same everywhere
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 8,
        "legend.frameon": False,
        "figure.labelsize": 9,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # a $ in a user's label stays a $
        "text.usetex": False,
    }
    with mpl.rc_context(settings):
        yield


def colours_of(labels: Sequence[str]) -> dict[str, Any]:
    """One colour for each of a study's configurations, the same in every figure."""
    palette = (
        _COLOURBLIND if len(labels) <= DISTINCT_COLOURS else sns.color_palette("husl", len(labels))
    )
    return dict(zip(labels, palette, strict=False))


def order_colours(orders: Sequence[int]) -> dict[int, Any]:
    distinct = sorted(set(orders))
    return dict(zip(distinct, sns.color_palette("viridis", len(distinct)), strict=True))


def panels(
    count: int, height: float, extra: float = 0.0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, each row of them `height` inches high, and room for a legend."""
    columns = count if count <= 4 else 3 if count in (5, 6, 9) else 4
    rows = -(-count // columns)
    figure = Figure(
        (WIDTH, rows * height * (1.4 if columns < 3 else 1) + extra), layout="constrained"
    )
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in range(count, len(axes)):
        axes[unused].remove()
        axes[unused - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def grid(rows: int, columns: int, height: float, extra: float, **shared: Any) -> tuple[Figure, Any]:
    """The same, with the axes as a matrix."""
    figure = Figure((WIDTH, rows * height + extra), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def legend_shape(labels: Sequence[str]) -> tuple[int, float]:
    """How many columns a legend of these labels can have, and its height in inches."""
    lines = [wrapped(label, 60).splitlines() for label in labels]
    longest = max(len(line) for label in lines for line in label)
    columns = max(1, min(len(labels), 5, int(115 / (longest + 8))))
    return columns, 0.2 + 0.17 * -(-len(labels) // columns) * max(map(len, lines))


def legend(figure: Figure, handles: dict[str, Any], title: str | None = None) -> None:
    labels = [wrapped(label, 60) for label in handles]
    columns, _ = legend_shape(list(handles))
    figure.legend(
        list(handles.values()), labels, loc="outside upper center", ncols=columns, title=title
    )


def scale_fitness(ax: Axes, values: Any, along: str = "y") -> None:
    """Errors that span orders of magnitude get a logarithmic axis."""
    finite, axis = values[np.isfinite(values)], getattr(ax, f"{along}axis")
    positive, set_scale = finite[finite > 0], getattr(ax, f"set_{along}scale")
    if len(positive) and finite.min() >= 0 and positive.max() > 30 * positive.min():
        # An exact fit leaves a rounding error, which must not take up the whole axis.
        floor = max(np.median(positive) * 1e-4, positive.min() * (finite.min() == 0))
        if finite.min() > floor:
            set_scale("log")
            if positive.max() < 300 * positive.min():
                axis.set_major_locator(LogLocator(subs=(1, 3)))
        else:
            set_scale("symlog", linthresh=10 ** np.ceil(np.log10(floor)), linscale=0.5)
            ax.set(**{f"{along}lim": (-floor, None)})
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def scale_shares(axis: Axis, values: Any) -> None:
    """Shares of unexplained variance get a logarithmic axis, unless they are all alike."""
    finite = values[np.isfinite(values)]
    if len(finite) and finite.max() > 10 * finite.min():
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        if finite.max() < 300 * finite.min():
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        else:
            axis.set_major_locator(LogLocator(numticks=6))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def wrapped(label: str, width: int, lines: int = 4) -> str:
    return (
        textwrap.fill(label, width, max_lines=lines, placeholder="\N{HORIZONTAL ELLIPSIS}") or " "
    )


def short_schema(pattern: str) -> str:
    """A long pattern by its fixed symbols and their places, from 1: `101 at 3-4, 32`."""
    if (
        len(pattern) <= _WRITTEN_OUT
        or "(" in pattern
        or ("*" not in pattern and set(pattern) - set("01"))
    ):
        return pattern.replace(" ", "")
    runs = [(run.start() + 1, run.end()) for run in re.finditer("[^*]+", pattern)]
    places = [f"{first}\N{EN DASH}{last}" if last > first else str(first) for first, last in runs]
    bits = pattern.replace("*", "")
    if len(bits) > 6 and set(bits) in ({"0"}, {"1"}):
        bits = "ones" if bits[0] == "1" else "zeros"
    return f"{bits} at {', '.join(places)}" if bits else "all wildcards"
