"""What the engine needs to know about one kind of genome."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gpresearch.core.arrays import Floats, Ints
from gpresearch.core.population import Brood, Generation, Population, Space
from gpresearch.core.schedules import Rate
from gpresearch.core.tables import Table
from gpresearch.engine.climbing import Baseline
from gpresearch.engine.operators import Choice
from gpresearch.engine.settings import Algorithm, Tracking
from gpresearch.schemata.tracker import Panel, Theory
from gpresearch.trees.bloat import BloatControl

Chances = Callable[[Population], Floats]


class Variations(NamedTuple):
    """A run's crossover and mutation, and the chance that each is applied."""

    crossover: Choice
    crossover_chance: Rate
    mutation: Choice
    mutation_chance: Rate
    resolved: dict[str, Any]
    """Keys of `[algorithm]` whose defaults depend on the genome, with their values."""
    flip_rate: Rate | None = None
    """The chance for one locus, where the mutation's law has one."""


class Profile(Protocol):
    """Measures the genomes themselves in each generation."""

    def observe(self, now: Generation) -> None: ...

    def tables(self) -> dict[str, Table]:
        """Further columns for `generations`, and tables of its own."""


class Kind(Protocol):
    """Joins one problem's kind of genome to the engine, for one `[algorithm]`."""

    name: str
    has_sizes: bool
    """Whether genomes differ in size, and so can bloat, and often fail."""
    uses_globals: bool
    """Whether it draws from `random`."""
    algorithm: Algorithm
    """With this kind's defaults filled in."""

    @property
    def space(self) -> Space: ...

    @property
    def make_individual(self) -> Callable[[list[Any]], Any]: ...

    def control(self, selection: Choice) -> BloatControl: ...

    def variations(self, brood: Brood) -> Variations: ...

    def move(self, mutation: Any, baseline: Baseline | None) -> Choice:
        """The mutation that a climber tries: the one named, or the baseline's, or the usual one."""

    def panel(self, tracking: Tracking) -> Panel | None: ...

    def replays_unasked(self, is_compiled: bool) -> bool:
        """Whether replay is cheap enough for schemata that nobody named."""

    def theory(
        self, panel: Any, variations: Variations, brood: Brood, universal: bool, sums: bool
    ) -> Theory:
        """`sums` says whether costly exact sums are wanted."""

    def profile(
        self, tracking: Tracking, chances: Chances | None, brood: Brood, for_pooling: bool
    ) -> Profile: ...

    def pooled(self, parts: list[Any], sizes: Ints, tracking: Tracking) -> dict[str, Table]:
        """The profile's tables for all islands, from theirs, where a weighted mean will not do."""

    def describe(self, best: Any) -> dict[str, Any]:
        """Further columns of `runs`, about the first of these genomes."""
