"""A study's results as IOHanalyzer's CSV."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gpresearch.core.errors import UserError
from gpresearch.engine.export import (
    DIMENSION_OF_TREES,
    Curve,
    Group,
    function_name,
    no_best_so_far,
    write_curves,
)
from gpresearch.study.document import as_text
from gpresearch.study.layout import StoredConfig
from gpresearch.study.results import Results


def export_study(results: Results, path: Path) -> Path:
    if results.finished.empty:
        raise UserError(f"{results.folder} has no finished runs to export.")
    for config in results.manifest.configs:
        if config.is_relative:
            raise no_best_so_far(f"configuration '{config.label}'")
    return write_curves(path, lambda: _curves(results))


def advice(results: Results) -> str:
    """What the file has no column for."""
    configs = results.manifest.configs
    lower = sorted({function_name(each.settings["problem"]) for each in configs if each.minimize})
    direction = "minimization" if lower else "maximization"
    if lower and not all(each.minimize for each in configs):
        direction += f" for {', '.join(lower)}, and maximization for the rest"
    count = f"{len(results.finished):,} of {results.planned_runs:,} runs"
    return f"{count}. In IOHanalyzer, choose {direction}."


def _curves(results: Results) -> Iterator[tuple[Group, Curve]]:
    configs = {config.label: config for config in results.manifest.configs}
    best = results.finished.groupby("config")["best"].first()
    groups = {
        label: Group(
            function_name(config.settings["problem"]),
            _algorithm_name(config),
            DIMENSION_OF_TREES if config.genome == "trees" else len(best[label]),
        )
        for label, config in configs.items()
        if label in best
    }
    uses = Counter(groups.values())
    for label, rows in results.chunks("generations", ["evaluations", "best_so_far"]):
        group = groups[label]
        if uses[group] > 1:  # two configurations must never be pooled
            group = group._replace(algorithm=label)
        for _, run in rows.groupby("run", observed=True, sort=False):
            yield group, Curve(run, configs[label].minimize)


def _algorithm_name(config: StoredConfig) -> str:
    """The label without the problem's keys, so that an algorithm has one name on all problems."""
    swept = {key: value for key, value in config.swept.items() if key.split(".")[0] != "problem"}
    words = [config.variant] if config.variant != "default" or not swept else []
    words += [f"{key.removeprefix('algorithm.')}={as_text(value)}" for key, value in swept.items()]
    return ", ".join(words)
