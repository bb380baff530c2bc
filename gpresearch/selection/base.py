"""What a selection scheme is."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.population import Population
from gpresearch.core.registry import Part, Registry
from gpresearch.core.rng import Rng
from gpresearch.core.settings import AnyCase
from gpresearch.selection.wheel import spin_independently, spin_once, wheel_of


class Selection(Part):
    """Picks parents. Its law is `chances`, and whether picks are independent of each other."""

    has_law: ClassVar[bool] = True
    needs: ClassVar[str] = ""
    """What it must see besides scores: the errors on single `cases`, or `sizes`."""

    @abstractmethod
    def chances(self, population: Population) -> Floats:
        """For each individual, the chance that one pick takes it."""

    @property
    def universal(self) -> bool:
        """Whether all picks come from one spin of the wheel, which makes mates dependent."""
        return False

    def __call__(self, rng: Rng, population: Population, count: int) -> Ints:
        """The indices of `count` parents, in mating order."""
        chances = self.chances(population)
        if self.universal:
            return spin_once(rng, *wheel_of(chances, count), count)
        return spin_independently(rng, chances, count)


class WheelSelection(Selection):
    """A scheme that lays its chances out on a wheel, which can be spun in two ways."""

    sampling: Annotated[Literal["roulette", "sus"], AnyCase] = "roulette"
    """`roulette` spins for each parent; `sus` spins once, with evenly spaced pointers."""

    @property
    def universal(self) -> bool:
        return self.sampling == "sus"


SELECTIONS = Registry("selection", Selection)  # type: ignore[type-abstract]
