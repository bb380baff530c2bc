"""Where the parts of one formula are kept while it is rewritten. Equal parts are stored once.

A *part* is a list of entries, each an earlier part with a number: a sum's terms with their
coefficients, a product's factors with their exponents, or a function's arguments. A *value* is a
part and the number that multiplies it.

A number's imaginary part only says that it is free, that is, open to fitting. So `number == 1`
means fixed at 1, and whatever is computed from a free number is free.
"""

from typing import Any

import numpy as np

from gpresearch.core.intrinsics import bits_of
from gpresearch.core.jit import inline, integer, routine
from gpresearch.trees.grammar import MAX_SYMBOLS
from gpresearch.trees.roles import EXP, POW, ROLE_COUNT, VARIABLE

Value = tuple[int, complex]

SUM, PRODUCT = integer(-1), integer(-2)
"""Kinds of part. Any other kind is the role of a variable or a function."""
ONE = integer(0)
"""The empty product."""
NONE = integer(-1)

LARGEST_TREE = 1024
MOST_ARGUMENTS = 8
_PARTS, _ENTRIES, _SYMBOLS = 4 * LARGEST_TREE, 32 * LARGEST_TREE, MAX_SYMBOLS + 2

# One record, and not many arrays: a kernel then passes one pointer, and compiles far sooner.
STORE = np.dtype(
    [
        # For each symbol; a variable is `is_positive` if it is above zero on every row.
        *((name, np.int64, _SYMBOLS) for name in ("role", "arity", "address", "is_positive")),
        ("nats", np.float64, _SYMBOLS),
        ("ops", np.int64, ROLE_COUNT),
        # For each part. Its `key` depends on its shape alone, and puts entries in a set order.
        *((name, np.int64, _PARTS) for name in ("kind", "op", "first", "stop", "key")),
        *((name, np.int64, _PARTS) for name in ("positive", "written")),
        ("items", np.int64, _ENTRIES),
        ("numbers", np.complex128, _ENTRIES),
        # The entries from `closed` to `open` are those of the part being built.
        *((name, np.int64) for name in ("part_count", "closed", "open", "twig_count", "failed")),
        # For each node of the tree being read, and then of the tree being written.
        *((name, np.int64, LARGEST_TREE) for name in ("places", "in_sum", "read_parts", "stack")),
        ("read_numbers", np.complex128, LARGEST_TREE),
        ("twigs", np.int64, (_PARTS, 1 + MOST_ARGUMENTS)),
        ("twig_values", np.float64, _PARTS),
        # Room to call a primitive on one row.
        ("cells", np.float64, 1 + MOST_ARGUMENTS),
        ("pointers", np.int64, MOST_ARGUMENTS),
        # What the rewritings are asked to do.
        ("variables", np.int64, LARGEST_TREE),
        ("variable_count", np.int64),
        ("tolerance", np.float64),
        ("rng", np.uint64, (1,)),
    ],
    align=True,
)
Store = Any


@inline
def like(value: float, one: complex, other: complex) -> complex:
    return complex(value, max(one.imag, other.imag))


@inline
def times(one: complex, other: complex) -> complex:
    return like(one.real * other.real, one, other)


@inline
def magnitude(number: complex) -> complex:
    return complex(abs(number.real), number.imag)


@inline
def is_whole(number: complex) -> bool:
    return number.imag == 0 and number.real % 1 == 0


@inline
def scaled(value: Value, number: complex) -> Value:
    return value[0], times(value[1], number)


@inline
def kind(store: Store, part: int) -> int:
    return int(store.kind[part])


@inline
def entry(store: Store, part: int, index: int) -> Value:
    at = store.first[part] + index
    return store.items[at], store.numbers[at]


@inline
def entry_count(store: Store, part: int) -> int:
    return int(store.stop[part] - store.first[part])


@inline
def factor_count(store: Store, part: int) -> int:
    return entry_count(store, part) if kind(store, part) == PRODUCT else 1


@inline
def factor(store: Store, part: int, index: int) -> Value:
    """A base and its exponent. Whatever is no product is its own only factor."""
    return entry(store, part, index) if kind(store, part) == PRODUCT else (part, 1 + 0j)


@inline
def term_count(store: Store, value: Value) -> int:
    return entry_count(store, value[0]) if kind(store, value[0]) == SUM else 1


@inline
def term(store: Store, value: Value, index: int) -> Value:
    if kind(store, value[0]) != SUM:
        return value
    return scaled(entry(store, value[0], index), value[1])


@routine
def clear(store: Store) -> None:
    store.part_count = store.closed = store.open = store.twig_count = store.failed = 0
    close(store, PRODUCT, NONE)


@routine
def append(store: Store, item: int, number: complex) -> None:
    at = store.open
    if at == len(store.items) or not abs(number.real) < np.inf:
        store.failed = 1
    else:
        store.items[at], store.numbers[at], store.open = item, number, at + 1


@routine
def collect(store: Store, item: int, number: complex) -> None:
    """Add to the open part's entry for an item, keeping the entries in order and none at 0."""
    items, numbers, first, stop = store.items, store.numbers, store.closed, store.open
    for at in range(first, stop):
        if items[at] == item:
            number = like(numbers[at].real + number.real, numbers[at], number)
            for later in range(at + 1, stop):
                items[later - 1], numbers[later - 1] = items[later], numbers[later]
            store.open -= 1
            break
    if number.real != 0:
        append(store, item, number)
        at = store.open - 1
        while at > first and store.key[items[at - 1]] > store.key[items[at]]:
            items[at - 1], items[at] = items[at], items[at - 1]
            numbers[at - 1], numbers[at] = numbers[at], numbers[at - 1]
            at -= 1


@routine
def close(store: Store, role: int, op: int) -> int:
    """The part with the open entries."""
    items, numbers = store.items, store.numbers
    first, stop, key, positive = store.closed, store.open, role + 64 * op, True
    for at in range(first, stop):
        number, is_positive = numbers[at], store.positive[items[at]] > 0
        shape = store.key[items[at]] + (1 if number.imag else bits_of(number.real) >> 40)
        key = (key * 1_000_003 + shape + 7) & (2**40 - 1) | 2**40
        if role == SUM:
            positive &= is_positive and number.real > 0
        else:
            positive &= is_positive or number.real % 1 != 0
    if role >= 0:
        positive = POW <= role <= EXP or (role == VARIABLE and store.is_positive[op] > 0)
    elif first == stop:
        key = 2**41  # a sum's constant comes last
    for part in range(store.part_count):
        same = store.key[part] == key and store.stop[part] - store.first[part] == stop - first
        for at in range(first, stop if same else first):
            other = store.first[part] + at - first
            same &= items[at] == items[other] and numbers[at] == numbers[other]
        if same and store.kind[part] == role and store.op[part] == op:
            store.open = first
            return part
    part = store.part_count
    if part == _PARTS:
        store.open, store.failed = first, 1
        return ONE
    store.kind[part], store.op[part], store.first[part], store.stop[part] = role, op, first, stop
    store.key[part], store.positive[part] = key, positive
    store.part_count, store.closed = part + 1, stop
    return int(part)


@routine
def close_sum(store: Store) -> Value:
    first, count = store.closed, store.open - store.closed
    if count > 1:
        return close(store, SUM, NONE), 1 + 0j
    store.open = first
    return (store.items[first], store.numbers[first]) if count else (ONE, 0j)


@routine
def close_product(store: Store) -> int:
    first = store.closed
    if store.open == first + 1 and store.numbers[first] == 1:
        store.open = first
        return int(store.items[first])
    return close(store, PRODUCT, NONE)
