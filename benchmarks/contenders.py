"""gpresearch and Operon behind one interface, each on one thread."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sympy
from pyoperon.sklearn import SymbolicRegressor as Operon

import gpresearch as gr


class Answer(NamedTuple):
    predict: Callable[[Any], Any]
    formula: Any
    seconds: float


def ours(inputs: Any, target: Any, names: list[str], seconds: float, seed: int) -> Answer:
    model = gr.SymbolicRegressor(max_time=seconds, random_state=seed)
    model.fit(pd.DataFrame(inputs, columns=names), target)
    return Answer(model.model_.predict, model.sympy(), model.model_.seconds)


def operon(inputs: Any, target: Any, names: list[str], seconds: float, seed: int) -> Answer:
    """The best set-up that is known to us."""
    model = Operon(
        allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,tanh,constant,variable",
        objectives=["r2", "length"],
        population_size=1000,
        max_length=30,
        optimizer_iterations=5,
        local_search_probability=0.1,
        epsilon=1e-9,
        model_selection_criterion="mean_squared_error",
        max_time=round(seconds),
        generations=10**6,
        max_evaluations=10**9,
        n_threads=1,
        random_state=seed,
    )
    began = time.perf_counter()
    model.fit(np.asfortranarray(inputs), target)
    seconds, plain = time.perf_counter() - began, [f"v{index}" for index in range(len(names))]
    text = model.get_model_string(model.model_, precision=12, names=plain).replace("^", "**")
    formula = sympy.parse_expr(text, dict(zip(plain, map(sympy.Symbol, names), strict=True)))
    return Answer(lambda rows: model.predict(np.asfortranarray(rows)), formula, seconds)


CONTENDERS = {"gpresearch": ours, "Operon": operon}


def warm_up() -> None:
    inputs = np.random.default_rng(0).uniform(1, 2, (300, 3))
    ours(inputs, np.sin(1e4 * inputs[:, 0]), ["a", "b", "c"], 1.5, 0)
