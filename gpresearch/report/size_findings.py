"""What a study of trees found about their size, in plain words."""

import pandas as pd

from gpresearch.report.groups import Group, size_medians
from gpresearch.study.results import Results

_NAMED = 3


def listed(names: list[str]) -> str:
    more = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def size_headline(results: Results, trees: list[Group]) -> str:
    sizes = pd.concat(size_medians(results, group)["final_size"] for group in trees)
    if len(sizes) == 1:
        return f"The trees end at a mean size of {sizes.iloc[0]:.0f} nodes."
    return f"The trees end at mean sizes from {sizes.min():.0f} to {sizes.max():.0f} nodes."


def about_size(results: Results, group: Group) -> str:
    medians = size_medians(results, group).rename(index=group.short)
    sizes = medians["final_size"]
    if len(medians) == 1:
        return f"In the median run the best tree has {medians['best_size'].iloc[0]:.0f} nodes."
    column, measure = "best_fitness", "best fitness"
    if "test_fitness" in medians:
        column, measure = "test_fitness", "fitness on unseen cases"
    fitness = medians[column].sort_values(ascending=group.minimize, kind="stable")
    best = [f"'{label}'" for label in fitness.index[fitness == fitness.iloc[0]]]
    return (
        f"In the median run, trees end smallest under '{sizes.idxmin()}' ({sizes.min():.0f} nodes "
        f"on average) and largest under '{sizes.idxmax()}' ({sizes.max():.0f}). The median "
        f"{measure} is best under {listed(best)} ({fitness.iloc[0]:.3g}). "
        "These medians describe the runs, and are no test."
    )


def about_python(results: Results) -> str:
    names = results.finished.get("python_primitives", pd.Series(dtype=str)).dropna()
    slow = sorted({name for each in set(names) for name in each.split(", ") if name})
    return f"These ran as Python, and all others compiled: {', '.join(slow)}." if slow else ""
