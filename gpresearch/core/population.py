"""A scored population, and what the loop needs from any kind of genome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.jit import lean_kernel


class Genomes(Protocol):
    """Many genomes in flat arrays."""

    def __len__(self) -> int: ...

    @property
    def arrays(self) -> tuple[Array, ...]:
        """All that sets these apart from others of their space, which `like` makes of them."""

    def take(self, indices: Ints) -> Self:
        """A copy of the genomes at these indices."""

    def head(self, count: int) -> Self:
        """The first genomes, sharing memory with these."""

    def joined(self, others: Self) -> Self:
        """These genomes, then the others."""

    def distances(self, own: Ints, others: Self, theirs: Ints) -> Ints:
        """For each i, how far genome `own[i]` is from `others[theirs[i]]`."""

    def nearness(self, by_distance: Floats) -> Floats:
        """For each genome, `by_distance` summed over all; its last entry serves from there on."""

    def keys(self) -> list[Any]:
        """For each genome, a value that it shares only with its equals."""

    def differs(self, others: Self, indices: Ints) -> Array:
        """For each genome i, whether it differs from `others[indices[i]]`."""

    def text(self, index: int) -> str:
        """One genome as a person would write it."""

    def lists(self) -> list[list[Any]]:
        """Each genome as the list of genes that DEAP would hold."""


class Space(Protocol):
    """All the genomes that a problem allows."""

    def random(self, rng: Array, count: int) -> Genomes:
        """A first population."""

    def pack(self, individuals: Sequence[Any], fallback: Any = None) -> Genomes:
        """Genomes from text or DEAP individuals; a `SettingsError` if one does not belong.

        One that is only too large gives way to its slot in `fallback`, if that is given.
        """


@dataclass(slots=True)
class Population:
    """Genomes with their fitness. `score` is what selection sees: higher is always better."""

    genomes: Any
    fitness: Floats
    score: Floats
    errors: Floats | None = None
    """Individuals by cases, where selection looks at them."""
    learned: Any = None
    """The genomes that earned the fitness, where learning is not inherited."""
    generation: int = 0
    """Its number, once it is a run's current generation."""

    def __len__(self) -> int:
        return len(self.score)

    @property
    def expressed(self) -> "Population":
        """The individuals as they were scored."""
        return self if self.learned is None else Population(self.learned, self.fitness, self.score)

    def take(self, indices: Ints) -> "Population":
        return Population(
            self.genomes.take(indices),
            self.fitness[indices],
            self.score[indices],
            None if self.errors is None else self.errors[indices],
            None if self.learned is None else self.learned.take(indices),
        )

    def joined(self, others: "Population") -> "Population":
        return Population(
            self.genomes.joined(others.genomes),
            np.concatenate((self.fitness, others.fitness)),
            np.concatenate((self.score, others.score)),
            None
            if self.errors is None or others.errors is None
            else np.concatenate((self.errors, others.errors)),
            None if self.learned is None else self.learned.joined(others.learned),
        )

    def updated(self, where: Array, others: "Population") -> "Population":
        """These individuals, but the others' in the marked slots."""
        return self.joined(others).take(np.arange(len(self)) + len(self) * where)


class OnceAGeneration:
    """Selection, probes and replays all ask about the same generation."""

    def __init__(self, compute: Callable[[Population], Floats]) -> None:
        self._compute = compute
        self._last: tuple[Any, Any] = (None, None)

    def __call__(self, population: Population) -> Any:
        last = self._last
        if population.score is not last[0]:
            last = self._last = population.score, self._compute(population)
        return last[1]


@dataclass(frozen=True)
class Brood:
    """What goes into the next generation of one population."""

    population: int
    children: int
    immigrants: int
    kept: int
    """How many parents stay, whatever becomes of the children."""
    survivors: Callable[[Population], Ints]
    """Those of them that are known before breeding."""
    odd_one_mates: bool = True
    """In DEAP's loop the last of an odd number of children is never crossed."""

    @property
    def size(self) -> int:
        return self.children + self.immigrants

    @property
    def pool(self) -> int:
        """Parents come in pairs; with an odd number of children, the last sibling is dropped."""
        return self.children + self.children % 2


@dataclass(slots=True)
class Lineage:
    """Where a mating pool came from: slot i began as a copy of `parents[chosen[i]]`."""

    parents: Population
    chosen: Ints


class Learned(NamedTuple):
    """Children as their own learning has left them, slot for slot."""

    genomes: Any
    fitness: Floats
    score: Floats
    calls: int


class Learner(Protocol):
    """Scores children, and improves them as it does. It serves one run, which enters it."""

    def __call__(self, rng: Array, children: Any, lineage: Lineage | None) -> Learned: ...

    def __enter__(self) -> Any: ...

    def __exit__(self, *_: object) -> None: ...


def score_of(fitness: Floats, minimize: bool) -> Floats:
    """Fitness turned so that higher is better, with NaN ranked last."""
    score = np.empty(len(fitness))
    _fill_scores(fitness, -1.0 if minimize else 1.0, score)
    return score


@lean_kernel
def _fill_scores(fitness: Floats, sign: float, score: Floats) -> None:
    for index in range(len(fitness)):
        score[index] = -np.inf if np.isnan(fitness[index]) else sign * fitness[index]


class Generation(Protocol):
    """What a probe is shown."""

    @property
    def population(self) -> Population: ...
