"""Timing on a machine whose speed drifts: the contenders take turns, and the median counts."""

import statistics
import time
from collections.abc import Callable, Mapping


def rates(contenders: Mapping[str, Callable[[], float]], rounds: int = 7) -> dict[str, float]:
    """Units of work a second. Each contender returns how much work it did."""
    seen: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            began = time.perf_counter()
            done = work()
            seen[name].append(done / (time.perf_counter() - began))
    # The first round compiles and warms the caches.
    return {name: statistics.median(values[1:]) for name, values in seen.items()}


def against(ratio: float, target: float | None) -> str:
    verdict = (
        "" if target is None else f"  target {target:,}x: {'met' if ratio >= target else 'MISSED'}"
    )
    return f"{ratio:9,.1f}x{verdict}"
