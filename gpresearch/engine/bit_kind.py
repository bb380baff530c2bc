"""Bit strings, as the engine sees them."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gpresearch.bits import CROSSOVERS, MUTATIONS, BitFlip
from gpresearch.bits.strings import count_alleles
from gpresearch.core.errors import SettingsError
from gpresearch.core.population import Generation
from gpresearch.core.settings import at_key
from gpresearch.core.tables import Rows, Table
from gpresearch.engine.individuals import Individual
from gpresearch.engine.kind import Chances, Variations
from gpresearch.engine.operators import Choice, choose
from gpresearch.engine.settings import Algorithm, Tracking
from gpresearch.problems import BitProblem
from gpresearch.schemata.bit_theory import BitLaws, BitTheory
from gpresearch.schemata.panel import BitPanel
from gpresearch.schemata.pattern import Schema, census, most_schemata, standard_panel
from gpresearch.trees.bloat import BloatControl

MAX_POPULATION_BITS = 2**36
MAX_READING_BITS = 2**33


DEFAULTS = {"selection": "tournament", "crossover": "one_point", "mutation": "bit_flip"}


class BitKind:
    name = "bits"
    uses_globals = False
    make_individual = Individual

    def __init__(self, problem: BitProblem, algorithm: Algorithm) -> None:
        self._problem, self._length, self.space = problem, problem.length, problem.space
        self.algorithm = algorithm.with_defaults(DEFAULTS)
        for key in ("max_size", "max_depth", "bloat_control", "initialization"):
            if getattr(algorithm, key) is not None:
                raise SettingsError("this is for trees, but the problem has bit strings.", key)

    def control(self, selection: Choice) -> BloatControl:
        return BloatControl()

    def variations(self) -> Variations:
        algorithm = self.algorithm
        if algorithm.population * self._length > MAX_POPULATION_BITS:
            raise SettingsError(
                f"{algorithm.population:,} strings of {self._length:,} bits pass the limit of "
                f"{MAX_POPULATION_BITS // 2**33} GB for a population. Use fewer.",
                "population",
            )
        with at_key("crossover"):
            crossover = choose("crossover", algorithm.crossover, CROSSOVERS)
        with at_key("mutation"):
            mutation = choose("mutation", algorithm.mutation, MUTATIONS)
        mutation, rate = self._with_rate(mutation, algorithm.mutation_rate)
        chance = 1.0 if algorithm.mutation_probability is None else algorithm.mutation_probability
        # One bit has nowhere to be cut, and DEAP's crossovers raise on it.
        crossing = 0.0 if self._length == 1 and crossover.stock else algorithm.crossover_rate
        resolved = {"mutation_rate": rate, "mutation_probability": chance}
        return Variations(crossover, crossing, mutation, chance, resolved)

    def _with_rate(self, mutation: Choice, asked: float | None) -> tuple[Choice, float | None]:
        """Hand the rate per bit to whatever takes one, and refuse two different rates."""
        law, takes_rate = mutation.law, mutation.accepts("indpb")
        own = law.rate if law and law.rate is not None else mutation.arguments.get("indpb")
        if asked is not None and (own not in (None, asked) or not (law or takes_rate)):
            why = "takes no indpb" if own is None else f"already has a rate of {own}"
            raise SettingsError(
                f"this is the chance for one bit, but the mutation {why}. Leave it out; the "
                "chance that a string is mutated at all (DEAP's mutpb) is mutation_probability.",
                "mutation_rate",
            )
        rate = next(each for each in (own, asked, 1 / self._length) if each is not None)
        if takes_rate:
            mutation = replace(mutation, arguments={"indpb": rate} | mutation.arguments)
        elif not mutation.is_foreign and mutation.operator.rate is None:
            mutation = replace(
                mutation, operator=mutation.operator.model_copy(update={"rate": rate})
            )
        if law:
            mutation = replace(mutation, law=BitFlip(rate=rate))
        return mutation, rate if law else None

    def panel(self, tracking: Tracking) -> BitPanel | None:
        population = self.algorithm.population
        if tracking.inactive_nodes:
            raise SettingsError(
                "this is for trees, but the problem has bit strings.", "inactive_nodes"
            )
        patterns, limit = tracking.track, most_schemata(self._length)
        if patterns is None:
            patterns = self._problem.building_blocks
            if not (patterns or tracking.all_to_order):
                patterns = standard_panel(self._length)
        if len(patterns) > limit:
            raise SettingsError(f"at most {limit:,} schemata can be tracked.", "track")
        with at_key("track"):
            named = tuple(Schema(pattern, self._length) for pattern in patterns)
        if not (named or tracking.all_to_order):
            return None
        with at_key("all_to_order"):
            panel = _panel(named, self._length, tracking.all_to_order)
        if len(panel) * population > MAX_READING_BITS:
            raise SettingsError(
                f"{len(panel):,} schemata in {population:,} individuals pass the limit of "
                f"{MAX_READING_BITS:,} for their product. Track fewer."
            )
        return panel

    def replays_unasked(self, has_laws: bool) -> bool:
        return has_laws

    def theory(
        self, panel: BitPanel, variations: Variations, universal: bool, sums: bool
    ) -> BitTheory:
        crossover, mutation = variations.crossover.law, variations.mutation.law
        laws = BitLaws(
            masks=crossover and crossover.masks(self._length),
            crossover_rate=variations.crossover_chance,
            flip_rate=mutation and mutation.rate,
            mutation_probability=variations.mutation_chance,
            universal=universal,
        )
        return BitTheory(panel, laws, self.algorithm.population, self.algorithm.pool)

    def profile(self, tracking: Tracking, chances: Chances | None) -> "BitProfile":
        return BitProfile(self._length, detailed=tracking.track != [] or tracking.all_to_order > 0)

    def describe(self, best: Any) -> dict[str, Any]:
        return {}


@lru_cache(maxsize=2)
def _panel(named: tuple[Schema, ...], length: int, all_to_order: int) -> BitPanel:
    """Cached, as the configurations of a study often share one large census."""
    return BitPanel(list(dict.fromkeys([*named, *map(Schema, census(length, all_to_order))])))


class BitProfile:
    """Diversity in each generation and, if `detailed`, the frequency of ones at each locus."""

    def __init__(self, length: int, detailed: bool) -> None:
        self._ones = Rows((length,), np.int32)
        self._unrecorded = None if detailed else np.empty(length, np.int32)
        self._diversity: list[float] = []
        self._size = 1

    def observe(self, now: Generation) -> None:
        ones = self._ones.add() if self._unrecorded is None else self._unrecorded
        self._diversity.append(count_alleles(now.population.genomes.words, ones))
        self._size = len(now.population.score)

    def tables(self) -> dict[str, Table]:
        ones = self._ones.stacked()
        generations, length = ones.shape
        return {
            "generations": {"diversity": np.array(self._diversity)},
            "alleles": {
                "generation": np.repeat(np.arange(generations, dtype=np.int32), length),
                "locus": np.tile(np.arange(length, dtype=np.int32), generations),
                "frequency": ones.ravel() / self._size,
            },
        }
