"""What the engine needs to know about one kind of genome."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gpresearch.core.arrays import Floats
from gpresearch.core.population import Generation, Population, Space
from gpresearch.core.tables import Table
from gpresearch.engine.operators import Choice
from gpresearch.engine.settings import Algorithm, Tracking
from gpresearch.schemata.tracker import Panel, Theory
from gpresearch.trees.bloat import BloatControl

Chances = Callable[[Population], Floats]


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
    """Joins one problem's kind of genome to the engine, for one `[algorithm]`."""

    name: str
    uses_globals: bool
    """Whether it draws from `random`."""
    algorithm: Algorithm
    """With this kind's defaults filled in."""

    @property
    def space(self) -> Space: ...

    @property
    def make_individual(self) -> Callable[[list[Any]], Any]: ...

    def control(self, selection: Choice) -> BloatControl: ...

    def variations(self) -> Variations: ...

    def panel(self, tracking: Tracking) -> Panel | None: ...

    def replays_unasked(self, has_laws: bool) -> bool:
        """Whether replay is cheap enough for schemata that nobody named."""

    def theory(self, panel: Any, variations: Variations, universal: bool, sums: bool) -> Theory:
        """`sums` says whether costly exact sums are wanted."""

    def profile(self, tracking: Tracking, chances: Chances | None) -> Profile: ...

    def describe(self, best: Any) -> dict[str, Any]:
        """Further columns of `runs`, about the first of these genomes."""
