"""What each stage of a generation destroyed and created."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gpresearch.report import style
from gpresearch.report.digest import FLOWS, STAGES, Digest, spread_evenly

_MAX_CONFIGS = 24
_COLOURS = dict(zip(STAGES, ("#44617b", "#e0a030", "#a8b8a0"), strict=True))


def ledger(digests: list[Digest]) -> style.Plate:
    first = digests[0]
    by_schema = first.flows.loc[first.featured.index].rename(style.short_schema)
    tables = {f"by schema, in '{first.label}'": by_schema}
    if len(digests) > 1:
        shown = spread_evenly(digests, _MAX_CONFIGS)
        title = "by configuration" + (
            f" ({len(shown)} of them)" if len(shown) < len(digests) else ""
        )
        tables[title] = pd.DataFrame({digest.label: digest.flows.sum() for digest in shown}).T
    stages = [
        stage
        for stage in STAGES
        if stage != "survival" or any(table[FLOWS[-2:]].any(axis=None) for table in tables.values())
    ]
    heights = [0.7 + 0.13 * len(stages) * len(table) for table in tables.values()]
    figure = Figure((style.WIDTH, sum(heights) + 0.5), layout="constrained")
    axes = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        _draw(ax, table, stages)
        ax.set_title(style.wrapped(title, 70))
    style.legend(figure, {stage: Patch(color=_COLOURS[stage]) for stage in stages})
    return style.Plate(
        "ledger",
        "The ledger",
        "Instances destroyed (left) and created (right) in a generation, on average; a "
        "configuration's bars average over its schemata. The number at the right is how many "
        "instances selection picked. The bound charges every possible loss and credits no gain, "
        "which is where its slack comes from. An instance that crossover moves to the sibling "
        "counts as one lost and one gained, and elites, immigrants and migrants "
        "count as gains at survival.",
        figure,
    )


def _draw(ax: Axes, sums: pd.DataFrame, stages: list[str]) -> None:
    means = sums.div(sums["transitions"], axis=0).reset_index(drop=True)
    for way, sign in (("lost", -1), ("gained", 1)):
        bars = pd.DataFrame({stage: sign * means[f"{stage}_{way}"] for stage in stages})
        sns.barplot(
            bars.reset_index().melt("index"),
            x="value",
            y="index",
            hue="variable",
            orient="h",
            palette=_COLOURS,
            saturation=1,
            errorbar=None,
            legend=False,
            ax=ax,
        )
    ax.axvline(0, color=style.OBSERVED, linewidth=0.7)
    ax.set_yticks(means.index, [style.wrapped(label, 48) for label in sums.index])
    ax.set(xlabel="instances lost and gained in a generation", ylabel="")
    selected = ax.secondary_yaxis("right")
    selected.set_yticks(means.index, [f"{value:,.1f}" for value in means["selected"]])
    selected.set_ylabel("selected")
    selected.tick_params(length=0)
    selected.spines["right"].set_visible(False)
