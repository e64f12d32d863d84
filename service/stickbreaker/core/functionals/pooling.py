"""Pooling sorted values into blocks, so that a simulation takes a few dozen variates and not n.

The weight of a block is exactly a gamma variate, and is independent of how it is shared within. Only that
sharing is approximated: the block's averages of y and y^2 are taken to be normal, with their exact means
and covariances. Blocks are narrow, so this is a small share of the variance, and an outlier has a block
to itself. The posterior mean keeps its exact mean and variance.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.compiled import kernel

EXACT_UP_TO = 128  # distinct values, or total concentration
EXTREMES = 4  # the concentration at each end that has no say in the width of a block


class Blocks(NamedTuple):
    """For each block: its concentration, and the law of its weighted averages of y and y^2."""

    concentration: Floats
    mean: Floats
    mean_square: Floats
    variance: Floats
    covariance: Floats
    variance_of_square: Floats


def pool(values: Floats, counts: Floats) -> Blocks:
    """`values` are sorted, and centred on their median."""
    if len(values) <= EXACT_UP_TO or counts.sum() <= EXACT_UP_TO:
        return _describe(values, counts, np.arange(len(values) + 1))
    return _describe(values, counts, _block_ends(values, counts))


@kernel
def _block_ends(values: Floats, counts: Floats) -> Ints:
    low, high = 0, len(values) - 1
    below, above = counts[low], counts[high]
    while below <= EXTREMES:
        low += 1
        below += counts[low]
    while above <= EXTREMES:
        high -= 1
        above += counts[high]
    squares = 0.0
    for index in range(low, high + 1):
        squares += counts[index] * values[index] ** 2
    width = min(math.sqrt(squares) / 24, (values[high] - values[low]) / 12)
    ends = np.zeros(len(values) + 1, np.int64)
    n_blocks, start = 0, values[0]
    for index in range(1, len(values)):
        if values[index] - start > width:
            n_blocks += 1
            ends[n_blocks], start = index, values[index]
    ends[n_blocks + 1] = len(values)
    return ends[: n_blocks + 2].copy()


@kernel
def _describe(values: Floats, counts: Floats, ends: Ints) -> Blocks:
    table = np.zeros((6, len(ends) - 1))
    for block in range(len(ends) - 1):
        origin = values[ends[block]]
        total = shift = second = third = fourth = 0.0
        for index in range(ends[block], ends[block + 1]):
            total += counts[index]
            shift += counts[index] * (values[index] - origin)
        mean = origin + shift / total
        for index in range(ends[block], ends[block + 1]):
            deviation = values[index] - mean
            term = counts[index] * deviation * deviation
            second, third, fourth = second + term, third + term * deviation, fourth + term * deviation**2
        second, third, fourth = second / total, third / total, fourth / total
        table[0, block], table[1, block], table[2, block] = total, mean, mean * mean + second
        table[3, block] = second / (total + 1)
        table[4, block] = (2 * mean * second + third) / (total + 1)
        table[5, block] = (4 * mean * (mean * second + third) + fourth - second * second) / (total + 1)
    return Blocks(table[0], table[1], table[2], table[3], table[4], table[5])


@kernel
def weighted_moments(rng: Generator, blocks: Blocks, weights: Matrix) -> tuple[Floats, Floats]:
    """The sums of w y and w y^2, for each row of block weights. Further columns are ignored."""
    firsts, seconds = np.empty(len(weights)), np.empty(len(weights))
    for row in range(len(weights)):
        first = second = variance = covariance = variance_of_square = 0.0
        for block in range(len(blocks.mean)):
            weight = weights[row, block]
            first += weight * blocks.mean[block]
            second += weight * blocks.mean_square[block]
            variance += weight * weight * blocks.variance[block]
            covariance += weight * weight * blocks.covariance[block]
            variance_of_square += weight * weight * blocks.variance_of_square[block]
        if variance > 0:
            noise, slope = math.sqrt(variance) * rng.standard_normal(), covariance / variance
            unexplained = math.sqrt(max(0.0, variance_of_square - slope * covariance))
            first += noise
            second += slope * noise + unexplained * rng.standard_normal()
        firsts[row], seconds[row] = first, second
    return firsts, seconds
