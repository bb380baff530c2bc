"""Constants, derivatives and the normal form, against NumPy, SciPy and SymPy."""

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from gpresearch.algebra.library import _cheapest_sets
from gpresearch.algebra.sparse import pursue
from gpresearch.algebra.translation import STANDARD
from gpresearch.algebra.workbench import Workbench
from gpresearch.core.jit import BLOCK_SIGNATURE
from gpresearch.core.rng import stream
from gpresearch.fitting import constants
from gpresearch.fitting.fitter import AS_IT_IS, Effort
from gpresearch.fitting.sample import sample_of
from gpresearch.fitting.shapes import Shapes, shapes_of
from gpresearch.forms.reading import EXPAND, FREE_COEFFICIENTS, FREE_EXPONENTS, SHUFFLE, WIDEN_ALL
from gpresearch.problems import Regression
from gpresearch.regression.printing import exact_number
from gpresearch.trees import PRIMITIVES, Tree, TreeSpace
from gpresearch.trees.nodes import Limits
from gpresearch.trees.roles import FIXED, FREE, roles_in

X = np.random.default_rng(0).uniform([1, 1, -2], 3, (300, 3))
NOISE = np.random.default_rng(1).normal(size=len(X))
EVERYTHING = [*STANDARD, "neg", "abs", "max", "protected_div"]


def bench_for(y, primitives=EVERYTHING, weights=None, inputs=X):
    problem = Regression(inputs, y, primitives)
    return problem, Workbench(problem.grammar, sample_of(inputs, y, weights, 2048))


def fixed(trees):
    ops = roles_in(trees.grammar).ops
    trees.nodes["op"][trees.nodes["op"] == ops[FREE]] = ops[FIXED]
    return trees


def numbers(trees):
    return trees.nodes["value"][trees.nodes["op"] == roles_in(trees.grammar).ops[FREE]]


def test_powers_and_inverse_angles_agree_with_the_c_library():
    rng = np.random.default_rng(2)
    special = [0.0, 1, -1, 2, -2, 0.5, -0.5, 3, 7, 8, -9, 40, np.inf, -np.inf]
    bases, exponents = (each.ravel() for each in np.meshgrid(special, special[:-2]))
    bases = np.concatenate((bases, 10 ** rng.uniform(-9, 9, 9000), rng.uniform(-3, 3, 9000)))
    exponents = np.concatenate((exponents, rng.uniform(-9, 9, 9000), rng.integers(-12, 13, 9000)))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            PRIMITIVES["pow"](bases, exponents), bases**exponents, rtol=1e-13
        )
        np.testing.assert_allclose(PRIMITIVES["atan"](bases), np.arctan(bases), rtol=7e-16)
        np.testing.assert_allclose(PRIMITIVES["asin"](bases), np.arcsin(bases), rtol=7e-16)
    assert PRIMITIVES["pow"](-2, 3) == -8


@pytest.mark.parametrize(
    ("name", "argument"), [(name, at) for name in PRIMITIVES for at in PRIMITIVES[name].slopes]
)
def test_every_slope_is_sympys_derivative(name, argument):
    primitive, rng = PRIMITIVES[name], np.random.default_rng(3)
    symbols = sympy.symbols("a b", real=True)[: primitive.arity]
    values, above = rng.uniform(0.1, 0.9, (primitive.arity, 50)), rng.normal(size=50)
    derivative = primitive.symbolic(sympy, *symbols).diff(symbols[argument])
    ours, given = above.copy(), [above, primitive(*values), *values]
    if slope := primitive.compiled_slopes[argument]:
        addresses = np.array([each.ctypes.data for each in given])
        BLOCK_SIGNATURE(slope.address)(ours.ctypes.data, addresses.ctypes.data, 50)
    np.testing.assert_allclose(ours, above * sympy.lambdify(symbols, derivative)(*values), 1e-12)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        (
            "div(mul(2.0, pow(x0, 1.0)), add(x1, 1.0))",
            lambda c: c[0] * X[:, 0] ** c[1] / (X[:, 1] + c[2]),
        ),
        (
            "add(mul(2.0, exp(mul(0.1, x0))), mul(0.1, sin(mul(0.9, x1))))",
            lambda c: c[0] * np.exp(c[1] * X[:, 0]) + c[2] * np.sin(c[3] * X[:, 1]),
        ),
        (  # max has no slope of its own
            "max(mul(1.0, x0), mul(0.7, x1))",
            lambda c: np.maximum(c[0] * X[:, 0], c[1] * X[:, 1]),
        ),
    ],
)
def test_the_fit_reaches_scipys_weighted_optimum(text, function):
    weights = np.random.default_rng(4).uniform(0.2, 3, len(X))
    start = numbers(Regression(X, NOISE, EVERYTHING).space.pack([text]))
    y = function(start * 1.3) + 0.02 * NOISE
    problem, bench = bench_for(y, weights=weights)
    fits = bench.fit(problem.space.pack([text]), Effort(30, 30))
    best = least_squares(lambda c: (function(c) - y) * np.sqrt(weights), start, xtol=1e-14)
    assert fits.loss[0] == pytest.approx(2 * best.cost / weights.sum(), rel=2e-4)
    ours = np.average((function(numbers(fits.trees)) - y) ** 2, weights=weights)
    assert fits.loss[0] == pytest.approx(ours, rel=1e-12)


