"""One pass over a study's tables, however large, keeping only what the report shows."""

from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd

from gpresearch.schemata.evidence import MIN_VARIANCE, Residuals
from gpresearch.study.results import Results

FEATURED_SCHEMATA = 12
SAMPLED_ROWS = 4000

RESIDUAL_EDGES = np.linspace(-5, 5, 41)
STAGES = ("crossover", "mutation", "survival")
FLOWS = [f"{stage}_{way}" for stage in STAGES for way in ("lost", "gained")]

T = TypeVar("T")

_SHAPE = ["order", "defining_length"]
_COUNTS = ["count", "next_count", "holland", "exact", "variance"]


@dataclass
class Digest:
    """Sums over the transitions of one configuration. Each frame grows as chunks come in."""

    label: str
    population: int
    has_bound: bool = False
    has_prediction: bool = False
    before_survival: bool = False
    """Whether the counts here, which are among the children, differ from those that survived."""
    featured: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Order and defining length of the few schemata that are drawn one by one."""
    first_run: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Their rows in the first run."""
    courses: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Their sums over the runs, by schema and generation."""
    shapes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By order and defining length, where the schema is present and has a bound."""
    spreads: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Squared residuals and variances, by bins of the variance."""
    fates: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By schema and shape: what crossover does to it while it is rare, and its last counts."""
    flows: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The ledger, by schema."""
    sample: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Transitions drawn at random."""
    residuals: pd.Series = field(default_factory=lambda: pd.Series(0, RESIDUAL_EDGES[:-1]))
    """A histogram of standardised residuals; the outer bins hold all that lie beyond."""

    def add_schemata(self, rows: pd.DataFrame, rng: np.random.Generator, quota: int) -> None:
        # What theory predicts: the next count, unless survival depends on the children's fitness.
        self.before_survival |= bool((rows["bred_count"] - rows["next_count"]).abs().max() > 0)
        rows = rows.assign(next_count=rows["bred_count"])
        self.has_bound |= bool(rows["holland"].notna().any())
        self.has_prediction |= bool(rows["exact"].notna().any())
        self._add_fates(rows)
        rows = rows[rows["next_count"].notna()]
        if self.featured.empty:
            self.featured = _featured(rows)
        own = rows[rows["schema"].isin(self.featured.index)].astype({"schema": str})
        if self.first_run.empty and len(own):
            self.first_run = own[own["run"] == own["run"].iloc[0]]
        own = own.assign(runs=1, next_square=own["next_count"] ** 2)
        sums = own.groupby(["schema", "generation"])[[*_COUNTS, "runs", "next_square"]]
        self.courses = _added(self.courses, sums.sum(min_count=1))

        present = rows[(rows["count"] > 0) & rows["holland"].notna() & rows["exact"].notna()]
        terms = present[[*_SHAPE, "exact"]].assign(
            # A negative bound promises no more than a bound of zero.
            promised=present["holland"].clip(lower=0),
            below=present["next_count"] < present["holland"] - 1e-9,
            counts=1,
        )
        self.shapes = _added(self.shapes, terms.groupby(_SHAPE).sum())

        departures = Residuals.of(rows)
        usable = departures.square_variance >= MIN_VARIANCE
        residual, variance = departures.residual[usable], departures.square_variance[usable]
        standard = np.clip(residual / np.sqrt(variance), RESIDUAL_EDGES[0], RESIDUAL_EDGES[-1])
        self.residuals += np.histogram(standard, RESIDUAL_EDGES)[0]
        spreads = pd.DataFrame({"squares": residual**2, "variance": variance, "counts": 1})
        bins = np.floor(2 * np.log2(variance)).astype(int)
        self.spreads = _added(self.spreads, spreads.groupby(bins).sum())

        # The rows with the smallest random keys are a uniform sample of all chunks so far.
        keys = rng.random(len(rows))
        lowest = np.argpartition(keys, quota)[:quota] if len(keys) > quota else slice(None)
        drawn = rows.iloc[lowest][["order", *_COUNTS]].assign(key=keys[lowest])
        self.sample = pd.concat([self.sample, drawn]).nsmallest(quota, "key")

    def _add_fates(self, rows: pd.DataFrame) -> None:
        is_last = rows["next_count"].isna()
        is_rare = (rows["count"] < self.population / 4) & rows["crossover_effect"].notna()
        selected = rows["selection_effect"] + rows["count"] * rows["brood"] / self.population
        fates = rows[["schema", *_SHAPE]].assign(
            crossover_effect=rows["crossover_effect"].where(is_rare, 0),
            selected=selected.where(is_rare, 0),
            final=rows["count"] * is_last,
            ends=is_last,
        )
        sums = fates.groupby(["schema", *_SHAPE], observed=True).sum().reset_index()
        self.fates = _added(self.fates, sums.astype({"schema": str}).set_index(["schema", *_SHAPE]))

    def add_ledger(self, rows: pd.DataFrame) -> None:
        groups = rows.groupby("schema", observed=True, sort=False)
        sums = groups[["selected", *FLOWS]].sum().astype(np.int64).assign(transitions=groups.size())
        self.flows = _added(self.flows, sums.set_axis(sums.index.astype(str)))


def digests_of(results: Results) -> list[Digest]:
    """One for each configuration that has a transition of a tracked schema."""
    digests = {
        config.label: Digest(config.label, config.settings["algorithm"]["population"])
        for config in results.manifest.configs
    }
    rng, quota = np.random.default_rng(0), max(1, SAMPLED_ROWS // len(digests))
    columns = ["generation", "schema", *_SHAPE, *_COUNTS, "bred_count", "source", "replays"]
    columns += ["brood", "selection_effect", "crossover_effect"]
    for label, rows in results.chunks("schemata", columns):
        digests[label].add_schemata(rows, rng, quota)
    for label, rows in results.chunks("ledger", ["schema", "selected", *FLOWS]):
        digests[label].add_ledger(rows)
    return [digest for digest in digests.values() if len(digest.courses)]


def slack(shapes: pd.DataFrame | pd.Series) -> float:
    """The share of the expected instances that the bound does not promise."""
    expected = np.sum(shapes["exact"])
    return float(1 - np.sum(shapes["promised"]) / expected) if expected else np.nan


def spread_evenly(items: list[T], count: int) -> list[T]:
    """At most `count` items, from the first to the last."""
    if len(items) <= count:
        return items
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, count)]


def _featured(rows: pd.DataFrame) -> pd.DataFrame:
    """Schemata of every shape, picked without a look at how they fared."""
    schemata = rows.drop_duplicates("schema").astype({"schema": str}).set_index("schema")[_SHAPE]
    if len(schemata) > FEATURED_SCHEMATA:
        shapes = [list(group.index[:FEATURED_SCHEMATA]) for _, group in schemata.groupby(_SHAPE)]
        each = max(2, FEATURED_SCHEMATA // len(shapes))
        shapes = spread_evenly(shapes, FEATURED_SCHEMATA // 2)
        schemata = schemata.loc[[name for shape in shapes for name in shape[:each]]]
    return schemata.sort_values(_SHAPE, kind="stable")


def _added(total: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    return more if total.empty else total.add(more, fill_value=0)
