"""The sizes and depths of a run's trees, and the growth that selection alone would give."""

from collections.abc import Callable

import numpy as np

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.population import Generation, Population
from gpresearch.core.tables import Table
from gpresearch.engine.kind import Chances
from gpresearch.selection.ranked import fittest
from gpresearch.trees import Trees


class TreeProfile:
    def __init__(
        self, chances: Chances | None, elites: int, inactive: Callable[[Trees], Floats] | None
    ) -> None:
        self._chances, self._elites, self._inactive = chances, elites, inactive
        self._rows: list[dict[str, float]] = []
        self._histograms: dict[str, list[Ints]] = {"size": [], "depth": []}

    def observe(self, now: Generation) -> None:
        population = now.population
        trees, count = population.genomes, len(population)
        sizes, depths, hashes = trees.sizes, trees.depths, np.sort(trees.hashes())
        row = {
            "diversity": (1 + np.count_nonzero(hashes[1:] != hashes[:-1])) / count,
            "mean_size": len(trees.nodes) / count,
            "mean_depth": depths.sum() / count,
            "best_size": sizes[population.score.argmax()],
            "predicted_size_change": self._next_nodes(population) / count
            - len(trees.nodes) / count,
        }
        if self._inactive:
            row["inactive_share"] = self._inactive(trees).sum() / len(trees.nodes)
        self._rows.append(row)
        for name, values in (("size", sizes), ("depth", depths)):
            counts = np.bincount(values)
            present = np.flatnonzero(counts)
            self._histograms[name].append(np.array((present, counts[present])))

    def _next_nodes(self, population: Population) -> float:
        """The size-evolution equation: children are as large as their parents, on average."""
        if self._chances is None:
            return np.nan
        sizes, elites = population.genomes.sizes, self._elites
        kept = sizes[fittest(population.score, elites)].sum() if elites else 0
        return float(kept + (len(sizes) - elites) * (self._chances(population) * sizes).sum())

    def tables(self) -> dict[str, Table]:
        columns = {name: np.array([row[name] for row in self._rows]) for name in self._rows[0]}
        columns["size_change"] = np.diff(columns["mean_size"], append=np.nan)
        tables: dict[str, Table] = {"generations": {**columns}}
        for name, histograms in self._histograms.items():
            values, counts = np.concatenate(histograms, axis=1)
            lengths = [each.shape[1] for each in histograms]
            generation = np.repeat(np.arange(len(lengths)), lengths)
            tables[f"{name}s"] = {"generation": generation, name: values, "count": counts}
        return tables