def test_linear_scaling_is_the_least_squares_line():
    y = 3 * X[:60, 0] ** 2 - 20 + NOISE[:60]
    problem, bench = bench_for(y, inputs=X[:60])
    scaled = bench.fitter.scaled(problem.space.pack(["square(x0)"]))
    np.testing.assert_allclose(numbers(scaled)[::-1], np.polyfit(X[:60, 0] ** 2, y, 1))


@pytest.mark.parametrize(
    ("exponent", "expected"), [(2.0, "mul(square(x0), x1)"), (1.9, "mul(pow(x0, 1.899")]
)
def test_a_constant_snaps_only_where_the_data_cannot_tell(exponent, expected):
    problem, bench = bench_for(X[:, 0] ** exponent * X[:, 1] + 0.01 * NOISE)
    rough = problem.space.pack(["add(0.1, mul(1.2, mul(pow(x0, 1.7), pow(x1, 0.8))))"])
    found = bench.settled(bench.fit(rough, Effort(30, 30))).trees.text(0)
    assert found.startswith(expected)


def test_closed_forms_are_what_sympy_makes_of_them():
    for value in list(constants.closed_forms())[::7]:
        assert float(exact_number(-value)) == pytest.approx(-value, rel=1e-15)
    assert exact_number(1 / (4 * np.pi)) == 1 / (4 * sympy.pi)
    assert exact_number(8.314).is_Float
    assert exact_number(np.pi + 1e-13).is_Float


@pytest.mark.parametrize(
    ("text", "is_hazard"),
    [
        ("div(x1, add(x0, 0.5))", False),
        ("add(x1, div(1e-9, sub(x0, 2.0001)))", True),
        ("add(x1, div(1e-9, square(sub(x0, 2.0001))))", True),
        ("add(x1, mul(1e-9, pow(x2, -1.0)))", True),
        ("div(sub(x0, x1), log(div(x0, x1)))", False),  # the singularity is removable
    ],
)
def test_a_pole_inside_the_ranges_counts_against_a_formula(text, is_hazard):
    inputs = np.vstack((X, [0.9, 3.2, 0.1]))
    problem, bench = bench_for(inputs[:, 1] * 3, inputs=inputs)
    fits = bench.fit(problem.space.pack([text]), AS_IT_IS)
    assert (fits.misfit[0] - np.log(fits.loss[0]) > np.log(1.29)) == is_hazard


