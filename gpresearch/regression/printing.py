"""A formula for people to read. Nothing is simplified here, so nothing can hang."""

import keyword
from typing import Any

import sympy
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.str import StrPrinter

from gpresearch.fitting.constants import closed_form
from gpresearch.trees import PRIMITIVES

_RESERVED = {"pi", "Abs", "Min", "Max", "Piecewise", *PRIMITIVES}


def exact_number(value: float) -> Any:
    """A closed form, such as 1/(4 pi), if the float is one, and is not as short in decimals."""
    if value.is_integer() and abs(value) < 1e9:
        return sympy.Integer(value)
    if (found := closed_form(value)) is None:
        return sympy.Float(value)
    ratio, power, root, base = found
    is_plain = ratio.denominator in (2, 4, 8) and ratio.numerator < 10
    if float(f"{value:.4g}") == value and not is_plain:
        return sympy.Float(value)
    constant = sympy.log(base) if base else sympy.pi
    number = sympy.Rational(ratio.numerator, ratio.denominator) * constant**power
    return (sympy.sqrt(number) if root else number) * (1 if value > 0 else -1)


class _Text(StrPrinter):
    def _print_Float(self, number: Any) -> str:
        return repr(float(number))

    def _print_Exp1(self, _number: Any) -> str:
        return "exp(1)"  # E may be a column

    def _print_Symbol(self, symbol: Any) -> str:
        name = str(symbol.name)
        is_plain = name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED
        return name if is_plain else "`" + name.replace("`", "``") + "`"


class _Python(NumPyPrinter):
    _print_Float = _Text._print_Float


def as_text(formula: Any) -> str:
    """With every digit. A name that is no plain word stands in backticks."""
    return str(_Text().doprint(formula))


def as_python(formula: Any, features: list[str]) -> str:
    """The source of a function of a matrix. Columns' names appear only as quoted comments."""
    used = {sympy.Symbol(name): column for column, name in enumerate(features)}
    used = {symbol: column for symbol, column in used.items() if symbol in formula.free_symbols}
    renamed = formula.xreplace({symbol: sympy.Symbol(f"x{at}") for symbol, at in used.items()})
    body = _Python({"allow_unknown_functions": True}).doprint(renamed)
    lines = [
        *(["import functools"] if "functools." in body else []),
        *("import numpy", "", "", "def formula(X):", "    X = numpy.asarray(X, float)"),
        *(f"    x{at} = X[:, {at}]  # {features[at]!r}" for at in used.values()),
        f"    return {body}" if used else f"    return numpy.full(len(X), {body})",
    ]
    return "\n".join(lines) + "\n"
