from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpresearch as gr
from gpresearch.schemata import bit_theory

import oracles
from helpers import LECTURE

FITNESS = [2, 6, 1, 3]
FLAT = ["0001100000"] * 4 + ["0000000000"] * 36
PC, PM = Fraction(6, 10), Fraction(1, 10)


def in_lecture(pattern, **changes):
    return gr.expectation(
        pattern, LECTURE, FITNESS, **{"crossover_rate": 0.6, "mutation_rate": 0.1} | changes
    )


def test_order_and_defining_length():
    schema = gr.Schema("10*0*1110*")
    assert (schema.order, schema.defining_length) == (7, 8)
    assert schema.matches("1000011101")
    assert schema.matches([1, 0, 0, 0, 0, 1, 1, 1, 0, 1])
    assert not schema.matches("0000011101")
    assert (gr.Schema("***").order, gr.Schema("*1*").defining_length) == (0, 0)
    assert gr.Schema("1*0...", 5) == gr.Schema("1*0**")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("1*******", (1, 1.8, 2.0, 1.0)),
        ("**1*****", (3, 3.0, 3.0666666667, 0.7155555556)),
        ("*****11*", (2, 1.9047619048, 2.2411428571, 0.9991599819)),
        ("1*****1*", (1, 0.5714285714, 1.4739047619, 1.1045515828)),
        ("**11*1**", (1, 0.4428571429, 0.8844571429, 0.6958249241)),
        ("11*1****", (0, 0, 0.2241142857, 0.2063966792)),
        ("********", (4, 4, 4, 0)),
    ],
)
def test_lecture_vectors(pattern, expected):
    found = in_lecture(pattern)
    assert (found.count, found.holland, found.exact, found.variance) == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize(
    ("pattern", "product", "whitley"),
    [
        ("1*******", 1.8, 1.8),
        ("*****11*", 1.9748571429, 2.0982857143),
        ("1*****1*", 0.7868571429, 1.2034285714),
        ("**11*1**", 0.5415428571, 0.5884071429),
    ],
)
def test_tighter_bounds(pattern, product, whitley):
    found = in_lecture(pattern)
    assert (found.product, found.whitley) == pytest.approx((product, whitley), abs=1e-9)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"crossover": "two_point"}, (0.8744, 0.69461232)),
        ({"crossover": "deap.tools.cxTwoPoint"}, (0.8744, 0.69461232)),
        ({"crossover": {"name": "n_point", "points": 3}}, (0.8600152381, 0.6927021332)),
        ({"crossover": "uniform"}, (0.8578666667, 0.6923990578)),
        ({"selection": "tournament"}, (1.0434857143, 0.7810154963)),
        ({"mutation_probability": 0.5}, (0.9279428571, 0.7229003127)),
        ({"elites": 1}, (0.6633428571, 0.5201352204)),  # three children; the elite is no instance
    ],
)
def test_one_change_at_a_time(change, expected):
    found = in_lecture("**11*1**", **change)
    assert (found.exact, found.variance) == pytest.approx(expected, abs=1e-9)
    assert found.source == "law"


def test_the_enumerator_gives_the_published_vectors():
    def enumerated(rate, children):
        mates = oracles.independent_mates(oracles.roulette(FITNESS))
        masks = oracles.cut_masks(8, 1, 7)
        moments = oracles.next_count("**11*1**", LECTURE, mates, masks, PC, rate, children)
        return np.array(moments, float)

    def by_distance(a, b):
        return Fraction(2, 10) / max(1, sum(x != y for x, y in zip(a, b, strict=True)))

    immigrant = np.array([1 / 8, 7 / 64])
    assert enumerated(PM, 4) == pytest.approx([0.8844571429, 0.6958249241], abs=1e-9)
    assert enumerated(by_distance, 4) == pytest.approx([0.9241081717, 0.6141072789], abs=1e-9)
    assert enumerated(PM, 2) + immigrant == pytest.approx([0.5672285714, 0.4572874620], abs=1e-9)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, (32 / 9, 3.6, 3.352)),
        ({"crossover": "two_point"}, (3.2, 3.28, 3.14208)),
        ({"selection": "sus"}, (32 / 9, 140 / 39)),
    ],
)
def test_flat_vector(change, expected):
    found = gr.expectation(
        "***11*****", FLAT, [1] * 40, crossover_rate=1, mutation_rate=0, **change
    )
    moments = (found.holland, found.exact, found.variance)
    assert moments[: len(expected)] == pytest.approx(expected, abs=1e-9)


def tenths(values):
    return st.sampled_from([Fraction(value, 10) for value in values])


