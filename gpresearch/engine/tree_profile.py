"""The sizes and depths of a run's trees, and the growth that selection alone would give."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpresearch.core.arrays import Floats, Ints, Words
from gpresearch.core.population import Brood, Generation, Population
from gpresearch.core.tables import Table, concatenated
from gpresearch.engine.kind import Chances
from gpresearch.trees import Trees


class TreeProfile:
    STATE = ("_hashes", "_rows", "_histograms")

    def __init__(
        self,
        chances: Chances | None,
        brood: Brood,
        inactive: Callable[[Trees], Floats] | None,
        for_pooling: bool,
    ) -> None:
        self._chances, self._brood, self._inactive = chances, brood, inactive
        self._hashes: list[Words] | None = [] if for_pooling else None
        self._rows: list[dict[str, float]] = []
        self._histograms: dict[str, list[Ints]] = {"size": [], "depth": []}

    def observe(self, now: Generation) -> None:
        population = now.population
        trees, count = population.genomes, len(population)
        sizes, depths, hashes = trees.sizes, trees.depths, trees.hashes()
        row = {
            "diversity": _share_distinct(hashes),
            "mean_size": len(trees.nodes) / count,
            "mean_depth": depths.sum() / count,
            "best_size": sizes[population.score.argmax()],
            "predicted_size_change": self._next_size(population) - len(trees.nodes) / count,
        }
        if self._hashes is not None:
            self._hashes.append(hashes)
        if self._inactive:
            row["inactive_share"] = self._inactive(trees).sum() / len(trees.nodes)
        self._rows.append(row)
        for name, values in (("size", sizes), ("depth", depths)):
            counts = np.bincount(values)
            present = np.flatnonzero(counts)
            self._histograms[name].append(np.array((present, counts[present])))

    def _next_size(self, population: Population) -> float:
        """The size-evolution equation: children are as large as their parents, on average."""
        brood, sizes = self._brood, population.genomes.sizes
        if self._chances is None or brood.immigrants:
            return np.nan
        known = sizes[brood.survivors(population)]
        kept = known.sum() + (brood.kept - len(known)) * len(population.genomes.nodes) / len(sizes)
        children = (brood.population - brood.kept) * (self._chances(population) * sizes).sum()
        return float(kept + children) / brood.population

    def tables(self) -> dict[str, Table]:
        columns = {name: np.array([row[name] for row in self._rows]) for name in self._rows[0]}
        columns["size_change"] = np.diff(columns["mean_size"], append=np.nan)
        tables: dict[str, Table] = {"generations": {**columns}}
        for name, histograms in self._histograms.items():
            values, counts = np.concatenate(histograms, axis=1)
            lengths = [each.shape[1] for each in histograms]
            generation = np.repeat(np.arange(len(lengths)), lengths)
            tables[f"{name}s"] = {"generation": generation, name: values, "count": counts}
        if self._hashes:
            tables["hashes"] = {"by_generation": np.array(self._hashes)}
        return tables


def _share_distinct(hashes: Words) -> float:
    ordered = np.sort(hashes)
    return (1 + np.count_nonzero(ordered[1:] != ordered[:-1])) / len(hashes)


def pooled_profile(parts: list[Any], sizes: Ints) -> dict[str, Table]:
    hashes = np.hstack([part["hashes"]["by_generation"] for part in parts])
    columns: Table = {"diversity": np.array([_share_distinct(row) for row in hashes])}
    generations = [part["generations"] for part in parts]
    if "inactive_share" in generations[0]:
        nodes = sizes[:, None] * np.array([each["mean_size"] for each in generations])
        columns["inactive_share"] = np.average(
            [each["inactive_share"] for each in generations], 0, nodes
        )
    tables = {"generations": columns}
    for name in ("size", "depth"):
        rows: Any = concatenated([part[f"{name}s"] for part in parts])
        cells, which = np.unique([rows["generation"], rows[name]], axis=1, return_inverse=True)
        counts = np.bincount(which.ravel(), rows["count"]).astype(np.int64)
        tables[f"{name}s"] = {"generation": cells[0], name: cells[1], "count": counts}
    return tables
