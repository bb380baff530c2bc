"""What a user's own DEAP toolbox says about a run."""

from functools import partial
from typing import Any

from deap import gp
from deap.base import Toolbox

from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.rng import globals_preserved, seed_globals, stream
from gpresearch.core.usercode import UserFunction, find_function
from gpresearch.problems import BitString, Problem, Program
from gpresearch.trees import Tree

ALIASES = {"selection": "select", "crossover": "mate", "mutation": "mutate"}


def require_toolbox(toolbox: Any) -> None:
    if not isinstance(toolbox, Toolbox):
        raise SettingsError(f"expected a deap.base.Toolbox, got {brief(toolbox)}.", "toolbox")


def operators_in(toolbox: Toolbox) -> dict[str, Any]:
    require_toolbox(toolbox)
    return {key: vars(toolbox)[alias] for key, alias in ALIASES.items() if alias in vars(toolbox)}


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
    evaluate, minimize = find_function(vars(toolbox)["evaluate"]), sample.fitness.weights[0] < 0
    fitness = UserFunction(partial(_on_individual, evaluate.call, type(sample)), evaluate.reference)
    if not isinstance(sample, gp.PrimitiveTree):
        return BitString(length=len(sample), fitness=fitness, minimize=minimize)
    if (pset := pset_in(toolbox)) is None:
        raise SettingsError(
            "the toolbox shows no primitive set; pass problems.Program(pset, toolbox.evaluate).",
            "problem",
        )
    return Program(primitives=pset, fitness=fitness, minimize=minimize)


def pset_in(toolbox: Toolbox) -> gp.PrimitiveSetTyped | None:
    """The first primitive set that a function was registered with."""
    bound = (value for each in vars(toolbox).values() for value in _bound_values(each))
    return next((value for value in bound if isinstance(value, gp.PrimitiveSetTyped)), None)


def _bound_values(function: Any) -> list[Any]:
    return [*function.args, *function.keywords.values()] if isinstance(function, partial) else []


def _on_individual(evaluate: Any, make: type, genome: Any) -> Any:
    return evaluate(make(list(genome)))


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
    # Our own trees need their grammar, which the plan's class of individual supplies.
    return None if isinstance(sample, Tree) else type(sample)
