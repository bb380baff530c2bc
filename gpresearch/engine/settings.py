"""The tables `[algorithm]`, `[stop]` and `[schemata]`, which are also the keywords of `evolve`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from gpresearch.core.errors import SettingsError
from gpresearch.core.settings import Count, Integer, Number, Probability, Settings
from gpresearch.schemata.pattern import Schema

DEFAULT_GENERATIONS = 100
# A target alone may never be reached.
GENERATIONS_FOR_A_TARGET = 100_000

Natural = Annotated[Integer, Field(ge=0)]
Seed = Annotated[Natural, Field(lt=2**63)]


class Algorithm(Settings):
    """How one generation is made from the last."""

    population: Annotated[Count, Field(le=100_000_000)] = 100
    """The number of individuals."""
    selection: Any = "tournament"
    """A selection scheme, or a DEAP-style function."""
    crossover: Any = None
    """A crossover, or a DEAP-style function. By default one_point."""
    crossover_rate: Probability = 0.7
    """The chance that a pair of parents is crossed."""
    mutation: Any = None
    """A mutation, or a DEAP-style function. By default bit_flip."""
    mutation_rate: Probability | None = None
    """The chance that one bit flips. By default 1 / length."""
    mutation_probability: Probability | None = None
    """The chance that a string is handed to mutation at all: DEAP's mutpb. By default 1."""
    elites: Natural = 0
    """How many of the best pass unchanged into the next generation."""
    hall_of_fame: Count = 1
    """How many of the best distinct individuals ever seen are kept."""

    @model_validator(mode="after")
    def _room_for_children(self) -> Self:
        if self.elites >= self.population:
            raise SettingsError(
                f"{self.elites} elites leave no room for children in a population of "
                f"{self.population}. Use fewer.",
                "elites",
            )
        return self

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
    return [patterns] if isinstance(patterns, str | Schema) else patterns


class Tracking(Settings):
    """Which schemata are followed."""

    track: Annotated[list[Any] | None, BeforeValidator(_as_list)] = None
    """Patterns. By default the problem's building blocks, or else a small standard panel."""
    all_to_order: Natural = 0
    """Also track every schema up to this order."""
    replays: Annotated[Natural, Field(le=100_000)] | None = None
    """How often a generation is bred again where no law gives an expectation. By default 32."""

    @model_validator(mode="after")
    def _enough_replays(self) -> Self:
        if self.replays == 1:
            raise SettingsError("a variance needs at least 2 replays; 0 turns them off.", "replays")
        return self


TABLES: dict[str, type[Settings]] = {"algorithm": Algorithm, "stop": Stop, "schemata": Tracking}
