"""Trees as a figure."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpresearch.report import style
from gpresearch.trees import drawing

_TREE_FONT = 7.0
_POINTS_FOR_A_CHARACTER = 0.6


def trees_figure(trees: Sequence[Sequence[tuple[str, int]]], titles: Sequence[str]) -> Figure:
    """Each tree is its nodes' names and arities."""
    layouts = [drawing.layout(each) for each in trees]
    heights = [0.5 + 0.24 * max(node.depth for node in placed) for placed, _ in layouts]
    figure = Figure((style.WIDTH, sum(heights) + 0.2), layout="constrained")
    axes = figure.subplots(len(layouts), squeeze=False, height_ratios=heights)[:, 0]
    for ax, (placed, width), title in zip(axes, layouts, titles, strict=True):
        _draw_tree(ax, placed, width)
        ax.set_title(style.wrapped(title, 110), loc="left")
    return figure


def _draw_tree(ax: Axes, placed: list[drawing.Placed], width: float) -> None:
    room = (style.WIDTH - 0.2) * 72 / _POINTS_FOR_A_CHARACTER
    font = min(_TREE_FONT, room / width)
    for node in placed:
        if node.parent >= 0:
            above = placed[node.parent]
            ax.plot([above.x, node.x], [above.depth, node.depth], color="0.6", linewidth=0.5)
        box = {
            "boxstyle": "round,pad=0.2",
            "linewidth": 0,
            "facecolor": "white" if node.is_leaf else "#dbe9f4",
        }
        label = ax.text(
            node.x,
            node.depth,
            node.label,
            ha="center",
            va="center",
            size=font,
            family="DejaVu Sans Mono",
            bbox=box,
        )
        label.set_in_layout(False)
    ax.set_xlim(width / 2 - room / font / 2, width / 2 + room / font / 2)
    ax.set_ylim(max(node.depth for node in placed) + 0.5, -0.5)
    ax.set_axis_off()
