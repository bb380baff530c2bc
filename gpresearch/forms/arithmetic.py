"""Operations on values, which collect like terms and cancel like factors as they go."""

import math

from gpresearch.core.jit import inline, integer, routine
from gpresearch.forms.store import (
    NONE,
    ONE,
    SUM,
    Store,
    Value,
    append,
    close,
    close_product,
    close_sum,
    collect,
    entry,
    entry_count,
    factor,
    factor_count,
    is_whole,
    kind,
    like,
    magnitude,
    scaled,
    term,
    term_count,
    times,
)
from gpresearch.trees.roles import COS, EXP, LOG, POW, SIN

ZERO = (ONE, 0j)
UNIT = (ONE, 1 + 0j)
MINUS = -1 + 0j


@routine
def add(store: Store, one: Value, other: Value) -> Value:
    for value in (one, other):
        if _opens(store, value):
            for index in range(term_count(store, value)):
                part, number = term(store, value, index)
                collect(store, part, number)
        else:
            collect(store, value[0], value[1])
    return close_sum(store)


@inline
def _opens(store: Store, value: Value) -> bool:
    """A number goes into a sum unless it would then have to be written several times."""
    fixed = 0
    for index in range(term_count(store, value) if kind(store, value[0]) == SUM else 0):
        fixed += entry(store, value[0], index)[1].imag == 0
    return fixed < 2 or magnitude(value[1]) == 1


@routine
def as_factor(store: Store, value: Value) -> Value:
    """A sum gives up the magnitude that most of its terms have, and a minus that all have."""
    part = value[0]
    if kind(store, part) != SUM:
        return value
    count, all_free, sign = entry_count(store, part), True, -1.0
    for index in range(count):
        all_free &= entry(store, part, index)[1].imag > 0
        sign = 1.0 if entry(store, part, index)[1].real > 0 else sign
    scale, most = 1 + 0j, 0
    for index in range(count):
        size, votes = magnitude(entry(store, part, index)[1]), 0
        for other in range(count):
            item, number = entry(store, part, other)
            votes += (magnitude(number) == size) * (2 if item == ONE else 4)
        if votes + (size == 1) > most and (all_free or not size.imag):
            scale, most = size, votes + (size == 1)
    if scale == 1 and sign > 0:
        return value
    for index in range(count):
        item, number = entry(store, part, index)
        free = 0.0 if magnitude(number) == scale else number.imag
        collect(store, item, complex(sign * number.real / scale.real, free))
    return close(store, SUM, NONE), times(value[1], complex(sign * scale.real, scale.imag))


@routine
def multiply(store: Store, one: Value, other: Value) -> Value:
    if one[1].real == 0 or other[1].real == 0:
        return ZERO
    if one[0] == ONE or other[0] == ONE:
        return max(one[0], other[0]), times(one[1], other[1])
    one, other = as_factor(store, one), as_factor(store, other)
    for part in (one[0], other[0]):
        for index in range(factor_count(store, part)):
            base, exponent = factor(store, part, index)
            collect(store, base, exponent)
    return close_product(store), times(one[1], other[1])


@routine
def divide(store: Store, one: Value, other: Value) -> Value:
    return multiply(store, one, power(store, other, MINUS))


@routine
def power(store: Store, value: Value, exponent: complex) -> Value:
    part, number = as_factor(store, value)
    if part != ONE and not is_whole(exponent) and not _shares_roots(store, part, number):
        if kind(store, part) == SUM:
            part = add(store, (part, MINUS), ZERO)[0]
        else:
            append(store, part, complex(math.copysign(1.0, number.real), 0.0))
            part = close(store, SUM, NONE)
        number = magnitude(number)
    for index in range(factor_count(store, part)):
        base, own = factor(store, part, index)
        collect(store, base, times(own, exponent))
    scale = number if number == 1 else like(number.real**exponent.real, number, exponent)
    return close_product(store), scale


