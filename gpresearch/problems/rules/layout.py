"""Where each part of a rule set lies in its string, and applying it to 64 rows at a time.

A string is the default class, then the rules. A rule is a switch, a class, and for each
attribute a bit for each category (De Jong, Spears and Gordon, 1993).
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gpresearch.bits.strings import BitStrings, bit_at, from_locus, ones_between
from gpresearch.core.arrays import Array, Ints, Words
from gpresearch.core.intrinsics import ALL_ONES, ONE, ZERO, popcount, trailing_zeros
from gpresearch.core.jit import inline, integer, lean_kernel
from gpresearch.problems.rules.attributes import Attribute, Bins


class Rule(NamedTuple):
    """`allowed` has the categories that pass, for each attribute that the rule tests."""

    allowed: dict[int, frozenset[int]]
    verdict: int


class RowSets(NamedTuple):
    """Sets of a table's rows, each a line of bits."""

    total: int
    outside: Words
    """For each category of each attribute, the rows that do not have it."""
    seen: Words
    """For each attribute, the rows that have any of its categories."""
    classes: Words


class Tallies(NamedTuple):
    """For each genome: the rows it gets right, the rules switched on, and their conditions.

    Each separate range of a measured column is one condition.
    """

    hits: Ints
    rules: Ints
    conditions: Ints


class Layout:
    def __init__(self, attributes: Sequence[Attribute], classes: int, rules: int) -> None:
        sizes = [len(each) for each in attributes]
        self.sizes, self.classes, self.rules = sizes, classes, rules
        self._ranged = np.array([isinstance(each, Bins) for each in attributes])
        self.class_bits = (classes - 1).bit_length()
        self.edges = np.cumsum([0, *sizes])
        self.rule_bits = 1 + self.class_bits + sum(sizes)
        self.fields = (self.class_bits, *[self.rule_bits] * rules)
        self._owners = np.repeat(np.arange(len(sizes)), sizes)

    def row_sets(self, codes: Sequence[Ints], target: Ints) -> RowSets:
        """From each attribute's codes, and the classes, where -1 is none of them."""
        columns = list(zip(codes, self.sizes, strict=True))
        return RowSets(
            len(target),
            _packed(column != code for column, size in columns for code in range(size)),
            _packed(column < size for column, size in columns),
            _packed(target == each for each in range(self.classes)),
        )

    def tally(self, genomes: BitStrings, rows: RowSets) -> Tallies:
        return Tallies(*self._apply(genomes.words, rows)[0])

    def verdicts(self, genomes: BitStrings, rows: RowSets) -> Ints:
        """Genomes by rows: the class that each gives."""
        verdicts = np.empty((len(genomes), rows.total), np.int64)
        for verdict, genome in zip(verdicts, genomes.words, strict=True):
            claimed = self._apply(genome[None], rows)[1]
            verdict[:] = BitStrings(claimed, rows.total).bits().argmax(axis=0)
        return verdicts

    def _apply(self, words: Words, rows: RowSets) -> tuple[Ints, Words]:
        tallies, claimed = np.empty((3, len(words)), np.int64), np.empty_like(rows.classes)
        spare = np.empty((2, claimed.shape[1]), np.uint64)
        shape = self.rules, self.class_bits, self.edges, self._owners, self._ranged
        _classify(words, *shape, rows.outside, rows.seen, rows.classes, spare, claimed, tallies)
        return tallies, claimed

    def decode(self, genomes: BitStrings) -> list[Rule]:
        """The first genome's rules that are switched on, and then its default as a rule."""
        bits, rules = genomes.bits(0, 1)[0], []

        def verdict(start: int, place: int) -> int:
            zeros = np.flatnonzero(bits[start : start + self.class_bits] == 0)
            return (int((1 << zeros).sum()) + place) % self.classes

        for place in range(1, self.rules + 1):
            start = sum(self.fields[:place])
            if bits[start]:
                tests = np.split(bits[start + 1 + self.class_bits :], self.edges[1:])[:-1]
                allowed = {
                    attribute: frozenset(np.flatnonzero(test).tolist())
                    for attribute, test in enumerate(tests)
                    if test.min() < test.max()
                }
                rules.append(Rule(allowed, verdict(start + 1, place)))
        return [*rules, Rule({}, verdict(0, 0))]

    def decided(self, rules: list[Rule], rows: RowSets) -> list[list[int]]:
        """For each decoded rule, how many rows it is the first to match: rightly, and wrongly."""
        undecided, counts = _packed([np.ones(rows.total, bool)])[0], []
        for allowed, verdict in rules:
            passing = undecided.copy()
            for attribute, codes in allowed.items():
                passing &= ~np.bitwise_and.reduce(rows.outside[self.edges[attribute] + list(codes)])
            undecided ^= passing
            right = rows.classes[verdict]
            counts.append([int(np.bitwise_count(passing & each).sum()) for each in (right, ~right)])
        return counts


