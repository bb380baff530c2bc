"""The tables `[algorithm]`, `[stop]` and `[schemata]`, which are also the keywords of `evolve`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from gpresearch.core.errors import SettingsError
from gpresearch.core.settings import Count, Integer, Number, Probability, Settings
from gpresearch.schemata.pattern import Schema
from gpresearch.schemata.tree_pattern import TreeSchema
from gpresearch.trees.nodes import LARGEST_DEPTH, LARGEST_SIZE

DEFAULT_GENERATIONS = 100
# A target alone may never be reached.
GENERATIONS_FOR_A_TARGET = 100_000

Natural = Annotated[Integer, Field(ge=0)]
Seed = Annotated[Natural, Field(lt=2**63)]


class Algorithm(Settings):
    """How one generation is made from the last."""

    population: Annotated[Count, Field(le=100_000_000)] = 100
    """The number of individuals. For trees, by default 500."""
    selection: Any = None
    """A scheme, or a DEAP-style function. By default a tournament of 2; for trees, of 7."""
    crossover: Any = None
    """A crossover, or a DEAP-style function. By default one_point; for trees, koza."""
    crossover_rate: Probability = 0.7
    """The chance that a pair of parents is crossed. For trees, by default 0.9."""
    mutation: Any = None
    """A mutation, or a DEAP-style function. By default bit_flip; for trees, a mix."""
    mutation_rate: Probability | None = None
    """The chance that one bit flips (1 / length), or that a tree is mutated (0.2)."""
    mutation_probability: Probability | None = None
    """The chance that a string is handed to mutation at all: DEAP's mutpb. By default 1."""
    elites: Natural = 0
    """How many of the best pass unchanged into the next generation."""
    hall_of_fame: Count = 1
    """How many of the best distinct individuals ever seen are kept."""
    max_size: Annotated[Count, Field(le=LARGEST_SIZE)] | None = None
    """For trees: the most nodes. By default 100."""
    max_depth: Annotated[Natural, Field(le=LARGEST_DEPTH)] | None = None
    """For trees: the greatest depth, where a lone leaf has 0. By default 17."""
    bloat_control: Any = None
    """For trees. By default pareto; but none if a selection is given."""
    initialization: Any = None
    """For trees: how the first population is grown. By default ramped."""

    def with_defaults(self, defaults: dict[str, Any]) -> "Algorithm":
        """These settings, with a kind of genome's defaults for whatever was not given."""
        given = {key for key in self.model_fields_set if getattr(self, key) is not None}
        algorithm = self.model_copy(update={k: v for k, v in defaults.items() if k not in given})
        if algorithm.elites >= algorithm.population:
            raise SettingsError(
                f"{algorithm.elites} elites leave no room for children in a population of "
                f"{algorithm.population}. Use fewer.",
                "elites",
            )
        return algorithm

    @property
    def children(self) -> int:
        return self.population - self.elites

    @property
    def pool(self) -> int:
        """Parents come in pairs; with an odd number of children, the last sibling is dropped."""
        return self.children + self.children % 2


class Stop(Settings):
    """When a run ends: at the first rule to hold. With none, after 100 generations."""

    generations: Natural | None = None
    """The number of the last generation; the first is 0."""
    evaluations: Count | None = None
    """A budget. The run ends rather than start a generation that would pass it."""
    target: Number | None = None
    """A fitness to reach or beat. On its own, it is given 100,000 generations."""
    stagnation: Count | None = None
    """The number of generations without a new best."""
    seconds: Annotated[Number, Field(gt=0)] | None = None
    """Running time, compilation aside, checked after each generation."""

    def bounded(self) -> "Stop":
        """These rules, with a number of generations added if nothing else is sure to hold."""
        if self.model_dump(exclude={"target"}, exclude_none=True):
            return self
        limit = DEFAULT_GENERATIONS if self.target is None else GENERATIONS_FOR_A_TARGET
        return self.model_copy(update={"generations": limit})

    def sure_generations(self, algorithm: Algorithm) -> int:
        """How many generations the run will have, or 1 if it may end early."""
        if self.target is not None or self.stagnation or self.seconds:
            return 1
        limits = [] if self.generations is None else [self.generations]
        if self.evaluations:
            limits.append((self.evaluations - algorithm.population) // algorithm.children)
        return min(limits) + 1


def _as_list(patterns: Any) -> Any:
    return [patterns] if isinstance(patterns, str | Schema | TreeSchema) else patterns


class Tracking(Settings):
    """Which schemata are followed."""

    track: Annotated[list[Any] | None, BeforeValidator(_as_list)] = None
    """Patterns. By default the problem's building blocks, or else a few standard ones."""
    all_to_order: Natural = 0
    """Also track every schema up to this order."""
    replays: Annotated[Natural, Field(le=100_000)] | None = None
    """How often a generation is bred again where no law gives an expectation. By default 32."""
    inactive_nodes: bool = False
    """For trees: also record the share of nodes that have no effect on the output."""

    @model_validator(mode="after")
    def _enough_replays(self) -> Self:
        if self.replays == 1:
            raise SettingsError("a variance needs at least 2 replays; 0 turns them off.", "replays")
        return self


TABLES: dict[str, type[Settings]] = {"algorithm": Algorithm, "stop": Stop, "schemata": Tracking}
