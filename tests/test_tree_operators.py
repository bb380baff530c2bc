import operator
import random
from collections import Counter
from functools import partial
from math import comb

import numpy as np
import pytest
from deap import base, creator, gp, tools

import gpresearch as gr
from gpresearch import trees
from gpresearch.core.rng import stream
from gpresearch.problems import Flat, Regression
from gpresearch.trees.nodes import Limits

import tree_oracles as oracle
from helpers import follows

PLAIN = Flat(["add", "mul", "neg"], constants=[-1, 1])
A, B = "add(mul(x0, x1), neg(x0))", "mul(neg(neg(x1)), add(x1, x1))"
MUTATIONS = [part() for part in trees.MUTATIONS if part.name != "mix"]


def pick(condition, yes, no):
    return yes if condition else no


def typed_set():
    pset = gp.PrimitiveSetTyped("main", [float, float], float)
    pset.addPrimitive(operator.add, [float, float], float)
    pset.addPrimitive(operator.mul, [float, int], float, "scale")
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.and_, [bool, bool], bool)
    pset.addPrimitive(pick, [bool, float, float], float)
    pset.addTerminal(True, bool)
    pset.addEphemeralConstant("whole", partial(random.randint, 2, 5), int)
    pset.addEphemeralConstant("real", random.random, float)
    return pset


def texts(genomes):
    return [genomes.text(index) for index in range(len(genomes))]


def pool_of(parents, copies, **limits):
    space = trees.TreeSpace(PLAIN.grammar, Limits(**limits))
    return space.pack(parents).take(np.tile(np.arange(len(parents)), copies))


def assert_sound(genomes, space):
    """Packing checks arities, types and limits, and measures every node afresh."""
    assert (space.pack(genomes.lists()).nodes == genomes.nodes).all()


@pytest.mark.parametrize("problem", [PLAIN, Flat(typed_set())], ids=["plain", "typed"])
@pytest.mark.parametrize("limits", [Limits(1, 9), Limits(12, 3), Limits(60, 17)], ids=str)
def test_every_operator_makes_valid_trees_within_the_limits(problem, limits):
    rng = stream(1, "test")
    for initialization in trees.INITIALIZATIONS:
        space = trees.TreeSpace(problem.grammar, limits, initialization())
        genomes = space.random(rng, 40)
        assert_sound(genomes, space)
        for variation in [*(part() for part in trees.CROSSOVERS), *MUTATIONS]:
            assert_sound(variation(rng, genomes.take(np.arange(40)), None, 0.9), space)


def test_a_subtype_that_only_functions_return():
    pset = gp.PrimitiveSetTyped("main", [int], int)
    pset.addPrimitive(operator.lt, [int, int], bool)
    space, rng = Flat(pset).space, stream(1, "test")
    for mutation in MUTATIONS:
        mutants = mutation(rng, space.random(rng, 50), None, 1.0)
        assert_sound(mutants, space)


def test_the_shapes_of_first_populations():
    def made(**spec):
        space = trees.TreeSpace(Flat().grammar, initialization=trees.INITIALIZATIONS.build(spec))
        return space.random(stream(2, "test"), 4000)

    full, grown, ramped = (made(name=name, max_depth=5) for name in ("full", "grow", "ramped"))
    assert Counter(full.depths) == dict.fromkeys([2, 3, 4, 5], 1000)
    assert (full.sizes == 2 ** (full.depths + 1) - 1).all()
    assert (grown.depths.min(), grown.depths.max()) == (1, 5)
    assert follows([sum(grown.sizes == 3), sum(grown.sizes > 3)], [1, 3])
    assert (ramped.sizes[::2] == full.sizes[::2]).all()
    assert ramped.sizes[1::2].mean() == pytest.approx(grown.sizes.mean(), rel=0.1)
    assert follows(np.bincount(made(name="ptc2", min_size=4, max_size=11).sizes)[5::2], [1] * 4)


@pytest.mark.parametrize("name", ["subtree", "koza", "one_point", "subtree_below_root"])
@pytest.mark.parametrize("limits", [{}, {"size": 7, "depth": 3}], ids=str)
def test_children_follow_the_enumerated_distribution(name, limits):
    children = trees.CROSSOVERS.build(name)(
        stream(3, "test"), pool_of([A, B], 8000, **limits), None, 1.0
    )
    seen, chances = Counter(zip(*[iter(texts(children))] * 2, strict=True)), Counter()
    named = {f"max_{key}": value for key, value in limits.items()}
    for one, other, chance in oracle.offspring(oracle.read(A), oracle.read(B), name, **named):
        chances[oracle.write(one), oracle.write(other)] += chance
    outcomes = list(seen.keys() | chances.keys())
    assert follows([seen[each] for each in outcomes], [chances[each] for each in outcomes])


