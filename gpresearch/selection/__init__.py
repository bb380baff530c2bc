"""Selection schemes. They see scores, never genomes, and each declares its law."""

from gpresearch.selection.base import SELECTIONS, Selection
from gpresearch.selection.proportional import Boltzmann, Roulette, SigmaScaling, UniversalSampling
from gpresearch.selection.ranked import LinearRank, Tournament, Truncation

__all__ = [
    "SELECTIONS",
    "Boltzmann",
    "LinearRank",
    "Roulette",
    "Selection",
    "SigmaScaling",
    "Tournament",
    "Truncation",
    "UniversalSampling",
]
