"""From a value to a tree with few nodes.

Parts are written in the order in which they were made, each as a *twig*: a symbol with earlier
twigs as its children. NONE stands for an empty product.
"""

import numpy as np

from gpresearch.core.arrays import Array
from gpresearch.core.jit import flag, inline, integer, routine
from gpresearch.forms.arithmetic import MINUS
from gpresearch.forms.rewriting import alike
from gpresearch.forms.store import (
    NONE,
    ONE,
    PRODUCT,
    SUM,
    Store,
    Value,
    entry,
    entry_count,
    factor,
    factor_count,
    kind,
    magnitude,
    times,
)
from gpresearch.trees.nodes import measure
from gpresearch.trees.roles import (
    ADD,
    DIV,
    EXP,
    FIXED,
    FREE,
    LOG,
    MUL,
    POW,
    SQRT,
    SQUARE,
    SUB,
    VARIABLE,
)


@routine
def write(store: Store, value: Value, quick: bool, out: Array) -> int:
    """Returns the size, or 0 if the tree needs more room, or a symbol that there is not.

    `quick` writes free powers as exp(a log x + ...), which is longer but much quicker to fit.
    """
    for part in range(store.part_count):
        store.written[part] = part == value[0]
    for part in range(value[0], 0, -1):
        for index in range(entry_count(store, part) if store.written[part] else 0):
            store.written[entry(store, part, index)[0]] = 1
    for part in range(1, value[0] + 1):
        if store.written[part]:
            store.written[part] = _part(store, part, quick)
    store.stack[0], top, size = _term(store, value), 1, 0
    while top and not store.failed:
        twig = store.stack[top - 1]
        op, top = store.twigs[twig, 0], top - 1
        if op < 0 or size + top + store.arity[op] >= len(out):
            return 0
        out[size].op, out[size].value, size = op, store.twig_values[twig], size + 1
        for child in range(store.arity[op], 0, -1):
            store.stack[top], top = store.twigs[twig, child], top + 1
    if store.failed:
        return 0
    for at in range(size - 1, -1, -1):
        measure(out, at, store.arity[out[at].op])
    return size


@routine
def _twig(store: Store, op: int, one: int, other: int, value: float) -> int:
    twig = store.twig_count
    if twig == len(store.twigs) or not abs(value) < np.inf:
        store.failed = 1
        return integer(0)
    store.twigs[twig, 0], store.twigs[twig, 1], store.twigs[twig, 2] = op, one, other
    store.twig_values[twig], store.twig_count = value, twig + 1
    return int(twig)


@routine
def _apply(store: Store, role: int, one: int, other: int) -> int:
    return _twig(store, store.ops[role], one, other, 0.0)


@routine
def _number(store: Store, number: complex) -> int:
    return _twig(store, store.ops[FREE if number.imag else FIXED], NONE, NONE, number.real)


@routine
def _join(store: Store, role: int, one: int, other: int) -> int:
    return max(one, other) if min(one, other) == NONE else _apply(store, role, one, other)


@routine
def _ratio(store: Store, above: int, below: int) -> int:
    if above == NONE and below != NONE:
        above = _number(store, 1 + 0j)
    return _join(store, DIV, above, below)


@routine
def _term(store: Store, value: Value) -> int:
    part, number = value
    if part == ONE:
        return _number(store, number)
    twig = store.written[part]
    if number == 1:
        return int(twig)
    above, below = store.twigs[twig, 1], store.twigs[twig, 2]
    if store.twigs[twig, 0] == store.ops[DIV] and store.twigs[above, 0] == store.ops[FIXED]:
        return _apply(store, DIV, _number(store, number), below)
    return _apply(store, MUL, _number(store, number), twig)


@routine
def _plus(store: Store, twig: int, value: Value) -> int:
    if twig != NONE and value[1].real < 0 and store.ops[SUB] >= 0:
        return _apply(store, SUB, twig, _term(store, (value[0], magnitude(value[1]))))
    return _join(store, ADD, twig, _term(store, value))


@inline
def _rank(number: complex) -> int:
    """A sum starts with a term that needs no node for its sign, if it has one."""
    return 0 if number.real > 0 else 2 if number == -1 else 1


