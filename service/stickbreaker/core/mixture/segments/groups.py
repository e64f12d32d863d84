"""The rows in order of cluster, and each cluster's totals in a column."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.compiled import kernel

LIGHTEST = 1e-100  # of the heaviest row, so that no product of two weights underflows


@dataclass(frozen=True)
class Groups:
    """A row of no weight is left out, unless its cluster has no other kind."""

    rows: Ints
    weights: Floats  # of those rows
    starts: Ints  # where each cluster begins among them, and where the last one ends
    masses: Floats  # each cluster's total weight
    sizes: Ints  # each cluster's rows, whatever their weight

    @classmethod
    def of(cls, labels: Ints, weights: Floats | None) -> Self:
        sizes = np.bincount(labels)
        rows = np.argsort(labels.astype(np.min_scalar_type(len(sizes))), kind="stable")  # a radix sort
        if weights is None:
            kept = np.ones(len(rows))
        else:
            rows = rows[((weights > 0) | (np.bincount(labels, weights) == 0)[labels])[rows]]
            kept = np.maximum(weights[rows] / weights.max(), LIGHTEST)
        own = labels[rows]
        return cls(rows, kept, np.append(0, np.bincount(own).cumsum()), totals_by(own, kept), sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def span(self, cluster: int) -> slice:
        return slice(self.starts[cluster], self.starts[cluster + 1])


class Tally(NamedTuple):
    """The values that each cluster has in one column. Where it has none, all but `missing` is 0."""

    counts: Floats
    masses: Floats
    missing: Floats  # as a share of the cluster's weight
    least: Floats
    greatest: Floats
    means: Floats
    deviations: Floats  # standard


def tally(cells: Floats, groups: Groups) -> Tally:
    """Total a column whose cells are in the order of `groups.rows`."""
    return Tally(*_tally(cells, groups.weights, groups.starts))


def totals_by(keys: Ints, weights: Floats, length: int = 0) -> Floats:
    """The total weight of each key from 0 up."""
    return np.asarray(np.bincount(keys, weights, length), np.float64)


def among_others(masses: Floats, totals: Floats) -> Floats:
    """For each cluster, the other clusters' sum of `masses` as a share of their sum of `totals`."""
    return share(masses.sum() - masses, totals.sum() - totals)


def share(part: Floats, whole: Floats) -> Floats:
    """The ratio, which is 0 where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


@kernel
def _tally(cells: Floats, weights: Floats, starts: Ints) -> Matrix:
    """Values are measured from the least, in units of their span, so that any offset and scale will do."""
    totals = np.zeros((7, len(starts) - 1))
    for cluster in range(len(starts) - 1):
        values, masses = (
            cells[starts[cluster] : starts[cluster + 1]],
            weights[starts[cluster] : starts[cluster + 1]],
        )
        count, mass, absent, least, greatest = 0, 0.0, 0.0, math.inf, -math.inf
        for row, value in enumerate(values):
            if math.isnan(value):
                absent += masses[row]
            else:
                count, mass = count + 1, mass + masses[row]
                least, greatest = min(least, value), max(greatest, value)
        totals[2, cluster] = absent / (absent + mass)
        if count == 0:
            continue
        span, centre, squares = greatest - least if greatest > least else 1.0, 0.0, 0.0
        for row, value in enumerate(values):
            if not math.isnan(value):
                centre += masses[row] * ((value - least) / span)
        centre /= mass
        for row, value in enumerate(values):
            if not math.isnan(value):
                squares += masses[row] * ((value - least) / span - centre) ** 2
        totals[0, cluster], totals[1, cluster] = count, mass
        totals[3, cluster], totals[4, cluster] = least, greatest
        totals[5, cluster] = min(least + span * centre, greatest)
        totals[6, cluster] = span * math.sqrt(squares / mass)
    return totals
