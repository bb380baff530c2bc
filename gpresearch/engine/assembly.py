"""A plan's parts, put together as the toolbox that the loop calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

from deap.base import Toolbox

from gpresearch.core.arrays import Ints
from gpresearch.core.population import Learner, Lineage, Population
from gpresearch.core.rng import Rng
from gpresearch.core.schedules import Rate, Schedule, any_scheduled, rate_at
from gpresearch.engine import loop, steps
from gpresearch.engine.plan import Plan
from gpresearch.selection.ranked import NOBODY
from gpresearch.trees.bloat import Admit


def toolbox_of(plan: Plan, by_law: bool = False, learner: Learner | None = None) -> Toolbox:
    """The steps of the loop, for one population.

    With `by_law`, an operator that has a law gives way to our own operator of that law, so
    that replaying this toolbox tests the claim and does not repeat its faults.
    """
    select, mate, mutate = (
        (by_law and each.law) or plan.operators[each.role] for each in plan.choices
    )
    if plan.selection_law is None:
        # Duels go into our own tournament but in front of any other, so it is no stand-in.
        select = plan.operators["selection"]
    variations, replacement = plan.variations, plan.algorithm.replacement
    # Bound methods are quicker to call than the objects themselves.
    toolbox = Toolbox()
    toolbox.register("select", plan.in_full(select)[0].__call__)
    toolbox.register("mate", _varying(mate, variations.crossover_chance))
    toolbox.register("mutate", _varying(mutate, variations.mutation_chance, variations.flip_rate))
    if not plan.brood.children:
        # All are immigrants, and no operator need cope with an empty pool.
        toolbox.register("select", _nobody)
        toolbox.mate = toolbox.mutate = _unvaried
    toolbox.register("immigrate", plan.kind.space.random)
    toolbox.register("breed", loop.breed, toolbox, plan.brood)
    toolbox.register("evaluate", _scoring(plan, learner))
    survive, admit = partial(replacement.__call__, kept=plan.brood.kept), plan.control.admission()
    toolbox.admit = admit
    toolbox.register("survive", partial(_admitted, admit, survive) if admit else survive)
    return toolbox


def climber_of(plan: Plan) -> steps.Climber:
    evaluation = steps.Evaluation(plan.problem, plan.control, plan.needs == "cases")
    return steps.Climber(evaluation, plan.runnable(plan.move).__call__)


def _varying(operator: Any, chance: Rate, flip_rate: Rate | None = None) -> Callable[..., Any]:
    if not any_scheduled(chance, flip_rate):
        return partial(operator.__call__, chance=chance)
    return partial(_on_schedule, operator, chance, flip_rate)


def _on_schedule(
    operator: Any, chance: Rate, flip_rate: Rate | None, rng: Rng, pool: Any, lineage: Lineage
) -> Any:
    generation = lineage.parents.generation
    if isinstance(flip_rate, Schedule):
        return operator.flip(rng, pool, flip_rate.at(generation), rate_at(chance, generation))
    return operator(rng, pool, lineage, rate_at(chance, generation))


def _nobody(_rng: Rng, _parents: Population, _count: int) -> Ints:
    return NOBODY


def _unvaried(_rng: Rng, pool: Any, _lineage: Lineage) -> Any:
    return pool


def _scoring(plan: Plan, learner: Learner | None) -> Callable[..., Population]:
    arguments, search = (
        (plan.problem, plan.control, plan.needs == "cases"),
        plan.algorithm.local_search,
    )
    if learner:
        return steps.Learning(*arguments, learner).__call__
    if search:
        return partial(climber_of(plan).as_local_search, search)
    if plan.climbs_alone:
        enough = plan.stop.target_score(plan.problem.minimizes)
        return partial(climber_of(plan).as_baseline, plan.costs.each, enough)
    return steps.Evaluation(*arguments).__call__


def _admitted(
    admit: Admit, survive: Admit, rng: Rng, lineage: Lineage, children: Population
) -> Population:
    return survive(rng, lineage, admit(rng, lineage, children))
