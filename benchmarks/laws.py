"""Laws to recover: tables drawn from them, and the judgement of a formula."""

import csv
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import sympy

TEST_ROWS = 5000


def size_of(formula: Any) -> int:
    """Nodes in a tree of unary and binary functions, counted the same way for every tool.

    A constant is one node, as is a square, a root or a division.
    """
    if formula.is_number or formula.is_Symbol:
        return 1
    if formula.is_Add:
        parts = [-each if each.as_coeff_Mul()[0] == -1 else each for each in formula.args]
    elif formula.is_Mul:
        number, rest = formula.as_independent(*formula.free_symbols)
        parts = [1 / each if _is_divisor(each) else each for each in sympy.Mul.make_args(rest)]
        parts += [number] * (number != 1 or all(map(_is_divisor, sympy.Mul.make_args(rest))))
    elif _is_divisor(formula):
        parts = [sympy.S.One, 1 / formula]
    elif formula.is_Pow and formula.exp in (2, sympy.S.Half, 2.0):
        return 1 + size_of(formula.base)
    else:
        return 1 + sum(map(size_of, formula.args))
    return len(parts) - 1 + sum(map(size_of, parts))


def _is_divisor(part: Any) -> bool:
    return bool(part.is_Pow and part.exp.is_number and part.exp.is_negative)


@dataclass(frozen=True)
class Law:
    name: str
    text: str
    names: list[str]
    low: np.ndarray
    high: np.ndarray

    @cached_property
    def symbols(self) -> list[Any]:
        signs = ({"positive": True} if low >= 0 else {"real": True} for low in self.low)
        return [sympy.Symbol(name, **sign) for name, sign in zip(self.names, signs, strict=True)]

    @cached_property
    def formula(self) -> Any:
        return sympy.parse_expr(self.text, dict(zip(self.names, self.symbols, strict=True)))

    def draw(self, rng: np.random.Generator, rows: int, wide: bool = False) -> tuple[Any, Any]:
        """Wide ranges are 1.5 times as wide, but a positive variable stays above half its least."""
        margin = (self.high - self.low) / 4 * wide
        low = np.where(
            self.low >= 0, np.maximum(self.low - margin, self.low / 2), self.low - margin
        )
        inputs = rng.uniform(low, self.high + margin, (rows, len(low)))
        with np.errstate(all="ignore"):
            target = sympy.lambdify(self.symbols, self.formula, dummify=True)(*inputs.T)
        return inputs[np.isfinite(target)], target[np.isfinite(target)]

    def error(self, predict: Callable[[Any], Any], wide: bool) -> float:
        """The root mean squared error on new rows, as a share of the law's spread."""
        inputs, target = self.draw(np.random.default_rng(12345), TEST_ROWS, wide)
        with np.errstate(all="ignore"):
            return float(np.sqrt(np.mean((predict(inputs) - target) ** 2)) / target.std())

    def is_short(self, formula: Any) -> bool:
        return size_of(formula) <= 1.5 * size_of(self.formula) + 4

    def is_same(self, formula: Any, seconds: int = 20) -> bool:
        """Whether SymPy shows it to be this law, with decimals taken as equal to ten digits."""
        named = {sympy.Symbol(each.name): each for each in self.symbols}
        ours = formula.xreplace(named)
        if not ours.free_symbols <= set(self.symbols):
            return False

        def give_up(*_: object) -> None:
            raise TimeoutError

        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(seconds)
        try:
            with suppress(TimeoutError):
                return _are_equal(ours, self.formula)
            return False
        finally:
            signal.alarm(0)


def _are_equal(one: Any, other: Any) -> bool:
    exact = [sympy.nsimplify(each, rational=True) for each in (one, other)]
    for way in (sympy.expand, sympy.together, sympy.factor):
        if _normal(way(exact[0])) == _normal(way(exact[1])):
            return True
    for first, second in (exact, [each.rewrite(sympy.exp) for each in exact]):
        if sympy.simplify(first - second) == 0 or sympy.simplify(first / second) == 1:
            return True
    return False


def _normal(formula: Any) -> Any:
    """In decimals, with every bracket divided by one of its coefficients, and then rounded."""

    def rounded(part: Any) -> Any:
        numbers = part.atoms(sympy.Float)
        return part.xreplace({each: sympy.Rational(f"{float(each):.9e}") for each in numbers})

    def monic(part: Any) -> Any:
        if not part.args:
            return part
        part = part.func(*map(monic, part.args))
        if not (part.is_Mul or (part.is_Pow and part.exp.is_number)):
            return part
        scale, factors = sympy.Float(1), []
        for base, exponent in (each.as_base_exp() for each in sympy.Mul.make_args(part)):
            if base.is_Add and exponent.is_number:
                first = min(base.args, key=lambda term: str(rounded(term.as_coeff_Mul()[1])))
                lead = sympy.Float(abs(first.as_coeff_Mul()[0]))
                base, scale = (
                    sympy.Add(*(each / lead for each in base.args)),
                    scale * lead**exponent,
                )
            factors.append(base**exponent)
        return sympy.Mul(scale, *factors)

    return rounded(monic(formula.evalf()))


def read_laws(path: Path) -> list[Law]:
    laws = []
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            names, low, high = zip(
                *(each.split(":") for each in row["variables"].split()), strict=True
            )
            laws.append(
                Law(row["name"], row["formula"], list(names), *np.array([low, high], float))
            )
    return laws
