"""Linear scaling (Keijzer, 2003), written into the tree, so that the tree is the whole formula."""

import numpy as np

from gpresearch.core.arrays import Array, Ints
from gpresearch.core.intrinsics import floats_at
from gpresearch.core.jit import inline, lean_kernel
from gpresearch.fitting import tape as tapes
from gpresearch.fitting.tape import VALUE, Tape
from gpresearch.trees.nodes import copy_nodes
from gpresearch.trees.roles import ADD, FREE, MUL

# An offset needs nodes of its own, and must cut the loss by this share.
_WORTH_AN_OFFSET = 0.03


@lean_kernel
def scale_all(
    tape: Tape, nodes: Array, starts: Ints, rows: int, ops: Ints, out: Array, out_starts: Ints
) -> None:
    """Write b + a f for each tree f, as far as the grammar has the symbols."""
    for index in range(len(starts) - 1):
        first, size = starts[index], starts[index + 1] - starts[index]
        tapes.run(tape, nodes[first : first + size], rows, tape.data, tape.data_step)
        scale, shift, through_zero, gain = _lines(tape, rows)
        shifts = gain > _WORTH_AN_OFFSET and ops[ADD] >= 0 and abs(shift) < np.inf
        scale = scale if shifts else through_zero
        scales = 0 < abs(scale) < np.inf and abs(scale - 1) > 1e-12 and ops[MUL] >= 0
        at = out_starts[index] + 2 * (scales + (scales and shifts))
        out_starts[index + 1] = copy_nodes(nodes, first, size, out, at)
        if scales:
            _wrap(out, at - 2, ops[MUL], ops[FREE], scale)
        if scales and shifts:
            _wrap(out, at - 4, ops[ADD], ops[FREE], shift)


@inline
def _lines(tape: Tape, rows: int) -> tuple[float, float, float, float]:
    """The best a and b, the best a if b is 0, and the share of the loss that b then saves."""
    ours, target = floats_at(tape.notes[VALUE, 0]), floats_at(tape.target)
    weights = floats_at(tape.weights)
    total = mean = wanted = spread = joint = target_spread = 0.0
    for row in range(rows):
        share = weights[row] * weights[row]
        total, mean, wanted = total + share, mean + share * ours[row], wanted + share * target[row]
    mean, wanted = mean / total, wanted / total
    for row in range(rows):
        one, other = weights[row] * (ours[row] - mean), weights[row] * (target[row] - wanted)
        spread, joint = spread + one * one, joint + one * other
        target_spread += other * other
    scale = joint / spread if spread > 1e-24 * total * mean * mean else 1.0
    shift, square = wanted - scale * mean, spread + total * mean * mean
    saved = shift * shift * total * spread / square
    left = max(target_spread - scale * joint, 1e-14 * target_spread)
    return scale, shift, (joint + total * mean * wanted) / square, saved / (saved + left)


@inline
def _wrap(out: Array, at: int, op: int, constant: int, value: float) -> None:
    out[at].op, out[at].value, out[at + 1].op, out[at + 1].value = op, 0.0, constant, value
    out[at + 1].span, out[at + 1].height = 1, 0
    out[at].span, out[at].height = out[at + 2].span + 2, out[at + 2].height + 1
