"""How much a column tells the clusters apart."""

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import kernel


def relevance(bins: Ints, weights: Floats, starts: Ints) -> float:
    """Goodman and Kruskal's tau: 1 - P(two rows differ in cluster | same bin) / P(they differ).

    Only pairs of distinct rows count, so an unrelated column scores about 0 however many bins it has. A
    row that is alone in its bin tells nothing. Rows are in order of cluster, each beginning at its start.
    """
    masses, pairs, split = _pairs(bins, weights, starts, int(bins.max()) + 1)
    _, all_pairs, all_split = _pairs(np.zeros_like(bins), weights, starts, 1)
    if all_split[0] == 0:
        return 0.0
    shared = pairs > 0
    gains = 1 - split[shared] / pairs[shared] / (all_split[0] / all_pairs[0])
    return min(max(0.0, float((masses[shared] * gains).sum() / masses.sum())), 1.0)


@kernel
def _pairs(bins: Ints, weights: Floats, starts: Ints, n_bins: int) -> tuple[Floats, Floats, Floats]:
    """By bin: the weight of its rows, of its pairs of rows, and of the pairs that differ in cluster."""
    masses, pairs, split, earlier = np.zeros(n_bins), np.zeros(n_bins), np.zeros(n_bins), np.zeros(n_bins)
    for cluster in range(len(starts) - 1):
        for row in range(starts[cluster], starts[cluster + 1]):
            pairs[bins[row]] += weights[row] * masses[bins[row]]
            split[bins[row]] += weights[row] * earlier[bins[row]]
            masses[bins[row]] += weights[row]
        for row in range(starts[cluster], starts[cluster + 1]):
            earlier[bins[row]] = masses[bins[row]]
    return masses, pairs, split
