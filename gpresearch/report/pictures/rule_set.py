"""A decision list, and beside each rule the rows that it decides."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gpresearch.report import style

HEADING = "The best rules"

_MOST_RULES, _LINE_LENGTH, _LINE_INCHES = 16, 82, 0.15
_COLOURS = {"rightly": style.EXACT, "wrongly": style.BOUND}


def draw(pictures: dict[str, Any]) -> tuple[Figure, str]:
    lists = [_shortened(picture) for picture in pictures.values()]
    heights = [0.5 + _LINE_INCHES * _edges(texts)[-1] for texts, _ in lists]
    figure = Figure((style.WIDTH, sum(heights) + 0.3), layout="constrained")
    parts = list(dict.fromkeys(part for _, decided in lists for part in decided))
    grid = figure.subplots(
        len(lists),
        1 + len(parts),
        squeeze=False,
        width_ratios=[4.2] + [1] * len(parts),
        height_ratios=[_edges(texts)[-1] for texts, _ in lists],
    )
    for (words, *bars), title, (texts, decided) in zip(grid, pictures, lists, strict=True):
        edges = _edges(texts)
        middles = (edges[:-1] + edges[1:]) / 2
        words.set_title(style.wrapped(title, _LINE_LENGTH, 1), loc="left", weight="bold")
        words.set_axis_off()
        for text, middle in zip(texts, middles, strict=True):
            words.text(0, middle, text, va="center", size=7, clip_on=True)
        for ax, part in zip(bars, parts, strict=True):
            if part in decided:
                _bars(ax, part, middles, decided[part])
            else:
                ax.set_axis_off()
        for ax in (words, *bars):
            ax.set_ylim(edges[-1], 0)
    style.legend(
        figure, {f"rows classified {how}": Patch(color=each) for how, each in _COLOURS.items()}
    )
    return figure, (
        "A row gets the class of the first rule that it matches. The bars count the rows that "
        "each rule decides, and the percentage is the accuracy of the whole list."
    )


def _shortened(picture: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The rules as wrapped text, with the end of a long list taken together."""
    texts = list(map(_wrapped, picture["rules"]))
    starts = np.arange(min(len(texts), _MOST_RULES))
    if len(texts) > _MOST_RULES:
        texts[_MOST_RULES - 1 :] = [f"(the remaining {len(texts) - _MOST_RULES + 1:,} rules)"]
    decided = picture["decided"].items()
    return texts, {part: np.add.reduceat(np.array(counts), starts) for part, counts in decided}


def _wrapped(rule: str) -> str:
    """A long rule loses its last conditions, and keeps its class."""
    conditions, then, verdict = rule.rpartition(" then ")
    if then and len(conditions) > 3 * _LINE_LENGTH:
        kept = conditions[: 3 * _LINE_LENGTH - 30].rsplit(" and ", 1)[0]
        rule = f"{kept} and \N{HORIZONTAL ELLIPSIS} then {verdict}"
    return style.wrapped(rule, _LINE_LENGTH, 5)


def _edges(texts: list[str]) -> Any:
    return np.cumsum([0, *(0.8 * text.count("\n") + 1.1 for text in texts)])


def _bars(ax: Axes, part: str, middles: Any, counts: Any) -> None:
    right, wrong = counts.T
    ax.barh(middles, right, 0.7, color=_COLOURS["rightly"], linewidth=0)
    ax.barh(middles, wrong, 0.7, left=right, color=_COLOURS["wrongly"], linewidth=0)
    ax.set(title=f"{part}: {right.sum() / counts.sum():.1%}", yticks=[])
    ax.set_xlim(0, 1.05 * counts.sum(axis=1).max())
    ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
