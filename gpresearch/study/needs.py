"""Whether a study can fit in memory and on disk. The estimates err low, so a refusal is sure."""

import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from gpresearch.core.errors import UserError
from gpresearch.engine.plan import Plan
from gpresearch.study.design import Study

# Bytes for a row, on disk and in memory. A schema's row brings one of the ledger.
_ON_DISK = {"generations": 5.0, "schemata": 2.0, "alleles": 0.1}
# Those are of a population that has frozen. One that keeps changing takes about this much more.
_WHILE_CHANGING = 10
_IN_MEMORY = {"generations": 150.0, "schemata": 250.0, "alleles": 24.0}
_FOR_A_PROCESS = 200e6
_FOR_AN_INDIVIDUAL = 40
_FOR_A_TREE = 100
_COPIES_OF_A_POPULATION = 2


def workers_that_fit(
    study: Study, labels: list[str], folder: Path, wanted: int, tell: Callable[[str], None]
) -> int:
    """For a run of each label. With no local workers wanted, only the results come here."""
    plans = {config.label: config.plan for config in study.configs}
    runs, free = Counter(labels), _free_disk(folder)
    disk = sum(count * _for_rows(plans[label], _ON_DISK) for label, count in runs.items())
    if disk > free:
        raise UserError(
            f"{len(labels):,} runs need at least {_size(disk)} of disk, and {folder} has "
            f"{_size(free)}. Track fewer schemata, stop sooner, or choose another disk with --out."
        )
    if _WHILE_CHANGING * disk > free:
        tell(f"This may take {_size(_WHILE_CHANGING * disk)} of disk, and there is {_size(free)}.")
    needs = {
        label: _for_rows(plans[label], _IN_MEMORY) + bool(wanted) * _for_population(plans[label])
        for label in runs
    }
    label = max(needs, key=needs.__getitem__, default="")
    each, memory = _FOR_A_PROCESS + needs.get(label, 0), _memory()
    if each > memory:
        raise UserError(
            f"one run of '{label}' needs at least {_size(each)} of memory, and this machine has "
            f"{_size(memory)}. Track fewer schemata, stop sooner, or use a smaller population."
        )
    # Here the estimate must err high instead.
    fitting = max(1, int(memory / (2 * each)))
    if fitting < min(wanted, len(labels)):
        tell(f"There is memory for only {fitting:,} at a time.")
    return min(wanted, fitting)


def _for_rows(plan: Plan, rates: dict[str, float]) -> float:
    generations, islands = plan.stop.sure_generations(plan.costs), len(plan.deme_sizes)
    tables = islands + 1 if plan.has_islands else 1
    rows = {"generations": tables, "schemata": tables * len(plan.panel.names) if plan.panel else 0}
    rows["alleles"] = getattr(plan.kind.space, "length", 0) if plan.panel else 0
    return generations * sum(count * rates[name] for name, count in rows.items())


def _for_population(plan: Plan) -> float:
    space: Any = plan.kind.space
    genome = (
        space.length / (8 if space.unit == "bits" else 1) if hasattr(space, "unit") else _FOR_A_TREE
    )
    size = max(plan.algorithm.population, plan.brood.size)
    return float(size * (_COPIES_OF_A_POPULATION * genome + _FOR_AN_INDIVIDUAL))


def _memory() -> float:
    return float(psutil.virtual_memory().total)


def _free_disk(folder: Path) -> float:
    folder = folder.resolve()
    return shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free


def _size(octets: float) -> str:
    return f"{octets / 1e9:,.1f} GB" if octets >= 1e9 else f"{octets / 1e6:,.1f} MB"
