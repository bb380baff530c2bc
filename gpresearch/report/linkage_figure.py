"""How schemata of one order fare against their defining length."""

import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

from gpresearch.report import style
from gpresearch.report.digest import Digest
from gpresearch.report.groups import Group


def linkage(group: Group, digests: list[Digest]) -> style.Plate | None:
    """Only where the schemata differ in nothing but their length is it what explains them."""
    own = [digest for digest in digests if digest.label in group.labels and digest.has_prediction]
    if group.has_trees or not own:
        return None
    rows = pd.concat(map(_fates, own)).reset_index(drop=True)
    if rows["order"].nunique() > 1 or rows["defining_length"].nunique() < 3:
        return None
    figure, axes = style.panels(2, 1.8, group.legend_height)
    names = {"loss": "net loss to crossover, while rare", "share": "share of the last generation"}
    for ax, (column, name) in zip(axes, names.items(), strict=True):
        look = {"palette": group.colours, "markers": group.markers, "s": 22, "legend": False}
        sns.scatterplot(
            rows, x="defining_length", y=column, hue="config", style="config", ax=ax, **look
        )
        ax.set(xlabel="defining length", ylabel=name)
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    group.legend(figure, markers=True)
    caption = (
        f"A point for each tracked schema, all of order {rows['order'].iloc[0]}, averaged over the "
        "runs. Left: the share of its selected instances that the law of crossover takes, less "
        "those it makes, in generations where under a quarter of the population holds it."
    )
    return group.plate("linkage", "Defining length and survival", caption, figure)


def _fates(digest: Digest) -> pd.DataFrame:
    fates = digest.fates.reset_index()
    return fates.assign(
        config=digest.label,
        loss=-fates["crossover_effect"] / fates["selected"].where(fates["selected"] > 0),
        share=fates["final"] / fates["ends"] / digest.population,
    )
