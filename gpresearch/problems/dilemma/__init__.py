"""The iterated prisoner's dilemma, played by lookup tables."""

from gpresearch.problems.dilemma.problem import PrisonersDilemma
from gpresearch.problems.dilemma.strategies import CLASSICS

__all__ = ["CLASSICS", "PrisonersDilemma"]
