"""Remembering which formulas have been fitted, whatever their constants then were."""

import numpy as np

from gpresearch.core.arrays import Ints, Words
from gpresearch.trees.nodes import Trees
from gpresearch.trees.roles import FREE, ROLE, roles_in

_SLOTS = 2**19


class Shapes:
    """A table of fixed size: a newcomer takes its slot, and whatever was there is forgotten."""

    def __init__(self) -> None:
        self._table = np.zeros(_SLOTS, np.uint64)

    def new_among(self, shapes: Words) -> Ints:
        """The places of those not yet known, each only once."""
        distinct, first = np.unique(shapes, return_index=True)
        return np.sort(first[self._table[distinct % _SLOTS] != distinct])

    def remember(self, shapes: Words) -> None:
        self._table[shapes % _SLOTS] = shapes


def shapes_of(trees: Trees) -> Words:
    """A hash of each tree that leaves out its free numbers."""
    blank = trees.nodes.copy()
    blank["value"][roles_in(trees.grammar).code[blank["op"], ROLE] == FREE] = 0
    return trees.like(blank, trees.starts).hashes() >> np.uint64(13)
