"""Ranks, without the slow import of `scipy.stats`."""

import numpy as np

from stickbreaker.core.arrays import Floats


def mid_ranks(values: Floats) -> Floats:
    """From 1, in the shape of `values`. Ties share the average of their ranks."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[which])
