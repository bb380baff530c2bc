"""Whether a script's function can be called a few more times without the script noticing.

It can if all that it reaches is constant, or is one of the two global generators, which are put
back afterwards. When in doubt, the answer is no.
"""

import dis
import random
from collections.abc import Iterator
from functools import partial
from operator import attrgetter, itemgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from deap import creator, gp

from gpresearch.engine.operators import Operator

_CONSTANTS = (type(None), int, float, str, range, np.number, np.ufunc, attrgetter, itemgetter)
_LIBRARIES = {"builtins", "copy", "deap", "functools", "itertools", "math", "numpy", "operator"}
_LIBRARIES |= {"random", "_operator"}
_GENERATORS = [getattr(each, "__self__", None) for each in (random.random, np.random.random)]
_WRITES = ("STORE_ATTR", "STORE_SUBSCR", "STORE_SLICE", "DELETE_ATTR")
_WITH_EFFECTS = {"eval", "exec", "globals", "input", "open", "print", "setattr", "vars"}


def is_harmless(value: Any, may_write: bool = True, seen: frozenset[int] = frozenset()) -> bool:
    """An operator `may_write` on its arguments, as it is given clones."""
    if isinstance(value, _CONSTANTS) or id(value) in seen:
        return True
    parts, seen = _parts(value, may_write), seen | {id(value)}
    return parts is not None and all(is_harmless(each, may_write, seen) for each in parts)


def _is_library(name: str | None) -> bool:
    return (name or "").partition(".")[0] in _LIBRARIES


def _parts(value: Any, may_write: bool) -> list[Any] | None:
    """All that a value can reach; None if it may itself keep state."""
    match value:
        case tuple():
            return list(value)
        case partial():
            return [value.func, *value.args, *value.keywords.values()]
        case Operator():
            return [value.operator, *value.arguments.values()]
        case gp.PrimitiveSetTyped():
            return [each.func for each in value.mapping.values() if hasattr(each, "func")]
        case ModuleType():
            return [] if _is_library(value.__name__) else None
        case type():
            return [] if _is_library(value.__module__) else None
        case FunctionType():
            return _reach(value, may_write)
        case _ if hasattr(value, "__self__"):
            return [] if any(value.__self__ is each for each in _GENERATORS) else [value.__self__]
    return None


def _reach(function: FunctionType, may_write: bool) -> list[Any] | None:
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    if _is_library(function.__globals__.get("__name__")):
        return held
    names, writes = set(), False
    for step in _steps(function.__code__):
        rebinds = step.opname == "STORE_DEREF" and step.argval in function.__code__.co_freevars
        if rebinds or step.opname in ("STORE_GLOBAL", "IMPORT_NAME"):
            return None
        writes |= step.opname in _WRITES
        if step.opname == "LOAD_GLOBAL":
            names.add(step.argval)
    if names & _WITH_EFFECTS or vars(function).keys() - {"__wrapped__"}:
        return None
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    reached = [*held, *defaults, *map(function.__globals__.get, names)]
    # A script's classes are a common place for its counters.
    sees_classes = any(each is creator or isinstance(each, creator.MetaCreator) for each in reached)
    return None if writes and (sees_classes or not may_write) else reached


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)
