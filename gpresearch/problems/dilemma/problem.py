"""Who plays whom in the prisoner's dilemma, and what they earn."""

from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from gpresearch.bits import BitSpace, BitStrings
from gpresearch.core.arrays import Array, Floats, Words
from gpresearch.core.errors import SettingsError
from gpresearch.core.rng import Rng, stream, uniforms
from gpresearch.core.settings import Count, Number
from gpresearch.problems.base import PROBLEMS, StringProblem
from gpresearch.problems.dilemma import games
from gpresearch.problems.dilemma.games import Fixtures
from gpresearch.problems.dilemma.strategies import (
    CLASSICS,
    LENGTHS,
    Opponents,
    players_named,
    players_of,
)

MAX_ROUND_ROBIN = 20_000
_GAMES_TO_MEASURE = 4
_PICTURED_ROUNDS = 20
_LETTERS = str.maketrans("01", "CD")

Payoff = Annotated[Number, Field(ge=-1e12, le=1e12)]


@PROBLEMS.register
class PrisonersDilemma(StringProblem):
    """A strategy's mean payoff a round, against the rest of its generation or fixed opponents."""

    name = "prisoners_dilemma"
    aliases = ("iterated_prisoners_dilemma",)
    positional = ("memory",)
    memory: Annotated[Count, Field(le=3)] = 3
    """How many rounds a strategy remembers. It has 6, 20 or 70 bits; 0 cooperates, 1 defects."""
    rounds: Annotated[Count, Field(le=100_000)] = 150
    """The length of a game."""
    temptation: Payoff = 5.0
    """The payoff for defecting against a cooperator."""
    reward: Payoff = 3.0
    """The payoff when both cooperate."""
    punishment: Payoff = 1.0
    """The payoff when both defect."""
    sucker: Payoff = 0.0
    """The payoff for cooperating with a defector."""
    noise: Annotated[Number, Field(ge=0, le=0.5)] = 0.0
    """The chance that a move comes out as its opposite, which both players then see."""
    opponents: Opponents | None = None
    """Fixed opponents, by name or as strings. By default the population plays itself."""
    sample: Annotated[Count, Field(le=1000)] | None = None
    """How many others each individual draws to play against. By default it plays them all."""

    @model_validator(mode="after")
    def _a_dilemma(self) -> Self:
        ranking = ("temptation", "reward", "punishment", "sucker")
        for higher, lower in pairwise(ranking):
            if getattr(self, higher) <= getattr(self, lower):
                raise SettingsError(
                    f"a dilemma needs {' > '.join(ranking)}, but {higher} is "
                    f"{getattr(self, higher):g} and {lower} is {getattr(self, lower):g}.",
                    higher if higher in self.model_fields_set else lower,
                )
        if 2 * self.reward <= self.temptation + self.sucker:
            raise SettingsError(
                f"should be above {(self.temptation + self.sucker) / 2:g}, the mean of temptation "
                "and sucker, or taking turns to exploit each other pays as well as cooperating.",
                "reward",
            )
        if self.sample and self.opponents:
            raise SettingsError("is for a population that plays itself, not `opponents`.", "sample")
        return self

    @cached_property
    def space(self) -> BitSpace:
        return BitSpace(LENGTHS[self.memory])

    @property
    def is_relative(self) -> bool:
        return not self.opponents

    @property
    def is_noisy(self) -> bool:
        return bool(self.noise or self.sample)

    def check_brood(self, size: int) -> None:
        if size > MAX_ROUND_ROBIN and not (self.sample or self.opponents):
            raise SettingsError(
                f"a round robin takes at most {MAX_ROUND_ROBIN:,} individuals. Give each a number "
                "of opponents to draw, such as sample = 20.",
                "sample",
            )

    @cached_property
    def _rivals(self) -> Words:
        return players_named(self.opponents or [])

    def _payoffs(self, tallies: Array) -> Floats:
        # Not a matrix product, whose rounding depends on the processor.
        by_outcome = (self.reward, self.sucker, self.temptation, self.punishment)
        payoffs: Floats = (tallies * by_outcome).sum(axis=1) / tallies.sum(axis=1)
        return payoffs

    def _against(self, genomes: BitStrings, rivals: Words) -> Floats:
        table = _meeting(players_of(genomes), rivals)
        return games.expected(*table, self.rounds, self.noise)[: len(genomes)]

    def _expected(self, genomes: BitStrings) -> Floats:
        if self.opponents:
            return self._against(genomes, self._rivals)
        return _round_robin(genomes.words.tobytes(), genomes.length, self.rounds, self.noise)

    def _drawn(self, rng: Rng, genomes: BitStrings, sample: int | None) -> Array:
        players, count = players_of(genomes), len(genomes)
        if self.opponents or count == 1:
            table = _meeting(players, self._rivals if self.opponents else players)
        elif sample:
            table = players, _sampled(rng, count, sample)
        else:
            table = players, _all_pairs(np.ones(count, np.int64))
        return games.played(*table, self.rounds, self.noise, rng)[:count]

    def evaluate(self, genomes: BitStrings) -> Floats:
        """The expectation of `noisy_fitness`. A strategy on its own plays its twin."""
        return self._payoffs(self._expected(genomes))

    def noisy_fitness(self, rng: Rng, genomes: BitStrings) -> Floats:
        return self._payoffs(self._drawn(rng, genomes, self.sample))

    @cached_property
    def _unseen(self) -> Words | None:
        """The classics, less any that play as one of the opponents does."""
        classics = players_named(list(CLASSICS))
        if self.opponents:
            same = (classics[:, :, None] == self._rivals[:, None]).all(axis=0)
            classics = classics[:, ~same.any(axis=1)]
        return classics if classics.size else None

    def test_fitness(self, genomes: BitStrings) -> Floats | None:
        return None if self._unseen is None else self._payoffs(self._against(genomes, self._unseen))

    def measures(self, genomes: BitStrings) -> dict[str, float]:
        if self.is_noisy:
            tallies = self._drawn(stream(0, "measured games"), genomes, _GAMES_TO_MEASURE)
        else:
            tallies = self._expected(genomes)
        return {"cooperation": float(tallies[:, :2].sum() / tallies.sum())}

    def _openings(self, genomes: BitStrings, rivals: Words) -> list[str]:
        rounds = min(self.rounds, _PICTURED_ROUNDS)
        histories = games.openings(players_of(genomes.head(1)), rivals, rounds)
        return [history.translate(_LETTERS) for history in histories]

    def decoded(self, genomes: BitStrings) -> str:
        best, moves = genomes.head(1), genomes.text(0).translate(_LETTERS)
        replies = moves[: 4**self.memory]
        player = players_of(best)
        rivals = np.hstack((players_named(["always_cooperate", "always_defect"]), player))
        opening = self._openings(best, rivals)[0][0]
        kind, hostile, twin = (
            int(games.expected(*_meeting(player, rival[:, None]), self.rounds, 0.0)[0, :2].sum())
            for rival in rivals.T
        )
        if self.memory == 1:
            table = "after CC, CD, DC and DD (its own move first) plays " + ", ".join(replies)
        else:
            table = f"cooperates after {replies.count('C')} of the {len(replies)} histories"
        return (
            f"Opens with {opening}; {table}. Of {self.rounds:,} rounds without noise it cooperates "
            f"in {kind} against always_cooperate, {hostile} against always_defect and {twin} "
            "against its twin."
        )

    def picture(self, genomes: BitStrings) -> dict[str, Any]:
        best, moves = genomes.head(1), genomes.text(0).translate(_LETTERS)
        classics = players_named(list(CLASSICS))
        matches = []
        for name, rival, opening in zip(
            CLASSICS, classics.T, self._openings(best, classics), strict=True
        ):
            tally = self._against(best, rival[:, None])
            own, other = self._payoffs(np.vstack((tally, tally[:, [0, 2, 1, 3]]))).tolist()
            matches.append({"rival": name, "opening": opening, "payoffs": [own, other]})
        replies = 4**self.memory
        return {
            "kind": "strategy",
            "replies": moves[:replies],
            "assumed": moves[replies:],
            "matches": matches,
        }


