"""The units of a network, and which links among them are allowed and which matter.

Units are numbered inputs first, then hidden units, then outputs. A matrix of links has a row for
each unit that is not an input, and a column for each that is not an output.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpresearch.core.arrays import Array, Ints
from gpresearch.core.jit import lean_kernel


@dataclass(frozen=True)
class Layout:
    inputs: int
    layers: tuple[int, ...]
    """The sizes of the hidden layers. A unit may feed any unit of a later layer."""
    outputs: int

    @property
    def hidden(self) -> int:
        return sum(self.layers)

    @property
    def units(self) -> int:
        return self.inputs + self.hidden + self.outputs

    @cached_property
    def reach(self) -> Ints:
        """For each row, how many units come before its layer."""
        return np.repeat(np.cumsum([self.inputs, *self.layers]), [*self.layers, self.outputs])

    @cached_property
    def allowed(self) -> Array:
        return np.arange(self.inputs + self.hidden) < self.reach[:, None]

    def working(self, links: Array) -> Array:
        """Of networks by rows by columns, the links on some path from an input to an output."""
        working = np.ascontiguousarray(links & self.allowed)
        _drop_idle(working, self.inputs)
        return working


@lean_kernel
def _drop_idle(links: Array, inputs: int) -> None:
    networks, rows, columns = links.shape
    for network in range(networks):
        for unit in range(inputs, columns):
            fed = False
            for column in range(unit):
                fed |= links[network, unit - inputs, column]
            for row in range(0 if fed else rows):
                links[network, row, unit] = False
        for unit in range(columns - 1, inputs - 1, -1):
            heard = False
            for row in range(rows):
                heard |= links[network, row, unit]
            for column in range(0 if heard else unit):
                links[network, unit - inputs, column] = False