@settings(max_examples=250)
@given(st.data())
def test_bound_mean_and_variance_match_enumeration(data):
    length, size = data.draw(st.integers(1, 6)), data.draw(st.integers(1, 5))
    strings = st.text("01", min_size=length, max_size=length)
    population = data.draw(st.lists(strings, min_size=size, max_size=size))
    fitness = data.draw(st.lists(st.integers(0, 4), min_size=size, max_size=size).filter(any))
    pattern = data.draw(st.text("01*", min_size=length, max_size=length) | strings)
    pc, pm, mutpb = (data.draw(tenths(each)) for each in ([6, 10, 0], [1, 0, 10], [10, 4]))
    elites = data.draw(st.integers(0, size - 1))
    crossover, masks = data.draw(
        st.sampled_from(
            [
                (gr.bits.Uniform(0.3), oracles.uniform_masks(length, Fraction(3, 10))),
                (gr.bits.OnePoint(), oracles.cut_masks(length, min(1, length - 1), length - 1)),
                (gr.bits.TwoPoint(), oracles.cut_masks(length, min(2, length), length)),
                (gr.bits.NPoint(3), oracles.cut_masks(length, min(3, length - 1), length - 1)),
            ]
        )
    )
    selection = data.draw(st.sampled_from(["roulette", "tournament", "sus"]))
    bred = size - elites
    chances = (
        oracles.tournament(fitness, 2) if selection == "tournament" else oracles.roulette(fitness)
    )
    if selection == "sus":
        mates = oracles.universal_mates(chances, bred + bred % 2)
    else:
        mates = oracles.independent_mates(chances)

    found = gr.expectation(
        pattern,
        population,
        fitness,
        selection=selection,
        crossover=crossover,
        crossover_rate=float(pc),
        mutation_rate=float(pm),
        mutation_probability=float(mutpb),
        elites=elites,
        replays=2,
    )

    member = [oracles.matches(pattern, string) for string in population]
    kept = sum(member[i] for i in sorted(range(size), key=lambda i: -fitness[i])[:elites])
    mass = sum(chance for chance, inside in zip(chances, member, strict=True) if inside)
    loss = pc * oracles.disruption(pattern, masks) + (length - pattern.count("*")) * mutpb * pm
    mean, variance = oracles.next_count(pattern, population, mates, masks, pc, pm, bred, mutpb)
    assert found.count == sum(member)
    assert found.holland == pytest.approx(kept + bred * mass * (1 - loss), abs=1e-9)
    assert found.exact == pytest.approx(kept + mean, abs=1e-9)
    assert found.holland - 1e-9 <= found.product <= found.exact + 1e-9
    if selection != "sus":
        assert found.variance == pytest.approx(variance, abs=1e-9)
        assert found.product - 1e-9 <= found.whitley <= found.exact + 1e-9


def test_an_order_past_one_word_matches_enumeration():
    best = "10" * 40
    population = [best, "0" + best[1:], best[:70] + "0" + best[71:], best[:-1] + "1"]
    pattern, rate = best[:3] + "**" + best[5:], Fraction(1, 100)
    found = gr.expectation(pattern, population, FITNESS, crossover_rate=0.6, mutation_rate=0.01)
    mates, masks = (
        oracles.independent_mates(oracles.roulette(FITNESS)),
        oracles.cut_masks(80, 1, 79),
    )
    expected = oracles.next_count(pattern, population, mates, masks, PC, rate, 4)
    assert (found.exact, found.variance) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("lead", "source", "error"), [(0, "law", 1e-9), (1e-9, "mixed", 0.12)])
def test_the_variance_under_universal_sampling(lead, source, error):
    # Each of the four instances is picked once. Only a pair of them, or a miss, keeps it.
    found = gr.expectation(
        "***11*****",
        FLAT,
        [1] * 39 + [1 + lead],
        selection="sus",
        crossover_rate=1,
        mutation_rate=0,
    )
    pairs = {2: 3 / (39 * 37), 1: 6 / 39 - 6 / (39 * 37)}
    pairs[0] = 1 - sum(pairs.values())
    means = {count: 4 - (4 - 2 * count) / 9 for count in pairs}
    variance = sum(
        chance * ((4 - 2 * count) * 8 / 81 + (means[count] - 140 / 39) ** 2)
        for count, chance in pairs.items()
    )
    assert found.source == source
    assert found.variance == pytest.approx(variance, rel=error)


def test_a_sum_too_large_to_take_is_replayed(monkeypatch):
    exact = in_lecture("**11*1**")
    monkeypatch.setattr(bit_theory, "MAX_SPLITS", 1)
    replayed = in_lecture("**11*1**")
    assert (replayed.source, replayed.holland) == ("replay", exact.holland)
    assert replayed.exact == pytest.approx(exact.exact, abs=4 * (exact.variance / 2000) ** 0.5)
    assert replayed.variance == pytest.approx(exact.variance, rel=0.12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("1**", LECTURE, FITNESS), "has 3 positions, but genomes have 8"),
        (("1x...", LECTURE, FITNESS), "'x' at position 2"),
        (("1...", LECTURE, [1, 2]), "one number for each individual"),
        (("1...", ["01", "2"], [1, 2]), "not a string of 0s and 1s"),
        (("1...", ["01", "0"], [1, 2]), "has 1 bits, but genomes have 2"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gr.expectation(*arguments)
