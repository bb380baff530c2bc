"""Bit strings: packed populations and their operators."""

from gpresearch.bits.crossover import (
    CROSSOVERS,
    BitCrossover,
    NoCrossover,
    NPoint,
    OnePoint,
    Overwriting,
    TwoPoint,
    Uniform,
)
from gpresearch.bits.mutation import MUTATIONS, BitFlip
from gpresearch.bits.strings import BitSpace, BitStrings

__all__ = [
    "CROSSOVERS",
    "MUTATIONS",
    "BitCrossover",
    "BitFlip",
    "BitSpace",
    "BitStrings",
    "NPoint",
    "NoCrossover",
    "OnePoint",
    "Overwriting",
    "TwoPoint",
    "Uniform",
]
