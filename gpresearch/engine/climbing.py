"""The settings of local search and of the baselines, which are mostly hill climbers."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from gpresearch.core.registry import Part, Registry
from gpresearch.core.settings import Count, Number, Probability


class LocalSearch(Part):
    """Each new individual tries a number of mutations in turn, and keeps any that is no worse."""

    positional = ("steps",)
    is_inherited: ClassVar[bool]
    steps: Annotated[Count, Field(le=1_000_000)] = 10
    """How many it tries. Each is an evaluation."""
    share: Annotated[Number, Field(gt=0, le=1)] = 1.0
    """The share of the new individuals that learn."""
    mutation: Any = None
    """What is tried. By default one_flip; for trees, the run's mutation."""

    def learners(self, individuals: int) -> int:
        return max(1, round(self.share * individuals))


LOCAL_SEARCHES = Registry("local search", LocalSearch)


@LOCAL_SEARCHES.register
class Lamarckian(LocalSearch):
    """Hill climbing whose result replaces the individual, and so is inherited."""

    name = "lamarckian"
    aliases = ("lamarck",)
    is_inherited = True


@LOCAL_SEARCHES.register
class Baldwinian(LocalSearch):
    """Hill climbing whose result only gives the individual its fitness."""

    name = "baldwinian"
    aliases = ("baldwin",)
    is_inherited = False


class Baseline(Part):
    """A simple search in place of the GA, with `population` evaluations in a generation."""

    climbs: ClassVar[bool] = True

    @property
    def move(self) -> Any:
        """A climber's mutation of strings."""
        return "one_flip"

    def settings(self, population: int) -> dict[str, Any]:
        """The keys of `[algorithm]` that leave the loop nothing else to do."""
        return {
            "selection": {"name": "tournament", "size": 1},
            "crossover": "none",
            "crossover_rate": 0.0,
            "mutation_probability": 0.0,
            "elites": 0,
            **({"population": 1} if self.climbs else {"immigrants": population}),
        }


BASELINES = Registry("baseline", Baseline)


@BASELINES.register
class RandomSearch(Baseline):
    """Every individual is drawn as those of the first generation are."""

    name = "random_search"
    aliases = ("random",)
    climbs = False


@BASELINES.register
class HillClimbing(Baseline):
    """Random-mutation hill climbing: flip one locus, and keep the result unless it is worse."""

    name = "rmhc"
    aliases = ("hill_climbing", "random_mutation_hill_climbing")


@BASELINES.register
class OnePlusOne(Baseline):
    """The (1+1) EA: flip each locus independently, and keep the result unless it is worse."""

    name = "one_plus_one"
    aliases = ("1+1", "(1+1)", "(1+1) ea", "one_plus_one_ea")
    rate: Probability | None = None
    """The chance for one locus. By default 1 / length."""

    @property
    def move(self) -> Any:
        return {"name": "bit_flip", "rate": self.rate}
