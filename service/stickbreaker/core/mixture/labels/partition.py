"""One partition to stand for many: the least expected variation of information that a search finds.

With f(x) = x log x, the variation of information between partitions with sizes a_i and b_j and
overlaps n_ij is (sum f(a_i) + sum f(b_j) - 2 sum f(n_ij)) / n (Meila 2007; Wade and Ghahramani 2018).
So one contingency table per sample is all that is needed, and nothing is n by n.
"""

from typing import Annotated

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Labels
from stickbreaker.core.compiled import kernel

Partitions = Annotated[NDArray[np.uint8], numba.uint8[:, ::1]]  # (rows, samples)
Tables = Annotated[NDArray[np.int32], numba.int32[:, :, ::1]]  # (samples, sampled parts, clusters)

CANDIDATES, CANDIDATE_ROWS = 24, 4000
MAX_PASSES = 8
STEPS_PER_CALL = 50_000_000


def least_variation(samples: Partitions) -> Labels:
    """Start from the best of some samples, then merge clusters and move rows while that helps."""
    n, n_samples = samples.shape
    counts = np.arange(n + 2.0)
    f = xlogy(counts, counts)
    some = samples[:CANDIDATE_ROWS]

    def loss(candidate: int) -> float:
        work.check()
        tables = overlaps(some[:, candidate].astype(np.int32), some)
        return float(n_samples * f[tables[0].sum(axis=0)].sum() - 2 * f[tables].sum())

    best = min(range(0, n_samples, -(-n_samples // CANDIDATES)), key=loss)
    labels = samples[:, best].astype(np.int32)
    for _ in range(MAX_PASSES):
        labels = _merge_clusters(overlaps(labels, samples), f)[labels]
        tables = overlaps(labels, samples)
        homes, sizes, moved = homes_of(tables), tables[0].sum(axis=0), 0
        piece = 1 + STEPS_PER_CALL // (n_samples * len(sizes))
        for start in range(0, n, piece):
            work.check()
            rows = slice(start, start + piece)
            moved += _move_rows(labels[rows], samples[rows], tables, homes, sizes, f)
        if moved <= n // 10_000:
            break
    return labels


def overlaps(labels: Labels, samples: Partitions) -> Tables:
    """How many rows each part of each sample shares with each cluster."""
    tables = np.zeros((samples.shape[1], int(samples.max()) + 1, labels.max() + 1), np.int32)
    _tabulate(labels, samples, tables)
    return tables


def homes_of(tables: Tables) -> Partitions:
    """For each part of each sample, the cluster that it overlaps most."""
    return np.asarray(tables.argmax(axis=2), np.uint8)


def _merge_clusters(tables: Tables, f: Floats) -> Labels:
    """New numbers for the clusters, after each in turn, from the smallest, joins another if that helps."""
    cells, sizes = tables.reshape(-1, tables.shape[2]), tables[0].sum(axis=0)
    numbers = np.arange(len(sizes), dtype=np.int32)
    for cluster in np.argsort(sizes, kind="stable"):
        others = np.flatnonzero((sizes > 0) & (np.arange(len(sizes)) != cluster))
        shared = cells[cells[:, cluster] > 0]
        own, theirs = shared[:, [cluster]], shared[:, others]
        changes = len(tables) * (f[sizes[others] + sizes[cluster]] - f[sizes[others]] - f[sizes[cluster]])
        changes -= 2 * (f[theirs + own] - f[theirs] - f[own]).sum(axis=0)
        if changes.min(initial=0) < 0:
            target = others[changes.argmin()]
            cells[:, target] += cells[:, cluster]
            sizes[target], sizes[cluster] = sizes[target] + sizes[cluster], 0
            numbers[numbers == cluster] = target
    return numbers


@kernel
def _tabulate(labels: Labels, samples: Partitions, tables: Tables) -> None:
    for row in range(len(labels)):
        for sample in range(samples.shape[1]):
            tables[sample, samples[row, sample], labels[row]] += 1


@kernel
def _move_rows(
    labels: Labels, samples: Partitions, tables: Tables, homes: Partitions, sizes: Ints, f: Floats
) -> int:
    """Move each row to the cluster where it adds least to the loss. Return how many moved."""
    n_samples, moved = samples.shape[1], 0
    for row in range(len(labels)):
        old = best = labels[row]
        at_home = True
        for sample in range(n_samples):
            at_home &= homes[sample, samples[row, sample]] == old
        if at_home:
            continue
        least = np.inf
        for cluster in range(len(sizes)):
            own = int(cluster == old)
            if sizes[cluster] == 0:
                continue
            change = n_samples * (f[sizes[cluster] - own + 1] - f[sizes[cluster] - own]) - 1e-9 * own
            for sample in range(n_samples):
                shared = tables[sample, samples[row, sample], cluster] - own
                change -= 2 * (f[shared + 1] - f[shared])
            if change < least:
                best, least = cluster, change
        if best != old:
            for sample in range(n_samples):
                tables[sample, samples[row, sample], old] -= 1
                tables[sample, samples[row, sample], best] += 1
            sizes[old] -= 1
            sizes[best] += 1
            labels[row] = best
            moved += 1
    return moved