def _packed(lines: Iterable[Array]) -> Words:
    return np.concatenate([BitStrings.from_bits(line[None]).words for line in lines])


@inline
def _zeros_from(words: Words, row: int, start: int, stop: int) -> np.uint64:
    """A mask of the zeros among the loci from `start` to `stop`, or the first 64 of them."""
    word, shift = np.uint64(start >> 6), np.uint64(start & 63)
    following = words[row, np.uint64(min((start >> 6) + 1, words.shape[1] - 1))]
    bits = (words[row, word] >> shift) | ((following << ONE) << (np.uint64(63) - shift))
    return np.uint64(~bits & ~from_locus(0, stop - start))


@inline
def _class_at(words: Words, row: int, start: int, bits: int, place: int, classes: int) -> int:
    """Counted from the rule's place, since random strings are mostly ones."""
    return (integer(_zeros_from(words, row, start, start + bits)) + place) % classes


@inline
def _runs(words: Words, row: int, start: int, stop: int) -> int:
    runs = bit_at(words, row, start)
    for locus in range(start + 1, stop, 64):
        zeros_before = _zeros_from(words, row, locus - 1, stop - 1)
        runs += popcount(zeros_before & ~_zeros_from(words, row, locus, stop))
    return runs


@lean_kernel
def _classify(
    words: Words,
    rules: int,
    class_bits: int,
    edges: Ints,
    owners: Ints,
    ranged: Array,
    outside: Words,
    seen: Words,
    classes: Words,
    spare: Words,
    claimed: Words,
    tallies: Ints,
) -> None:
    """`claimed` is left with the rows that the last genome gives to each class."""
    width, rule_bits = classes.shape[1], 1 + class_bits + len(owners)
    undecided, passing = spare[0], spare[1]
    for row in range(len(words)):
        for verdict in range(len(classes)):
            for word in range(width):
                claimed[verdict, word] = ZERO
        for word in range(width):
            undecided[word] = ALL_ONES
        switched_on = conditions = 0
        # The default comes last, as a rule that tests nothing.
        for rule in range(rules + 1):
            start = class_bits + rule * rule_bits
            if rule < rules and not bit_at(words, row, start):
                continue
            for word in range(width):
                passing[word] = undecided[word]
            at, place = 0, 0
            if rule < rules:
                at, place = start + 1, rule + 1
                switched_on += 1
                conditions += _narrow(
                    words, row, at + class_bits, edges, owners, ranged, outside, seen, passing
                )
            verdict = _class_at(words, row, at, class_bits, place, len(classes))
            for word in range(width):
                claimed[np.uint64(verdict), word] |= passing[word]
                undecided[word] ^= passing[word]
        hits = 0
        for verdict in range(len(classes)):
            for word in range(width):
                hits += popcount(claimed[verdict, word] & classes[verdict, word])
        tallies[0, row], tallies[1, row], tallies[2, row] = hits, switched_on, conditions


@inline
def _narrow(
    words: Words,
    row: int,
    start: int,
    edges: Ints,
    owners: Ints,
    ranged: Array,
    outside: Words,
    seen: Words,
    passing: Words,
) -> int:
    """Keep the rows that pass a rule's conditions, and count those. Only zeros cost time."""
    conditions, locus, stop = 0, 0, start + len(owners)
    while locus < len(owners):
        zeros = _zeros_from(words, row, start + locus, stop)
        if zeros == ZERO:
            locus += 64
            continue
        attribute = np.uint64(owners[np.uint64(locus + integer(trailing_zeros(zeros)))])
        first, locus = edges[attribute], edges[attribute + ONE]
        if not ones_between(words, row, start + first, start + locus):
            continue
        conditions += _runs(words, row, start + first, start + locus) if ranged[attribute] else 1
        for word in range(len(passing)):
            passing[word] &= seen[attribute, word]
        while first < locus:
            zeros = _zeros_from(words, row, start + first, start + locus)
            while zeros != ZERO:
                category = np.uint64(first + integer(trailing_zeros(zeros)))
                for word in range(len(passing)):
                    passing[word] &= outside[category, word]
                zeros &= zeros - ONE
            first += 64
    return conditions
