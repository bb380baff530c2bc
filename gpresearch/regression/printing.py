"""A formula for people to read. Nothing is simplified here, so nothing can hang."""

import keyword
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from gpresearch.fitting.constants import closed_form
from gpresearch.trees import PRIMITIVES

_RESERVED = {"pi", "Abs", "Min", "Max", "Piecewise", *PRIMITIVES}


def exact_number(value: float) -> Any:
    """A closed form, such as 1/(4 pi), if the float is one, and is not as short in decimals."""
    if value.is_integer() and abs(value) < 1e9:
        return sympy.Integer(value)
    if (found := closed_form(value)) is None:
        return _decimal(value)
    ratio, power, root, base = found
    is_plain = ratio.denominator in (2, 4, 8) and ratio.numerator < 10
    if float(f"{value:.4g}") == value and not is_plain:
        return _decimal(value)
    constant = sympy.log(base) if base else sympy.pi
    number = sympy.Rational(ratio.numerator, ratio.denominator) * constant**power
    return (sympy.sqrt(number) if root else number) * (1 if value > 0 else -1)


def _decimal(value: float) -> Any:
    """SymPy prints 15 digits unless it is told that there are more."""
    return sympy.Float(value) if float(f"{value:.15g}") == value else sympy.Float(value, 17)


class _Text(StrPrinter):
    def _print_Float(self, number: Any) -> str:
        # A product of two constants can lie beyond the floats.
        return (
            repr(float(number))
            if 1e-300 < abs(number) < 1e300
            else str(super()._print_Float(number))
        )

    def _print_Xor(self, formula: Any) -> str:
        return f"Xor({', '.join(map(self._print, formula.args))})"  # ^ reads as a power

    def _print_Exp1(self, _number: Any) -> str:
        return "exp(1)"  # E may be a column

    def _print_Symbol(self, symbol: Any) -> str:
        name = str(symbol.name)
        is_plain = name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED
        return name if is_plain else "`" + name.replace("`", "``") + "`"


def as_text(formula: Any) -> str:
    """With every digit. A name that is no plain word stands in backticks."""
    return str(_Text().doprint(formula))
