"""Problems that run a tree on a table of cases."""

from abc import abstractmethod

import numpy as np

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.settings import at_key
from gpresearch.problems.programs import TreeProblem
from gpresearch.trees import Trees
from gpresearch.trees.inactive import count_inactive
from gpresearch.trees.interpreter import Interpreter, interpreter_for


class CaseProblem(TreeProblem):
    @property
    @abstractmethod
    def table(self) -> tuple[Floats, Floats]:
        """The inputs, rows by variables, and the right output for each row."""

    @property
    def interpreter(self) -> Interpreter:
        return interpreter_for(self.grammar, self.packed)

    @property
    def primitive_modes(self) -> dict[str, str]:
        with at_key("primitives"):
            return self.interpreter.modes

    def inactive_nodes(self, genomes: Trees) -> Floats:
        """A node is inactive if no stand-in for its subtree changes any output."""
        inputs = self.table[0]
        if self.packed:
            stand_ins, sample = [0.0, 1.0], inputs
        else:
            stand_ins, sample = [-731.0, -0.61, 0.37, 917.0], inputs[:: -(-len(inputs) // 256)]

        def outputs(trees: Trees) -> Array:
            values = self.interpreter.outputs(trees, sample)
            return values.view(np.uint64) if self.packed else values

        return count_inactive(genomes, stand_ins, outputs)
