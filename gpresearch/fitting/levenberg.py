"""Levenberg-Marquardt on a tree's free constants."""

import math

import numpy as np

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.intrinsics import dot
from gpresearch.core.jit import inline, routine
from gpresearch.fitting import tape as tapes
from gpresearch.fitting.sample import GROUP
from gpresearch.fitting.tape import LIVE, MARK, OTHER_MARK, PARAMETER, SLOPE, Tape
from gpresearch.trees.roles import DIV, EXP, MUL, NEG, POW, ROLE, SQRT

# Rows of the tape's `numbers`.
_GRADIENT, SCALE, _STEP, _KEPT = range(4)
_REFUSALS = 5


@routine
def descend(
    tape: Tape,
    nodes: Array,
    count: int,
    rows: int,
    steps: int,
    damping: float,
    floor: float,
    matrix: Floats,
) -> float:
    """Improve the `count` constants of a tree that has been run, in place. Returns the loss.

    It ends after `steps` steps, or once a step promises less than a row's worth of the loss.
    """
    notes, numbers = tape.notes, tape.numbers
    best = tapes.loss(tape, rows)
    if not (count and best < np.inf):
        return best
    mark_multipliers(tape, nodes)
    for _ in range(steps):
        if best <= floor or not normal_equations(tape, nodes, count, rows, matrix):
            break
        for index in range(count):
            numbers[_KEPT, index] = nodes[notes[PARAMETER, index]].value
        trial = np.inf
        for refusals in range(_REFUSALS):
            promised = _solve(matrix, numbers, count, damping)
            if promised < best * 0.02 / rows and (refusals or damping <= 1e-6):
                break
            for index in range(count):
                at = notes[PARAMETER, index]
                step = numbers[_STEP, index] * numbers[SCALE, index]
                nodes[at].value = moved(numbers[_KEPT, index], step, notes[OTHER_MARK, at])
            trial = tapes.rerun(tape, nodes, rows)
            if trial < best:
                break
            damping = max(damping * 20, 1e-7 * 20**refusals)
        if not trial < best:
            for index in range(count):
                nodes[notes[PARAMETER, index]].value = numbers[_KEPT, index]
            break
        best, damping = trial, max(damping / 10, 1e-14)
    return best


@inline
def moved(value: float, step: float, multiplies: int) -> float:
    """In c x^a or c exp(a x), a change of a is made up for by log c, so c moves by ratios."""
    if multiplies and value:
        return value * math.exp(min(max(step / value, -30.0), 30.0))
    return value + step


@routine
def mark_multipliers(tape: Tape, nodes: Array) -> None:
    """Set OTHER_MARK on the nodes that multiply something with a free exponent."""
    notes = tape.notes
    for at in range(len(nodes) - 1, -1, -1):
        role, first = tape.code[nodes[at].op, ROLE], at + 1
        notes[MARK, at] = notes[OTHER_MARK, at] = 0
        if role == EXP:
            notes[MARK, at] = notes[LIVE, at]
        elif NEG <= role <= SQRT:
            notes[MARK, at] = notes[MARK, first]
        elif role == POW:
            notes[MARK, at] = notes[MARK, first] | notes[LIVE, first + nodes[first].span]
        elif MUL <= role <= DIV:
            second = first + nodes[first].span
            notes[MARK, at] = notes[MARK, first] | notes[MARK, second]
            notes[OTHER_MARK, first] = notes[MARK, second]
            notes[OTHER_MARK, second] = notes[MARK, first]


@routine
def normal_equations(tape: Tape, nodes: Array, count: int, rows: int, matrix: Floats) -> bool:
    """J'J above the diagonal and J'r, with J's columns scaled to length 1. False if not finite."""
    tapes.differentiate(tape, nodes, rows)
    notes, numbers, groups = tape.notes, tape.numbers, rows // GROUP
    for one in range(count):
        column = notes[SLOPE, notes[PARAMETER, one]]
        length = math.sqrt(dot(column, column, groups))
        if not length < np.inf:
            return False
        scale = numbers[SCALE, one] = 1 / length if length > 1e-150 else 0.0
        numbers[_GRADIENT, one] = dot(column, tapes.residuals(tape), groups) * scale
        for other in range(one):
            product = dot(column, notes[SLOPE, notes[PARAMETER, other]], groups)
            matrix[other, one] = product * scale * numbers[SCALE, other]
    return True


@routine
def _solve(matrix: Floats, numbers: Floats, count: int, damping: float) -> float:
    """The damped step, by Cholesky's factor below the diagonal. Returns the gain it promises."""
    step, promised = numbers[_STEP], 0.0
    for one in range(count):
        pivot, total = 1 + damping, numbers[_GRADIENT, one]
        for other in range(one):
            entry = matrix[other, one]
            for inner in range(other):
                entry -= matrix[one, inner] * matrix[other, inner]
            entry = matrix[one, other] = entry * matrix[other, other]
            pivot -= entry * entry
            total -= entry * step[other]
        matrix[one, one] = 1 / math.sqrt(max(pivot, damping))
        step[one] = total * matrix[one, one]
        promised += step[one] * step[one]
    for one in range(count - 1, -1, -1):
        for other in range(one + 1, count):
            step[one] -= matrix[other, one] * step[other]
        step[one] *= matrix[one, one]
    return promised
