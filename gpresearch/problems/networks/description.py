"""The first of some trained networks, in words and as data for a picture."""

from typing import Any

import numpy as np

from gpresearch.problems.networks.training import Networks

MOST_PICTURED_LINKS = 2000


def words_for(networks: Networks, facts: list[str]) -> str:
    layout, links = networks.layout, networks.links[0]
    used = links.any(axis=0)
    size = (
        f"{'classifier' if networks.logistic else 'regressor'} with {links.sum():,} of "
        f"{layout.allowed.sum():,} connections, {used[: layout.inputs].sum():,} of "
        f"{layout.inputs:,} inputs and {used[layout.inputs :].sum():,} of {layout.hidden:,} "
        "hidden units"
    )
    return "; ".join([size, *facts])


def picture_of(networks: Networks, inputs: list[str], outputs: list[str]) -> dict[str, Any]:
    """`links` holds [from, to, weight] by the units' numbers; of very many, the strongest."""
    rows, sources = np.nonzero(networks.links[0])
    weights = np.nan_to_num(networks.weights[0, rows, sources + 1], posinf=0, neginf=0)
    shown = np.sort(np.argsort(-np.abs(weights), kind="stable")[:MOST_PICTURED_LINKS])
    return {
        "kind": "network",
        "inputs": inputs,
        "layers": list(networks.layout.layers),
        "outputs": outputs,
        "connections": len(rows),
        "links": [
            [int(sources[each]), len(inputs) + int(rows[each]), float(f"{weights[each]:.4g}")]
            for each in shown
        ],
    }
