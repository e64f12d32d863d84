"""Joining clusters that have no valley between them.

Gaussians that tile a flat group leave ripples which look like modes. The rows themselves show that
nothing is there: along the line that best separates two such clusters, they are as dense halfway as
at the clusters' centres.
"""

from itertools import combinations

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Labels, Matrices
from stickbreaker.core.mixture.sampler.blocks import whiteners_of

SHALLOW = 0.8  # of the centres' density; two equal Gaussians 3 apart give 0.7
WINDOW = 0.15  # half the width of each place that is counted, as a share of the way between the centres
FEWEST_ROWS, MOST_ROWS = 40, 500  # of each cluster
MOST_CLUSTERS = 40


def join_across_plains(labels: Labels, points: Matrices) -> Labels:
    """`points` are in random order, and those with a missing cell are passed over."""
    complete = ~np.isnan(points).any(axis=(1, 2))
    sizes = np.bincount(labels[complete], minlength=labels.max() + 1)
    largest = [
        cluster
        for cluster in np.argsort(-sizes, kind="stable")[:MOST_CLUSTERS]
        if sizes[cluster] >= FEWEST_ROWS
    ]
    members = {
        cluster: points[np.flatnonzero(complete & (labels == cluster))[:MOST_ROWS]] for cluster in largest
    }
    scatters = {cluster: _covariance(rows) for cluster, rows in members.items()}
    numbers = np.arange(len(sizes), dtype=np.int32)
    for first, second in combinations(largest, 2):
        work.check()
        pair = (members[first], members[second])
        if _midway_density(pair, (sizes[first], sizes[second]), scatters[first] + scatters[second]) > SHALLOW:
            numbers[numbers == numbers[second]] = numbers[first]
    return numbers[labels]


def _covariance(rows: Matrices) -> Matrices:
    offsets = rows - rows.mean(axis=0)
    return np.asarray(
        (offsets[..., None] * offsets[..., None, :]).mean(axis=0) + 1e-18 * np.eye(rows.shape[2])
    )


def _midway_density(pair: tuple[Matrices, Matrices], sizes: tuple[int, int], scatter: Matrices) -> float:
    """Over the average density at the two centres, along Fisher's discriminant."""
    start, gap = pair[0].mean(axis=0), pair[1].mean(axis=0) - pair[0].mean(axis=0)
    whitener = whiteners_of(scatter[None])[0][0]
    direction = (whitener * (whitener * gap[:, None]).sum(axis=2, keepdims=True)).sum(axis=1)
    length = (gap * direction).sum()
    places = length * np.array([[0], [0.5], [1]])
    near_first, midway, near_second = np.add.reduce(
        [
            size
            * (np.abs(((rows - start) * direction).sum(axis=(1, 2)) - places) < WINDOW * length).mean(axis=1)
            for rows, size in zip(pair, sizes, strict=True)
        ]
    )
    return float(2 * midway / (near_first + near_second + 1))