@pytest.mark.parametrize("primitives", [EVERYTHING, ["add", "mul", "div", "sqrt"]])
@pytest.mark.parametrize(
    "mode", [None, EXPAND, SHUFFLE, FREE_COEFFICIENTS + FREE_EXPONENTS + WIDEN_ALL]
)
@given(seed=st.integers(0, 2**32))
def test_rewriting_keeps_a_formulas_values(primitives, mode, seed):
    problem, bench = BENCHES[len(primitives)]
    trees = TreeSpace(problem.grammar, Limits(40, 17)).random(stream(seed, "test"), 30)
    trees = fixed(trees) if seed % 2 else trees
    before = problem.interpreter.outputs(trees, X[:20])
    nudged = problem.interpreter.outputs(trees, X[:20] * (1 + 1e-9 * np.array([1, -2, 3])))
    if mode is None:
        rewritten = bench.simplifier.shortest(trees, tries=5)
        assert (rewritten.totals(bench.fitter.nats) <= trees.totals(bench.fitter.nats) + 1e-6).all()
    else:
        rewritten = bench.simplifier.reshaped(trees, mode, [0, 1])
    after = problem.interpreter.outputs(rewritten, X[:20])
    with np.errstate(all="ignore"):
        tame = (abs(before) < 1e6).all(axis=1) & (abs(nudged - before) < 1e-7).all(axis=1)
        same = np.isclose(after, before, rtol=1e-4, atol=1e-4).all(axis=1)
    # Freeing the numbers of x - x rightly changes what its root or logarithm is.
    assert (tame & ~same).sum() <= (2 if mode and mode > SHUFFLE else 0)


BENCHES = {
    len(each): bench_for(X[:, 0], each) for each in (EVERYTHING, ["add", "mul", "div", "sqrt"])
}


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("mul(x0, mul(exp(x1), exp(neg(x1))))", 1),
        ("div(pow(x0, x2), pow(x1, x2))", 5),
        ("sub(log(x0), log(x1))", 4),
        ("add(mul(x0, x1), mul(x2, x0))", 5),
        ("add(sub(square(x0), mul(2, mul(x0, x1))), square(x1))", 4),
        ("div(x0, add(1, div(x1, x0)))", 6),
        ("sqrt(square(x2))", 3),  # x2 can be negative
        ("sqrt(square(x0))", 1),
    ],
)
def test_the_shortest_form_is_found_and_sympy_agrees(text, size):
    problem, bench = BENCHES[len(EVERYTHING)]
    short = bench.simplifier.shortest(fixed(problem.space.pack([text])), tries=30)
    signs = {
        sympy.Symbol(f"x{i}"): sympy.Symbol(f"x{i}", positive=i < 2 or None, real=True)
        for i in range(3)
    }
    gap = Tree.of(problem.grammar, short.lists()[0]).sympy() - problem.tree(text).sympy()
    assert short.sizes[0] == size
    assert sympy.simplify(sympy.expand_power_base(gap.xreplace(signs))) == 0


def test_a_shape_is_fitted_once_whatever_its_constants_and_order():
    problem, bench = BENCHES[len(EVERYTHING)]
    texts = ["add(mul(2.5, x0), x1)", "add(x1, mul(x0, 0.3))", "add(mul(2.5, x1), x0)"]
    shapes, seen = shapes_of(bench.simplifier.shortest(problem.space.pack(texts))), Shapes()
    assert seen.new_among(shapes).tolist() == [0, 2]
    seen.remember(shapes[:1])
    assert seen.new_among(shapes).tolist() == [2]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 3)), min_size=1, max_size=8))
def test_the_cheapest_products_are_those_of_brute_force(items):
    items = tuple(sorted((float(cost), owner) for cost, owner in items))
    subsets = (
        [items[i] for i in range(len(items)) if mask >> i & 1] for mask in range(1, 2 ** len(items))
    )
    costs = [sum(c for c, _ in each) for each in subsets if len({o for _, o in each}) == len(each)]
    assert _cheapest_sets(items, 12)[1].tolist() == sorted(costs)[:12]


def test_the_sparse_fit_finds_planted_columns_that_greed_alone_misses():
    rng = np.random.default_rng(5)
    columns = rng.normal(size=(500, 80))
    target = 2 * columns[3] - 1.5 * columns[70] + columns[400] + 7
    columns[9] = target + 0.6 * rng.normal(size=80)  # the best single column, and a wrong one
    found = pursue(columns.astype(np.float32), np.ones(500), np.ones((1, 80)), target, 4, 3)
    best = next(each for each in found if len(each.chosen) == 3)
    assert found[1].chosen == [9]
    assert best.chosen == [3, 70, 400]
    np.testing.assert_allclose([*best.coefficients, *best.always], [2, -1.5, 1, 7], rtol=1e-6)
