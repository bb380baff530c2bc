"""Shortening a decision list without changing its answer to any row, seen or not."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from gpresearch.problems.rules.layout import Rule


def simplified(rules: list[Rule], possible: Sequence[int]) -> list[Rule]:
    """The last rule tests nothing. `possible` is how many codes a row can have in each column."""
    while shorter := next(_shorter(rules, possible), None):
        rules = shorter
    return rules


def _shorter(rules: list[Rule], possible: Sequence[int]) -> Iterator[list[Rule]]:
    for place, rule in enumerate(rules):
        before, after = rules[:place], rules[place + 1 :]
        if after and not rule.allowed:
            yield [*before, rule]
        if any(_covers(earlier, rule) for earlier in before):
            yield [*before, *after]
        # The rule can be moved down as far as these, as none in between contradicts it.
        for offset, later in enumerate(_harmless(rule, after)):
            if later.verdict == rule.verdict and (both := _union(rule, later, possible)):
                yield [*before, *after[:offset], both, *after[offset + 1 :]]
        for attribute, allowed in rule.allowed.items():
            wider = _without(rule, attribute)
            # Earlier rules may have taken all the rows that this condition keeps out.
            taken = allowed.union(
                *(
                    earlier.allowed.get(attribute, ())
                    for earlier in before
                    if _covers(_without(earlier, attribute), wider)
                )
            )
            if len(taken) == possible[attribute]:
                yield [*before, wider, *after]


def _harmless(rule: Rule, after: list[Rule]) -> Iterator[Rule]:
    return takewhile(lambda later: later.verdict == rule.verdict or _apart(rule, later), after)


def _covers(wide: Rule, narrow: Rule) -> bool:
    return all(
        attribute in narrow.allowed and narrow.allowed[attribute] <= allowed
        for attribute, allowed in wide.allowed.items()
    )


def _apart(one: Rule, other: Rule) -> bool:
    shared = one.allowed.keys() & other.allowed.keys()
    return any(one.allowed[each].isdisjoint(other.allowed[each]) for each in shared)


def _without(rule: Rule, attribute: int) -> Rule:
    return Rule({key: each for key, each in rule.allowed.items() if key != attribute}, rule.verdict)


def _union(one: Rule, other: Rule, possible: Sequence[int]) -> Rule | None:
    """One rule for just the rows of both, if one covers the other or they differ in one place."""
    if _covers(other, one):
        return other
    if one.allowed.keys() != other.allowed.keys():
        return None
    attribute, *more = (key for key in one.allowed if one.allowed[key] != other.allowed[key])
    if more:
        return None
    allowed = one.allowed[attribute] | other.allowed[attribute]
    if len(allowed) == possible[attribute]:
        return _without(one, attribute)
    return Rule(one.allowed | {attribute: allowed}, one.verdict)
