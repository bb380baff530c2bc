"""Cloning individuals as `copy.deepcopy` would, which is where a DEAP script spends its time."""

import array
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from deap import creator, gp
from deap.base import Fitness

from gpresearch.bridge.herd import for_each, weighted_values

Clone = Callable[[list[Any]], list[Any]]

_HOW_IT_IS_COPIED = (
    *("__new__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"),
    *("__slots__", "__setattr__", "__setitem__", "__iter__", "__len__"),
)
_BASES = (gp.PrimitiveTree, list, *map(creator.class_replacers.get, (array.array, np.ndarray)))
_IMMUTABLE = frozenset((int, float, bool, str, type(None)))


def is_plain(kind: type) -> bool:
    """Whether a class of individual is one of DEAP's usual four, with no say in its own copying."""
    return any(
        issubclass(kind, base)
        and all(getattr(kind, name, 0) is getattr(base, name, 0) for name in _HOW_IT_IS_COPIED)
        for base in _BASES
    )


def is_deepcopy(clone: Any) -> bool:
    return isinstance(clone, partial) and clone.func is deepcopy and not clone.keywords


def deep_copier(sample: Any) -> Clone:
    """For many individuals like the sample, whose genes are immutable."""
    kind, fitness = type(sample), type(sample.fitness)
    is_bare = fitness.__deepcopy__ is Fitness.__deepcopy__ and not vars(fitness())
    if is_bare and is_plain(kind) and "fitness" in getattr(sample, "__dict__", ()):
        return partial(_quickly, kind, fitness)
    return lambda individuals: list(map(deepcopy, individuals))


def _quickly(kind: Any, fitness_class: type, individuals: list[Any]) -> list[Any]:
    count = len(individuals)
    if not {kind}.issuperset(map(type, individuals)):
        return list(map(deepcopy, individuals))
    if issubclass(kind, list):
        clones = list(map(list.__new__, repeat(kind, count)))
        for_each(list.extend, clones, individuals)
    elif issubclass(kind, array.array):
        clones = list(map(partial(array.array.__new__, kind, kind.typecode), individuals))
    else:
        clones = list(map(np.ndarray.copy, individuals))
    fitnesses: list[Any] = list(map(object.__new__, repeat(fitness_class, count)))
    for_each(setattr, fitnesses, repeat("wvalues"), map(weighted_values, individuals))
    for_each(setattr, clones, repeat("fitness"), fitnesses)
    if sum(map(len, map(vars, individuals))) > count:
        for_each(_copy_other_attributes, individuals, clones)
    return clones


def _copy_other_attributes(individual: Any, clone: Any) -> None:
    memo = {id(individual): clone, id(individual.fitness): clone.fitness}
    for name, value in vars(individual).items():
        vars(clone)[name] = value if type(value) in _IMMUTABLE else deepcopy(value, memo)
