"""Problems to solve: the classic benchmarks, and a wrapper for a function of your own."""

from gpresearch.problems.base import PROBLEMS, BitProblem, Problem
from gpresearch.problems.blocks import RoyalRoad, Trap
from gpresearch.problems.custom import BitString
from gpresearch.problems.nk import NK
from gpresearch.problems.ones import LeadingOnes, OneMax

__all__ = [
    "NK",
    "PROBLEMS",
    "BitProblem",
    "BitString",
    "LeadingOnes",
    "OneMax",
    "Problem",
    "RoyalRoad",
    "Trap",
]
