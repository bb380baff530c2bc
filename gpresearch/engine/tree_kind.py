"""Trees, as the engine sees them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from gpresearch.core.arrays import Ints
from gpresearch.core.errors import SettingsError
from gpresearch.core.population import Brood
from gpresearch.core.settings import at_key
from gpresearch.core.tables import Table
from gpresearch.engine.climbing import Baseline
from gpresearch.engine.kind import Chances, Variations
from gpresearch.engine.operators import Choice, choose
from gpresearch.engine.settings import Algorithm, Tracking
from gpresearch.engine.tree_profile import TreeProfile, pooled_profile
from gpresearch.problems import Flat, TreeProblem
from gpresearch.schemata.tree_panel import TreePanel
from gpresearch.schemata.tree_pattern import TreeSchema
from gpresearch.schemata.tree_theory import TreeLaws, TreeTheory
from gpresearch.selection import LinearRank, Tournament, Truncation
from gpresearch.trees import (
    BLOAT_CONTROLS,
    CROSSOVERS,
    INITIALIZATIONS,
    MUTATIONS,
    Tree,
    Trees,
    TreeSpace,
)
from gpresearch.trees.bloat import BloatControl, Pareto
from gpresearch.trees.nodes import Limits

DEFAULTS = {
    "population": 500,
    "selection": {"name": "tournament", "size": 7},
    "crossover": "koza",
    "crossover_rate": 0.9,
    "mutation": {"subtree": 2, "point": 1, "shrink": 1, "constant": 1},
    "max_size": 100,
    "max_depth": 17,
    "initialization": "ramped",
}
DEFAULT_MUTATION_RATE = 0.2

MAX_POPULATION_NODES = 2**29
MAX_TREE_SCHEMATA = 10_000


class TreeKind:
    name = "trees"
    has_sizes = True
    uses_globals = True  # ephemeral constants are drawn as DEAP draws them

    def __init__(self, problem: TreeProblem, algorithm: Algorithm) -> None:
        # Pareto's survival would bend a scheme that the user chose, or a study of bias.
        chosen = algorithm.selection or algorithm.sharing or algorithm.immigrants
        chosen = chosen or algorithm.replacement.name != "generational"
        plain = chosen or isinstance(problem, Flat)
        defaults = DEFAULTS | problem.defaults | {"bloat_control": "none" if plain else "pareto"}
        self._problem, self.algorithm = problem, algorithm.with_defaults(defaults)
        self.make_individual = partial(Tree.of, problem.grammar)
        limits = Limits(self.algorithm.max_size or 1, self.algorithm.max_depth or 0)
        with at_key("initialization"):
            initialization = INITIALIZATIONS.build(self.algorithm.initialization)
        self.space = TreeSpace(problem.grammar, limits, initialization)
        problem.check_space(self.space)
        largest = min(limits.size, initialization.largest(problem.grammar, limits))
        if self.algorithm.population * largest > MAX_POPULATION_NODES:
            raise SettingsError(
                f"the first population could pass the limit of {MAX_POPULATION_NODES:,} nodes. "
                "Use fewer or smaller trees.",
                "population",
            )

    def control(self, selection: Choice) -> BloatControl:
        scheme, spec = selection.law or selection.operator, self.algorithm.bloat_control
        needs, control = getattr(scheme, "needs", ""), BLOAT_CONTROLS.build(spec)
        if needs == "sizes":
            if control.name not in ("none", "pareto"):
                raise SettingsError("nsga2 is itself the pareto control. Use a tournament instead.")
            return Pareto()
        if control.acts_on and needs == "cases":
            raise SettingsError(
                f"{control.name} changes overall fitness, which {scheme.name} never looks at. "
                "Use double_tournament, tarpeian, dynamic_limit or operator_equalisation."
            )
        by_rank = isinstance(selection.law, Tournament | LinearRank | Truncation | None)
        if control.acts_on == "ranks" and not by_rank:
            raise SettingsError(
                f"{control.name} only ranks trees, but {scheme.name} needs amounts of fitness. "
                "Use tournament, linear_rank or truncation."
            )
        return control

    def move(self, mutation: Any, baseline: Baseline | None = None) -> Choice:
        spec = mutation or self.algorithm.mutation
        if isinstance(spec, Mapping) and "name" not in spec:
            spec = {"name": "mix", "weights": dict(spec)}
        with at_key("mutation"):
            move = choose("mutation", spec, MUTATIONS)
        if move.accepts("pset") and "pset" not in move.arguments:
            bound = partial(move.operator.call, pset=self._problem.pset)
            return replace(move, operator=replace(move.operator, call=bound))
        return move

    def variations(self, brood: Brood) -> Variations:
        algorithm, mutation = self.algorithm, self.move(None)
        with at_key("crossover"):
            crossover = choose("crossover", algorithm.crossover, CROSSOVERS)
        if crossover.stock and self._problem.grammar.is_typed:
            # DEAP's own draws from a set of types, whose order differs between processes.
            crossover = replace(crossover, operator=CROSSOVERS.build(crossover.stock.law))
        given = (algorithm.mutation_rate, algorithm.mutation_probability)
        rates = [each for each in given if each is not None]
        if rates and rates[0] != rates[-1]:
            raise SettingsError(
                "for trees this is the same as mutation_rate.", "mutation_probability"
            )
        rate = next(iter(rates), DEFAULT_MUTATION_RATE)
        resolved = {
            "mutation_rate": rate,
            "mutation_probability": None,
            "initialization": self.space.initialization.spec(),
        }
        return Variations(crossover, algorithm.crossover_rate, mutation, rate, resolved)

    def panel(self, tracking: Tracking) -> TreePanel | None:
        """With nothing named, a panel with no schemata: they are picked as the run goes."""
        if tracking.all_to_order:
            raise SettingsError(
                "a census is for bit strings; name schemata instead.", "all_to_order"
            )
        if tracking.inactive_nodes and not hasattr(self._problem, "inactive_nodes"):
            raise SettingsError(
                "this problem has no outputs to have an effect on.", "inactive_nodes"
            )
        if len(tracking.track or ()) > MAX_TREE_SCHEMATA:
            raise SettingsError(f"at most {MAX_TREE_SCHEMATA:,} schemata can be tracked.", "track")
        with at_key("track"):
            schemata = list(dict.fromkeys(map(TreeSchema, tracking.track or ())))
            return None if tracking.track == [] else TreePanel(schemata, self._problem.grammar)

    def replays_unasked(self, is_compiled: bool) -> bool:
        return False

    def theory(
        self, panel: TreePanel, variations: Variations, brood: Brood, universal: bool, sums: bool
    ) -> TreeTheory:
        crossover, mutation = variations.crossover.law, variations.mutation.law
        rates = variations.crossover_chance, variations.mutation_chance
        return TreeTheory(panel, TreeLaws(crossover, rates[0], mutation, rates[1], universal, sums))

    def profile(
        self, tracking: Tracking, chances: Chances | None, brood: Brood, for_pooling: bool
    ) -> TreeProfile:
        inactive = (
            getattr(self._problem, "inactive_nodes", None) if tracking.inactive_nodes else None
        )
        return TreeProfile(chances, brood, inactive, for_pooling)

    def pooled(self, parts: list[Any], sizes: Ints, tracking: Tracking) -> dict[str, Table]:
        return pooled_profile(parts, sizes)

    def describe(self, best: Trees) -> dict[str, Any]:
        modes = self._problem.primitive_modes
        return {
            "best_size": int(best.sizes[0]),
            "best_depth": int(best.depths[0]),
            "python_primitives": ", ".join(name for name in modes if modes[name] == "python"),
        }
