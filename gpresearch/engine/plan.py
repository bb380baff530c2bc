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
from gpresearch.core.settings import at_key
from gpresearch.core.usercode import with_paths
from gpresearch.core.userfiles import load_file
from gpresearch.engine import loop, steps
from gpresearch.engine.bit_kind import BitKind
from gpresearch.engine.individuals import Individuals
from gpresearch.engine.kind import Kind
from gpresearch.engine.operators import Choice, choose
from gpresearch.engine.settings import TABLES, Algorithm, Stop, Tracking
from gpresearch.problems import PROBLEMS, BitProblem, Problem
from gpresearch.schemata.tracker import Theory
from gpresearch.selection import SELECTIONS

DEFAULT_REPLAYS = 32
MAX_SCHEMA_ROWS = 30_000_000


def kind_of(problem: Problem) -> Kind:
    if isinstance(problem, BitProblem):
        return BitKind(problem)
    raise SettingsError(f"{type(problem).__name__} should derive from BitProblem.", "problem")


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
        self.problem, self.algorithm, self.tracking = problem, algorithm, tracking
        self.stop = stop.bounded()
        self.kind = kind_of(problem)
        ours = Individuals(self.kind.make_individual, problem.minimizes)
        self.individuals = Individuals(make_individual or ours.make, problem.minimizes)
        with at_key("algorithm"):
            with at_key("selection"):
                self.selection = choose("selection", algorithm.selection, SELECTIONS)
            self.variations = self.kind.variations(algorithm)
            self._operators: dict[str, Any] = {}
            for choice in self.choices:
                with at_key(choice.role):
                    runnable = choice.runnable(problem.space, ours, self.individuals)
                self._operators[choice.role] = runnable
        if stop.evaluations and stop.evaluations < algorithm.population:
            raise SettingsError(
                f"{stop.evaluations} do not pay for the first population of "
                f"{algorithm.population}. Allow more, or use a smaller population.",
                "stop.evaluations",
            )
        with at_key("schemata"):
            self.panel = self.kind.panel(tracking, algorithm.population)
        rows = len(self.panel.names) * self.stop.sure_generations(algorithm) if self.panel else 0
        if rows > MAX_SCHEMA_ROWS:
            raise SettingsError(
                f"one run would record {rows:,} rows (schemata times generations), and the limit "
                f"is {MAX_SCHEMA_ROWS:,}. Track fewer schemata, or stop sooner.",
                "schemata",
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
        """Replaying Python code is slow, so it is not done for schemata that nobody asked for."""
        tracking = self.tracking
        if tracking.replays is not None:
            return tracking.replays
        wanted = tracking.track or tracking.all_to_order or self.problem.building_blocks
        return DEFAULT_REPLAYS if wanted or all(each.law for each in self.choices) else 0

    @cached_property
    def theory(self) -> Theory:
        universal = bool(self.selection.law and self.selection.law.universal)
        return self.kind.theory(self.panel, self.algorithm, self.variations, universal)

    def toolbox(self, by_law: bool = False) -> Toolbox:
        """The steps of the loop.

        With `by_law`, an operator that has a law gives way to our own operator of that law, so
        that replaying this toolbox tests the claim and does not repeat its faults.
        """
        select, mate, mutate = (
            (by_law and each.law) or self._operators[each.role] for each in self.choices
        )
        # Bound methods are quicker to call than the objects themselves.
        toolbox = Toolbox()
        toolbox.register("select", select.__call__)
        toolbox.register("mate", mate.__call__, chance=self.variations.crossover_chance)
        toolbox.register("mutate", mutate.__call__, chance=self.variations.mutation_chance)
        toolbox.register("breed", loop.breed, toolbox, self.algorithm.children)
        toolbox.register("evaluate", steps.Evaluation(self.problem).__call__)
        toolbox.register("survive", steps.replace_parents, self.algorithm.elites)
        return toolbox

    def spec(self) -> dict[str, Any]:
        """The tables of a study file that give this plan, with every default filled in."""
        algorithm = dict(self.algorithm) | self.variations.resolved
        algorithm |= {each.role: each.spec() for each in self.choices}
        tracking = dict(self.tracking) | {"replays": self.replays}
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
    return "+".join(sorted(load_file(path).hashes.values()))
