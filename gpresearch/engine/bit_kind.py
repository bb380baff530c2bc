"""Strings, as the engine sees them."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from gpresearch.bits import CROSSOVERS, MUTATIONS, BitFlip, BitSpace, HammingFlip
from gpresearch.bits.strings import BINARY
from gpresearch.core.arrays import Ints
from gpresearch.core.errors import SettingsError
from gpresearch.core.population import Brood
from gpresearch.core.schedules import Rate, Schedule
from gpresearch.core.settings import at_key
from gpresearch.core.tables import Table
from gpresearch.engine.bit_profile import BitProfile, pooled_profile
from gpresearch.engine.climbing import Baseline
from gpresearch.engine.individuals import Individual
from gpresearch.engine.kind import Chances, Variations
from gpresearch.engine.operators import Choice, choose
from gpresearch.engine.settings import Algorithm, Tracking
from gpresearch.problems import StringProblem
from gpresearch.schemata.bit_theory import BitLaws, BitTheory
from gpresearch.schemata.panel import BitPanel
from gpresearch.schemata.pattern import Schema, census, most_schemata, standard_panel
from gpresearch.trees.bloat import BloatControl

MAX_POPULATION_BITS = 2**36
MAX_READING_BITS = 2**33


DEFAULTS = {"selection": "tournament", "crossover": "one_point", "mutation": "bit_flip"}


class BitKind:
    name = "bits"
    has_sizes = uses_globals = False
    make_individual = Individual

    def __init__(self, problem: StringProblem, algorithm: Algorithm) -> None:
        self._problem, self._length, self.space = problem, problem.space.length, problem.space
        suited = problem.defaults
        if algorithm.mutation is not None or algorithm.mutation_rate is not None:
            # A problem's mutation may take no rate, and its rate may not suit another mutation.
            suited = {key: suited[key] for key in suited.keys() - {"mutation", "mutation_rate"}}
        self.algorithm = algorithm.with_defaults(DEFAULTS | suited)
        for key in ("max_size", "max_depth", "bloat_control", "initialization"):
            if getattr(algorithm, key) is not None:
                raise SettingsError("this is for trees, but the problem has bit strings.", key)

    def control(self, selection: Choice) -> BloatControl:
        return BloatControl()

    def variations(self, brood: Brood) -> Variations:
        algorithm, most = self.algorithm, max(self.algorithm.population, brood.size)
        if most * self._length * (1 if self.space.alphabet == BINARY else 8) > MAX_POPULATION_BITS:
            raise SettingsError(
                f"{most:,} strings of {self._length:,} {self.space.unit} "
                f"pass the limit of {MAX_POPULATION_BITS // 2**33} GB for a population. Use fewer.",
                "population",
            )
        with at_key("crossover"):
            crossover = self._suited(choose("crossover", algorithm.crossover, CROSSOVERS))
        mutation, rate = self._mutation(algorithm.mutation, algorithm.mutation_rate)
        chance = 1.0 if algorithm.mutation_probability is None else algorithm.mutation_probability
        # One bit has nowhere to be cut, and DEAP's crossovers raise on it.
        crossing = 0.0 if self._length == 1 and crossover.stock else algorithm.crossover_rate
        resolved = {"mutation_rate": rate, "mutation_probability": chance}
        return Variations(crossover, crossing, mutation, chance, resolved, rate)

    def move(self, mutation: Any, baseline: Baseline | None) -> Choice:
        return self._mutation(mutation or (baseline.move if baseline else "one_flip"))[0]

    def _suited(self, crossover: Choice) -> Choice:
        operator = crossover.operator
        return replace(
            crossover,
            operator=operator if crossover.is_foreign else operator.suited_to(self.space),
            law=crossover.law and crossover.law.suited_to(self.space),
        )

    def _mutation(self, spec: Any, asked: Rate | None = None) -> tuple[Choice, Rate | None]:
        """A mutation with its rate for one locus handed to it, and that rate if its law has one."""
        with at_key("mutation"):
            mutation = choose("mutation", spec, MUTATIONS)
            if mutation.stock and self.space.alphabet != BINARY:
                raise SettingsError("DEAP's mutFlipBit is for bits. Use bit_flip for any alphabet.")
        law, takes_rate = mutation.law, mutation.accepts("indpb")
        flips, is_ours = isinstance(law, BitFlip), isinstance(mutation.operator, BitFlip)
        own = law.rate if flips and law.rate is not None else mutation.arguments.get("indpb")
        if asked is not None and (own not in (None, asked) or not (flips or takes_rate)):
            why = (
                "takes no indpb"
                if mutation.is_foreign
                else f"{mutation.operator.name} sets its own"
            )
            raise SettingsError(
                "this is the chance for one bit, but the mutation "
                f"{why if own is None else f'already has a rate of {own}'}. Leave it out; the "
                "chance that a string is mutated at all (DEAP's mutpb) is mutation_probability.",
                "mutation_rate",
            )
        if isinstance(asked, Schedule):
            if not is_ours:
                raise SettingsError(
                    "only bit_flip can follow a schedule for one bit. Use it, or put the schedule "
                    "on mutation_probability.",
                    "mutation_rate",
                )
            return mutation, asked
        rate = next(each for each in (own, asked, 1 / self._length) if each is not None)
        if takes_rate:
            mutation = replace(mutation, arguments={"indpb": rate} | mutation.arguments)
        elif is_ours and mutation.operator.rate is None:
            mutation = replace(
                mutation, operator=mutation.operator.model_copy(update={"rate": rate})
            )
        return (replace(mutation, law=BitFlip(rate=rate)), rate) if flips else (mutation, None)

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
                patterns = standard_panel(self.space)
        if len(patterns) > limit:
            raise SettingsError(f"at most {limit:,} schemata can be tracked.", "track")
        with at_key("track"):
            named = tuple(
                Schema(pattern, self._length, self.space.alphabet) for pattern in patterns
            )
        if not (named or tracking.all_to_order):
            return None
        with at_key("all_to_order"):
            panel = _panel(named, self.space, tracking.all_to_order)
        if len(panel) * population > MAX_READING_BITS:
            raise SettingsError(
                f"{len(panel):,} schemata in {population:,} individuals pass the limit of "
                f"{MAX_READING_BITS:,} for their product. Track fewer."
            )
        return panel

    def replays_unasked(self, is_compiled: bool) -> bool:
        return is_compiled

    def theory(
        self, panel: BitPanel, variations: Variations, brood: Brood, universal: bool, sums: bool
    ) -> BitTheory:
        crossover, mutation = variations.crossover.law, variations.mutation.law
        by_distance = mutation.rates(self._length) if isinstance(mutation, HammingFlip) else None
        laws = BitLaws(
            masks=crossover and crossover.masks(self._length),
            crossover_rate=variations.crossover_chance,
            flip_rate=variations.flip_rate if by_distance is None else by_distance[0],
            mutation_probability=variations.mutation_chance,
            universal=universal,
            rates_by_distance=by_distance,
        )
        return BitTheory(panel, laws, brood)

    def profile(
        self, tracking: Tracking, chances: Chances | None, brood: Brood, for_pooling: bool
    ) -> BitProfile:
        return BitProfile(self.space, detailed=for_pooling or _wants_alleles(tracking))

    def pooled(self, parts: list[Any], sizes: Ints, tracking: Tracking) -> dict[str, Table]:
        return pooled_profile(self.space, parts, sizes, _wants_alleles(tracking))

    def describe(self, best: Any) -> dict[str, Any]:
        return {}


def _wants_alleles(tracking: Tracking) -> bool:
    return tracking.track != [] or tracking.all_to_order > 0


@lru_cache(maxsize=2)
def _panel(named: tuple[Schema, ...], space: BitSpace, all_to_order: int) -> BitPanel:
    """Cached, as the configurations of a study often share one large census."""
    counted = (Schema(each, space.length, space.alphabet) for each in census(space, all_to_order))
    return BitPanel(list(dict.fromkeys([*named, *counted])), space)
