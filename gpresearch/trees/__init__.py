"""Program trees: flat populations, primitives, operators and bloat control."""

from gpresearch.trees.bloat import BLOAT_CONTROLS
from gpresearch.trees.crossover import CROSSOVERS
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.growth import INITIALIZATIONS
from gpresearch.trees.mutation import MUTATIONS
from gpresearch.trees.nodes import Trees
from gpresearch.trees.primitives import PRIMITIVES
from gpresearch.trees.space import TreeSpace
from gpresearch.trees.tree import Tree

__all__ = [
    "BLOAT_CONTROLS",
    "CROSSOVERS",
    "INITIALIZATIONS",
    "MUTATIONS",
    "PRIMITIVES",
    "Grammar",
    "Tree",
    "TreeSpace",
    "Trees",
]