def _meeting(players: Words, rivals: Words) -> tuple[Words, Fixtures]:
    """Each of the players meets each of the rivals, who are seated after them."""
    count, everyone = players.shape[1], np.ascontiguousarray(np.hstack((players, rivals)))
    listed = np.arange(count, everyone.shape[1])
    copies = np.ones(everyone.shape[1], np.int64)
    return everyone, Fixtures(
        listed, np.zeros(count, np.int64), np.full(count, len(listed)), copies
    )


def _sampled(rng: Rng, count: int, sample: int) -> Fixtures:
    """Each draws from the others, with replacement."""
    ahead = 1 + (uniforms(rng, count * sample) * (count - 1)).astype(np.int64)
    rivals = (np.arange(count).repeat(sample) + ahead) % count
    first = sample * np.arange(count)
    return Fixtures(rivals, first, first + sample, np.ones(count, np.int64))


def _all_pairs(copies: Array) -> Fixtures:
    players = np.arange(len(copies))
    return Fixtures(players, np.zeros_like(players), players + (copies > 1), copies, mutual=True)


@lru_cache(maxsize=1)
def _round_robin(population: bytes, length: int, rounds: int, noise: float) -> Floats:
    """Equal strategies play once for all. Remembered, as `measures` asks for it again."""
    genomes = BitStrings(np.frombuffer(population, np.uint64).reshape(-1, -(-length // 64)), length)
    keys = genomes.keys()
    seen = dict(zip(dict.fromkeys(keys), range(len(keys)), strict=False))
    kinds = np.fromiter(map(seen.__getitem__, keys), np.int64, len(keys))
    distinct = genomes.like(np.frombuffer(b"".join(seen), np.uint64).reshape(len(seen), -1))
    copies = np.bincount(kinds) + (len(kinds) == 1)
    return games.expected(players_of(distinct), _all_pairs(copies), rounds, noise)[kinds]
