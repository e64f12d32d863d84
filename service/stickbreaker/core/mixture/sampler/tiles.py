"""Densities of a tile of rows at a time.

A tile holds its rows transposed, so each inner loop runs along rows. The compiler gives such a loop
to the vector unit without reordering any sum, so the bits stay the same on every CPU.
"""

import math

import numpy as np

from stickbreaker.core.arrays import Floats, Matrices, Matrix
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.conjugate import log_student_constant
from stickbreaker.core.mixture.sampler.state import Codes

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


@lean
def load_tile(values: Matrices, tile: Matrices) -> None:
    for row in range(len(values)):
        for block in range(values.shape[1]):
            for i in range(values.shape[2]):
                tile[block, i, row] = values[row, block, i]


@lean
def _add_distances(
    tile: Matrix, mean: Floats, whitener: Matrix, weight: float, spare: Floats, out: Floats
) -> None:
    """Add weight |W (x - mean)|^2 to `out`, for one block of each row x."""
    for i in range(len(mean)):
        spare.fill(0.0)
        for j in range(0, i - 3, 4):  # four at a time saves loads and stores, and keeps the order of the sum
            a, b, c, d = whitener[i, j], whitener[i, j + 1], whitener[i, j + 2], whitener[i, j + 3]
            p, q, r, s = mean[j], mean[j + 1], mean[j + 2], mean[j + 3]
            for row in range(len(out)):
                half = spare[row] + a * (tile[j, row] - p) + b * (tile[j + 1, row] - q)
                spare[row] = half + c * (tile[j + 2, row] - r) + d * (tile[j + 3, row] - s)
        for j in range(i - i % 4, i):
            entry, centre = whitener[i, j], mean[j]
            for row in range(len(out)):
                spare[row] += entry * (tile[j, row] - centre)
        entry, centre = whitener[i, i], mean[i]
        for row in range(len(out)):
            whitened = spare[row] + entry * (tile[i, row] - centre)
            out[row] += weight * whitened * whitened


@lean
def log_gaussians(
    tile: Matrices, mean: Matrix, whitener: Matrices, log_factor: float, spare: Matrix, out: Floats
) -> None:
    """Write each row's log Gaussian density. `log_factor` is log|W|, plus any log weight."""
    out.fill(log_factor - mean.size * LOG_ROOT_TWO_PI)
    for block in range(len(mean)):
        _add_distances(tile[block], mean[block], whitener[block], -0.5, spare[0], out)


@lean
def subtract_widths(variances: Matrices, precision: Matrices, out: Floats) -> None:
    """Turn log Gaussian densities at the middles of cells into their averages over the cells."""
    for block in range(len(precision)):
        for i in range(precision.shape[1]):
            weight = precision[block, i, i] / 2
            for row in range(len(out)):
                out[row] -= weight * variances[block, i, row]


@lean
def add_levels(codes: Codes, log_shares: Floats, out: Floats) -> None:
    """Add the log probability of each row's levels."""
    for row in range(len(codes) if codes.shape[1] else 0):
        total = out[row]
        for factor in range(codes.shape[1]):
            total += log_shares[np.uint16(codes[row, factor])]  # unsigned, so no check for a negative index
        out[row] = total


@lean
def log_students(
    tile: Matrices,
    mean: Matrix,
    whitener: Matrices,
    log_factor: float,
    mean_precision: float,
    df: float,
    spare: Matrix,
    out: Floats,
) -> None:
    """Write each row's log predictive density under a Normal-inverse-Wishart base."""
    blocks, width = mean.shape
    out.fill(log_factor + log_student_constant(mean_precision, df, blocks, width))
    growths, products = spare[1], spare[2]  # one logarithm serves many blocks
    products.fill(1.0)
    weight = mean_precision / (mean_precision + 1)
    for block in range(blocks):
        growths.fill(1.0)
        _add_distances(tile[block], mean[block], whitener[block], weight, spare[0], growths)
        for row in range(len(out)):
            products[row] *= growths[row]
            if products[row] > 1e50 or block == blocks - 1:
                out[row] -= (df + 1) / 2 * math.log(products[row])
                products[row] = 1.0
