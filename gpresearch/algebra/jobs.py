"""The pieces of algebraic work. Each makes rough candidates, and refines the best of them."""

from typing import NamedTuple

import numpy as np

from gpresearch.algebra import growth
from gpresearch.algebra.archive import function_keys
from gpresearch.algebra.expressions import Expression, trees_of
from gpresearch.algebra.hints import Gap, common_parts, gap_in
from gpresearch.algebra.relevance import MOST_VARIABLES
from gpresearch.algebra.seeders import Question, Seeder
from gpresearch.algebra.stock import Stock, parts_stock
from gpresearch.algebra.workbench import Workbench, leaders
from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.rng import Rng, uniforms
from gpresearch.fitting.fitter import Effort, Fits
from gpresearch.forms.reading import EXPAND, FREE_COEFFICIENTS, FREE_EXPONENTS, WIDEN_OUTER
from gpresearch.trees.nodes import Trees

_SEED_ROWS = 224
# A formula that is still wrong is snapped as if on so few rows, which keeps it simple.
_LENIENT_ROWS = 30.0
# Shares of the target's spread, below which a seeder takes errors as absolute and not relative.
_KNEES = (0.3, 0.3, 0.3, 0.02, 1.0)


class Setting(NamedTuple):
    bench: Workbench
    quick: Workbench
    """On the first few rows."""
    variables: list[int]
    max_size: int
    polished: Floats
    """The rough fits that have been refined, in order, which need not be again."""


class Found(NamedTuple):
    fits: Fits
    polished: Floats


def received(setting: Setting, arrivals: Trees) -> Found:
    return Found(setting.bench.settled(setting.bench.fit(arrivals)), np.zeros(0))


def seeded(setting: Setting, rng: Rng, seeder: Seeder, turn: int, guides: Trees) -> Found:
    parts = common_parts(setting.bench, guides) if turn > 1 else []
    rows, target, weights = _rows_for(setting, rng, turn, None)
    sample, variables = setting.bench.sample, setting.variables
    question = Question(sample, setting.max_size, variables, rows, target, weights, turn, parts)
    proposed = _proposals(seeder, question)
    if seeder.thorough:
        return received(setting, trees_of(proposed, setting.bench.grammar))
    return _tried(setting, proposed)


def reseeded(setting: Setting, rng: Rng, seeder: Seeder, turn: int, parents: Trees) -> Found:
    if (gap := gap_in(setting.bench, parents, rng)) is None:
        return _tried(setting, [])
    rows, target, weights = _rows_for(setting, rng, turn, gap)
    sample, variables = setting.bench.sample, gap.variables[:MOST_VARIABLES]
    parts = common_parts(setting.bench, parents) if turn % 2 else []
    question = Question(
        sample, setting.max_size, variables, rows, target, weights, turn, parts, 0.25
    )
    return _tried(setting, [gap.filled(each) for each in _proposals(seeder, question)])


def _proposals(seeder: Seeder, question: Question) -> list[Expression]:
    """Values at the edge of the floats can defeat a seeder's algebra; then it proposes nothing."""
    if not (np.isfinite(question.weights).all() and question.log_weights.any()):
        return []
    try:
        return list(seeder.propose(question))
    except np.linalg.LinAlgError:
        return []


def _rows_for(
    setting: Setting, rng: Rng, turn: int, gap: Gap | None
) -> tuple[Ints, Floats, Floats]:
    sample = setting.bench.sample
    rows = np.argsort(uniforms(rng, len(sample)))[: _SEED_ROWS // (2 if gap else 1)]
    knee = np.sqrt(sample.variance) * _KNEES[turn % len(_KNEES)] + 1e-300
    weights = (sample.weights / np.hypot(sample.target, knee) * (gap.leverage if gap else 1))[rows]
    target = (gap or sample).target[rows]
    return rows, target, weights / (np.linalg.norm(weights * target) + 1e-300)


def _tried(setting: Setting, proposed: list[Expression]) -> Found:
    bench = setting.quick
    trees = bench.simplifier.shortest(trees_of(proposed, bench.grammar))
    trees = bench.simplifier.reshaped(bench.fitter.scaled(trees), FREE_COEFFICIENTS)
    fits = bench.fit(trees, Effort(12, 2))
    everyone = np.zeros(len(fits), np.int64)
    best = [leaders(fits, fits.lengths(each), everyone, 3) for each in (6, 20, bench.rows)]
    return _refined(setting, bench, fits.trees.take(np.unique(np.concatenate(best))))


def grown(
    setting: Setting,
    rng: Rng,
    stock: Stock,
    thorough: bool,
    weights: Floats,
    parents: Fits,
    are_new: Array,
) -> Found:
    """Each parent's neighbours are judged as if on its number of rows in `weights`."""
    bench, trees = setting.bench if thorough else setting.quick, parents.trees
    expands, frees, widens = uniforms(rng, 3 * len(trees)).reshape(3, -1) < [[0.25], [0.6], [0.5]]
    modes = FREE_COEFFICIENTS + FREE_EXPONENTS * frees + WIDEN_OUTER * (widens & (trees.sizes < 25))
    opened = bench.simplifier.reshaped(trees, EXPAND * expands)
    loose = bench.simplifier.reshaped(opened, modes, setting.variables)
    rows = len(stock.values) if thorough else min(128, len(stock.values))
    stocks = [stock, *filter(None, [parts_stock(trees, bench.sample, rows)])]
    more = growth.neighbours(bench, loose, stocks, rows, rng)
    fits = bench.fitter.fit(more.trees, Effort(6, 0, 320) if thorough else Effort(10, 0))
    best = leaders(fits, fits.lengths(np.maximum(weights, 25)[more.parents]), more.parents, 2)
    new = trees.take(np.flatnonzero(are_new))
    simpler = _pruned(bench, new, weights[are_new], rng).joined(bench.rewritten(new))
    return _refined(setting, bench, fits.trees.take(best), simpler)


def _pruned(bench: Workbench, trees: Trees, weights: Floats, rng: Rng) -> Fits:
    """For each tree, the best of about a dozen ways to cut a branch off."""
    less = growth.prunings(trees)
    some = np.flatnonzero(uniforms(rng, len(less.trees)) < 12 / trees.sizes[less.parents])
    cut, parents = bench.fitter.scaled(less.trees.take(some)), less.parents[some]
    fits = bench.fitter.fit(bench.simplifier.shortest(cut), Effort(4, 0))
    best = leaders(fits, fits.lengths(weights[parents]), parents, 1)
    return bench.settled(bench.fit(fits.trees.take(best)))


def _refined(setting: Setting, bench: Workbench, rough: Trees, *others: Fits) -> Found:
    """Settle rough fits, and every other one also after widening it."""
    fits = bench.fit(rough)
    keys, known = function_keys(fits), setting.polished
    is_new = np.searchsorted(known, keys) == np.searchsorted(known, keys, side="right")
    fits = fits.where(is_new)
    wide = bench.widened(fits.trees.take(np.arange(0, len(fits), 2)), setting.variables)
    settled = bench.settled(fits.joined(wide))
    settled = settled.joined(bench.settled(settled, min(_LENIENT_ROWS, bench.rows / 2)), *others)
    if (exact := settled.loss <= bench.sample.floor).any():
        settled = settled.joined(bench.rewritten(settled.where(exact).trees))
    if bench is setting.quick:
        distinct = leaders(settled, settled.complexity, np.zeros(len(settled), int), len(settled))
        settled = setting.bench.fit(settled.trees.take(distinct), Effort(0, 3))
    return Found(settled, keys[is_new])
