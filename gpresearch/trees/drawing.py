"""Pictures of trees, from their nodes' names and arities in prefix order."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from gpresearch.trees.text import Token, parents_of

_CHARACTER, _LEVEL = 8, 48


class Placed(NamedTuple):
    """A node, with x in characters and its depth."""

    label: str
    x: float
    depth: int
    parent: int
    is_leaf: bool


def _label(name: str) -> str:
    number = Token(name, 0).number
    return name if number is None else f"{number:.3g}"


def layout(nodes: Sequence[tuple[str, int]]) -> tuple[list[Placed], float]:
    """Each subtree gets a strip of its own, so labels cannot overlap. Also returns the width."""
    labels = [_label(name) for name, _ in nodes]
    parents = parents_of(arity for _, arity in nodes)
    below, widths = [0.0] * len(nodes), [0.0] * len(nodes)
    for index in reversed(range(len(nodes))):
        widths[index] = max(below[index], len(labels[index]) + 2)
        if parents[index] >= 0:
            below[parents[index]] += widths[index]
    placed: list[Placed] = []
    free: list[float] = []
    for index, parent in enumerate(parents):
        left, depth = (free[parent], placed[parent].depth + 1) if parent >= 0 else (0.0, 0)
        if parent >= 0:
            free[parent] += widths[index]
        free.append(left + (widths[index] - below[index]) / 2)
        placed.append(
            Placed(labels[index], left + widths[index] / 2, depth, parent, not below[index])
        )
    return placed, widths[0]


def svg(nodes: Sequence[tuple[str, int]]) -> str:
    placed, characters = layout(nodes)
    points = [(node.x * _CHARACTER, (node.depth + 0.5) * _LEVEL) for node in placed]
    width, height = characters * _CHARACTER, (max(node.depth for node in placed) + 1) * _LEVEL
    edges, boxes = [], []
    for node, (x, y) in zip(placed, points, strict=True):
        if node.parent >= 0:
            edges.append("M{:g} {:g}L{:g} {:g}".format(*points[node.parent], x, y))
        half, fill = (len(node.label) + 1) * _CHARACTER / 2, "#fff" if node.is_leaf else "#dbe9f4"
        boxes.append(
            f'<rect x="{x - half:g}" y="{y - 11:g}" width="{2 * half:g}" height="22" rx="5" '
            f'fill="{fill}" stroke="#567"/>'
            f'<text x="{x:g}" y="{y + 4:g}">{escape(node.label)}</text>'
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}" '
        f'viewBox="0 0 {width:g} {height}" font-family="monospace" font-size="13" '
        f'text-anchor="middle"><path d="{"".join(edges)}" stroke="#567" fill="none"/>'
        f"{''.join(boxes)}</svg>"
    )


def dot(nodes: Sequence[tuple[str, int]]) -> str:
    lines = ["digraph tree {", "  ordering=out;", "  edge [arrowhead=none];"]
    for index, parent in enumerate(parents_of(arity for _, arity in nodes)):
        label = _label(nodes[index][0]).replace("\\", "\\\\").replace('"', '\\"')
        lines.append(f'  n{index} [label="{label}"];')
        if parent >= 0:
            lines.append(f"  n{parent} -> n{index};")
    return "\n".join([*lines, "}"])
