"""One tree's values on some rows, and the derivatives of its output by each node.

Every node keeps its values, so that a pass after a change of constants redoes only what depends
on them, and the chain rule can run back down the tree.
"""

from typing import NamedTuple

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.intrinsics import call_at, dot, floats_at
from gpresearch.core.jit import inline, routine
from gpresearch.fitting.sample import GROUP
from gpresearch.trees.roles import ADDRESS, ARITY, COLUMN, FREE, NO_SLOPE, ROLE, SLOPES, UNIT_SLOPE

# Rows of `notes`, which has a column for each node. A node is LIVE if a free number is below it.
VALUE, SLOPE, LIVE, PARAMETER, MARK, OTHER_MARK, ARGUMENT = range(7)


class Tape(NamedTuple):
    """A workspace for one thread. The integers are addresses, or steps between them."""

    code: Ints
    notes: Ints
    work: int
    """Room for two columns for each node, and two more."""
    arguments: int
    """Where the ARGUMENT row of `notes` is."""
    data: int
    data_step: int
    target: int
    weights: int
    rows: int
    probes: int
    numbers: Floats
    """Rows of scratch space, as wide as the largest tree."""


@inline
def residuals(tape: Tape) -> int:
    return tape.work


@inline
def _spare(tape: Tape, rows: int) -> int:
    return tape.work + 8 * (rows + 8)


@routine
def run(tape: Tape, nodes: Array, rows: int, data: int, data_step: int) -> int:
    """Lay the tree out and evaluate it. Returns the number of its free constants."""
    code, notes, count = tape.code, tape.notes, 0
    for at in range(len(nodes) - 1, -1, -1):
        op, child = nodes[at].op, at + 1
        own = tape.work + 8 * (rows + 8) * (2 + at)
        notes[VALUE, at] = own if code[op, COLUMN] < 0 else data + data_step * code[op, COLUMN]
        notes[LIVE, at] = code[op, ROLE] == FREE
        for _ in range(code[op, ARITY]):
            notes[LIVE, at] |= notes[LIVE, child]
            child += nodes[child].span
        _evaluate(tape, nodes, at, rows)
    for at in range(len(nodes)):
        if code[nodes[at].op, ROLE] == FREE:
            notes[PARAMETER, count] = at
            count += 1
    return count


@inline
def _evaluate(tape: Tape, nodes: Array, at: int, rows: int) -> None:
    code, notes, op, child = tape.code, tape.notes, nodes[at].op, at + 1
    if code[op, ARITY]:
        for argument in range(code[op, ARITY]):
            notes[ARGUMENT, argument] = notes[VALUE, child]
            child += nodes[child].span
        call_at(code[op, ADDRESS], notes[VALUE, at], tape.arguments, rows)
    elif code[op, COLUMN] < 0:
        out, value = floats_at(notes[VALUE, at]), nodes[at].value
        for row in range(rows):
            out[row] = value


@routine
def rerun(tape: Tape, nodes: Array, rows: int) -> float:
    """After a change of free constants. Returns the loss."""
    for at in range(len(nodes) - 1, -1, -1):
        if tape.notes[LIVE, at]:
            _evaluate(tape, nodes, at, rows)
    return loss(tape, rows)


@routine
def loss(tape: Tape, rows: int) -> float:
    """The sum of the squared, weighted residuals, which are kept."""
    out, ours = floats_at(residuals(tape)), floats_at(tape.notes[VALUE, 0])
    target, weights = floats_at(tape.target), floats_at(tape.weights)
    for row in range(rows):
        out[row] = (target[row] - ours[row]) * weights[row]
    return float(dot(residuals(tape), residuals(tape), rows // GROUP))


@routine
def differentiate(tape: Tape, nodes: Array, rows: int) -> None:
    """Give each live node the derivative of the weighted output by its value."""
    code, notes = tape.code, tape.notes
    notes[SLOPE, 0] = tape.weights
    for at in range(len(nodes)):
        op, child = nodes[at].op, at + 1
        if not notes[LIVE, at]:
            continue
        notes[ARGUMENT, 0], notes[ARGUMENT, 1] = notes[SLOPE, at], notes[VALUE, at]
        for argument in range(code[op, ARITY]):
            notes[ARGUMENT, 2 + argument] = notes[VALUE, child]
            child += nodes[child].span
        child = at + 1
        for argument in range(code[op, ARITY]):
            slope = code[op, SLOPES + argument]
            own = tape.work + 8 * (rows + 8) * (2 + len(nodes) + child)
            notes[SLOPE, child] = notes[SLOPE, at] if slope == UNIT_SLOPE else own
            if notes[LIVE, child] and slope == NO_SLOPE:
                _by_difference(tape, code[op, ADDRESS], argument, own, rows)
            elif notes[LIVE, child] and slope != UNIT_SLOPE:
                call_at(slope, own, tape.arguments, rows)
            child += nodes[child].span


@inline
def _by_difference(tape: Tape, function: int, argument: int, result: int, rows: int) -> None:
    given = tape.notes[ARGUMENT]
    original = given[2 + argument]
    above, value, before = floats_at(given[0]), floats_at(given[1]), floats_at(original)
    after, out = floats_at(_spare(tape, rows)), floats_at(result)
    for row in range(rows):
        after[row] = before[row] + 1e-7 * abs(before[row]) + 1e-12
    given[2 + argument] = _spare(tape, rows)
    call_at(function, result, tape.arguments + 16, rows)
    given[2 + argument] = original
    for row in range(rows):
        out[row] = above[row] * (out[row] - value[row]) / (after[row] - before[row])