def test_size_fair_crossover_changes_no_mean_size():
    parents = trees.TreeSpace(PLAIN.grammar).random(stream(4, "test"), 20)
    small = parents.take(np.tile([parents.sizes.argmin(), parents.sizes.argmax()], 20_000))
    changes = (
        trees.CROSSOVERS.build("size_fair")(stream(4, "test"), small, None, 1.0).sizes - small.sizes
    )
    for side in (changes[::2], changes[1::2]):
        assert abs(side.mean()) <= 4 * side.std() / 20_000**0.5
    assert changes.any()
    assert (changes <= small.sizes + 1).all()


def test_each_mutation_does_what_it_says():
    def mutants(spec, parent=A, chance=1.0):
        mutation = trees.MUTATIONS.build(spec)
        return texts(mutation(stream(5, "test"), pool_of([parent], 4000), None, chance))

    tree = oracle.read(A)
    hoisted = Counter(oracle.write(oracle.at(tree, path)) for path in oracle.paths(tree)[1:])
    seen = Counter(mutants("hoist"))
    assert follows([seen[each] for each in hoisted], list(hoisted.values()))
    assert seen.keys() == hoisted.keys()
    assert {oracle.size(oracle.read(each)) for each in mutants("shrink")} == {1, 4, 5}
    kept = mutants({"name": "point", "rate": 0.1}, chance=0.5).count(A)
    # neg is the only function of one argument, so five nodes can change.
    assert follows([kept, 4000 - kept], [1 + 0.9**5, 1 - 0.9**5])
    values = [float(each[8:-1]) for each in mutants({"name": "constant", "sd": 2}, "add(x0, 7.5)")]
    assert (np.mean(values), np.std(values)) == pytest.approx((7.5, 2), abs=0.1)
    regrown = [
        oracle.depth(oracle.read(each)) for each in mutants({"name": "subtree", "depth": 2}, "x0")
    ]
    assert set(regrown) == {0, 1, 2}
    mixed = mutants({"name": "mix", "weights": {"hoist": 3, "point": {"weight": 1, "rate": 0}}})
    assert follows([mixed.count(A), 4000 - mixed.count(A)], [1, 3])


def test_flat_fitness_drives_sizes_to_the_lagrange_distribution():
    run = gr.evolve(
        Flat(),
        population=20_000,
        initialization={"name": "full", "min_depth": 2, "max_depth": 2},
        selection={"name": "linear_rank", "sampling": "sus"},
        crossover="subtree",
        crossover_rate=1,
        mutation_rate=0,
        max_size=10_000,
        max_depth=10_000,
        generations=60,
        schemata=[],
        seed=1,
    )

    def lagrange(mu, n):
        x = (2 * mu + 1 - ((1 + 2 * mu) ** 2 + 4 * (1 - mu**2)) ** 0.5) / (4 * (1 + mu))
        return (1 - 2 * x) * comb(2 * n + 1, n) * (1 - x) ** (n + 1) * x**n

    expected = [lagrange(7, n) for n in range(4)]
    assert expected == pytest.approx([0.2996135305, 0.1847809757, 0.1266224116, 0.0911073058])
    last = run.sizes.query("generation > 40").groupby("size")["count"].sum() / 400_000
    assert list(last[[1, 3, 5, 7]]) == pytest.approx(expected, abs=0.004)


def deap_toolbox(pset):
    if not hasattr(creator, "Program"):
        creator.create("Error", base.Fitness, weights=(-1.0,))
        creator.create("Program", gp.PrimitiveTree, fitness=creator.Error)
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=1, max_=2)
    toolbox.register("individual", tools.initIterate, creator.Program, toolbox.expr)
    toolbox.register("evaluate", lambda tree: (abs(gp.compile(tree, pset)(2.0, 3.0) - 17),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
    return toolbox


def test_a_deap_toolbox_for_trees_runs_within_our_limits():
    settings = {"population": 40, "generations": 8, "max_size": 8, "seed": 1}
    runs = [gr.evolve(toolbox=deap_toolbox(PLAIN.pset), **settings) for _ in range(2)]
    assert list(map(str, runs[0].population)) == list(map(str, runs[1].population))
    assert isinstance(runs[0].best, creator.Program)
    assert runs[0].sizes["size"].max() == 8
    assert runs[0].best_fitness < runs[0].generations["best_fitness"][0]


def test_a_typed_set_runs_compiled_where_it_can():
    pset, inputs = typed_set(), np.random.default_rng(0).random((50, 2))
    problem = Regression(inputs, 3 * inputs.max(axis=1), pset)
    run = gr.evolve(problem, population=100, generations=10, crossover=gp.cxOnePoint, seed=2)
    assert [name for name, mode in run.primitives.items() if mode == "python"] == ["pick"]
    for tree in run.population[:30]:
        assert tree.predict(inputs) == pytest.approx(
            [gp.compile(tree, pset)(*row) for row in inputs]
        )
    with pytest.raises(gr.SettingsError, match="ARG1 is of type float, not int"):
        problem.tree("scale(ARG0, ARG1)")
