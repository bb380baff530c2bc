"""One-dimensional cellular automata, evolved to tell which state their start has more of."""

from gpresearch.problems.automata.density import DensityClassification, gkl_rule

__all__ = ["DensityClassification", "gkl_rule"]
