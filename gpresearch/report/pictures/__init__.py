"""Pictures of the best solutions, drawn from the plain data that each run stored.

The module named after a picture's `kind` draws it. It has a `HEADING`, and
`draw(pictures) -> (figure, caption)`, which gets the pictures by their titles.
"""

import json
import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from gpresearch.report import style
from gpresearch.report.digest import spread_evenly
from gpresearch.report.groups import Group

MAX_PICTURES = 6

KINDS = {module.name for module in pkgutil.iter_modules(__path__)}


def pictures(group: Group) -> Iterator[style.Plate]:
    """The best run of each configuration."""
    if "picture" not in group.runs:
        return
    runs = group.runs.dropna(subset="picture")
    ranked = runs.sort_values("best_fitness", ascending=group.minimize, kind="stable")
    best = ranked.drop_duplicates("config").set_index("config")["picture"]
    shown = spread_evenly([label for label in group.labels if label in best], MAX_PICTURES)
    by_kind: dict[str, dict[str, Any]] = {}
    for label in shown:
        picture = json.loads(best[label])
        by_kind.setdefault(picture["kind"], {})[group.short(label)] = picture
    for kind in sorted(by_kind.keys() & KINDS):
        module = import_module(f"{__name__}.{kind}")
        figure, caption = module.draw(by_kind[kind])
        caption = f"From the best run of each configuration. {caption}{group.some(shown)}"
        yield group.plate(f"best-{kind.replace('_', '-')}", module.HEADING, caption, figure)
