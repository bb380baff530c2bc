"""Configurations that share a problem, and so a scale of fitness, are drawn together."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gpresearch.report import style
from gpresearch.study.layout import StoredConfig
from gpresearch.study.results import Results

_DASHES = ((1, 0), (1, 0), (1, 0), (1, 0), (3, 1), (3, 1), (1, 1), (1, 1), (5, 1, 1, 1))
_MARKERS = "osD^vPX<>p"


@dataclass(frozen=True)
class Group:
    name: str
    """The problem's; empty if the study has no other."""
    configs: list[StoredConfig]
    runs: pd.DataFrame
    colours: dict[str, Any]

    @property
    def labels(self) -> list[str]:
        return [config.label for config in self.configs]

    @property
    def has_trees(self) -> bool:
        return self.configs[0].genome == "trees"

    @property
    def seeks_formulas(self) -> bool:
        return _seeks_formulas(self.configs[0])

    @property
    def minimize(self) -> bool:
        return self.configs[0].minimize

    @property
    def worst(self) -> float:
        return np.inf if self.minimize else -np.inf

    @property
    def dashes(self) -> dict[str, Any]:
        return dict(zip(self.labels, cycle(_DASHES), strict=False))

    @property
    def markers(self) -> dict[str, str]:
        return dict(zip(self.labels, cycle(_MARKERS), strict=False))

    @cached_property
    def _short(self) -> dict[str, str]:
        """Labels without the parts that all of the group share."""
        parts = [label.split(", ") for label in self.labels]
        shared = set.intersection(*map(set, parts)) if self.name and len(parts) > 1 else set()
        short = [", ".join(part for part in each if part not in shared) for each in parts]
        usable = all(short) and len(set(short)) == len(short)
        return dict(zip(self.labels, short if usable else self.labels, strict=True))

    def medians(self, column: str) -> pd.Series:
        """Of a score in `runs`. NaN counts as the worst, unless a configuration has no other."""
        scores, configs = self.runs[column], self.runs["config"]
        scored = scores.notna().groupby(configs).transform("any")
        return scores.fillna(self.worst).where(scored).groupby(configs).median()[self.labels]

    def short(self, label: str) -> str:
        return self._short[label]

    def some(self, shown: list[str]) -> str:
        """A sentence for a caption, if only some configurations are shown."""
        return (
            f" {len(shown)} of {len(self.labels)} are shown."
            if len(shown) < len(self.labels)
            else ""
        )

    @property
    def legend_height(self) -> float:
        return style.legend_shape(list(self._short.values()))[1]

    def legend(self, figure: Figure, markers: bool = False) -> None:
        handles = {}
        for label in self.labels:
            look: dict[str, Any] = {"dashes": self.dashes[label]}
            if markers:
                look = {"marker": self.markers[label], "linestyle": ""}
            handles[self.short(label)] = Line2D([], [], color=self.colours[label], **look)
        if len(handles) > 1:
            style.legend(figure, handles)

    def plate(self, name: str, heading: str, caption: str, figure: Figure) -> style.Plate:
        if self.name:
            name, heading = f"{name}-{self.slug}", f"{heading}: {self.name}"
        return style.Plate(name, heading, caption, figure)

    @property
    def slug(self) -> str:
        words = re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")
        # Two formulas can differ in their signs alone.
        is_name = re.fullmatch(r"[\w-]+", self.name) and not self.seeks_formulas
        return words if is_name else f"{words[:30]}-{zlib.crc32(self.name.encode()):08x}"


def _seeks_formulas(config: StoredConfig) -> bool:
    return bool(config.settings["problem"]["name"] == "symbolic_regression")


def _problem_of(config: StoredConfig) -> str:
    """Errors on different laws cannot share an axis."""
    problem = config.settings["problem"]
    return str((_seeks_formulas(config) and problem.get("formula")) or config.family)


def groups_of(results: Results) -> list[Group]:
    """One for each problem's name, of the configurations that have runs."""
    by_problem: dict[str, list[StoredConfig]] = {}
    for config in results.manifest.configs:
        by_problem.setdefault(_problem_of(config), []).append(config)
    colours = colours_of(results, list(by_problem.values()))
    groups = []
    for name, configs in by_problem.items():
        runs = results.finished[
            results.finished["config"].isin([config.label for config in configs])
        ]
        if finished := [config for config in configs if config.label in set(runs["config"])]:
            groups.append(Group(name if len(by_problem) > 1 else "", finished, runs, colours))
    return groups


def colours_of(results: Results, groups: list[list[StoredConfig]]) -> dict[str, Any]:
    """One for each configuration. Problems share colours if their line-ups are alike, or long."""
    is_alike = len({len(configs) for configs in groups}) == 1 and len(groups[0]) > 1
    if not is_alike and len(results.manifest.configs) <= style.DISTINCT_COLOURS:
        groups = [results.manifest.configs]
    colours: dict[str, Any] = {}
    for configs in groups:
        colours |= style.colours_of([config.label for config in configs])
    return colours


def size_medians(results: Results, group: Group) -> pd.DataFrame:
    """For each configuration, medians over its runs; a fitness of NaN counts as the worst."""
    final = pd.concat(
        rows.groupby("run", observed=True)["mean_size"].last().rename(index=str)
        for _, rows in results.chunks("generations", ["mean_size"], group.labels)
    )
    runs = group.runs.assign(final_size=final[group.runs["run"]].to_numpy())
    scores = [
        key for key in ("best_fitness", "test_fitness") if key in runs and runs[key].notna().any()
    ]
    runs = runs.fillna(dict.fromkeys(scores, group.worst))
    return runs.groupby("config", sort=False)[
        ["final_size", "best_size", *scores, "seconds"]
    ].median()
