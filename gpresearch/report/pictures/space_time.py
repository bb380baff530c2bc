"""Space-time diagrams of a cellular automaton, from a start of low density and one of high."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpresearch.report import style

HEADING = "The best rule at work"


def draw(pictures: dict[str, Any]) -> tuple[Figure, str]:
    columns = min(len(pictures), 3)
    rows = -(-len(pictures) // columns)
    # A lone rule has its two diagrams side by side; several have them one above the other.
    shape, height = ((1, 2), 3.9) if columns == 1 else ((2, 1), 0.4 + 14 / columns)
    figure = Figure((style.WIDTH, rows * height), layout="constrained")
    parts = figure.subfigures(rows, columns, squeeze=False).flat
    for part, (title, picture) in zip(parts, pictures.items(), strict=False):
        if len(pictures) > 1:
            part.suptitle(style.wrapped(title, 90 // columns, 2), fontsize=9)
        axes = part.subplots(*shape, sharex=True, sharey=True)
        for ax, diagram in zip(axes, picture["diagrams"], strict=True):
            _diagram(ax, picture, diagram)
    caption = (
        "Each row is the ring at one step, with ones in black; time runs down. Above each diagram "
        "are the ones at its start, and the answer at the last step, which may lie below the part "
        "that is shown. The two starts are drawn at random, and are not those of training."
    )
    if any(picture["stride"] > 1 for picture in pictures.values()):
        caption += " A large ring is shown by evenly spaced cells and steps."
    return figure, caption


def _diagram(ax: Axes, picture: dict[str, Any], diagram: dict[str, Any]) -> None:
    cells, stride = picture["cells"], picture["stride"]
    octets = np.array([list(bytes.fromhex(row)) for row in diagram["rows"]], np.uint8)
    states = np.unpackbits(octets, axis=1, count=-(-cells // stride))
    extent = (-0.5, stride * states.shape[1] - 0.5, stride * len(states) - 0.5, -0.5)
    ax.imshow(states, cmap="binary", vmin=0, vmax=1, interpolation="none", extent=extent)
    answer = {0: "all 0", cells: "all 1"}.get(diagram["final_ones"], "mixed")
    right = diagram["final_ones"] == (cells if 2 * diagram["ones"] > cells else 0)
    ax.set_title(
        f"{diagram['ones']:,} of {cells:,}: ends {answer}, {'right' if right else 'wrong'}"
    )
    ax.set(xlabel="cell", ylabel="step")
    ax.locator_params(integer=True, nbins=4)
    ax.spines[:].set_visible(True)
    ax.label_outer()
