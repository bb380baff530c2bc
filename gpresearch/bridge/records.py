"""Short cuts to what a script's statistics and hall of fame would record anyway."""

from typing import Any

import numpy as np
from deap import tools

from gpresearch.bridge.herd import Herd

_SUMMARIES = (np.mean, np.std, np.min, np.max, np.median)


def record_of(stats: Any, population: list[Any]) -> Any:
    """NumPy's summaries each begin by making the same array, which takes them longest."""
    if type(stats) is not tools.Statistics or not all(
        any(getattr(each, "func", None) is known for known in _SUMMARIES) and not each.args
        for each in stats.functions.values()
    ):
        return stats.compile(population)
    values = np.asanyarray(tuple(map(stats.key, population))) if stats.functions else None
    return {name: function(values) for name, function in stats.functions.items()}


def stats_only_read(stats: Any) -> bool:
    if type(stats) is tools.MultiStatistics:
        return all(map(stats_only_read, stats.values()))
    return stats is None or type(stats) is tools.Statistics


def contenders(hall: Any, herd: Herd) -> list[Any]:
    """Without those that the hall would only look at, and pass over."""
    is_front = type(hall) is tools.ParetoFront and len(hall) > 0
    is_full = type(hall) is tools.HallOfFame and 0 < hall.maxsize <= len(hall)
    if not ((is_front or is_full) and herd.is_exact):
        return list(herd)
    points, beaten = herd.weighted, np.zeros(len(herd), np.bool_)
    for member in Herd(hall if is_front else [hall[-1]]).weighted:
        if is_front:
            beaten |= (points <= member).all(axis=1) & (points < member).any(axis=1)
        else:
            beaten |= (points <= member).all(axis=1) | (points[:, 0] < member[0])
    return herd.at(np.flatnonzero(~beaten))
