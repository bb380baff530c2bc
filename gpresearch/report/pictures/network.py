"""A trained network as a graph, beside its matrix of weights."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.path import Path

from gpresearch.core.arrays import Array, Floats
from gpresearch.report import style

HEADING = "The best network"

_MOST_NAMED = 32
_LONGEST_NAME = 26
# Grey in the middle, as a weak link must still differ from none.
_COLOURS = LinearSegmentedColormap.from_list("weights", ["#134b87", "#b8b8b8", "#a11228"])


class _Drawn:
    """A picture's data as arrays. Units are numbered inputs first, then hidden, then outputs."""

    def __init__(self, picture: dict[str, Any]) -> None:
        self.inputs, self.layers = len(picture["inputs"]), picture["layers"]
        self.first_output = self.inputs + sum(self.layers)
        hidden = [f"h{number + 1}" for number in range(sum(self.layers))]
        self.names = [*map(_cut, picture["inputs"]), *hidden, *map(_cut, picture["outputs"])]
        links = np.array(picture["links"], float).reshape(-1, 3)
        self.sources, self.targets = links[:, :2].astype(int).T
        self.weights = links[:, 2]

    @property
    def tallest(self) -> int:
        return max(self.inputs, len(self.names) - self.first_output)


def draw(pictures: dict[str, dict[str, Any]]) -> tuple[Figure, str]:
    networks = [_Drawn(picture) for picture in pictures.values()]
    heights = [0.9 + 0.115 * min(max(each.tallest, 13), _MOST_NAMED) for each in networks]
    figure = Figure((style.WIDTH, sum(heights) + 0.5), layout="constrained")
    rows = figure.subplots(
        len(networks), 2, squeeze=False, width_ratios=(3, 2), height_ratios=heights
    )
    sizes = [np.abs(each.weights) for each in networks if len(each.weights)]
    strong = max((float(np.quantile(each, 0.9)) for each in sizes), default=0) or 1
    scale = Normalize(-strong, strong)
    for (title, picture), network, (left, right) in zip(
        pictures.items(), networks, rows, strict=True
    ):
        _graph(left, network, scale)
        _matrix(right, network, scale)
        count, drawn = picture["connections"], len(network.weights)
        size = f"{count:,} connection{'s' * (count != 1)}"
        size += f", the {drawn:,} strongest drawn" * (drawn < count)
        left.set_title(f"{style.wrapped(title, 60, 2)}: {size}" if title else size)
    figure.colorbar(
        ScalarMappable(scale, _COLOURS),
        ax=rows,
        location="bottom",
        extend="both",
        label="weight after training",
        shrink=0.4,
        aspect=35,
        fraction=0.25 / sum(heights),
        pad=0.02,
        panchor=False,
    )
    return figure, (
        "Signals flow from left to right, and a link's width grows with its weight, which acts on "
        "scaled inputs. Hollow units have no link; biases and idle hidden units are not drawn. A "
        "row of the matrix holds the links into one unit, with white for those it could have had."
    )


def _cut(name: str) -> str:
    """The end is kept too, as it may be what tells two categories apart."""
    name, half = " ".join(name.split()), _LONGEST_NAME // 2
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[1 - half :]}"


def _places(network: _Drawn, used: Array) -> Floats:
    """Each hidden unit stands one column after the last of those that feed it."""
    depths = np.zeros(len(network.names), int)
    for unit in range(network.inputs, network.first_output):
        depths[unit] = 1 + depths[network.sources[network.targets == unit]].max(initial=0)
    depths[network.first_output :] = last = depths.max() + 1
    places = np.zeros((len(depths), 2))
    places[:, 0] = depths / last
    shown = used | (depths == 0) | (depths == last)
    for depth in range(last + 1):
        units = np.flatnonzero(shown & (depths == depth))
        # Columns are staggered, so that a long link does not run through the units between.
        offset = 0.5 if depth in (0, last) else 0.15 + 0.7 * (depth * 0.618 % 1)
        places[units, 1] = 1 - (np.arange(len(units)) + offset) / max(len(units), 1)
    places[~shown] = np.nan
    return places


