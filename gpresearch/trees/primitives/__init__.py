"""The compiled primitives."""

from gpresearch.trees.primitives import logical, numeric, slopes
from gpresearch.trees.primitives.base import PRIMITIVES, Primitive, known_as

__all__ = ["PRIMITIVES", "Primitive", "known_as", "logical", "numeric", "slopes"]
