"""What one application of an operator leaves behind, as named sums.

None depends on which of a pair's children comes first, as no law says that.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from gpresearch.bits import BitStrings
from gpresearch.core.arrays import Array, Ints
from gpresearch.core.jit import lean_kernel
from gpresearch.core.population import Population

Footprint = dict[str, Any]

_REGIONS = 5
_CUTS = ("no cut", "1 cut", "2 cuts", "3 cuts", "more cuts")
_LEADING_LOCI = 16


def traits_of(parents: Population) -> dict[str, Array]:
    """For each individual, what a selection may favour, rightly or wrongly."""
    size, genomes = len(parents), parents.genomes
    _, tie, tied = np.unique(parents.score, return_inverse=True, return_counts=True)
    rank, place = (tied.cumsum() - tied / 2)[tie] / size, np.arange(size)
    traits = {
        "rank of the picks": rank,
        "picks of middling rank": np.abs(rank - 0.5) < 0.25,
        "picks of the best": tie == len(tied) - 1,
        "picks of the worst": tie == 0,
        "number tied with the picks": tied[tie] - 1,
        "place of the picks among their equals": _among_equals(place, tie) / size,
        "picks of the first individual": place == 0,
        "picks of the last individual": place == size - 1,
    }
    if not isinstance(genomes, BitStrings):
        return traits | {"size of the picks among their equals": _among_equals(genomes.sizes, tie)}
    leading = genomes.bits()[:, :_LEADING_LOCI]
    order = np.unique(leading, axis=0, return_inverse=True)[1].ravel() / size
    return traits | {"genes of the picks among their equals": _among_equals(order, tie)}


def _among_equals(values: Array, tie: Ints) -> Array:
    lead: Array = values - (np.bincount(tie, values) / np.bincount(tie))[tie]
    return lead


def of_selection(traits: dict[str, Array], chosen: Ints) -> Footprint:
    picks = np.bincount(chosen)
    sums = {name: values[chosen].sum() for name, values in traits.items()}
    return sums | {"pairs of picks of one individual": (picks * (picks - 1)).sum() / 2}


def of_crossover(before: Any, after: Any) -> Footprint:
    if isinstance(before, BitStrings):
        return _of_crossed_strings(before, after)
    slots = np.arange(len(after))
    nearer = np.minimum(*(after.distances(slots, before, each) for each in (slots, slots ^ 1)))
    return {
        "children like a parent": (nearer == 0).sum(),
        "distance from the nearer parent": nearer.sum(),
        "size of the children": after.sizes.sum(),
        "difference in the children's sizes": np.abs(after.sizes[::2] - after.sizes[1::2]).sum(),
        "depth of the children": after.depths.sum(),
    }


def _of_crossed_strings(before: BitStrings, after: BitStrings) -> Footprint:
    by_gap, by_number = (
        np.zeros(max(before.length - 1, 1), np.int64),
        np.zeros(len(_CUTS), np.int64),
    )
    strays, lesser = _trace_cuts(before.bits(), after.bits(), by_gap, by_number)
    return {
        **{f"children that show {name}": each for name, each in zip(_CUTS, by_number, strict=True)},
        "cuts": by_gap.sum(),
        **_by_region("cuts after", by_gap),
        "loci from the lesser parent": lesser,
        "genes lost from a pair": strays,
    }


def of_mutation(before: Any, after: Any) -> Footprint:
    slots = np.arange(len(after))
    distances = after.distances(slots, before, slots)
    sums = {
        "changed children": np.count_nonzero(distances),
        "changes": distances.sum(),
        "pairs of changes in one child": (distances * (distances - 1)).sum() / 2,
    }
    if not isinstance(before, BitStrings):
        return sums | {"growth": after.sizes.sum() - before.sizes.sum()}
    old, new = before.bits(), after.bits()
    changed = old != new
    return sums | {
        **_by_region("changes at", changed.sum(axis=0)),
        "changes side by side": (changed[:, 1:] & changed[:, :-1]).sum(),
        "changes upwards, less those downwards": 2 * (new > old).sum() - distances.sum(),
    }


def _by_region(what: str, by_locus: Ints) -> Footprint:
    """Loci count from 1. The two ends also stand alone, as that is where a range is off by one."""
    edges = np.unique(np.arange(_REGIONS + 1) * len(by_locus) // _REGIONS).tolist()
    return {
        f"{what} locus 1": by_locus[0],
        **{f"{what} loci {a + 1} to {b}": by_locus[a:b].sum() for a, b in pairwise(edges)},
        f"{what} locus {len(by_locus)}": by_locus[-1],
    }


@lean_kernel
def _trace_cuts(before: Array, after: Array, by_gap: Ints, by_number: Ints) -> tuple[int, int]:
    """A cut shows only between loci where the mates differ, and is put midway between them."""
    strays, lesser = 0, 0
    for child in range(len(after)):
        last, was_own, cuts, telling, own = -1, False, 0, 0, 0
        for locus in range(after.shape[1]):
            one, other = before[child, locus], before[child ^ 1, locus]
            gene, siblings = after[child, locus], after[child ^ 1, locus]
            strays += one != gene and one != siblings
            if one != other:
                is_own = gene == one
                if last >= 0 and is_own != was_own:
                    by_gap[(last + locus - 1) // 2] += 1
                    cuts += 1
                last, was_own, telling, own = locus, is_own, telling + 1, own + is_own
        by_number[min(cuts, len(by_number) - 1)] += 1
        lesser += min(own, telling - own)
    return strays, lesser
