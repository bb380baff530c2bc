"""Stand-ins for a problem, where a population comes with its fitness."""

from typing import Any

import numpy as np
from pydantic import Field

from gpresearch.bits.space import Alphabet, BitSpace
from gpresearch.core.arrays import Floats
from gpresearch.problems import BitProblem, Problem, TreeProblem
from gpresearch.problems.programs import Primitives
from gpresearch.trees import Grammar


class _Scored(Problem):
    values: list[Any] = Field(default_factory=list)
    minimize: bool

    @property
    def minimizes(self) -> bool:
        return self.minimize

    def evaluate(self, genomes: Any) -> Floats:
        return np.array(self.values, np.float64)


class ScoredStrings(_Scored, BitProblem):
    alphabet: Alphabet

    @property
    def space(self) -> BitSpace:
        return BitSpace(self.length, self.alphabet)


class ScoredTrees(_Scored, TreeProblem):
    primitives: Primitives
    constants_seen: dict[str, list[Any]] | None = Field(default=None, exclude=True)

    def _grammar_from(self, pset: Any) -> Grammar:
        return Grammar(pset, constants_seen=self.constants_seen)