@inline
def _part(store: Store, part: int, quick: bool) -> int:
    role, twig = kind(store, part), NONE
    if role == PRODUCT:
        return _product(store, part, quick)
    if role == SUM:
        for rank in range(3):
            for index in range(entry_count(store, part)):
                if _rank(entry(store, part, index)[1]) == rank:
                    twig = _plus(store, twig, entry(store, part, index))
        return twig
    op = store.op[part]
    twig = _twig(store, store.ops[role] if op == NONE else op, NONE, NONE, 0.0)
    for index in range(entry_count(store, part)):
        store.twigs[twig, 1 + index] = _term(store, entry(store, part, index))
    return twig


@inline
def _product(store: Store, part: int, quick: bool) -> int:
    above, below, logarithms = NONE, NONE, NONE
    for index in range(factor_count(store, part)):
        base, exponent = factor(store, part, index)
        twig, inverts = store.written[base], exponent.real < 0 and not exponent.imag
        if kind(store, base) == EXP:
            continue
        if kind(store, base) == POW:
            inverts = exponent == -1
            rate = entry(store, base, 1)[0], magnitude(exponent) if inverts else exponent
            twig = _apply(store, POW, store.twigs[twig, 1], _term(store, rate))
        elif _by_logarithm(store, base, exponent, quick):
            scale = _apply(store, MUL, _number(store, exponent), _apply(store, LOG, twig, NONE))
            logarithms = _join(store, ADD, logarithms, scale)
            continue
        elif magnitude(exponent) != 1:
            twig, inverts = _powers(store, part, index, quick)
        if inverts:
            below = _join(store, MUL, below, twig)
        else:
            above = _join(store, MUL, above, twig)
    if logarithms != NONE:
        above = _join(store, MUL, above, _apply(store, EXP, logarithms, NONE))
    rates, inverts = _rates(store, part)
    if rates != NONE and inverts:
        below = _join(store, MUL, below, _apply(store, EXP, rates, NONE))
    elif rates != NONE:
        above = _join(store, MUL, above, _apply(store, EXP, rates, NONE))
    return _ratio(store, above, below)


@inline
def _by_logarithm(store: Store, base: int, exponent: complex, quick: bool) -> bool:
    is_variable = kind(store, base) == VARIABLE
    return quick and exponent.imag > 0 and is_variable and store.positive[base] > 0


@inline
def _powers(store: Store, part: int, index: int, quick: bool) -> tuple[int, bool]:
    """The first factor with an exponent writes all that have it; and is the result a divisor?"""
    exponent, up, down = factor(store, part, index)[1], NONE, NONE
    for other in range(factor_count(store, part)):
        base, own = factor(store, part, other)
        if kind(store, base) == EXP or kind(store, base) == POW:
            continue
        if other == index or (alike(store, own, exponent) and not (quick and own.imag)):
            if other < index:
                return NONE, flag(False)
            if own.real > 0:
                up = _join(store, MUL, up, store.written[base])
            else:
                down = _join(store, MUL, down, store.written[base])
    inverts = up == NONE and not exponent.imag
    twig = down if up == NONE else _ratio(store, up, down)
    exponent = exponent if up == NONE and not inverts else magnitude(exponent)
    if exponent == 2 and store.ops[SQUARE] >= 0:
        return _apply(store, SQUARE, twig, NONE), inverts
    if exponent == 0.5 and store.ops[SQRT] >= 0:
        return _apply(store, SQRT, twig, NONE), inverts
    if store.ops[POW] < 0 and not exponent.imag and exponent.real % 1 == 0 and exponent.real < 9:
        product = twig
        for _ in range(1, int(exponent.real)):
            product = _apply(store, MUL, product, twig)
        return product, inverts
    return _apply(store, POW, twig, _number(store, exponent)), inverts


@inline
def _rates(store: Store, part: int) -> tuple[int, bool]:
    """The argument of one exp for all of a product's exponentials; and is that a divisor?"""
    inverts, twig = True, NONE
    for index in range(factor_count(store, part)):
        base, exponent = factor(store, part, index)
        inverts &= kind(store, base) != EXP or exponent == -1
    for rank in range(3):
        for index in range(factor_count(store, part)):
            base, exponent = factor(store, part, index)
            if kind(store, base) == EXP and _rank(exponent) == rank:
                number = times(exponent, MINUS) if inverts else exponent
                twig = _plus(store, twig, (entry(store, base, 0)[0], number))
    return twig, inverts
