"""Other ways to write a value: factored, multiplied out, or with more free numbers."""

import math

from gpresearch.core.jit import inline, routine
from gpresearch.core.rng import below
from gpresearch.forms.arithmetic import (
    MINUS,
    UNIT,
    ZERO,
    add,
    as_factor,
    divide,
    exp,
    function,
    log,
    multiply,
    power,
)
from gpresearch.forms.store import (
    NONE,
    ONE,
    SUM,
    Store,
    Value,
    close,
    close_product,
    collect,
    entry,
    factor,
    factor_count,
    kind,
    magnitude,
    scaled,
    term,
    term_count,
)
from gpresearch.trees.roles import EXP, LOG, POW, VARIABLE

_MOST_TERMS_EXPANDED = 12


@inline
def alike(store: Store, one: complex, other: complex) -> bool:
    """Of the same magnitude; for free numbers, nearly so."""
    gap = abs(abs(one.real) - abs(other.real))
    return one.imag == other.imag and gap <= one.imag * store.tolerance * abs(one.real)


@routine
def _shared_power(store: Store, part: int, base: int, exponent: complex) -> complex:
    """How much of base^exponent can be taken out of a product."""
    for index in range(factor_count(store, part)):
        other, own = factor(store, part, index)
        if other == base and own.real * exponent.real > 0:
            exact = own.imag or exponent.imag or kind(store, base) == EXP
            if own == exponent or not exact:
                return own if abs(own.real) < abs(exponent.real) else exponent
    return 0j


@routine
def factored(store: Store, value: Value) -> Value:
    """A sum with its most valuable shared factors taken out, as in Horner's scheme."""
    for _ in range(term_count(store, value)):
        if kind(store, value[0]) != SUM or value[1] != 1:
            break
        count, most, chosen, wanted = term_count(store, value), 0, NONE, 0j
        for index in range(count):
            part, number = term(store, value, index)
            for place in range(-1, factor_count(store, part)):
                base, exponent = factor(store, part, place) if place >= 0 else (NONE, number)
                worth = 0
                for other in range(index + 1, count):
                    worth += _shares(store, term(store, value, other), base, exponent)
                worth *= 2 if base == NONE else 3 if kind(store, base) == VARIABLE else 8
                if worth > most and (base != NONE or magnitude(number) != 1):
                    most, chosen, wanted = worth, base, exponent
        if not most:
            return _with_logarithms_joined(store, value)
        value = _with_factor_out(store, value, chosen, wanted)
    return value


@routine
def _shares(store: Store, value: Value, base: int, exponent: complex) -> bool:
    """With no base, the question is about the coefficient."""
    if base == NONE:
        return alike(store, exponent, value[1]) and (value[0] != ONE or exponent.imag > 0)
    return _shared_power(store, value[0], base, exponent) != 0


@routine
def _with_factor_out(store: Store, value: Value, base: int, exponent: complex) -> Value:
    common, inside, rest = NONE, ZERO, ZERO
    for index in range(term_count(store, value)):
        each = term(store, value, index)
        if _shares(store, each, base, exponent):
            before = each[0] if common == NONE else common
            for place in range(factor_count(store, before)):
                shared, own = factor(store, before, place)
                collect(store, shared, _shared_power(store, each[0], shared, own))
            common = close_product(store)
    for index in range(term_count(store, value)):
        each = term(store, value, index)
        if _shares(store, each, base, exponent):
            for place in range(factor_count(store, each[0])):
                shared, own = factor(store, each[0], place)
                collect(store, shared, own)
            for place in range(factor_count(store, common)):
                shared, own = factor(store, common, place)
                collect(store, shared, complex(-own.real, own.imag))
            sign = complex(math.copysign(1.0, each[1].real), 0.0)
            inside = add(store, inside, (close_product(store), sign if base == NONE else each[1]))
        else:
            rest = add(store, rest, each)
    outside = common, magnitude(exponent) if base == NONE else 1 + 0j
    return add(store, rest, multiply(store, outside, inside))


@routine
def _with_logarithms_joined(store: Store, value: Value) -> Value:
    inside, rest, count = UNIT, ZERO, 0
    for index in range(term_count(store, value)):
        part, number = term(store, value, index)
        if kind(store, part) == LOG and magnitude(number) == 1:
            inside, count = (
                multiply(store, inside, power(store, entry(store, part, 0), number)),
                count + 1,
            )
        else:
            rest = add(store, rest, (part, number))
    return add(store, rest, log(store, inside)) if count > 1 else value


