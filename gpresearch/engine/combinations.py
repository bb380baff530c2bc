"""Parts that each make sense, but not together."""

from typing import TYPE_CHECKING

from gpresearch.core.errors import SettingsError
from gpresearch.core.rng import stream
from gpresearch.problems import Problem
from gpresearch.selection import RandomPairs, Tournament
from gpresearch.selection.replacement import Crowding, SteadyState

if TYPE_CHECKING:
    from gpresearch.engine.plan import Plan

MAX_CASE_ERRORS = 2**27
MAX_SHARING = 100_000


def refuse_nonsense(plan: "Plan") -> None:
    """Raises a `SettingsError` whose key is one of `[algorithm]`."""
    for check in (_selection, _replacement, _sharing, _local_search, _problem):
        check(plan)
    refuse_misuse(plan.problem, plan.algorithm.ensemble, plan.algorithm.polish)


def _refuse(key: str, is_wrong: object, reason: str) -> None:
    if is_wrong:
        raise SettingsError(reason, key)


def _selection(plan: "Plan") -> None:
    cases, name = plan.problem.case_count, getattr(plan.selection.operator, "name", "")
    _refuse(
        "selection",
        plan.needs == "sizes" and not plan.kind.has_sizes,
        f"{name} trades fitness against size, so it is for trees.",
    )
    _refuse(
        "selection",
        plan.needs == "cases" and not cases,
        f"{name} needs a problem with cases: regression, parity or multiplexer.",
    )
    _refuse(
        "selection",
        plan.needs == "cases"
        and cases * max(plan.algorithm.population, plan.brood.size) > MAX_CASE_ERRORS,
        f"{name} keeps an error for each individual and case, and at most "
        f"{MAX_CASE_ERRORS:,} of them. Use fewer rows, or a smaller population.",
    )


def _ignores_fitness(plan: "Plan") -> bool:
    law = plan.selection.law
    return isinstance(law, RandomPairs) or (isinstance(law, Tournament) and law.size == 1)


def _replacement(plan: "Plan") -> None:
    replacement, control = plan.algorithm.replacement, plan.control.name
    if replacement.name == "generational":
        return
    crowds, brood = isinstance(replacement, Crowding), plan.brood
    _refuse(
        "replacement.children",
        replacement.name == "comma"
        and brood.size == brood.population
        and not brood.kept
        and _ignores_fitness(plan),
        "every child would survive, and parents are picked at random, so nothing selects. Breed "
        "more, or name a selection.",
    )
    _refuse(
        "selection",
        crowds and not isinstance(plan.selection.operator, RandomPairs),
        'crowding mates everyone once, at random. Leave this out, or set it to "random_pairs".',
    )
    _refuse(
        "bloat_control",
        control in ("pareto", "operator_equalisation"),
        f"{control} decides who survives, and so does {replacement.name} replacement. Choose one.",
    )
    _refuse(
        "bloat_control",
        (plan.control.acts_on and _ignores_fitness(plan))
        or (crowds and control == "double_tournament"),
        f"{control} acts on the choice of parents, which is random here. Use dynamic_limit.",
    )
    _refuse(
        "bloat_control",
        control == "tarpeian" and isinstance(replacement, SteadyState),
        "tarpeian compares a child with the mean size of its brood, and a step has too few. "
        "Use double_tournament or a parsimony.",
    )


def _sharing(plan: "Plan") -> None:
    if not (sharing := plan.algorithm.sharing):
        return
    _refuse(
        "sharing",
        plan.needs == "cases" or _ignores_fitness(plan),
        "it changes the fitness by which parents are chosen, and this selection never looks at "
        "that. Name another, such as roulette or a tournament.",
    )
    _refuse(
        "sharing",
        plan.deme_sizes[0] > MAX_SHARING,
        f"it compares every two individuals, so the limit is {MAX_SHARING:,} of them. Use fewer, "
        "or islands, or crowding.",
    )
    _refuse(
        "sharing.radius",
        sharing.on == "genomes" and sharing.radius < 1,
        "this counts loci or nodes, so under 1 it reaches no neighbour. Raise it; or, for a "
        'share of the range of decoded values, add on = "values".',
    )
    _refuse(
        "sharing.on",
        sharing.on == "values"
        and plan.problem.positions(plan.kind.space.random(stream(0, "sample"), 1)) is None,
        "this problem's genomes do not stand for numbers. Share on genomes.",
    )


def _local_search(plan: "Plan") -> None:
    if not plan.algorithm.local_search:
        return
    _refuse(
        "local_search.mutation",
        getattr(plan.move.operator, "name", "") == "hamming",
        "a climber has no two parents to measure. Use one_flip or bit_flip.",
    )
    _refuse(
        "bloat_control",
        plan.control.name == "tarpeian",
        "tarpeian leaves trees unevaluated, and local_search would then climb from nowhere. "
        "Use another control.",
    )


def _problem(plan: "Plan") -> None:
    algorithm, problem = plan.algorithm, plan.problem
    for key in ("local_search", "baseline", "islands"):
        _refuse(
            key,
            problem.learns and getattr(algorithm, key),
            f"{problem.name} improves its children from one archive of its own. Leave this out, "
            "or use the problem regression.",
        )
    if problem.is_relative and plan.stop.stagnation:
        raise SettingsError(
            f"in {problem.name} fitness is relative, so stop.stagnation has no best to go by."
        )
    stale = {
        "elites": algorithm.elites,
        "replacement": algorithm.replacement.name not in ("generational", "comma"),
        "local_search": algorithm.local_search,
        "baseline": plan.climbs_alone,
        "islands": plan.has_islands and algorithm.islands and algorithm.islands.migrants,
    }
    for key, is_used in stale.items():
        _refuse(
            key,
            problem.is_relative and is_used,
            f"in {problem.name} a fitness depends on the rest of its generation, and this would "
            "compare fitnesses from different company. Leave it out.",
        )


def refuse_misuse(problem: Problem, ensemble: object = None, polish: object = None) -> None:
    """Raises if a run's result cannot be used in this way."""
    _refuse(
        "ensemble",
        ensemble and not problem.predicts,
        "this problem's individuals predict nothing, so they cannot vote. To keep several of the "
        "best, use hall_of_fame.",
    )
    _refuse(
        "polish",
        polish and (problem.is_noisy or problem.is_relative or problem.learns),
        f"an individual of {problem.name} has no fixed fitness of its own to improve on.",
    )
