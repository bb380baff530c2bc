"""Selection schemes. They see scores, never genomes, and each declares its law."""

from gpresearch.selection.base import SELECTIONS, Selection
from gpresearch.selection.lexicase import EpsilonLexicase, Lexicase
from gpresearch.selection.pareto import NSGA2
from gpresearch.selection.proportional import Boltzmann, Roulette, SigmaScaling, UniversalSampling
from gpresearch.selection.ranked import LinearRank, RandomPairs, Tournament, Truncation

__all__ = [
    "NSGA2",
    "SELECTIONS",
    "Boltzmann",
    "EpsilonLexicase",
    "Lexicase",
    "LinearRank",
    "RandomPairs",
    "Roulette",
    "Selection",
    "SigmaScaling",
    "Tournament",
    "Truncation",
    "UniversalSampling",
]