@routine
def with_exponentials_joined(store: Store, value: Value) -> Value:
    """A product in which a^n / b^n is (a / b)^n, and a^2 a^n is a^(2 + n)."""
    rates, rest, count = ZERO, (ONE, value[1]), 0
    for index in range(factor_count(store, value[0])):
        base, exponent = factor(store, value[0], index)
        joins = kind(store, base) == EXP or kind(store, base) == POW
        for other in range(factor_count(store, value[0]) if kind(store, base) != VARIABLE else 0):
            raised = factor(store, value[0], other)[0]
            joins |= kind(store, raised) == POW and entry(store, raised, 0) == (base, 1 + 0j)
        if kind(store, base) == EXP or kind(store, base) == POW:
            rates, count = (
                add(store, rates, scaled(log(store, (base, 1 + 0j)), exponent)),
                count + 1,
            )
        elif joins:
            logarithm = function(store, LOG, (base, 1 + 0j))
            rates, count = add(store, rates, (logarithm, exponent)), count + 1
        else:
            collect(store, base, exponent)
            rest = multiply(store, rest, (close_product(store), 1 + 0j))
    if count < 2:
        return value
    return multiply(store, rest, exp(store, factored(store, rates)))


@routine
def multiplied_out(store: Store, one: Value, other: Value) -> Value:
    if term_count(store, one) * term_count(store, other) > _MOST_TERMS_EXPANDED:
        return multiply(store, one, other)
    result = ZERO
    for first in range(term_count(store, one)):
        for second in range(term_count(store, other)):
            each = multiply(store, term(store, one, first), term(store, other, second))
            result = add(store, result, each)
    return result


@routine
def regauged(store: Store, value: Value) -> Value:
    """A sum with a sign, a term, or a term's divisors taken out of all its terms."""
    part, number = term(store, value, below(store.rng, term_count(store, value)))
    way = below(store.rng, 4)
    for index in range(factor_count(store, part) if way else 0):
        base, exponent = factor(store, part, index)
        if not exponent.imag and (way > 1 or exponent.real < 0):
            collect(store, base, exponent)
    outside = close_product(store), MINUS if number.real < 0 and way % 3 == 0 else 1 + 0j
    if outside[0] == ONE:
        return scaled(add(store, scaled(value, outside[1]), ZERO), outside[1])
    inside = multiplied_out(store, value, power(store, outside, MINUS))
    return multiply(store, outside, inside)


@routine
def with_square_completed(store: Store, value: Value) -> Value:
    """a^2 + 2 a b + b^2 becomes (a + b)^2, where three terms have just those numbers."""
    count = term_count(store, value)
    for first in range(count):
        for second in range(first + 1, count):
            for third in range(count):
                one, other = term(store, value, first), term(store, value, second)
                cross = term(store, value, third)
                if third in (first, second):
                    continue
                if not abs(cross[1].real ** 2 / (4 * one[1].real * other[1].real) - 1) < 1e-10:
                    continue
                if multiply(store, one, other)[0] == multiply(store, cross, cross)[0]:
                    for each in (one, other, cross):
                        value = add(store, value, scaled(each, MINUS))
                    ratio = scaled(divide(store, cross, one), 0.5 + 0j)
                    return add(store, value, multiply(store, one, _cleared_square(store, ratio)))
    return value


@inline
def _cleared_square(store: Store, ratio: Value) -> Value:
    for index in range(factor_count(store, ratio[0])):
        base, exponent = factor(store, ratio[0], index)
        collect(store, base, complex(max(-exponent.real, 0.0), exponent.imag))
    divisor = close_product(store), 1 + 0j
    root = divide(store, add(store, divisor, multiply(store, ratio, divisor)), divisor)
    return power(store, root, 2 + 0j)


@routine
def loosened(store: Store, value: Value, exponents: bool, count: int) -> Value:
    """A term with a free coefficient, perhaps free exponents, and a power of more variables."""
    part, number = as_factor(store, value)
    for index in range(count):
        each = close(store, VARIABLE, store.variables[index])
        part = multiply(store, (part, 1 + 0j), power(store, (each, 1 + 0j), 1e-9 + 1j))[0]
    for index in range(factor_count(store, part)):
        base, exponent = factor(store, part, index)
        is_rate = kind(store, base) == EXP or kind(store, base) == POW
        may_vary = store.positive[base] or exponent.real % 1 != 0
        free = is_rate or (exponents and may_vary)
        collect(store, base, complex(exponent.real, 1.0) if free else exponent)
    return close_product(store), complex(number.real, 1.0)
