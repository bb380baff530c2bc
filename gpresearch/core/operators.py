"""What the loop asks of a crossover and a mutation, whatever the genome."""

from abc import abstractmethod
from typing import Any, ClassVar

from gpresearch.core.population import Lineage
from gpresearch.core.registry import Part
from gpresearch.core.rng import Rng


class Variation(Part):
    """An operator that turns a mating pool into children, slot for slot."""

    has_law: ClassVar[bool] = True

    @abstractmethod
    def __call__(self, rng: Rng, pool: Any, lineage: Lineage, chance: float) -> Any:
        """Apply the operator with this chance: to each pair of neighbours, or to each child.

        The pool is the loop's own copy of the parents, so its memory may be reused.
        """
