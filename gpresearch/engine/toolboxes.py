"""What a user's own DEAP toolbox says about a run."""

from typing import Any

from deap.base import Toolbox

from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.rng import globals_preserved, seed_globals, stream
from gpresearch.core.usercode import UserFunction, find_function
from gpresearch.problems import BitString, Problem

_ALIASES = {"selection": "select", "crossover": "mate", "mutation": "mutate"}


def operators_in(toolbox: Toolbox) -> dict[str, Any]:
    if not isinstance(toolbox, Toolbox):
        raise SettingsError(f"expected a deap.base.Toolbox, got {brief(toolbox)}.", "toolbox")
    return {key: vars(toolbox)[alias] for key, alias in _ALIASES.items() if alias in vars(toolbox)}


def first_population(toolbox: Toolbox, size: int, seed: int) -> list[Any] | None:
    """Individuals from the toolbox's `population` or `individual`, if it has either."""
    with globals_preserved():
        seed_globals(stream(seed, "initial"))
        if hasattr(toolbox, "population"):
            return list(toolbox.population(n=size))
        if hasattr(toolbox, "individual"):
            return [toolbox.individual() for _ in range(size)]
    return None


def problem_in(toolbox: Toolbox | None, sample: Any) -> Problem:
    """The problem that `toolbox.evaluate` poses on individuals like the sample."""
    if not hasattr(toolbox, "evaluate") or not hasattr(sample, "fitness"):
        raise SettingsError(
            "give a problem, or a toolbox with `evaluate` and a way to make DEAP individuals.",
            "problem",
        )
    evaluate, make = find_function(vars(toolbox)["evaluate"]), type(sample)
    fitness = UserFunction(lambda bits: evaluate.call(make(bits.tolist())), evaluate.reference)
    return BitString(length=len(sample), fitness=fitness, minimize=sample.fitness.weights[0] < 0)


def class_of(sample: Any, problem: Problem) -> type | None:
    """The class of a DEAP individual, once its fitness is seen to suit the problem."""
    if not hasattr(sample, "fitness"):
        return None
    weights = sample.fitness.weights
    if len(weights) != 1 or (weights[0] < 0) != problem.minimizes:
        wanted = "(-1.0,), as it is minimised" if problem.minimizes else "(1.0,), to be maximised"
        raise SettingsError(
            f"the individuals' fitness has weights {weights}, but the problem needs {wanted}."
        )
    return type(sample)
