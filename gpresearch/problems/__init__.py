"""Problems to solve: the classic benchmarks, and a wrapper for a function of your own."""

from gpresearch.problems.ant import Ant
from gpresearch.problems.base import PROBLEMS, BitProblem, Problem, StringProblem
from gpresearch.problems.blocks import RoyalRoad, Trap
from gpresearch.problems.boolean import Multiplexer, Parity
from gpresearch.problems.custom import BitString, SymbolString
from gpresearch.problems.examples import ExampleProblem
from gpresearch.problems.networks import Kitano, Network, kitano_matrix
from gpresearch.problems.nk import NK
from gpresearch.problems.ones import LeadingOnes, OneMax
from gpresearch.problems.programs import Flat, Program, TreeProblem
from gpresearch.problems.regression import Regression
from gpresearch.problems.symbolic import SymbolicRegression

__all__ = [
    "NK",
    "PROBLEMS",
    "Ant",
    "BitProblem",
    "BitString",
    "ExampleProblem",
    "Flat",
    "Kitano",
    "LeadingOnes",
    "Multiplexer",
    "Network",
    "OneMax",
    "Parity",
    "Problem",
    "Program",
    "Regression",
    "RoyalRoad",
    "StringProblem",
    "SymbolString",
    "SymbolicRegression",
    "Trap",
    "TreeProblem",
    "kitano_matrix",
]
