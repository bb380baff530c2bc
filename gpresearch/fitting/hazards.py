"""Finding formulas that fit the rows, but blow up between them or just beyond them."""

import math

import numpy as np

from gpresearch.core.arrays import Array
from gpresearch.core.intrinsics import floats_at
from gpresearch.core.jit import inline, integer, routine
from gpresearch.fitting import tape as tapes
from gpresearch.fitting.sample import PROBES
from gpresearch.fitting.tape import MARK, VALUE, Tape
from gpresearch.trees.roles import ADD, COS, DIV, LOG, MUL, NEG, POW, ROLE, SIN, SQRT, SUB

_POLE_INSIDE = 0.3
_POLE_NEARBY = 0.05
# For each factor of e by which the output leaves the target's range.
_WILDNESS = 0.015
# A wave with many periods over the range can fit rounded or clustered values by accident.
_RIPPLE, _MOST_RADIANS = 0.1, 40.0
# Laws are often steep, so the better a formula fits below this share, the less that counts.
_UNEXPLAINED = 0.005
_HOLLOW = 100.0


@routine
def hazard(tape: Tape, nodes: Array, middle: float, reach: float, unexplained: float) -> float:
    """A factor of 1 or more on the loss. The target lies within `reach` of `middle`."""
    tapes.run(tape, nodes, integer(2 * PROBES), tape.probes, integer(16 * PROBES))
    out, farthest, undefined = floats_at(tape.notes[VALUE, 0]), 3 * reach, 2 * PROBES
    for row in range(2 * PROBES - 1, -1, -1):
        if abs(out[row]) < np.inf:
            farthest = max(farthest, abs(out[row] - middle))
        else:
            undefined = row
    doubt = _WILDNESS * math.log(farthest / (3 * reach)) + _RIPPLE * _ripples(tape, nodes)
    share = unexplained / _UNEXPLAINED if unexplained < _UNEXPLAINED else 1.0
    if _is_numerically_hollow(tape, nodes):
        return _HOLLOW
    if undefined < PROBES or _has_pole(tape, nodes, integer(PROBES)):
        return 1 + share * doubt + _POLE_INSIDE
    if undefined < 2 * PROBES or _has_pole(tape, nodes, integer(2 * PROBES)):
        return 1 + share * doubt + max(share, 0.1) * _POLE_NEARBY
    return 1 + share * doubt


@routine
def _extremes(tape: Tape, at: int) -> tuple[float, float]:
    values, low, high = floats_at(tape.notes[VALUE, at]), np.inf, -np.inf
    for row in range(PROBES):
        low, high = min(low, values[row]), max(high, values[row])
    return low, high


@inline
def _is_numerically_hollow(tape: Tape, nodes: Array) -> bool:
    """Whether a function is all but constant, or a wave or a sum is little but rounding errors."""
    for at in range(len(nodes)):
        role = tape.code[nodes[at].op, ROLE]
        if ADD <= role <= SUB or role >= LOG:
            (low, high), (first, last) = _extremes(tape, at), _extremes(tape, at + 1)
            if role >= LOG and high - low < 1e-10 * abs(high):
                return True
            if SIN <= role <= COS and last - first > 1e5:
                return True
            if role < LOG and max(-low, high) < 1e-10 * max(-first, last):
                return True
    return False


@inline
def _ripples(tape: Tape, nodes: Array) -> bool:
    for at in range(len(nodes)):
        if SIN <= tape.code[nodes[at].op, ROLE] <= COS:
            low, high = _extremes(tape, at + 1)
            if high - low > _MOST_RADIANS:
                return True
    return False


@inline
def _positives(tape: Tape, at: int, rows: int) -> int:
    values, count = floats_at(tape.notes[VALUE, at]), 0
    for row in range(rows):
        count += values[row] > 0
    return count


@routine
def _has_pole(tape: Tape, nodes: Array, rows: int) -> bool:
    """Whether a factor of a divisor changes sign, with nothing above the line changing with it."""
    divides = tape.notes[MARK]  # the division, if any, of whose divisor a node is a factor
    for at in range(len(nodes)):
        divides[at] = -1
    for at in range(len(nodes)):
        role, first, division = tape.code[nodes[at].op, ROLE], at + 1, divides[at]
        if role in (MUL, DIV, POW):
            second = first + nodes[first].span
            inverts = role == POW and floats_at(tape.notes[VALUE, second])[0] < 0
            divides[first] = at if inverts else division
            divides[second] = at if role == DIV else (division if role == MUL else -1)
        elif NEG <= role <= SQRT:
            divides[first] = division
        elif division >= 0:
            count = _positives(tape, at, rows)
            cancelled = count == 0 or count == rows
            if not cancelled and tape.code[nodes[division].op, ROLE] == DIV:
                cancelled = _positives(tape, division, rows) % rows == 0 and (
                    _positives(tape, division + 1, rows) in (count, rows - count)
                )
            if not cancelled:
                return True
    return False
