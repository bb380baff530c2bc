"""From a tree to a value, rewriting it on the way."""

from gpresearch.core.arrays import Array
from gpresearch.core.intrinsics import call_at
from gpresearch.core.jit import flag, inline, routine
from gpresearch.core.rng import below
from gpresearch.forms import arithmetic, rewriting
from gpresearch.forms.arithmetic import MINUS, ZERO
from gpresearch.forms.store import ONE, SUM, Store, Value, append, clear, close, kind, scaled
from gpresearch.trees import roles
from gpresearch.trees.roles import ADD, MUL, POW, SQRT, SUB

# What is done on the way; these add up.
FACTOR, EXPAND, SHUFFLE = 1, 2, 4
FREE_COEFFICIENTS, FREE_EXPONENTS = 8, 16
# The outermost terms, or all terms, get a free power of every variable.
WIDEN_OUTER, WIDEN_ALL = 32, 64

# Where a node stands. An ANCHOR is the first term in a bracket, which the others are scaled by.
_OUTER, _TERM, _ANCHOR, _FACTOR, _EXPONENT = range(5)


@routine
def read(store: Store, nodes: Array, mode: int) -> Value:
    clear(store)
    _find_places(store, nodes)
    for at in range(len(nodes) - 1, -1, -1):
        role, place = store.role[nodes[at].op], store.places[at]
        value = _value(store, nodes, at, flag(mode & EXPAND))
        is_sum = ADD <= role <= SUB
        if is_sum and not store.in_sum[at] and kind(store, value[0]) == SUM:
            if mode & SHUFFLE:
                for _ in range(3):
                    value = rewriting.with_square_completed(store, value)
                if place == _FACTOR and below(store.rng, 2):
                    value = rewriting.regauged(store, value)
            if mode & FACTOR:
                value = rewriting.factored(store, value)
        elif not is_sum and place != _FACTOR and not (place == _EXPONENT and value[0] == ONE):
            if mode & FACTOR:
                value = rewriting.with_exponentials_joined(store, value)
            if mode & FREE_COEFFICIENTS:
                widens = mode & WIDEN_ALL or (mode & WIDEN_OUTER and place == _OUTER)
                count = store.variable_count if widens and place != _ANCHOR else 0
                exponents = flag(mode & FREE_EXPONENTS and place != _ANCHOR)
                value = rewriting.loosened(store, value, exponents, count)
        store.read_parts[at], store.read_numbers[at] = value
    return arithmetic.add(store, (store.read_parts[0], store.read_numbers[0]), ZERO)


@inline
def _find_places(store: Store, nodes: Array) -> None:
    store.places[0], store.in_sum[0] = _OUTER, False
    for at in range(len(nodes)):
        role, place, child = store.role[nodes[at].op], store.places[at], at + 1
        for argument in range(store.arity[nodes[at].op]):
            store.in_sum[child] = ADD <= role <= SUB
            if ADD <= role <= SUB:
                anchors = argument == 0 and _ANCHOR <= place <= _FACTOR
                store.places[child] = _ANCHOR if anchors else min(place, _TERM)
            elif MUL <= role <= SQRT or role == POW:
                store.places[child] = _EXPONENT if role == POW and argument else _FACTOR
            else:
                store.places[child] = _TERM
            child += nodes[child].span


@inline
def _value(store: Store, nodes: Array, at: int, expands: bool) -> Value:
    op = nodes[at].op
    role, arity = store.role[op], store.arity[op]
    if role == roles.VARIABLE:
        return close(store, role, op + 0), 1 + 0j
    if not arity:
        return ONE, complex(nodes[at].value, 1.0 if role == roles.FREE else 0.0)
    second = at + 1 + nodes[at + 1].span * (arity > 1)
    one = store.read_parts[at + 1], store.read_numbers[at + 1]
    other = store.read_parts[second], store.read_numbers[second]
    if ADD <= role <= SUB:
        return arithmetic.add(store, one, other if role == ADD else scaled(other, MINUS))
    if role == roles.NEG:
        return scaled(one, MINUS)
    if role in (MUL, roles.DIV, roles.SQUARE):
        other = arithmetic.power(store, other, MINUS) if role == roles.DIV else other
        if expands:
            return rewriting.multiplied_out(store, one, other)
        return arithmetic.multiply(store, one, other)
    if SQRT <= role <= POW:
        return arithmetic.raise_to(store, one, other if role == POW else (ONE, 0.5 + 0j))
    if role == roles.EXP:
        return arithmetic.exp(store, one)
    if role == roles.LOG:
        return arithmetic.log(store, one)
    if role != roles.OTHER and one[0] != ONE:
        return arithmetic.symmetric(store, role, one)
    return _call(store, nodes, at)


@inline
def _call(store: Store, nodes: Array, at: int) -> Value:
    """A function that has no algebra: its value if the arguments are numbers."""
    op, cells, child, varies, free = nodes[at].op, store.cells, at + 1, False, 0.0
    for argument in range(store.arity[op]):
        number = store.read_numbers[child]
        cells[1 + argument], store.pointers[argument] = (
            number.real,
            cells.ctypes.data + 0 + 8 * (1 + argument),
        )
        varies, free = varies or store.read_parts[child] != ONE, max(free, number.imag)
        child += nodes[child].span
    if not varies:
        call_at(store.address[op], cells.ctypes.data + 0, store.pointers.ctypes.data + 0, 1)
        return ONE, complex(cells[0], free)
    child = at + 1
    for _ in range(store.arity[op]):
        append(store, store.read_parts[child], store.read_numbers[child])
        child += nodes[child].span
    return close(store, roles.OTHER, op + 0), 1 + 0j
