"""Snapping constants to simple values, one at a time, while the others make up for it.

Near the best fit the loss is quadratic in the constants, so the cost of each snap is known
without refitting: this is the sequential rounding used to resolve integers in satellite
positioning (Teunissen, 1998).
"""

import math

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.intrinsics import dot
from gpresearch.core.jit import inline, integer, lean_kernel
from gpresearch.fitting import tape as tapes
from gpresearch.fitting.levenberg import SCALE, mark_multipliers, moved, normal_equations
from gpresearch.fitting.sample import GROUP
from gpresearch.fitting.tape import MARK, OTHER_MARK, PARAMETER, Tape
from gpresearch.trees.roles import ADD, ARITY, EXP, LOG, MUL, POW, ROLE, SUB

NODE_NATS = 1.5
"""What a node adds to a formula's description."""

# Rows of `facts`, which has a column for each constant. ALONE is the loss that setting it to 0
# adds if nothing else moves; AT_ZERO and AT_ONE are the nats saved by nodes that then vanish.
VALUES, IS_FIXED, IS_EXPONENT, MULTIPLIES, ALONE, AT_ZERO, AT_ONE = range(7)

# No constant moves by more than three standard errors.
_MOST_NATS = 4.5


@lean_kernel
def snap_all(
    tape: Tape,
    nodes: Array,
    starts: Ints,
    losses: Floats,
    evidence: float,
    exponents: Floats,
    coefficients: Floats,
    literal: int,
    covariance: Floats,
    facts: Floats,
    snaps: Ints,
) -> None:
    """Snap in place, as on `evidence` rows, and count each tree's snaps."""
    rows = min(tape.rows, 512)
    share = dot(tape.weights, tape.weights, rows // GROUP)
    for index in range(len(snaps)):
        tree = nodes[starts[index] : starts[index + 1]]
        count = tapes.run(tape, tree, rows, tape.data, tape.data_step)
        mark_multipliers(tape, tree)
        if not normal_equations(tape, tree, count, rows, covariance):
            continue
        _invert(covariance, count, tape.numbers[SCALE], share)
        _gather_facts(tape, tree, count, share, facts)
        _snap(count, covariance, facts, exponents, coefficients, losses[index], evidence)
        for each in range(count):
            at = tape.notes[PARAMETER, each]
            tree[at].value = facts[VALUES, each]
            if facts[IS_FIXED, each]:
                tree[at].op, snaps[index] = literal, snaps[index] + 1


@inline
def _invert(matrix: Floats, count: int, scales: Floats, share: float) -> None:
    """From the scaled J'J above the diagonal to the inverse of the true one, by sweeping."""
    for one in range(count):
        matrix[one, one] = 1 + 1e-12
        for other in range(one):
            matrix[one, other] = matrix[other, one]
    for swept in range(count):
        pivot = max(matrix[swept, swept], 1e-12)
        for one in range(count):
            ratio = matrix[one, swept] / pivot
            for other in range(count if one != swept else 0):
                matrix[one, other] -= ratio * matrix[swept, other]
            matrix[one, swept] = ratio
        for other in range(count):
            matrix[swept, other] = matrix[other, swept]
        matrix[swept, swept] = -1 / pivot
    for one in range(count):
        for other in range(count):
            matrix[one, other] *= -share * (scales[one] or 1e100) * (scales[other] or 1e100)


@inline
def _gather_facts(tape: Tape, nodes: Array, count: int, share: float, facts: Floats) -> None:
    parents, code = tape.notes[MARK], tape.code
    parents[0] = 0
    for at in range(len(nodes)):
        child = at + 1
        for _ in range(code[nodes[at].op, ARITY]):
            parents[child], child = at, child + nodes[child].span
    for index in range(count):
        at = tape.notes[PARAMETER, index]
        parent, value, scale = parents[at], nodes[at].value, tape.numbers[SCALE, index]
        role, above = code[nodes[parent].op, ROLE], parents[parent]
        while above and code[nodes[above].op, ROLE] == ADD:
            above = parents[above]
        in_exp = role == MUL and code[nodes[above].op, ROLE] == EXP and at == parent + 1
        by_logarithm = in_exp and code[nodes[at + 1].op, ROLE] == LOG
        is_term = ADD <= role <= SUB
        facts[VALUES, index], facts[IS_FIXED, index] = value, 0
        facts[IS_EXPONENT, index] = by_logarithm or (role == POW and at > parent + 1)
        facts[MULTIPLIES, index] = tape.notes[OTHER_MARK, at]
        facts[ALONE, index] = (value / scale) ** 2 / share if scale else 0.0
        facts[AT_ZERO, index] = NODE_NATS * (2 if is_term else nodes[parent].span + 1)
        facts[AT_ONE, index] = 0.0 if is_term else 2 * NODE_NATS


@inline
def _snap(
    count: int,
    covariance: Floats,
    facts: Floats,
    exponents: Floats,
    coefficients: Floats,
    loss: float,
    rows: float,
) -> None:
    """Fix every constant whose simpler value saves more nats than it costs on this many rows."""
    values, fixed = facts[VALUES, :count], facts[IS_FIXED]
    while True:
        best, chosen, wanted, added = 0.0, -1, 0.0, 0.0
        for index in range(len(values)):
            value, variance = values[index], max(covariance[index, index], 1e-300)
            if fixed[index]:
                continue
            is_exponent = facts[IS_EXPONENT, index] > 0
            table = exponents if is_exponent else coefficients
            error = math.sqrt(variance * loss / rows)
            # Writing a free number down to its standard error.
            free = 2.0 + max(math.log((1.0 if is_exponent else abs(value)) / error), 1.0)
            for entry in range(table.shape[1]):
                simple = math.copysign(table[0, entry], value)
                more = _gap(value, simple, facts[MULTIPLIES, index]) ** 2 / variance
                saved = free - table[1, entry]
                if simple == 0:
                    more = facts[ALONE, index] if facts[MULTIPLIES, index] else more
                    saved += facts[AT_ZERO, index]
                elif abs(simple - value) > (0.5 if is_exponent else 0.4 * abs(value)):
                    continue
                elif abs(simple) == 1:
                    saved += facts[AT_ONE, index]
                lost = rows / 2 * math.log1p(more / loss)
                if saved - lost > best and (lost < _MOST_NATS or simple == 0):
                    best, chosen, wanted, added = saved - lost, index, simple, more
        if chosen < 0:
            return
        fixed[chosen], loss = 1, loss + added
        if wanted or not facts[MULTIPLIES, chosen]:
            _condition(values, covariance, facts, fixed, chosen, wanted)
        values[chosen] = wanted


@inline
def _gap(value: float, wanted: float, multiplies: float) -> float:
    return value * math.log(wanted / value) if multiplies and wanted else wanted - value


@inline
def _condition(
    values: Floats, covariance: Floats, facts: Floats, fixed: Floats, chosen: int, wanted: float
) -> None:
    gap = _gap(values[chosen], wanted, facts[MULTIPLIES, chosen])
    variance = max(covariance[chosen, chosen], 1e-300)
    for one in range(len(values)):
        if not fixed[one]:
            share = covariance[one, chosen] / variance
            for other in range(len(values)):
                if not fixed[other]:
                    covariance[one, other] -= share * covariance[chosen, other]
    for one in range(len(values)):
        if not fixed[one]:
            before, multiplies = values[one], integer(facts[MULTIPLIES, one])
            values[one] = moved(before, covariance[one, chosen] / variance * gap, multiplies)
            for other in range(len(values) if multiplies and before else 0):
                covariance[one, other] *= values[one] / before
                covariance[other, one] *= values[one] / before