@inline
def _shares_roots(store: Store, part: int, number: complex) -> bool:
    """A root can be taken of each factor if that needs no more than the whole to be positive."""
    doubts = 0
    for index in range(factor_count(store, part)):
        base, exponent = factor(store, part, index)
        if not store.positive[base] and exponent.real % 1 == 0:
            doubts += 1 if exponent.real % 2 else 2
    return number.real > 0 and doubts < 2


@routine
def function(store: Store, role: int, argument: Value) -> int:
    part, number = add(store, argument, ZERO)
    append(store, part, number)
    return close(store, role, NONE)


@routine
def raise_to(store: Store, value: Value, exponent: Value) -> Value:
    """A variable exponent's coefficient becomes the exponent of the whole power."""
    if exponent[0] == ONE:
        return power(store, value, exponent[1])
    if value[0] == ONE and value[1].imag:
        return _exp_of_term(store, scaled(exponent, complex(math.log(value[1].real), 1.0)))
    base, (part, number) = add(store, value, ZERO), as_factor(store, exponent)
    append(store, base[0], base[1])
    append(store, part, 1 + 0j)
    return power(store, (close(store, POW, NONE), 1 + 0j), number)


@routine
def _exp_of_term(store: Store, value: Value) -> Value:
    return power(store, (function(store, EXP, (value[0], 1 + 0j)), 1 + 0j), value[1])


@routine
def exp(store: Store, value: Value) -> Value:
    """Each term becomes a factor, so that exponentials cancel as other powers do."""
    result, value = UNIT, add(store, value, ZERO)
    for index in range(term_count(store, value) if value[1] == 1 else 1):
        each = term(store, value, index) if value[1] == 1 else value
        logarithm = NONE
        for place in range(factor_count(store, each[0])):
            base, exponent = factor(store, each[0], place)
            logarithm = base if kind(store, base) == LOG and exponent == 1 else logarithm
        if each[0] == ONE:
            each = ONE, complex(math.exp(each[1].real), each[1].imag)
        elif logarithm != NONE:
            rest = divide(store, each, (logarithm, 1 + 0j))
            each = raise_to(store, entry(store, logarithm, 0), rest)
        else:
            each = _exp_of_term(store, each)
        result = multiply(store, result, each)
    return result


@routine
def log(store: Store, value: Value) -> Value:
    part, number = value
    if part == ONE:
        return ONE, complex(math.log(number.real), number.imag)
    base, exponent = factor(store, part, 0)
    if number != 1 or factor_count(store, part) > 1 or not store.positive[base]:
        return function(store, LOG, value), 1 + 0j
    if kind(store, base) == EXP:
        return scaled(entry(store, base, 0), exponent)
    if kind(store, base) == POW:
        inner = function(store, LOG, entry(store, base, 0)), exponent
        return multiply(store, inner, entry(store, base, 1))
    return function(store, LOG, (base, 1 + 0j)), exponent


@routine
def symmetric(store: Store, role: int, value: Value) -> Value:
    """An odd function or the cosine. Its argument gets a leading plus and a small phase."""
    value, sign = add(store, value, ZERO), 1.0
    last, phase = term(store, value, term_count(store, value) - 1)
    if SIN <= role <= COS and last == ONE and phase.imag:
        quarters = integer(math.floor(phase.real / (math.pi / 2) + 0.5))
        if abs(phase.real - quarters * math.pi / 2) > 0.1:  # then it stays the same function
            quarters = 2 * integer(math.floor(phase.real / math.pi + 0.5))
        if quarters and value[1] == 1:
            value = add(store, value, (ONE, complex(-quarters * math.pi / 2, 0.0)))
            quarters += role == COS
            role, sign = COS if quarters % 2 else SIN, -1.0 if quarters % 4 > 1 else 1.0
    if term(store, value, 0)[1].real < 0:
        value, sign = scaled(value, MINUS), sign if role == COS else -sign
    return function(store, role, value), complex(sign, 0.0)
