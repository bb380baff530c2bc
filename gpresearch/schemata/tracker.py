"""The probe that follows schemata through a run and yields the `schemata` and `ledger` tables."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from gpresearch.bits import BitSpace
from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.population import Brood, Generation, Population
from gpresearch.core.tables import Labels, Rows, Table
from gpresearch.schemata import counting
from gpresearch.schemata.panel import BitPanel
from gpresearch.schemata.replay import Replay
from gpresearch.selection.ranked import NOBODY

# `mixed` has its mean from the laws and its variance from replay.
SOURCES = ("law", "mixed", "replay")

# Fills in a record from SURVIVAL on, given a generation, its reading and the chances of selection
# if they are known. What no law gives is left as it is.
Predict = Callable[[Population, Words, Floats | None, Floats], None]


class Panel(Protocol):
    """The tracked schemata."""

    is_slow_to_read: bool
    """Whether looking up copies in their parents' reading is quicker than reading them."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def orders(self) -> Ints: ...

    @property
    def defining_lengths(self) -> Ints: ...

    def reader(self) -> Callable[[Any], Words]:
        """A function from genomes to a row for each schema, with a bit set for each instance."""


class Theory(Protocol):
    """What the laws of variation predict."""

    @property
    def complete(self) -> bool:
        """Whether they give every mean and variance, given the chances of selection."""

    @property
    def newcomer(self) -> Floats | float:
        """The chance that a random immigrant is an instance; NaN if no law gives it."""

    def predictor(self) -> Predict: ...


class NoTheory:
    """For a search without a population, whose counts are only recorded."""

    complete, newcomer = True, np.nan

    def predictor(self) -> Predict:
        return lambda *_: None


