"""Slow and obvious versions of the theory, in exact arithmetic. They share no code with it."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product
from math import floor


def matches(pattern, string):
    return all(wanted in ("*", bit) for wanted, bit in zip(pattern, string, strict=True))


def roulette(fitness):
    return [Fraction(value) / sum(fitness) for value in fitness]


def tournament(fitness, size):
    """Every sequence of contestants, with a tie going to each of the tied alike."""
    chances = [Fraction(0)] * len(fitness)
    for entrants in product(range(len(fitness)), repeat=size):
        winners = [each for each in entrants if fitness[each] == max(fitness[i] for i in entrants)]
        for winner in winners:
            chances[winner] += Fraction(1, len(winners) * len(fitness) ** size)
    return chances


def cut_masks(length, cuts, sites):
    """Each mask, as a tuple of 0s and 1s, with its chance."""
    choices = list(combinations(range(1, sites + 1), cuts))
    masks = Counter(
        tuple(sum(cut <= locus for cut in chosen) % 2 for locus in range(length))
        for chosen in choices
    )
    return {mask: Fraction(count, len(choices)) for mask, count in masks.items()}


def uniform_masks(length, rate):
    return {
        mask: rate ** sum(mask) * (1 - rate) ** (length - sum(mask))
        for mask in product((0, 1), repeat=length)
    }


def cross(a, b, mask):
    first = "".join(y if swap else x for x, y, swap in zip(a, b, mask, strict=True))
    second = "".join(x if swap else y for x, y, swap in zip(a, b, mask, strict=True))
    return first, second


def mutates_into(pattern, string, rate, mutpb=1, symbols=2):
    chance = Fraction(1)
    for wanted, bit in zip(pattern, string, strict=True):
        if wanted != "*":
            chance *= 1 - rate if wanted == bit else rate / (symbols - 1)
    return mutpb * chance + (1 - mutpb) * matches(pattern, string)


def independent_mates(chances):
    return {(a, b): chances[a] * chances[b] for a, b in product(range(len(chances)), repeat=2)}


def universal_mates(chances, pointers):
    """Every position of the wheel, likeliest first, and every two slots of the shuffled pool."""
    order = sorted(range(len(chances)), key=lambda index: -chances[index])
    edges = [sum(chances[i] for i in order[: rank + 1]) * pointers for rank in range(len(order))]
    turns = sorted({Fraction(0), Fraction(1)} | {edge - floor(edge) for edge in edges})
    mates = defaultdict(Fraction)
    for low, high in pairwise(turns):
        pool = [
            order[sum(edge <= (low + high) / 2 + pointer for edge in edges)]
            for pointer in range(pointers)
        ]
        for pair in permutations(pool, 2):
            mates[pair] += (high - low) / (pointers * (pointers - 1))
    return mates


def next_count(pattern, population, mates, masks, pc, pm, children, mutpb=1, symbols=2):
    """The mean and, for independent pairs, the variance of the count among the children.

    `pm` is a rate, or a function of the two parents.
    """
    outcomes = [(mask, pc * chance) for mask, chance in masks.items()]
    outcomes.append(((0,) * len(pattern), 1 - pc))
    first = second = both = Fraction(0)
    for (a, b), pair_chance in mates.items():
        rate = pm(population[a], population[b]) if callable(pm) else pm
        for mask, chance in outcomes:
            one, other = (
                mutates_into(pattern, child, rate, mutpb, symbols)
                for child in cross(population[a], population[b], mask)
            )
            first += pair_chance * chance * one
            second += pair_chance * chance * other
            both += pair_chance * chance * one * other
    pairs, odd = divmod(children, 2)
    pair_variance = first + second + 2 * both - (first + second) ** 2
    return pairs * (first + second) + odd * first, pairs * pair_variance + odd * first * (1 - first)


def disruption(pattern, masks):
    loci = [locus for locus, letter in enumerate(pattern) if letter != "*"]
    return sum(chance for mask, chance in masks.items() if len({mask[j] for j in loci}) > 1)
