"""The algebraic work of one run, dealt out a little in each generation.

A job reads what earlier generations found and changes nothing, so jobs can run on any threads.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from gpresearch.algebra import growth
from gpresearch.algebra.archive import Archive, function_keys
from gpresearch.algebra.expressions import Expression, trees_of
from gpresearch.algebra.hints import Gap, common_parts, gap_in
from gpresearch.algebra.relevance import MOST_VARIABLES, relevant_variables
from gpresearch.algebra.seeders import Question, Seeder
from gpresearch.algebra.stock import Stock, parts_stock, standard_stock
from gpresearch.algebra.workbench import Workbench, leaders
from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.rng import Rng, random_words, uniforms
from gpresearch.fitting.fitter import Effort, Fits
from gpresearch.forms.reading import EXPAND, FREE_COEFFICIENTS, FREE_EXPONENTS, WIDEN_OUTER
from gpresearch.trees.nodes import Trees
from gpresearch.trees.roles import COLUMN

_QUICK_ROWS = 160
_SEED_ROWS = 224
_STOCK_ROWS = 512
# A formula that is still wrong is judged as if on so few rows, which keeps it simple.
_LENIENT_ROWS = 30.0
_PARENT_ROWS = np.array([5.0, 8.0, 12.0, 20.0, 40.0, 100.0])


class Found(NamedTuple):
    fits: Fits
    polished: Floats
    """The rough fits that were worked on, which need not be again."""


Job = Callable[[], Found]


class Steps:
    def __init__(
        self, bench: Workbench, seeders: Sequence[Seeder], grows: bool, max_size: int, rng: Rng
    ) -> None:
        self._bench, self._quick = bench, Workbench(bench.grammar, bench.sample.head(_QUICK_ROWS))
        self._seeders, self._grows, self._max_size, self._rng = seeders, grows, max_size, rng
        self._weights = np.minimum(np.append(_PARENT_ROWS, bench.rows), bench.rows)
        self.archive = Archive(bench.fit(trees_of([], bench.grammar)), self._weights)
        self._variables = relevant_variables(bench.sample)
        self._stock: Stock | None = None
        self._polished: set[float] = set()
        self._turns = self._seeder_turns()
        self._reseedings = count()
        self._opening = sum(each.turns for each in seeders)

    def _seeder_turns(self) -> Iterator[tuple[Seeder, int]]:
        for turn in count():
            yield from ((each, turn) for each in self._seeders if each.turns > 1 or turn % 3 == 0)

    def jobs(self, generation: int, arrivals: Trees) -> list[Job]:
        """The longest first. `arrivals` are formulas that evolution has found."""
        jobs: list[Job] = []
        if self._variables and self._seeders:
            for _ in range(2 if 2 * generation < self._opening else generation % 4 == 0):
                jobs.append(partial(self._seeded, *next(self._turns), self._new_rng()))
            branchers = [each for each in self._seeders if each.turns > 1]
            if (
                branchers
                and 2 * generation >= self._opening
                and generation % 4
                and len(self.archive.fits)
            ):
                turn, which = divmod(next(self._reseedings), len(branchers))
                jobs.append(partial(self._reseeded, branchers[which], 1 + turn, self._new_rng()))
        if self._variables and self._grows and generation > 1 and len(self.archive.fits):
            if generation % 8 == 2:
                self._restock()
            few, many = self._weights[:-1], self._bench.rows * np.array([1.0, 0.5, 0.2])
            # Fine detail under noise needs many rows; on exact data they only help approximations.
            unexplained = self.archive.fits.loss.min() / self._bench.sample.variance
            slow = 2 if unexplained > 1e-3 and generation > 12 else 1 if unexplained > 1e-6 else 0
            for weights in [many] * slow + [few] * (3 - slow):
                bench = self._quick if weights is few else self._bench
                parents = self.archive.next_parents(weights)
                jobs.append(partial(self._grown, bench, *parents, weights, self._new_rng()))
        return [*jobs, partial(self._received, arrivals)]

    def keep(self, results: Sequence[Found]) -> Fits:
        """Returns the formulas that are new to the archive."""
        for each in results:
            self._polished.update(each.polished.tolist())
        fits = results[0].fits.joined(*(each.fits for each in results[1:]))
        return self.archive.add(fits.where(fits.trees.sizes <= self._max_size + 4))

    def _new_rng(self) -> Rng:
        return random_words(self._rng, 1)

    def _restock(self) -> None:
        """A variable that screening missed, and that the best formula uses, joins the rest."""
        bench = self._bench
        best = self.archive.best(bench.rows, 1).trees
        used = set(bench.fitter.code[best.nodes["op"], COLUMN].tolist()) - {-1, *self._variables}
        if used and len(self._variables) < MOST_VARIABLES + 3:
            self._variables, self._stock = sorted([*self._variables, *used]), None
        if self._stock is None:
            self._stock = standard_stock(bench.grammar, bench.sample, self._variables, _STOCK_ROWS)

    def _received(self, arrivals: Trees) -> Found:
        return Found(self._bench.settled(self._bench.fit(arrivals)), np.zeros(0))

    def _question(self, turn: int, rng: Rng, gap: Gap | None = None) -> Question:
        """Errors count as relative where the target is large, and as absolute below a knee."""
        sample = self._bench.sample
        rows = np.argsort(uniforms(rng, len(sample)))[: _SEED_ROWS // (2 if gap else 1)]
        knee = np.sqrt(sample.variance) * (0.3, 0.3, 0.3, 0.02, 1.0)[turn % 5] + 1e-300
        weights = sample.weights / np.hypot(sample.target, knee) * (gap.leverage if gap else 1)
        target = (gap or sample).target[rows]
        weights = weights[rows] / (np.linalg.norm(weights[rows] * target) + 1e-300)
        asked = partial(
            Question, sample, self._max_size, rows=rows, target=target, weights=weights, turn=turn
        )
        if gap:
            return asked(gap.variables[:MOST_VARIABLES], breadth=0.25)
        parts = common_parts(self._bench, self.archive.best(40, 12).trees) if turn > 1 else []
        return asked(self._variables, parts=parts)

    def _reseeded(self, seeder: Seeder, turn: int, rng: Rng) -> Found:
        parents = self.archive.best((10, 25, 100)[turn % 3], 6).trees
        gap = gap_in(self._bench, parents, rng)
        proposed = seeder.propose(self._question(turn, rng, gap)) if gap else ()
        return self._tried([gap.filled(each) for each in proposed if gap])

    def _seeded(self, seeder: Seeder, turn: int, rng: Rng) -> Found:
        return self._tried(list(seeder.propose(self._question(turn, rng))))

    def _tried(self, proposed: list[Expression]) -> Found:
        bench = self._quick
        trees = bench.simplifier.shortest(trees_of(proposed, bench.grammar))
        trees = bench.simplifier.reshaped(bench.fitter.scaled(trees), FREE_COEFFICIENTS)
        fits = bench.fit(trees, Effort(12, 2))
        everyone = np.zeros(len(fits), np.int64)
        best = [leaders(fits, fits.lengths(each), everyone, 3) for each in (6, 20, bench.rows)]
        return self._refined(bench, fits, np.unique(np.concatenate(best)), 2)

    def _grown(
        self, bench: Workbench, parents: Fits, are_new: Array, weights: Floats, rng: Rng
    ) -> Found:
        assert self._stock
        simplifier, trees, draws = bench.simplifier, parents.trees, uniforms(rng, 3 * len(parents))
        expands, frees, widens = draws.reshape(3, -1) < [[0.25], [0.6], [0.5]]
        modes = (
            FREE_COEFFICIENTS + FREE_EXPONENTS * frees + WIDEN_OUTER * (widens & (trees.sizes < 25))
        )
        loose = simplifier.reshaped(
            simplifier.reshaped(trees, EXPAND * expands), modes, self._variables
        )
        rows = 128 if bench is self._quick else _STOCK_ROWS
        stocks = [self._stock, *filter(None, [parts_stock(trees, bench.sample, rows)])]
        grown = growth.neighbours(bench, loose, stocks, rows, rng)
        fits = bench.fitter.fit(
            grown.trees, Effort(10, 0) if bench is self._quick else Effort(6, 0, 320)
        )
        best = leaders(fits, fits.lengths(np.maximum(weights, 25)[grown.parents]), grown.parents, 2)
        new = trees.take(np.flatnonzero(are_new))
        pruned = growth.prunings(new)
        some = np.flatnonzero(uniforms(rng, len(pruned.trees)) < 12 / new.sizes[pruned.parents])
        less = simplifier.shortest(bench.fitter.scaled(pruned.trees.take(some)))
        fewer, origins = bench.fitter.fit(less, Effort(4, 0)), pruned.parents[some]
        simpler = leaders(fewer, fewer.lengths(weights[are_new][origins]), origins, 1)
        others = bench.settled(bench.fit(fewer.trees.take(simpler))).joined(bench.rewritten(new))
        return self._refined(bench, fits, best, 2, others)

    def _refined(
        self, bench: Workbench, rough: Fits, best: Ints, every: int, *others: Fits
    ) -> Found:
        """Settle the best rough fits, and one in `every` also after widening it."""
        fits = bench.fit(rough.trees.take(best))
        keys = function_keys(fits)
        fits = fits.where(
            np.array([each not in self._polished for each in keys.tolist()], np.bool_)
        )
        wide = bench.widened(fits.trees.take(np.arange(0, len(fits), every)), self._variables)
        settled = bench.settled(fits.joined(wide))
        settled = settled.joined(
            bench.settled(settled, min(_LENIENT_ROWS, bench.rows / 2)), *others
        )
        if (exact := settled.loss <= bench.sample.floor).any():
            settled = settled.joined(bench.rewritten(settled.where(exact).trees))
        if bench is self._quick:
            everyone = np.zeros(len(settled), np.int64)
            distinct = leaders(settled, settled.complexity, everyone, len(settled))
            settled = self._bench.fit(settled.trees.take(distinct), Effort(0, 3))
        return Found(settled, keys)
