"""How a variant, or a swept value, changes the tables that it inherits."""

from collections.abc import Callable, Container
from typing import Any

from gpresearch import bits, trees
from gpresearch.core.registry import Registry, plain_name
from gpresearch.core.schedules import SCHEDULES
from gpresearch.engine.climbing import LOCAL_SEARCHES
from gpresearch.engine.settings import SHORTHANDS, is_off
from gpresearch.problems import PROBLEMS
from gpresearch.selection.replacement import REPLACEMENTS

# Here a parameter means the same to every part, so a comparison of parts should hold it still.
_KINDRED: dict[str, Registry[Any]] = {
    "local_search": LOCAL_SEARCHES,
    "replacement": REPLACEMENTS,
    **dict.fromkeys(("crossover_rate", "mutation_rate", "mutation_probability"), SCHEDULES),
}
_WITH_RATES_OF_THEIR_OWN = {
    plain_name(name)
    for part in bits.MUTATIONS
    if part is not bits.BitFlip
    for name in (part.name, *part.aliases)
}


def changed(spec: dict[str, Any], change: dict[str, Any], mixes_merge: bool = False) -> Any:
    """Unless `mixes_merge`, a mix of mutations replaces the last one whole."""
    old, new = (_in_full(each.get("algorithm", {})) for each in (spec, change))
    mutation = new.get("mutation")
    is_mix = isinstance(mutation, dict) and set(mutation) <= {each.name for each in trees.MUTATIONS}
    if is_mix and not mixes_merge:
        old.pop("mutation", None)
    name = mutation.get("name") if isinstance(mutation, dict) else mutation
    if plain_name(str(name)) in _WITH_RATES_OF_THEIR_OWN:
        old.pop("mutation_rate", None)
    if isinstance(new.get("selection"), dict):
        old.setdefault("selection", "tournament")
    for key, value in new.items():
        old[key] = overridden(
            old.get(key), value, _KINDRED[key].keys_of if key in _KINDRED else None
        )
    problem = overridden(spec.get("problem"), change.get("problem", {}), PROBLEMS.keys_of)
    tables = overridden(spec, change) | {"problem": problem, "algorithm": old}
    return {key: value for key, value in tables.items() if value}


def is_of_a_part_turned_off(spec: dict[str, Any], dotted: str) -> bool:
    """Sweeping a part's parameter must not bring the part back into a control."""
    table, _, rest = dotted.partition(".")
    part, _, parameter = rest.partition(".")
    algorithm = spec.get("algorithm", {})
    return (
        bool(table == "algorithm" and parameter)
        and part in (*SHORTHANDS, "local_search", "replacement", "baseline")
        and part in algorithm
        and is_off(algorithm[part])
    )


def _in_full(algorithm: dict[str, Any]) -> dict[str, Any]:
    """With each shorthand written as its table."""
    return {
        key: {SHORTHANDS[key].positional[0]: value}
        if key in SHORTHANDS and not (isinstance(value, dict) or is_off(value))
        else value
        for key, value in algorithm.items()
    }


def overridden(base: Any, change: Any, keeps: Callable[[str], Container[str]] | None = None) -> Any:
    """`base` with the keys of `change`.

    Naming another part drops the old one's parameters, but for those that `keeps` says the new
    one has too.
    """
    old = {"name": base} if isinstance(base, str) else base
    new = {"name": change} if isinstance(change, str) else change
    if not (isinstance(old, dict) and isinstance(new, dict)) or (
        isinstance(base, str) and isinstance(change, str)
    ):
        return change
    if "name" in new and plain_name(str(new["name"])) != plain_name(str(old.get("name"))):
        shared = keeps(str(new["name"])) if keeps else ()
        return {key: value for key, value in old.items() if key in shared} | new
    return old | {key: overridden(old.get(key), value) for key, value in new.items()}
