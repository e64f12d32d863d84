"""Telling rows that are equal by chance from copies of one row.

Copies are no new evidence: a component would close in on each row that has them. Rows that are equal by
chance come with near misses, which differ in just one column, and copies do not. So a row is seated at most
once more often than it has near misses, and its other copies only add to its weight.

A row that is a large share of the table, and far commoner than most, is no copy either: it is a spike, such
as the customers who bought nothing.
"""

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.columns.scales import FEWEST_ROWS, RIVAL, SPIKE_SHARE

Keys = NDArray[np.uint64]


def without_copies(cells: Matrix, weights: Floats) -> tuple[Floats, Ints]:
    """New weights, with copies' given to the seated rows like them; and the row that stands for each."""
    keys = np.zeros(len(cells), np.uint64)
    for column in range(cells.shape[1]):
        work.check()
        keys += _hashes(cells[:, column], column)
    if np.diff(np.sort(keys)).all():
        return weights, np.arange(len(cells))
    keys, firsts, kinds, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    seats = np.ones(len(keys))
    for column in range(cells.shape[1]):
        work.check()
        _, alike = np.unique(keys - _hashes(cells[firsts, column], column), return_inverse=True)
        seats += np.bincount(alike, counts)[alike] - counts
    usual = np.median(counts)
    is_spike = (counts >= max(SPIKE_SHARE * len(cells), FEWEST_ROWS)) & (RIVAL * counts > usual)
    seats = np.minimum(np.where(is_spike, np.maximum(seats, np.ceil(counts / usual)), seats), counts)
    turns = np.empty(len(cells), np.int64)  # how many equal rows come before each
    turns[np.argsort(kinds, kind="stable")] = np.arange(len(cells)) - np.repeat(
        np.cumsum(counts) - counts, counts
    )
    is_seated = turns < seats[kinds]
    weights = np.where(is_seated, (np.bincount(kinds, weights) / seats)[kinds], 0)
    return weights, np.where(is_seated, np.arange(len(cells)), firsts[kinds])


def _hashes(values: Floats, column: int) -> Keys:
    """SplitMix64's mixing. A row's key is the sum of these, so that a column can be taken out again."""
    keys = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)  # + 0 turns -0 into 0
    keys += np.uint64((column + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(keys ^ (keys >> np.uint64(31)))
