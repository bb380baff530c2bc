"""A checked configuration, ready to be run with any seed."""

import copy
import hashlib
import json
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from deap.base import Toolbox

from gpresearch.core.errors import SettingsError
from gpresearch.core.population import Learner
from gpresearch.core.settings import at_key
from gpresearch.core.usercode import hashes_of, with_paths
from gpresearch.engine import loop, steps
from gpresearch.engine.bit_kind import BitKind
from gpresearch.engine.individuals import Individuals
from gpresearch.engine.kind import Kind
from gpresearch.engine.operators import Choice, choose
from gpresearch.engine.settings import TABLES, Algorithm, Stop, Tracking
from gpresearch.engine.tree_kind import TreeKind
from gpresearch.problems import PROBLEMS, Problem, StringProblem, TreeProblem
from gpresearch.schemata.tracker import Theory
from gpresearch.selection import SELECTIONS
from gpresearch.selection.sound import AmongTheSound

DEFAULT_REPLAYS = 32
MAX_SCHEMA_ROWS = 30_000_000
MAX_CASE_ERRORS = 2**27


def kind_of(problem: Problem, algorithm: Algorithm) -> Kind:
    with at_key("algorithm"):
        if isinstance(problem, StringProblem):
            return BitKind(problem, algorithm)
        if isinstance(problem, TreeProblem):
            return TreeKind(problem, algorithm)
    raise SettingsError("a problem should derive from BitProblem or TreeProblem.", "problem")


