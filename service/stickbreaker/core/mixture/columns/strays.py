"""Rows so far from the rest that they would set the scale for everyone: typing errors, codes for missing."""

from typing import NamedTuple

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix

FEW_SHARE, FEW, FEW_GAP = 0.02, 20, 30  # so many values at one end are stray at so many ranges of the rest
MANY_SHARE, MANY_GAP = 0.1, 10_000
REACH, RELATIVE_REACH = 4, 0.25  # in standard units, and as a share of the distance from the rest
MOST_GROUPS = 50


class StrayGroups(NamedTuple):
    """Each stray's group, and each group's Gaussian, in standard units."""

    numbers: Ints
    means: Matrix
    spreads: Matrix


def find_strays(data: Matrix) -> Flags:
    """The rows with a value that lies absurdly far beyond the rest of its column."""
    stray = np.zeros(len(data), bool)
    for column in data.T:
        work.check()
        if len(present := np.sort(column[~np.isnan(column)])) < 10:
            continue
        few, many = min(int(np.ceil(FEW_SHARE * len(present))), FEW), int(np.ceil(MANY_SHARE * len(present)))
        for ends, gap in ((few, FEW_GAP), (many, MANY_GAP)):
            low, high = present[[ends, -1 - ends]]
            far = (column < low - gap * (high - low)) | (column > high + gap * (high - low))
            if high > low and far.any() and (ends == few or _has_gulf(present, column[far], low, high)):
                stray |= far
    is_exceptional = stray.sum() <= len(data) / 5 and not np.isnan(data[~stray]).all(axis=0).any()
    return stray & bool(is_exceptional)


def _has_gulf(present: Floats, far: Floats, low: float, high: float) -> bool:
    """Whether nothing lies on the way to the far values, as it would in a heavy tail."""
    near = (low - FEW_GAP * (high - low) <= present) & (present <= high + FEW_GAP * (high - low))
    return bool(len(present) - near.sum() - len(far) <= len(far) / 10)


def group_strays(points: Matrix) -> StrayGroups:
    """The first stray left gathers those in reach. A group is at least as wide as the rest of the data."""
    numbers, count = np.full(len(points), -1), 0
    while len(left := np.flatnonzero(numbers < 0)):
        leader = points[left[0]]
        reach = np.maximum(REACH, RELATIVE_REACH * np.abs(leader).max())
        is_near = np.abs(points[left] - leader).max(axis=1) <= reach
        numbers[left[is_near | (count == MOST_GROUPS - 1)]] = count
        count += 1
    groups = [points[numbers == number] for number in range(count)]
    means = np.reshape([group.mean(axis=0) for group in groups], (count, points.shape[1]))
    spreads = np.reshape([group.std(axis=0) for group in groups], means.shape)
    return StrayGroups(numbers, means, np.maximum(spreads, 1))
