"""Strings of bits, or of other symbols: packed populations and their operators."""

from gpresearch.bits import codings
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
from gpresearch.bits.fields import BetweenFields, SwapFields
from gpresearch.bits.mutation import MUTATIONS, BitFlip, BitMutation, HammingFlip, OneFlip
from gpresearch.bits.space import BitSpace
from gpresearch.bits.strings import BitStrings

__all__ = [
    "CROSSOVERS",
    "MUTATIONS",
    "BetweenFields",
    "BitCrossover",
    "BitFlip",
    "BitMutation",
    "BitSpace",
    "BitStrings",
    "HammingFlip",
    "NPoint",
    "NoCrossover",
    "OneFlip",
    "OnePoint",
    "Overwriting",
    "SwapFields",
    "TwoPoint",
    "Uniform",
    "codings",
]
