"""What the best formulas so far can tell the seeders: useful parts, and a branch to seek anew."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gpresearch.algebra.expressions import Expression, expressions_of, trees_of
from gpresearch.algebra.workbench import Workbench
from gpresearch.core.arrays import Floats
from gpresearch.core.rng import Rng, uniforms
from gpresearch.forms.reading import EXPAND
from gpresearch.trees.interpreter import interpreter_for
from gpresearch.trees.nodes import NODE, Trees
from gpresearch.trees.roles import COLUMN, FREE, ROLE

_MOST_PARTS = 4
_NUDGE = 1e-6


class Hint(NamedTuple):
    expression: Expression
    values: Floats
    """On every row of the sample."""


def _values(bench: Workbench, expressions: list[Expression]) -> Floats:
    trees = trees_of(expressions, bench.grammar)
    return interpreter_for(bench.grammar).outputs(trees, bench.sample.inputs.T)


def common_parts(bench: Workbench, trees: Trees) -> list[Hint]:
    """The branches without a free number that the formulas use most, as its arguments often are.

    Long approximations soon find the combination of variables that matters, and then go astray.
    """
    spans, roles = trees.nodes["span"], bench.fitter.code[trees.nodes["op"], ROLE]
    frees, places = np.concatenate(([0], np.cumsum(roles == FREE))), np.arange(len(spans))
    is_plain = frees[places + spans] == frees[places]
    roots = np.flatnonzero(is_plain & (spans > 1) & (spans < 14))
    # A branch counts only where it is not inside a larger one of the kind.
    reach = np.maximum.accumulate(roots + spans[roots])
    roots = roots[roots >= np.concatenate(([0], reach))[:-1]]
    counts = Counter(filter(None, expressions_of(trees.branches(roots))))
    parts = [each for each, _ in counts.most_common(_MOST_PARTS)]
    hints = map(Hint, parts, _values(bench, parts))
    return [each for each in hints if np.isfinite(each.values).all() and each.values.std() > 0]


class Gap(NamedTuple):
    """A formula with one branch taken out, which seeders can fill as a problem of its own."""

    before: bytes
    after: bytes
    variables: list[int]
    target: Floats
    """The values that the branch should have, to first order."""
    leverage: Floats
    """How much an error in it changes the formula."""

    def filled(self, branch: Expression) -> Expression:
        return Expression(self.before + branch.nodes + self.after)


def gap_in(bench: Workbench, trees: Trees, rng: Rng) -> Gap | None:
    """A large branch with few variables is likeliest to be a clumsy form of something simple."""
    which, expands = uniforms(rng, 2)
    tree = trees.take(np.array([int(which * len(trees))]))
    tree = bench.simplifier.reshaped(tree, EXPAND) if expands < 0.3 else tree
    whole, spans = expressions_of(tree)[0], tree.nodes["span"]
    columns = bench.fitter.code[tree.nodes["op"], COLUMN].tolist()
    used = [set(columns[at : at + span]) - {-1} for at, span in enumerate(spans.tolist())]
    odds = (spans > 3) * (spans / np.array([max(len(each), 1) for each in used])) ** 2
    odds[0] = 0
    if whole is None or not odds.any():
        return None
    at = int((np.log(uniforms(rng, len(odds))) / odds).argmax())
    first, stop = at * NODE.itemsize, (at + spans[at]) * NODE.itemsize
    before, branch, after = (
        whole.nodes[:first],
        Expression(whole.nodes[first:stop]),
        whole.nodes[stop:],
    )
    nudged = Expression(before + (branch * (1 + _NUDGE)).nodes + after)
    values, output, moved = _values(bench, [branch, whole, nudged])
    slopes = np.nan_to_num((moved - output) / (values * _NUDGE), posinf=0, neginf=0)
    # Where the branch has next to no effect, the residual says nothing about it.
    steps = (bench.sample.target - output) * slopes / (slopes**2 + 1e-4 * np.mean(slopes**2))
    if not (used[at] and np.isfinite(values + steps).all()):
        return None
    return Gap(before, after, sorted(used[at]), values + steps, np.abs(slopes))