def _graph(ax: Axes, network: _Drawn, scale: Normalize) -> None:
    units = np.arange(len(network.names))
    used = np.isin(units, [network.sources, network.targets])
    places = _places(network, used)
    order = np.argsort(np.abs(network.weights))
    strengths = np.abs(2 * scale(network.weights[order], clip=True) - 1)
    curves = []
    for start, end in zip(
        places[network.sources[order]], places[network.targets[order]], strict=True
    ):
        bend = np.array([0.4 * (end[0] - start[0]), 0])
        curves.append(
            Path([start, start + bend, end - bend, end], [Path.MOVETO] + [Path.CURVE4] * 3)
        )
    thinning = min(1, (60 / max(len(curves), 1)) ** 0.4)
    links = PathCollection(
        curves,
        facecolors="none",
        edgecolors=_COLOURS(scale(network.weights[order])),
        linewidths=thinning * (0.35 + 1.5 * strengths),
    )
    ax.add_collection(links)
    is_hidden = (units >= network.inputs) & (units < network.first_output)
    named = np.where(is_hidden, used[is_hidden].sum() <= 16, network.tallest <= _MOST_NAMED)
    named[network.first_output :] = len(units) - network.first_output <= _MOST_NAMED
    ax.scatter(
        places[:, 0],
        places[:, 1],
        s=np.where(named, np.where(is_hidden, 150, 24), 5),
        c=np.where(used, np.where(is_hidden, "0.93", "0.25"), "white"),
        edgecolors="0.25",
        linewidths=0.6,
        zorder=3,
    )
    for unit in np.flatnonzero(named & np.isfinite(places[:, 0])):
        side = 0 if is_hidden[unit] else 1 if unit >= network.first_output else -1
        ax.annotate(
            network.names[unit],
            tuple(places[unit]),
            (5 * side, 0),
            textcoords="offset points",
            ha=("center", "left", "right")[side],
            va="center_baseline",
            fontsize=6.5 if side else 5.5,
            zorder=4,
        )
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.02, 1.02))
    ax.set_axis_off()


def _matrix(ax: Axes, network: _Drawn, scale: Normalize) -> None:
    inputs, columns, units = network.inputs, network.first_output, len(network.names)
    reach = np.repeat(np.cumsum([inputs, *network.layers]), [*network.layers, units - columns])
    allowed = np.arange(columns) < reach[:, None]
    weights = np.full(allowed.shape, np.nan)
    weights[network.targets - inputs, network.sources] = network.weights
    barred = np.ma.masked_where(allowed, allowed)
    ax.imshow(barred, cmap=ListedColormap(["0.94"]), interpolation="nearest")
    aspect = max(1, 0.7 * columns / len(allowed))
    ax.imshow(weights, cmap=_COLOURS, norm=scale, interpolation="nearest", aspect=aspect)
    ax.axvline(inputs - 0.5, color="0.25", linewidth=0.5)
    ax.axhline(columns - inputs - 0.5, color="0.25", linewidth=0.5)
    groups = {"inputs": (0, inputs), "hidden": (inputs, columns), "outputs": (columns, units)}
    for axis, first, stop in ((ax.xaxis, 0, columns), (ax.yaxis, inputs, units)):
        ticks: dict[float, str] = {}
        for group, (start, end) in groups.items():
            if first <= start < end <= stop:
                if group == "hidden" and stop - first <= 20:
                    ticks |= {unit - first: network.names[unit] for unit in range(start, end)}
                else:
                    ticks[(start + end - 1) / 2 - first] = group
        axis.set_ticks(list(ticks), list(ticks.values()))
    ax.set(xlabel="from", anchor="C")
    # Above the rows' names: beside them, the longest would push it away from the matrix.
    ax.set_ylabel("to", rotation=0, ha="right", va="bottom")
    ax.yaxis.set_label_coords(-0.02, 1.01)
    ax.tick_params(length=0, labelsize=6)
    ax.spines[:].set(visible=True, linewidth=0.5)
