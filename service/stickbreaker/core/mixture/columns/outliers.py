"""Rows so far from the rest that they would set the prior for everyone: typing errors, codes for missing."""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.mixture.columns.scales import Tally
from stickbreaker.core.mixture.columns.warps import choose_warp

FEW_SHARE, FEW, FEW_GAP = 0.02, 20, 30  # so many values at one end are outliers at so many ranges of the rest
MANY_SHARE, MANY_GAP = 0.1, 10_000
REACH, RELATIVE_REACH = 4, 0.25  # in standard units, and as a share of the distance from the rest
MOST_GROUPS, WIDEST = 50, 1e39  # a model holds no wider Gaussian


class OutlierGroups(NamedTuple):
    """Each outlier's group, and each group's Gaussian, in standard units."""

    numbers: Ints
    means: Matrix
    spreads: Matrix


def far_values(seen: Tally) -> Flags:
    """Those that lie absurdly far beyond the rest of their column, and are not just a heavy tail."""
    values, ends = seen.values, np.cumsum(seen.counts)
    n, far = int(ends[-1]), np.zeros(len(values), bool)
    few, many = min(int(np.ceil(FEW_SHARE * n)), FEW), int(np.ceil(MANY_SHARE * n))
    for count, gap in ((few, FEW_GAP), (many, MANY_GAP)) if n >= 10 else ():
        low, high = values[np.searchsorted(ends, [count, n - 1 - count], side="right")]
        far |= (high > low) & _beyond(values, low, high, gap)
    if not far.any():
        return far
    rest = seen.of(~far)
    warped = choose_warp(np.repeat(*rest), float(np.diff(rest.values).min(initial=np.inf)), False)(values)
    return far & _beyond(warped, warped[~far][0], warped[~far][-1], 1)


def _beyond(values: Floats, low: float, high: float, ranges: float) -> Flags:
    return (values < low - ranges * (high - low)) | (values > high + ranges * (high - low))


def group_outliers(points: Matrix) -> OutlierGroups:
    """The first outlier left gathers those in reach. A group is at least as wide as the rest of the data."""
    numbers, count = np.full(len(points), -1), 0
    while len(left := np.flatnonzero(numbers < 0)):
        leader = points[left[0]]
        reach = np.maximum(REACH, RELATIVE_REACH * np.abs(leader).max(initial=0))
        is_near = np.abs(points[left] - leader).max(axis=1, initial=0) <= reach
        numbers[left[is_near | (count == MOST_GROUPS - 1)]] = count
        count += 1
    groups = [points[numbers == number] for number in range(count)]
    means = np.reshape([group.mean(axis=0) for group in groups], (count, points.shape[1]))
    spreads = np.reshape([group.std(axis=0) for group in groups], means.shape)
    return OutlierGroups(numbers, means, spreads.clip(1, WIDEST))
