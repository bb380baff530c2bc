from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from deap.benchmarks import binary
from hypothesis import given
from hypothesis import strategies as st

import gpresearch as gr
from gpresearch import problems


def strings(length):
    """Mostly ones, so that blocks are often complete."""
    return st.sets(st.integers(0, length - 1), max_size=12).map(
        lambda zeros: [int(locus not in zeros) for locus in range(length)]
    )


@given(strings(130))
def test_counting_problems(bits):
    assert problems.OneMax(130)(bits) == sum(bits)
    assert problems.LeadingOnes(130)(bits) == [*bits, 0].index(0)
    assert problems.LeadingOnes(128)(bits[:128]) == [*bits[:128], 0].index(0)
    traps = sum(binary.trap(bits[start : start + 5]) for start in range(0, 130, 5))
    assert problems.Trap(130, 5)(bits) == traps


@given(strings(64))
def test_royal_roads_agree_with_deap(bits):
    assert (problems.RoyalRoad()(bits),) == binary.royal_road1(bits, 8)
    assert (problems.RoyalRoad(variant="R2")(bits),) == binary.royal_road2(bits, 8)


def test_optima_and_building_blocks():
    first, second = problems.RoyalRoad(), problems.RoyalRoad(variant="r2")
    assert (first.optimum, second.optimum, problems.Trap().optimum) == (64, 192, 40)
    assert (len(first.building_blocks), len(second.building_blocks)) == (8, 14)
    run = gr.evolve(problems.Trap(8, 4), generations=0, seed=0)
    assert list(run.schemata["schema"]) == ["1111****", "****1111"]


@pytest.mark.parametrize("neighbours", ["adjacent", "random"])
@given(bits=strings(70))
def test_nk_is_the_mean_of_its_contributions(neighbours, bits):
    landscape = problems.NK(70, 3, neighbours=neighbours)
    assert all(len(set(links)) == 4 for links in landscape.links)
    assert list(landscape.links[:, 0]) == list(range(70))
    values = [
        table[int("".join(str(bits[locus]) for locus in links), 2)]
        for links, table in zip(landscape.links, landscape.contributions, strict=True)
    ]
    assert landscape(bits) == pytest.approx(np.mean(values))


def test_an_nk_landscape_has_its_own_seed():
    values = [problems.NK(10, seed=seed)("1011001110") for seed in (1, 1, 2)]
    assert values[0] == values[1] != values[2]


@pytest.mark.parametrize("batch", [False, True])
def test_a_users_function_gets_a_safe_copy_and_gives_the_same_run(batch):
    def vandal(bits):
        value = ((bits * 300 - 100).sum(axis=-1) + 100 * 70) / 300  # wraps in a small dtype
        bits[...] = 0
        return value

    ours = gr.evolve(problems.OneMax(70), generations=8, seed=3)
    theirs = gr.evolve(problems.BitString(70, vandal, batch=batch), generations=8, seed=3)
    assert theirs.population == ours.population
    assert theirs.generations["mean_fitness"].equals(ours.generations["mean_fitness"])


@pytest.mark.parametrize("noisy", [False, True])
def test_fitness_calls_are_the_real_calls(noisy):
    calls = []
    problem = problems.BitString(20, lambda bits: calls.append(1) or bits.sum(), noisy=noisy)
    run = gr.evolve(problem, population=30, generations=10, seed=1)
    assert (run.evaluations, run.fitness_calls) == (330, len(calls))
    assert (len(calls) == 330) == noisy
    assert sum(run.logbook.select("nevals")) == len(calls)


@pytest.mark.parametrize("wrap", [lambda x: (x,), Fraction, Decimal, np.float32, lambda x: [x]])
def test_any_kind_of_number_is_a_fitness(wrap):
    assert problems.BitString(3, lambda bits: wrap(int(bits.sum())))("101") == 2


@pytest.mark.parametrize("value", [None, "3", (1, 2), 1j, [], 10**400])
def test_anything_else_is_refused(value):
    with pytest.raises(gr.UserCodeError, match=r"should return one real number.*chromosome 101"):
        problems.BitString(3, lambda bits: value)("101")


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("failure", [ZeroDivisionError, StopIteration, SystemExit])
def test_an_exception_names_the_function_the_run_and_the_chromosome(batch, failure):
    def brittle(bits):
        if (bits.sum(axis=-1) == 3).any():
            raise failure("no")
        return bits.sum(axis=-1)

    problem = problems.BitString(3, brittle, batch=batch)
    message = rf"run \w+ \(seed 5\).*brittle raised {failure.__name__}.*on chromosome 111$"
    with pytest.raises(gr.UserCodeError, match=message) as caught:
        gr.evolve(problem, initial=["100", "111", "010"], seed=5)
    assert isinstance(caught.value.__cause__, failure)


def test_a_batch_function_must_return_a_value_for_each_row():
    with pytest.raises(gr.UserCodeError, match="one value for each of 100 rows"):
        gr.evolve(problems.BitString(5, np.sum, batch=True), seed=0)
