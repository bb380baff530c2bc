"""What the engine needs to know about one kind of genome."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gpresearch.core.population import Generation
from gpresearch.core.tables import Table
from gpresearch.engine.operators import Choice
from gpresearch.engine.settings import Algorithm, Tracking
from gpresearch.schemata.tracker import Panel, Theory


class Variations(NamedTuple):
    """A run's crossover and mutation, and the chance that each is applied."""

    crossover: Choice
    crossover_chance: float
    mutation: Choice
    mutation_chance: float
    resolved: dict[str, Any]
    """Keys of `[algorithm]` whose defaults depend on the genome, with their values."""


class Profile(Protocol):
    """Measures the genomes themselves in each generation."""

    def observe(self, now: Generation) -> None: ...

    def tables(self) -> dict[str, Table]:
        """Further columns for `generations`, and tables of its own."""


class Kind(Protocol):
    """Joins one problem's kind of genome to the engine."""

    @property
    def make_individual(self) -> Callable[[list[Any]], Any]: ...

    def variations(self, algorithm: Algorithm) -> Variations: ...

    def panel(self, tracking: Tracking, population: int) -> Panel | None: ...

    def theory(
        self, panel: Any, algorithm: Algorithm, variations: Variations, universal: bool
    ) -> Theory: ...

    def profile(self, detailed: bool) -> Profile: ...
