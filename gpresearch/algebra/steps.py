"""The algebraic work of one run, dealt out a little in each generation.

A job is handed all that it needs and changes nothing, so jobs can run on any threads.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count

import numpy as np

from gpresearch.algebra import jobs
from gpresearch.algebra.archive import Archive
from gpresearch.algebra.expressions import trees_of
from gpresearch.algebra.jobs import Found, Setting
from gpresearch.algebra.relevance import MOST_VARIABLES, relevant_variables
from gpresearch.algebra.seeders import Seeder
from gpresearch.algebra.stock import Stock, standard_stock
from gpresearch.algebra.workbench import Workbench
from gpresearch.core.rng import Rng, random_words
from gpresearch.fitting.fitter import Fits
from gpresearch.trees.nodes import Trees
from gpresearch.trees.roles import COLUMN

Job = Callable[[], Found]

_QUICK_ROWS = 160
# Parents are picked as if there were only so many rows, which keeps them short.
_FEW_ROWS = np.array([5.0, 8.0, 12.0, 20.0, 40.0, 100.0])
_SHARES_OF_ALL_ROWS = np.array([1.0, 0.5, 0.2])


class Steps:
    def __init__(
        self, bench: Workbench, seeders: Sequence[Seeder], grows: bool, max_size: int, rng: Rng
    ) -> None:
        quick = Workbench(bench.grammar, bench.sample.head(_QUICK_ROWS))
        self._setting = Setting(
            bench, quick, relevant_variables(bench.sample), max_size, np.zeros(0)
        )
        usable = bool(self._setting.variables)
        self._seeders, self._grows, self._rng = seeders if usable else [], grows and usable, rng
        self._few = np.minimum(_FEW_ROWS, bench.rows)
        empty = bench.fit(trees_of([], bench.grammar))
        self._archive = Archive(empty, np.append(self._few, bench.rows))
        self._stock: Stock | None = None
        self._turns, self._gaps = self._seeder_turns(), count()
        # The generations in which every seeder has its first turns, two at a time.
        self._opening = -(-sum(each.turns for each in self._seeders) // 2)

    def _seeder_turns(self) -> Iterator[tuple[Seeder, int]]:
        for turn in count():
            yield from ((each, turn) for each in self._seeders if each.turns > 1 or turn % 3 == 0)

    def _unexplained(self) -> float:
        loss = self._archive.fits.loss.min(initial=np.inf)
        return float(loss / np.float64(self._setting.bench.sample.variance))

    def seedings(self, generation: int) -> list[Job]:
        """After the opening, seeders mostly seek one branch of a good formula anew."""
        if not self._seeders:
            return []
        if generation < self._opening or generation % 4 == 0:
            turns = [next(self._turns) for _ in range(2 if generation < self._opening else 1)]
            guides = self._archive.best(40, 12).trees
            return [self._job(jobs.seeded, *each, guides) for each in turns]
        able = [each for each in self._seeders if each.turns > 1]
        if not (able and len(self._archive.fits)) or (
            self._unexplained() > 1e-3 and generation % 2
        ):
            return []
        # A formula that is nearly exact knows best what its branches should be.
        return [self._reseeding(able) for _ in range(1 + (self._unexplained() < 1e-6))]

    def _reseeding(self, seeders: Sequence[Seeder]) -> Job:
        turn, which = divmod(next(self._gaps), len(seeders))
        parents = self._archive.best((25, 100, 10)[turn % 3], 6).trees
        return self._job(jobs.reseeded, seeders[which], 1 + turn, parents)

    def growings(self, generation: int, arrivals: Trees) -> list[Job]:
        """`arrivals` are formulas that evolution has found."""
        found = []
        if self._grows and generation > 1 and len(self._archive.fits):
            if self._stock is None or generation % 8 == 2:
                self._restock()
            # Fine detail under noise needs many rows; on exact data they only help approximations.
            unexplained = self._unexplained()
            thorough = (unexplained > 1e-6) + (unexplained > 1e-3 and generation > 12)
            for index in range(3 if thorough else 2):
                many = self._setting.bench.rows * _SHARES_OF_ALL_ROWS
                weights = many if index < thorough else self._few
                parents = self._archive.next_parents(weights)
                found.append(self._job(jobs.grown, self._stock, weights is many, weights, *parents))
        return [*found, partial(jobs.received, self._setting, arrivals)]

    def keep(self, results: Sequence[Found]) -> Fits:
        """Returns the formulas that are new to the archive."""
        polished = np.concatenate([self._setting.polished, *(each.polished for each in results)])
        self._setting = self._setting._replace(polished=np.sort(polished, kind="stable")[:50_000])
        fits = results[0].fits.joined(*(each.fits for each in results[1:]))
        return self._archive.add(fits.where(fits.trees.sizes <= self._setting.max_size + 4))

    def _job(self, work: Callable[..., Found], *arguments: object) -> Job:
        return partial(work, self._setting, random_words(self._rng, 1), *arguments)

    def _restock(self) -> None:
        """A variable that screening missed, and that the best formula uses, joins the rest."""
        bench, variables = self._setting.bench, self._setting.variables
        best = self._archive.best(bench.rows, 1).trees
        used = set(bench.fitter.code[best.nodes["op"], COLUMN].tolist()) - {-1, *variables}
        if used and len(variables) < MOST_VARIABLES + 3:
            variables, self._stock = sorted([*variables, *sorted(used)][: MOST_VARIABLES + 6]), None
            self._setting = self._setting._replace(variables=variables)
        self._stock = self._stock or standard_stock(bench.grammar, bench.sample, variables)
