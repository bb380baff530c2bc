"""Trees as nested tuples, `(name, child, ...)`, and their theory by brute force."""

import ast
import re
from fractions import Fraction
from itertools import product

from hypothesis import strategies as st


def read(text):
    def convert(node):
        if isinstance(node, ast.Call):
            return (node.func.id, *map(convert, node.args))
        return (ast.unparse(node),)

    names = text.replace("=", "ONE").replace("#", "ANY").removeprefix("...")
    return convert(ast.parse(names, mode="eval").body)


def write(tree):
    text = tree[0] + (f"({', '.join(map(write, tree[1:]))})" if tree[1:] else "")
    return re.sub("ANY", "#", re.sub("ONE", "=", text))


def trees(leaves=("x0", "x1"), functions=(("add", 2), ("mul", 2), ("neg", 1)), max_leaves=4):
    return st.recursive(
        st.sampled_from(leaves).map(lambda name: (name,)),
        lambda inner: st.one_of(st.tuples(st.just(name), *[inner] * n) for name, n in functions),
        max_leaves=max_leaves,
    )


def paths(tree):
    return [(), *((i, *path) for i in range(1, len(tree)) for path in paths(tree[i]))]


def at(tree, path):
    return at(tree[path[0]], path[1:]) if path else tree


def put(tree, path, branch):
    if not path:
        return branch
    return (*tree[: path[0]], put(tree[path[0]], path[1:], branch), *tree[path[0] + 1 :])


def size(tree):
    return len(paths(tree))


def depth(tree):
    return max(map(len, paths(tree)))


def fits(pattern, tree):
    if pattern[0] == "ANY":
        return True
    same = pattern[0] in ("ONE", tree[0]) and len(pattern) == len(tree)
    return same and all(map(fits, pattern[1:], tree[1:]))


def occurrences(text, tree):
    places = paths(tree) if text.startswith("...") else [()]
    return sum(fits(read(text), at(tree, path)) for path in places)


def common_region(a, b):
    if len(a) != len(b):
        return [()]
    return [(), *((i, *path) for i in range(1, len(a)) for path in common_region(a[i], b[i]))]


def point_chances(tree, kind):
    places = paths(tree)[kind == "subtree_below_root" :]
    if kind != "koza" or len(places) == 1:
        return {path: Fraction(1, len(places)) for path in places}
    leaves = [path for path in places if len(at(tree, path)) == 1]
    return {
        path: Fraction(1, 10 * len(leaves))
        if path in leaves
        else Fraction(9, 10 * (len(places) - len(leaves)))
        for path in places
    }


def offspring(a, b, kind, max_size=10**6, max_depth=10**4):
    """Every pair of children with its chance, repeats included."""
    if kind == "one_point":
        region = common_region(a, b)
        ways = [(path, path, Fraction(1, len(region))) for path in region]
    else:
        both = product(point_chances(a, kind).items(), point_chances(b, kind).items())
        ways = [(i, j, p * q) for (i, p), (j, q) in both]

    def within(child, parent):
        return child if size(child) <= max_size and depth(child) <= max_depth else parent

    return [
        (within(put(a, i, at(b, j)), a), within(put(b, j, at(a, i)), b), chance)
        for i, j, chance in ways
    ] or [(a, b, Fraction(1))]


def next_count(pattern, population, chances, kind, pc, **limits):
    """The mean and variance of the count among as many children."""
    one = both = Fraction(0)
    for (a, p), (b, q) in product(zip(population, chances, strict=True), repeat=2):
        crossed = [(x, y, pc * chance) for x, y, chance in offspring(a, b, kind, **limits)]
        for x, y, chance in [*crossed, (a, b, 1 - pc)]:
            first, second = (occurrences(pattern, child) > 0 for child in (x, y))
            one += p * q * chance * first
            both += p * q * chance * first * second
    pairs, odd = divmod(len(population), 2)
    return len(population) * one, 2 * pairs * (one + both - 2 * one**2) + odd * one * (1 - one)
