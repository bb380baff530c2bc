"""How symbolic regression scores a generation: it fits the children, and adds algebra's finds."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from gpresearch.algebra.expressions import trees_of
from gpresearch.algebra.front import Front
from gpresearch.algebra.seeders import Seeder
from gpresearch.algebra.steps import Steps
from gpresearch.algebra.translation import Translation
from gpresearch.algebra.workbench import Workbench
from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.population import Learned, Lineage
from gpresearch.core.rng import Rng, random_words
from gpresearch.fitting.fitter import AS_IT_IS, Effort, Fits
from gpresearch.fitting.sample import Sample
from gpresearch.fitting.shapes import Shapes, shapes_of
from gpresearch.trees.nodes import Limits, Trees

_CHUNKS = 4
# A child is fitted on all rows if, fitted on a few, it is within this factor of the front.
_NEAR_THE_FRONT = 1.25
_ARRIVALS = 4
_SURELY_SHORT = 13


class Ingredients(NamedTuple):
    seeders: Sequence[Seeder]
    growth: bool
    scaling: bool
    fit_steps: int


class _Chunk(NamedTuple):
    slots: Ints
    fits: Fits
    shapes: Words


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded_algebra() -> Any:
    """A matrix product's rounding depends on how it is shared out among threads."""
    return _libraries().limit(limits=1, user_api="blas")


class Search:
    """One run's learning. What it does depends on the seed, and not on `threads`."""

    def __init__(
        self,
        translation: Translation,
        sample: Sample,
        limits: Limits,
        ingredients: Ingredients,
        threads: int,
    ) -> None:
        self.translation, self.limits, self.ingredients = translation, limits, ingredients
        self._own, self.bench = (
            Workbench(translation.own, sample),
            Workbench(translation.wide, sample),
        )
        self._arrivals, self._shapes = trees_of([], translation.own), Shapes()
        self.front = Front(self._own.fit(self._arrivals), len(sample), limits.size)
        self._steps: Steps | None = None
        self._generation = self._exact_for = 0
        self._threads, self._resources = threads, ExitStack()
        self._pool: ThreadPoolExecutor | None = None
        self._pending: list[Callable[[], Any]] = []

    def __enter__(self) -> Self:
        self._resources.enter_context(single_threaded_algebra())
        if self._threads > 1:
            self._pool = ThreadPoolExecutor(self._threads)
            self._resources.callback(self._pool.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        self._pool = self._steps = None
        self._pending.clear()

    def _started(self, jobs: Iterable[Callable[[], Any]]) -> list[Callable[[], Any]]:
        """For each job, a function that waits for its result."""
        quiet = [partial(_quietly, each) for each in jobs]
        return [self._pool.submit(each).result for each in quiet] if self._pool else list(quiet)

    @np.errstate(all="ignore")
    def __call__(self, rng: Rng, children: Trees, lineage: Lineage | None) -> Learned:
        (seeders, growth, *_), generation = self.ingredients, self._generation
        steps = self._steps = self._steps or Steps(
            self.bench, seeders, growth, self.limits.size, random_words(rng, 1)
        )
        seedings, bars = steps.seedings(generation), self.front.losses * _NEAR_THE_FRONT
        # A seeding is long. Taking its result a generation later keeps every thread busy.
        due, later = (seedings, []) if generation < 2 else ([], seedings)
        waiting = self._pending + self._started(due)
        waiting += self._started(
            steps.growings(generation, self.translation.widened(self._arrivals))
        )
        chunks = self._started(
            partial(self._fitted, children, slots, bars, lineage is None)
            for slots in np.array_split(np.arange(len(children)), _CHUNKS)
        )
        self._pending = self._started(later)
        found = steps.keep([result() for result in waiting])
        learned = self._merged(children, lineage, [result() for result in chunks], found)
        self._generation += 1
        self._exact_for += self._exact_size() is not None
        return learned

    def _exact_size(self) -> int | None:
        sizes = np.flatnonzero(self.front.losses <= self.bench.sample.floor * 1.001)
        return int(sizes[0]) if len(sizes) else None

    @property
    def is_finished(self) -> bool:
        """A long exact formula is given some generations more, as a shorter one may be near."""
        size = self._exact_size()
        return size is not None and self._exact_for > min((size - _SURELY_SHORT) / 2, 12)

    def _fitted(self, children: Trees, slots: Ints, bars: Floats, all_count: bool) -> _Chunk:
        """The children in some slots, simplified, scaled and fitted, if their shapes are new."""
        bench, given = self._own, children.take(slots)
        trees = bench.simplifier.shortest(given)
        if self.ingredients.scaling:
            trees = bench.simplifier.shortest(bench.fitter.scaled(trees))
        over = np.flatnonzero((trees.sizes > self.limits.size) | (trees.depths > self.limits.depth))
        trees = trees.replaced(over, given.take(over))
        shapes, steps = shapes_of(trees), self.ingredients.fit_steps
        new = np.arange(len(slots)) if all_count else self._shapes.new_among(shapes)
        return _Chunk(
            slots[new], bench.fitter.fit(trees.take(new), Effort(steps, steps), bars), shapes
        )

    def _merged(
        self, children: Trees, lineage: Lineage | None, chunks: list[_Chunk], found: Fits
    ) -> Learned:
        """A repeat gives way to its parent. Finds take the places of repeats, then of the worst."""
        fitness, score = np.empty((2, len(children)))
        if lineage:
            parents = lineage.parents.take(lineage.chosen[: len(children)])
            children, fitness, score = parents.genomes, parents.fitness, parents.score
        fresh = np.concatenate([each.slots for each in chunks])
        fits = chunks[0].fits.joined(*(each.fits for each in chunks[1:]))
        self._shapes.remember(np.concatenate([each.shapes for each in chunks]))
        self._arrivals = fits.trees.take(
            self.front.offer(fits)[: _ARRIVALS if self.ingredients.fit_steps else 0]
        )
        fitness[fresh], score[fresh] = fits.loss, -np.exp(fits.misfit)

        trees, places = self.translation.narrowed(found.trees, self.bench.simplifier, self.limits)
        finds = self._own.fit(trees, AS_IT_IS)
        self.front.offer(finds)
        worth = np.full(len(score), -np.inf)
        worth[fresh] = score[fresh]
        finds = finds.take(np.argsort(finds.misfit, kind="stable")[: (len(score) + 1) // 2])
        slots = np.argsort(worth, kind="stable")[: len(finds)]
        fitness[slots], score[slots] = finds.loss, -np.exp(finds.misfit)
        genomes = children.replaced(fresh, fits.trees).replaced(slots, finds.trees)
        return Learned(genomes, fitness, score, len(fresh) + len(places))


def _quietly(job: Callable[[], Any]) -> Any:
    with np.errstate(all="ignore"):
        return job()
