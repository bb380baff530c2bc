"""A tree as Python source. It follows the tree step by step, and so rounds as `predict` does."""

import ast
from functools import cache

import sympy
from sympy.printing.numpy import NumPyPrinter

from gpresearch.trees import PRIMITIVES, Tree


class _Filling(ast.NodeTransformer):
    def __init__(self, arguments: list[ast.expr]) -> None:
        self._arguments = {f"_{index}": each for index, each in enumerate(arguments)}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._arguments.get(node.id, node)


@cache
def _template(name: str, arity: int) -> str:
    """A call on _0, _1, ... A function of the user's is called by its name."""
    holes = [sympy.Symbol(f"_{index}") for index in range(arity)]
    if name not in PRIMITIVES:
        return f"numpy.vectorize({name})({', '.join(map(str, holes))})"
    return str(NumPyPrinter().doprint(PRIMITIVES[name].symbolic(sympy, *holes)))


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def python_source(tree: Tree) -> str:
    """A function `formula(X)`. Columns' names appear only as quoted comments."""
    columns, features = tree.columns(), tree.grammar.labels
    steps = [f"x{at} = X[:, {at}]  # {features[at]!r}" for at in columns]
    stack: list[ast.expr] = []
    for node in reversed(tree):
        if not node.arity:
            stack.append(_parsed(node.format()))
            continue
        template, arguments = _template(node.name, node.arity), []
        for index in range(node.arity):
            argument = stack.pop()
            if template.count(f"_{index}") > 1 and not isinstance(
                argument, ast.Name | ast.Constant
            ):
                steps.append(f"step{len(steps)} = {ast.unparse(argument)}")
                argument = _parsed(f"step{len(steps) - 1}")
            arguments.append(argument)
        stack.append(_Filling(arguments).visit(_parsed(template)))
    result = ast.unparse(stack[0])
    steps.append(f"return {result}" if columns else f"return numpy.full(len(X), {result})")
    body = "".join(f"    {line}\n" for line in ("X = numpy.asarray(X, float)", *steps))
    imports = "import functools\n" * ("functools." in body) + "import numpy\n"
    return f"{imports}\n\ndef formula(X):\n{body}"
