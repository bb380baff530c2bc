"""Operators in DEAP's style, each with its role and the law that it claims."""

import random
from functools import partial


def cut_at(places):
    def cross(a, b):
        for cut in places(len(a)):
            a[cut:], b[cut:] = b[cut:], a[cut:]
        return a, b

    return cross


def swap_heads(a, b):
    cut = random.randrange(1, len(a))
    a[:cut], b[:cut] = b[:cut], a[:cut]
    return a, b


def tournament(winner, size=lambda: 2):
    def select(individuals, k):
        entries = list(enumerate(individuals))
        return [winner(random.choices(entries, k=size()))[1] for _ in range(k)]

    return select


def flip(loci, value=lambda gene: 1 - gene):
    def mutate(a, indpb):
        for locus in loci(len(a)):
            if random.random() < indpb:
                a[locus] = value(a[locus])
        return (a,)

    return mutate


def best_by(key):
    return partial(max, key=lambda entry: key(*entry))


fairly = best_by(lambda _, each: each.fitness.values)

TRUE = {
    "one cut, swapping heads": ("crossover", swap_heads, "one_point"),
    "three cuts": ("crossover", cut_at(lambda n: random.sample(range(1, n), 3)), "n_point"),
    "a tournament": ("selection", tournament(fairly), "tournament"),
    "bit flips": ("mutation", flip(range), "bit_flip"),
}
FALSE = {
    "cuts that favour one end": (
        "crossover",
        cut_at(lambda n: [1 + int((n - 1) * random.random() ** 1.15)]),
        "one_point",
    ),
    "a second cut, one time in ten": (
        "crossover",
        cut_at(lambda n: random.sample(range(1, n), 1 + (random.random() < 0.1))),
        "one_point",
    ),
    "four cuts for three": (
        "crossover",
        cut_at(lambda n: random.sample(range(1, n), 4)),
        "n_point",
    ),
    "ties go to the earlier individual": (
        "selection",
        tournament(best_by(lambda place, each: (each.fitness.values, -place))),
        "tournament",
    ),
    "ties go to the greater string": (
        "selection",
        tournament(best_by(lambda _, each: (each.fitness.values, each))),
        "tournament",
    ),
    "a third contestant, one time in ten": (
        "selection",
        tournament(fairly, lambda: 2 + (random.random() < 0.1)),
        "tournament",
    ),
    "the last bit never flips": ("mutation", flip(lambda n: range(n - 1)), "bit_flip"),
    "a flip draws a new bit": (
        "mutation",
        flip(range, lambda _: random.randint(0, 1)),
        "bit_flip",
    ),
}
