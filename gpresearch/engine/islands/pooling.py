"""The tables of all islands together, from those of each."""

from functools import reduce
from typing import Any

import numpy as np

from gpresearch.core.arrays import Array, Ints
from gpresearch.core.population import Population
from gpresearch.core.tables import Labels, Table, concatenated, row_count
from gpresearch.engine.deme import Ending
from gpresearch.engine.plan import Plan
from gpresearch.engine.probes import best_distinct

_SAME_EVERYWHERE = ("generation", "schema", "order", "defining_length")
_TOTALS = ("evaluations", "fitness_calls", "non_finite")


def pooled(plan: Plan, endings: list[Ending]) -> Ending:
    parts, sizes = [each.tables for each in endings], np.array(plan.deme_sizes)
    generations, schemata = ([part[name] for part in parts] for name in ("generations", "schemata"))
    tables = plan.kind.pooled(parts, sizes, plan.tracking)
    overall = _generations(generations, sizes, plan.problem.minimizes)
    tables["generations"] = overall | tables["generations"]
    tables["schemata"] = _schemata(schemata)
    for name in parts[0].keys() & {"ledger", "audit"}:
        tables[name] = _summed([part[name] for part in parts])
    tables["islands"], tables["island_schemata"] = _stacked(generations), _stacked(schemata)
    population, champions = (
        reduce(Population.joined, each) for each in list(zip(*endings, strict=True))[:2]
    )
    return Ending(population, best_distinct(champions, plan.algorithm.champions), tables)


def _stacked(tables: list[Table]) -> Table:
    island = np.repeat(np.arange(len(tables), dtype=np.int32), row_count(tables[0]))
    return {"island": island, **concatenated(tables)}


def _summed(tables: list[Any]) -> Table:
    return {
        name: first
        if name in _SAME_EVERYWHERE or isinstance(first, Labels)
        else reduce(np.add, (each[name] for each in tables))
        for name, first in tables[0].items()
    }


def _mean(values: Array, weights: Array) -> Array:
    """Over the islands. One of weight 0 has no value."""
    with np.errstate(all="ignore"):
        shares = weights / weights.sum(axis=0)
        mean: Array = np.where(shares == 0, 0, values * shares).sum(axis=0)
    return mean


def _generations(tables: list[Any], sizes: Ints, minimize: bool) -> Table:
    columns = {name: np.array([each[name] for each in tables]) for name in tables[0]}
    sign = -1 if minimize else 1

    def of_the_island_with_most(values: Array, name: str) -> Array:
        leader = np.where(np.isnan(values), -np.inf, values).argmax(axis=0)
        return np.take_along_axis(columns[name], leader[None], 0)[0]  # type: ignore[no-any-return]

    table: Table = {name: _mean(each, sizes[:, None]) for name, each in columns.items()}
    table |= {name: columns[name].sum(axis=0) for name in _TOTALS}
    finite, means = sizes[:, None] - columns["non_finite"], columns["mean_fitness"]
    table["mean_fitness"] = mean = _mean(means, finite)
    with np.errstate(all="ignore"):
        table["std_fitness"] = np.sqrt(
            _mean(columns["std_fitness"] ** 2 + (means - mean) ** 2, finite)
        )
    for name in columns.keys() & {"best_fitness", "best_size"}:
        table[name] = of_the_island_with_most(sign * columns["best_fitness"], name)
    table["best_so_far"] = of_the_island_with_most(sign * columns["best_so_far"], "best_so_far")
    table["worst_fitness"] = of_the_island_with_most(
        -sign * columns["worst_fitness"], "worst_fitness"
    )
    return table | {"generation": tables[0]["generation"]}


def _schemata(tables: list[Any]) -> Table:
    """Given a generation, islands breed independently, so that variances add up as means do."""
    if not row_count(tables[0]):
        return dict(tables[0])
    finite = np.array([each.pop("finite") for each in tables])
    sources = np.array([each["source"].codes for each in tables])
    least_exact = np.where((sources < 0).any(axis=0), -1, sources.max(axis=0)).astype(np.int8)
    return _summed(tables) | {
        "mean_fitness": _mean(np.array([each["mean_fitness"] for each in tables]), finite),
        "source": Labels(least_exact, tables[0]["source"].names),
        "replays": np.max([each["replays"] for each in tables], axis=0),
    }
