"""What each symbol means arithmetically, as a table for the kernels that fit and rewrite trees."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpresearch.core.arrays import Ints
from gpresearch.core.jit import integer
from gpresearch.trees.grammar import Grammar, Symbol
from gpresearch.trees.interpreter import interpreter_for

# Columns of `code`. From SLOPES on stands the address of the derivative by each argument.
ARITY, ADDRESS, COLUMN, ROLE, SLOPES = range(5)
NO_SLOPE, UNIT_SLOPE = 0, 1

# A FREE number is open to fitting: it is an ephemeral constant. A FIXED one is a literal.
OTHER, VARIABLE, FREE, FIXED = map(integer, range(4))
ADD, SUB, MUL, DIV, NEG, SQUARE, SQRT, POW = map(integer, range(4, 12))
EXP, LOG, SIN, COS, TANH, ASIN, ATAN = map(integer, range(12, 19))
ROLE_COUNT = 19

NAMES = "add sub mul div neg square sqrt pow exp log sin cos tanh asin atan"
ROLE_OF = {name: ADD + index for index, name in enumerate(NAMES.split())}


class Roles(NamedTuple):
    code: Ints
    """A row for each symbol."""
    ops: Ints
    """The symbol for each role, or -1; and after those, the symbol for each variable."""


@lru_cache(maxsize=32)
def roles_in(grammar: Grammar) -> Roles:
    basics = interpreter_for(grammar).code
    code = np.zeros((len(basics), SLOPES + max(basics[:, ARITY].max(), 2)), np.int64)
    code[:, :ROLE], ops = basics, np.full(ROLE_COUNT + len(grammar.labels), -1)
    for op, symbol in enumerate(grammar.symbols):
        ours = grammar.compiled_as(symbol, packed=False) if symbol.arguments else None
        role = code[op, ROLE] = ROLE_OF.get(ours.name, OTHER) if ours else _plain_role(symbol)
        ops[ROLE_COUNT + symbol.column if role == VARIABLE else role] = op
        for argument, slope in ours.compiled_slopes.items() if ours else ():
            code[op, SLOPES + argument] = slope.address if slope else UNIT_SLOPE
    return Roles(code, ops)


def _plain_role(symbol: Symbol) -> int:
    if symbol.arguments:
        return OTHER
    if symbol.column >= 0:
        return VARIABLE
    return FREE if symbol.is_ephemeral else FIXED
