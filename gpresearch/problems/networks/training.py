"""Backpropagation with momentum, over the links that a network has and 64 rows at a time.

Weights are laid out like links, after a first column of biases. Hidden units apply tanh. Outputs
are linear and learn from the squared error, or are logistic and learn from the cross-entropy:
either way the error's slope at an output is the output less its target.
"""

from typing import Any, NamedTuple

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.jit import inline, lean_kernel
from gpresearch.problems.networks.lanes import (
    LANES,
    aligned,
    every,
    load,
    multiply_add,
    store,
    tanh,
    total,
)
from gpresearch.problems.networks.layout import Layout


class Batches(NamedTuple):
    """Training rows in blocks of `LANES`. A batch is one block or several."""

    inputs: Array
    targets: Array
    shares: Array
    """What each row counts for in its batch; 0 for the padding."""
    closes: Array
    """Whether a block is the last of its batch."""


def batches_of(inputs: Floats, targets: Floats, size: int) -> Batches:
    """The rows in their order, in the fewest batches of at most `size`, as even as can be."""
    batches = np.array_split(np.arange(len(inputs)), -(-len(inputs) // size))
    sizes = np.array([len(batch) for batch in batches])
    blocks = -(-sizes // LANES)
    ends = np.cumsum(blocks)
    places = np.arange(len(inputs)) + np.repeat(
        LANES * (ends - blocks) - (np.cumsum(sizes) - sizes), sizes
    )
    shares = np.repeat(1 / sizes, sizes)[:, None]
    closes = np.isin(np.arange(1, ends[-1] + 1), ends)
    return Batches(
        _blocks(inputs, places), _blocks(targets, places), _blocks(shares, places), closes
    )


def safe_rate(batches: Batches, logistic: bool) -> float:
    """A learning rate of at most 0.1 that suits the steepest batch.

    The loss curves as sharply as the largest eigenvalue of the inputs' second moments, which is
    large where they are correlated; through a logistic output, a quarter as sharply. The margin
    is for the hidden units, and rounding to one digit hides the processor's part in the result.
    """
    by_block = np.linalg.norm(batches.inputs * np.sqrt(batches.shares), 2, axis=(1, 2)) ** 2
    curvature = np.bincount(np.cumsum(batches.closes) - batches.closes, by_block).max()
    return float(f"{0.3 / max(curvature / (4 if logistic else 1), 3):.1g}")


def blocks_of(inputs: Floats) -> Array:
    """Rows by columns, as blocks by columns by lanes."""
    return _blocks(inputs, np.arange(len(inputs)))


def _blocks(table: Floats, places: Ints) -> Array:
    blocks = aligned(int(places.max(initial=0)) // LANES + 1, table.shape[1])
    blocks[places // LANES, :, places % LANES] = table
    return blocks


class _Bench(NamedTuple):
    """One network at a time, as a list of its links, row after row, each bias first."""

    starts: Array
    """Where each row's links start. An idle unit has none."""
    inner: Array
    """Where its links from hidden units start."""
    sources: Array
    weights: Array
    slopes: Array
    steps: Array
    values: Array
    """The constant 1 that biases multiply, and then what each unit puts out."""
    errors: Array
    """The loss's slope at each of those."""


def _bench(layout: Layout) -> _Bench:
    rows = len(layout.reach)
    links = int(layout.reach.sum()) + rows
    values = aligned(1 + layout.units)
    values[0] = 1
    starts, inner, sources = (np.zeros(size, np.uint32) for size in (rows + 1, rows, links))
    weights, slopes, steps = np.zeros((3, links), np.float32)
    return _Bench(starts, inner, sources, weights, slopes, steps, values, aligned(len(values)))


class Networks(NamedTuple):
    """Networks of one layout, with working links only."""

    layout: Layout
    logistic: bool
    links: Array
    weights: Array

    def train(self, batches: Batches, epochs: int, rates: Floats, momenta: Floats) -> None:
        """Change the weights in place. Each network has its own learning rate and momentum."""
        bench = _bench(self.layout)
        _train(self.links, self.weights, self.logistic, batches, epochs, rates, momenta, bench)

    def outputs(self, blocks: Array, rows: int) -> Floats:
        """Networks by outputs by rows."""
        outputs = aligned(len(self.links), self.layout.outputs, len(blocks))
        _run(self.links, self.weights, self.logistic, blocks, _bench(self.layout), outputs)
        flat = outputs.reshape(*outputs.shape[:2], len(blocks) * LANES)
        return flat[:, :, :rows].astype(np.float64)


def untrained(layout: Layout, logistic: bool, links: Array, draws: Floats) -> Networks:
    """`draws` has a variance of 1; each unit's weights get 1 / its number of links, biases 0."""
    weights = np.zeros((*links.shape[:2], links.shape[2] + 1), np.float32)
    weights[:, :, 1:] = links * draws / np.sqrt(np.maximum(links.sum(axis=2, keepdims=True), 1))
    return Networks(layout, logistic, links, weights)


@inline
def _mount(links: Array, weights: Array, network: int, inputs: int, bench: _Bench) -> None:
    count, (_, rows, columns) = 0, links.shape
    for row in range(rows):
        bench.inner[row] = count + 1
        for source in range(columns + 1):
            if source == 0 or links[network, row, source - 1]:
                bench.sources[count], bench.weights[count] = source, weights[network, row, source]
                bench.slopes[count] = bench.steps[count] = 0
                count += 1
                if source <= inputs:
                    bench.inner[row] = count
        if row < columns - inputs and count == bench.starts[row] + 1:
            count -= 1
        bench.starts[row + 1] = count


@inline
def _forward(blocks: Array, block: int, hidden: int, logistic: bool, bench: _Bench) -> None:
    inputs, values, starts = blocks.shape[1], bench.values, bench.starts
    for column in range(inputs):
        store(values, 1 + column, load(blocks, block * inputs + column))
    for row in range(len(bench.inner)):
        if starts[row] == starts[row + 1]:
            continue
        value = every(0.0)
        for link in range(starts[row], starts[row + 1]):
            value = multiply_add(
                every(bench.weights[link]), load(values, bench.sources[link]), value
            )
        if row < hidden:
            value = tanh(value)
        elif logistic:
            value = multiply_add(tanh(value * every(0.5)), every(0.5), every(0.5))
        store(values, 1 + inputs + row, value)


@inline
def _backward(batches: Batches, block: int, hidden: int, bench: _Bench) -> None:
    """Add this block's part to the slopes. The errors are zero before and after."""
    inputs, outputs = batches.inputs.shape[1], batches.targets.shape[1]
    values, errors, starts, sources = bench.values, bench.errors, bench.starts, bench.sources
    for row in range(hidden + outputs - 1, -1, -1):
        if starts[row] == starts[row + 1]:
            continue
        unit = 1 + inputs + row
        value: Any = load(values, unit)
        if row < hidden:
            error = load(errors, unit) * (every(1.0) - value * value)
            store(errors, unit, every(0.0))
        else:
            target = load(batches.targets, block * outputs + row - hidden)
            error = (value - target) * load(batches.shares, block)
        for link in range(bench.inner[row], starts[row + 1]):
            passed = multiply_add(every(bench.weights[link]), error, load(errors, sources[link]))
            store(errors, sources[link], passed)
        for link in range(starts[row], starts[row + 1]):
            bench.slopes[link] += total(error * load(values, sources[link]))


@lean_kernel
def _train(
    links: Array,
    weights: Array,
    logistic: bool,
    batches: Batches,
    epochs: int,
    rates: Floats,
    momenta: Floats,
    bench: _Bench,
) -> None:
    inputs = batches.inputs.shape[1]
    hidden, starts = links.shape[2] - inputs, bench.starts
    for network in range(len(links)):
        _mount(links, weights, network, inputs, bench)
        rate, momentum = np.float32(rates[network]), np.float32(momenta[network])
        for _ in range(epochs):
            for block in range(len(batches.closes)):
                _forward(batches.inputs, block, hidden, logistic, bench)
                _backward(batches, block, hidden, bench)
                if batches.closes[block]:
                    for link in range(starts[-1]):
                        step = momentum * bench.steps[link] - rate * bench.slopes[link]
                        bench.steps[link], bench.slopes[link] = step, 0
                        bench.weights[link] += step
        for row in range(links.shape[1]):
            for link in range(starts[row], starts[row + 1]):
                weights[network, row, bench.sources[link]] = bench.weights[link]


@lean_kernel
def _run(
    links: Array, weights: Array, logistic: bool, blocks: Array, bench: _Bench, outputs: Array
) -> None:
    inputs, count = blocks.shape[1], outputs.shape[1]
    for network in range(len(links)):
        _mount(links, weights, network, inputs, bench)
        for block in range(len(blocks)):
            _forward(blocks, block, links.shape[2] - inputs, logistic, bench)
            for output in range(count):
                value = load(bench.values, 1 + links.shape[2] + output)
                store(outputs, (network * count + output) * len(blocks) + block, value)
