"""Testing the `audit` table: does each stage keep the law that is claimed for it?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import gammaincc, ndtr

from gpresearch.core.arrays import Floats

MIN_TRANSITIONS = 10


def summed(rows: pd.DataFrame) -> pd.DataFrame:
    """Over any number of runs, by stage and measure."""
    keys = [rows[key].astype(str) for key in ("stage", "measure")]
    return rows.select_dtypes("number").groupby(keys, sort=False).sum()


def by_stage(sums: pd.DataFrame) -> Iterator[tuple[str, float, str, float]]:
    """Each stage, its p-value, the measure that departs most, and that one's statistic."""
    usable = sums[sums["transitions"] >= MIN_TRANSITIONS]
    for stage, rows in usable.groupby("stage", sort=False):
        spread = np.sqrt(rows["variance"].to_numpy())
        statistics = (rows["observed"] - rows["expected"]).to_numpy() / spread
        skews = np.sign(statistics) * rows["third_moment"].to_numpy() / spread**3
        tails = _upper_tails(np.abs(statistics), skews)
        each = np.lexsort((-np.abs(statistics), tails))[0]
        p_value = min(1.0, 2 * len(rows) * tails[each])
        yield str(stage), p_value, rows.index[each][1], statistics[each]


def _upper_tails(statistics: Floats, skews: Floats) -> Floats:
    """Counts of rare events have a longer tail than the normal's: that of a gamma as skewed."""
    shapes = 4 / np.maximum(skews, 1e-3) ** 2
    longer = gammaincc(shapes, shapes + statistics * np.sqrt(shapes))
    tails: Floats = np.maximum(ndtr(-statistics), longer)
    return tails
