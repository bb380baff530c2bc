"""Strategies as strings (Axelrod, 1987), in which 0 cooperates and 1 defects.

A history lists the remembered rounds from the oldest on, each as the player's own move and then
the other's. Locus k is the reply to the history that spells k in binary. After the 4^memory
replies comes the history that is assumed before the first round.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from gpresearch.bits import BitSpace, BitStrings
from gpresearch.core.arrays import Words
from gpresearch.core.errors import SettingsError, brief, suggest
from gpresearch.core.registry import plain_name

MAX_OPPONENTS = 10_000

LENGTHS = {memory: 4**memory + 2 * memory for memory in (1, 2, 3)}
MEMORIES = {length: memory for memory, length in LENGTHS.items()}

CLASSICS = {
    "always_cooperate": "0000" + "00",
    "always_defect": "1111" + "00",
    "tit_for_tat": "0101" + "00",
    "suspicious_tit_for_tat": "0101" + "01",
    "tit_for_two_tats": "0000010100000101" + "0000",
    "pavlov": "0110" + "00",
    "grim": "0111" + "00",
}
_BY_PLAIN_NAME = {plain_name(name): name for name in CLASSICS}


def players_of(genomes: BitStrings) -> Words:
    """Two rows: tables and assumed histories. A shorter memory is one of 3 that ignores the old."""
    replies = 4 ** MEMORIES[genomes.length]
    mask = 2**replies - 1
    players = np.empty((2, len(genomes)), np.uint64)
    players[0] = (genomes.words[:, 0] & mask) * ((2**64 - 1) // mask)
    players[1] = np.packbits(genomes.bits()[:, replies:], axis=1)[:, 0]
    players[1] >>= 8 - (genomes.length - replies)
    return players


def players_named(opponents: Sequence[str]) -> Words:
    strings = [CLASSICS.get(each, each) for each in opponents]
    return np.hstack([players_of(BitSpace(len(each)).pack([each])) for each in strings])


def _as_opponent(opponent: Any) -> str:
    if not isinstance(opponent, str):
        raise SettingsError(
            f"expected a name or a string of bits in quotes, got {brief(opponent)}."
        )
    plain = plain_name(opponent)
    if plain in _BY_PLAIN_NAME:
        return _BY_PLAIN_NAME[plain]
    bits = plain.replace("c", "0").replace("d", "1")
    if bits.strip("01"):
        raise SettingsError(f"unknown strategy {brief(opponent)}. {suggest(opponent, CLASSICS)}")
    if len(bits) not in MEMORIES:
        raise SettingsError(
            f"{brief(opponent)} has {len(bits)} moves, but a strategy has 6, 20 or 70: its "
            "replies, and then the history that it assumes at the start."
        )
    return bits


def _as_opponents(opponents: Any) -> list[str]:
    opponents = [opponents] if isinstance(opponents, str) else opponents
    if not isinstance(opponents, list | tuple) or not 0 < len(opponents) <= MAX_OPPONENTS:
        raise SettingsError(
            f"expected a list of 1 to {MAX_OPPONENTS:,} strategies, got {brief(opponents)}."
        )
    return [_as_opponent(each) for each in opponents]


Opponents = Annotated[list[str], PlainValidator(_as_opponents)]