class Plan:
    """Every mistake in the settings is found here, before anything runs.

    `make_individual` is the class of the individuals that users' operators and results get.
    """

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        stop: Stop,
        tracking: Tracking,
        make_individual: Callable[[list[Any]], Any] | None = None,
    ) -> None:
        self.problem, self.tracking, self.stop = problem, tracking, stop.bounded()
        self.kind = kind_of(problem, algorithm)
        self.algorithm = algorithm = self.kind.algorithm
        ours = Individuals(self.kind.make_individual, problem.minimizes)
        self.individuals = Individuals(make_individual or ours.make, problem.minimizes)
        with at_key("algorithm"):
            with at_key("selection"):
                self.selection = choose("selection", algorithm.selection, SELECTIONS)
                self._check_needs()
            with at_key("bloat_control"):
                self.control = self.kind.control(self.selection)
            self.variations = self.kind.variations()
            self._operators: dict[str, Any] = {}
            for choice in self.choices:
                with at_key(choice.role):
                    runnable = choice.runnable(self.kind.space, ours, self.individuals)
                self._operators[choice.role] = runnable
        _, self.selection_law = self._in_full(self._operators["selection"])
        if stop.evaluations and stop.evaluations < algorithm.population:
            raise SettingsError(
                f"{stop.evaluations} do not pay for the first population of "
                f"{algorithm.population}. Allow more, or use a smaller population.",
                "stop.evaluations",
            )
        with at_key("schemata"):
            self.panel = self.kind.panel(tracking)
        rows = len(self.panel.names) * self.stop.sure_generations(algorithm) if self.panel else 0
        if rows > MAX_SCHEMA_ROWS:
            raise SettingsError(
                f"one run would record {rows:,} rows (schemata times generations), and the limit "
                f"is {MAX_SCHEMA_ROWS:,}. Track fewer schemata, or stop sooner.",
                "schemata",
            )

    def _in_full(self, select: Any) -> tuple[Any, Any]:
        """A selection with all that goes round it, and the law of the whole."""
        select, law = self.control.selection(select, self.selection.law)
        if self.kind.name == "trees":
            return AmongTheSound(select), law and AmongTheSound(law)
        return select, law

    @property
    def _needs(self) -> str:
        return getattr(self.selection.operator, "needs", "")

    def _check_needs(self) -> None:
        cases, name = self.problem.case_count, getattr(self.selection.operator, "name", "")
        if self._needs == "sizes" and self.kind.name != "trees":
            raise SettingsError(f"{name} trades fitness against size, so it is for trees.")
        if self._needs == "cases" and not cases:
            raise SettingsError(
                f"{name} needs a problem with cases: regression, parity or multiplexer."
            )
        if self._needs == "cases" and cases * self.algorithm.population > MAX_CASE_ERRORS:
            raise SettingsError(
                f"{name} keeps an error for each individual and case, and at most "
                f"{MAX_CASE_ERRORS:,} of them. Use fewer rows, or a smaller population."
            )

    @classmethod
    def from_spec(cls, spec: Mapping[str, Any]) -> "Plan":
        """A plan from the tables of a study file."""
        if "problem" not in spec:
            raise SettingsError('required, for example: [problem] name = "onemax".', "problem")
        with at_key("problem"):
            problem = PROBLEMS.build(spec["problem"])
        tables: list[Any] = []
        for name, model in TABLES.items():
            with at_key(name):
                tables.append(model(**spec.get(name, {})))
        return cls(problem, *tables)

    def until(self, generation: int) -> "Plan":
        """The same plan, stopping at this generation and for no other reason."""
        plan = copy.copy(self)
        plan.stop = Stop(generations=generation)
        return plan

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self.selection, self.variations.crossover, self.variations.mutation

    @property
    def runs_user_code(self) -> bool:
        return self.problem.runs_user_code or any(each.is_foreign for each in self.choices)

    @property
    def replays(self) -> int:
        """Where replay is slow, it is not done for schemata that nobody asked for."""
        tracking = self.tracking
        if tracking.replays is not None:
            return tracking.replays
        wanted = tracking.track or tracking.all_to_order or self.problem.building_blocks
        return (
            DEFAULT_REPLAYS
            if wanted or self.kind.replays_unasked(all(each.law for each in self.choices))
            else 0
        )

    @cached_property
    def theory(self) -> Theory:
        return self.theory_for(self.panel)

    def theory_for(self, panel: Any) -> Theory:
        universal = bool(self.selection_law and self.selection_law.universal)
        sums = bool(self.replays or self.tracking.track)
        return self.kind.theory(panel, self.variations, universal, sums)

    def toolbox(self, by_law: bool = False, learner: Learner | None = None) -> Toolbox:
        """The steps of the loop.

        With `by_law`, an operator that has a law gives way to our own operator of that law, so
        that replaying this toolbox tests the claim and does not repeat its faults.
        """
        select, mate, mutate = (
            (by_law and each.law) or self._operators[each.role] for each in self.choices
        )
        if self.selection_law is None:
            # Duels go into our own tournament but in front of any other, so it is no stand-in.
            select = self._operators["selection"]
        select, _ = self._in_full(select)
        # Bound methods are quicker to call than the objects themselves.
        toolbox = Toolbox()
        toolbox.register("select", select.__call__)
        toolbox.register("mate", mate.__call__, chance=self.variations.crossover_chance)
        toolbox.register("mutate", mutate.__call__, chance=self.variations.mutation_chance)
        toolbox.register("breed", loop.breed, toolbox, self.algorithm.children)
        by_case = self._needs == "cases"
        evaluate = (
            steps.Learning(self.problem, learner, self.control, by_case)
            if learner
            else steps.Evaluation(self.problem, self.control, by_case)
        )
        toolbox.register("evaluate", evaluate.__call__)
        toolbox.register(
            "survive", steps.replace_parents, self.algorithm.elites, self.control.admission()
        )
        return toolbox

    def spec(self) -> dict[str, Any]:
        """The tables of a study file that give this plan, with every default filled in."""
        algorithm = dict(self.algorithm) | self.variations.resolved
        algorithm |= {each.role: each.spec() for each in self.choices}
        if self.kind.name == "trees":
            algorithm["bloat_control"] = self.control.spec()
        tracking = dict(self.tracking) | {
            "replays": self.replays,
            "inactive_nodes": self.tracking.inactive_nodes or None,
        }
        if self.tracking.track is not None:
            tracking["track"] = [str(pattern) for pattern in self.tracking.track]
        tables = {
            "problem": self.problem.spec(),
            "algorithm": algorithm,
            "stop": dict(self.stop),
            "schemata": tracking,
        }
        return {
            name: {key: value for key, value in table.items() if value is not None}
            for name, table in tables.items()
        }

    @cached_property
    def _identity(self) -> str:
        """The settings, with the user's files standing in by their contents, not their place."""
        return json.dumps(with_paths(self.spec(), _digest_of_code), sort_keys=True, default=repr)

    def run_id(self, seed: int, context: str = "") -> str:
        """A hash of the configuration and the seed."""
        return hashlib.sha256(f"{self._identity}{seed}/{context}".encode()).hexdigest()[:16]


def _digest_of_code(path: Path) -> str:
    return "+".join(sorted(hashes_of(path).values()))
