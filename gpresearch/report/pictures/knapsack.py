"""A knapsack's items by weight and value, and which of them are packed."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gpresearch.report import style

HEADING = "The best packing"


def draw(pictures: dict[str, Any]) -> tuple[Figure, str]:
    figure, axes = style.panels(len(pictures), 2.3, extra=0.5)
    width = 90 // min(len(pictures), 3)
    for ax, (title, picture) in zip(axes, pictures.items(), strict=True):
        x, y = np.array([picture["weights"], picture["values"]])
        packed = np.isin(np.arange(len(x)), picture["packed"])
        size = float(np.clip(1200 / len(packed), 3, 30))
        handles = {
            "packed": ax.scatter(x[packed], y[packed], size, color=style.EXACT, linewidths=0),
            "left out": ax.scatter(
                x[~packed], y[~packed], size, "0.45", marker="x", linewidths=0.6
            ),
        }
        ax.set_title(f"{style.wrapped(title, width)}\n{_totals(picture)}")
        ax.update_datalim([(0, 0)])
    figure.supxlabel("weight")
    figure.supylabel("value")
    style.legend(figure, handles)
    caption = "Each point is an item; those high on the left are worth most for their weight."
    if any(picture["optimum"] is not None for picture in pictures.values()):
        caption += " The optimum is exact, by dynamic programming."
    if (step := max(picture["step"] for picture in pictures.values())) > 1:
        caption += f" Of a long list, as few as one item in {step} is drawn."
    return figure, caption


def _totals(picture: dict[str, Any]) -> str:
    value, weight, capacity = (f"{picture[key]:,.9g}" for key in ("value", "weight", "capacity"))
    if not picture["fits"]:
        return f"value {value}, but overweight\nweight {weight} of {capacity}"
    optimum = "" if picture["optimum"] is None else f" (optimum {picture['optimum']:,.9g})"
    return f"value {value}{optimum}\nweight {weight} of {capacity}"