class SchemaTracker:
    """Counts, predicts and keeps the ledger. It only reads what the loop shows it."""

    STATE = ("_records", "_replays", "_ledger", "_immigrants", "_stages", "_parents")

    def __init__(
        self,
        panel: Panel,
        theory: Theory,
        chances: Callable[[Population], Floats] | None,
        replay: Replay | None,
        brood: Brood,
        for_pooling: bool = False,
    ) -> None:
        self._panel, self._predict, self._chances = panel, theory.predictor(), chances
        self._read, self._replay = panel.reader(), replay
        self._brood, self._for_pooling = brood, for_pooling
        self._newcomer = theory.newcomer if brood.immigrants else 0.0
        self._lacks_a_law = bool(np.isnan(self._newcomer).any())
        width = len(panel.names)
        self._records = Rows((counting.FIELDS, width), fill=np.nan)
        self._replays = Rows((2, width), fill=np.nan)
        self._ledger = Rows((len(counting.LEDGER_COLUMNS), width), np.int32)
        self._immigrants = Rows((width,), np.int32)
        self._stages: list[Words] = []
        self._last_seen: Any = None

    def watch(self, pool: Any, chosen: Ints | None = None) -> None:
        """See the children: the `chosen` parents' copies, after each variation, any immigrants."""
        if chosen is not None and self._panel.is_slow_to_read:
            reading = np.zeros((len(self._panel.names), (len(pool) + 63) >> 6), np.uint64)
            counting.gather(self._parents, chosen[: len(pool)], reading)
            self._stages.append(reading)
        else:
            self._stages.append(self._read(pool))
        self._last_seen = pool

    def observe(self, now: Generation) -> None:
        """See a whole generation."""
        population = now.population
        if population.genomes is self._last_seen:
            reading = self._stages[-1]
        else:
            reading = self._read(population.genomes)
        if self._stages:
            selected, crossed, mutated, *immigrants = self._stages
            if immigrants:
                counting.count_into(immigrants[0], self._immigrants.add())
            counting.account(selected, crossed, mutated, reading, self._ledger.add())
            self._stages, self._last_seen = [], None

        self._parents, record = reading, self._records.add()
        chances = self._chances(population) if self._chances else None
        self._predict(population, reading, chances, record)
        if self._replay:
            measured = self._replays.add()
            if self._lacks_a_law or np.isnan(record[counting.BOTH]).any():
                shares = self._replay.measure(population, self._read, measured)
                chances = shares if chances is None else chances
        if chances is None:
            chances = np.full(len(population), np.nan)
        counting.describe(
            reading, population.fitness, chances, self._brood.survivors(population), record
        )

    def stop_predicting(self) -> None:
        """From now on, only count."""
        self._predict, self._chances, self._replay = NoTheory().predictor(), None, None

    def tables(self) -> dict[str, Table]:
        ledger = {name: self._ledger.field(row) for row, name in enumerate(counting.LEDGER_COLUMNS)}
        count = self._records.field(counting.COUNT)
        next_count = np.full(len(count), np.nan)
        next_count[: len(count) - len(self._panel.names)] = count[len(self._panel.names) :]
        bred_count = self._records.field(counting.ELITES)
        bred_count[len(ledger["selected"]) :] = np.nan
        bred_count[: len(ledger["selected"])] += ledger["selected"] + sum(
            ledger[f"{stage}_gained"] - ledger[f"{stage}_lost"]
            for stage in ("crossover", "mutation")
        )
        immigrants = self._immigrants.stacked().ravel()
        bred_count[: len(immigrants)] += immigrants
        if not self._ledger.count:
            # No stage was shown: someone else's loop, in which all children survive.
            bred_count = next_count.copy()
        finite = {"finite": self._records.field(counting.FINITE)} if self._for_pooling else {}
        occurrences = self._records.field(counting.OCCURRENCES)
        repeats = (
            {} if np.isnan(occurrences).all() else {"occurrences": occurrences.astype(np.int64)}
        )
        generations = self._records.count
        return {
            "schemata": {
                **self._keys(generations),
                "order": np.tile(self._panel.orders, generations),
                "defining_length": np.tile(self._panel.defining_lengths, generations),
                "count": count.astype(np.int64),
                "mean_fitness": self._records.field(counting.MEAN_FITNESS),
                **repeats,
                **finite,
                "next_count": next_count,
                "bred_count": bred_count,
                **self._predictions(count),
            },
            "ledger": {**self._keys(self._ledger.count), **ledger},
        }

    def _keys(self, generations: int) -> Table:
        names = self._panel.names
        return {
            "generation": np.repeat(np.arange(generations), len(names)),
            "schema": Labels(np.tile(np.arange(len(names), dtype=np.int32), generations), names),
        }

    def _predictions(self, count: Floats) -> Table:
        field = self._records.field
        bred, immigrants = self._brood.children, self._brood.immigrants
        elites, child = field(counting.ELITES), field(counting.CHILD)
        selected, uncrossed = bred * field(counting.MASS), bred * field(counting.UNCROSSED)
        newcomer = np.resize(self._newcomer, len(count)) if immigrants else 0.0
        # Siblings are correlated; an odd last child has none.
        pair_variance = 2 * (child + field(counting.BOTH) - 2 * child**2)
        last = child if self._brood.odd_one_mates else field(counting.UNCROSSED)
        variance = np.maximum(bred // 2 * pair_variance + bred % 2 * last * (1 - last), 0)
        variance += immigrants * newcomer * (1 - newcomer)
        children = bred * child + bred % 2 * (last - child)
        mean = children + immigrants * newcomer
        source = np.isnan(variance).astype(np.int8) + np.isnan(mean)
        replays = np.zeros(len(count), np.int32)
        if self._replay:
            times = self._replay.times
            replayed, spread = self._replays.field(0), self._replays.field(1)
            about_law = spread * (times - 1) / times + (replayed - mean) ** 2
            variance = np.choose(source, (variance, about_law, spread))
            mean = np.where(np.isnan(mean), replayed, mean)
            replays[source > 0] = times
        else:
            source[source > 0] = -1
        return {
            "holland": elites + selected * field(counting.SURVIVAL) + 0.0,  # never -0.0
            "exact": elites + mean,
            "variance": variance,
            "selection_effect": selected - bred / self._brood.population * count,
            "crossover_effect": children - uncrossed,
            "mutation_effect": uncrossed - selected,
            "source": Labels(source, SOURCES),
            "replays": replays,
            "brood": np.full(len(count), self._brood.size, np.int32),
        }


def empty_tables() -> dict[str, Table]:
    """The tables of a run that tracks nothing: all the columns, and no rows."""
    brood = Brood(1, 1, 0, 0, lambda _: NOBODY)
    return SchemaTracker(BitPanel([], BitSpace(1)), NoTheory(), None, None, brood).tables()
