"""Small dense algebra. LAPACK and BLAS choose their order of summation by CPU, so it is spelled out."""

import math

import numpy as np

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.compiled import kernel

LANES = 256


@kernel
def upper_cholesky(covariance: Matrix) -> Matrix:
    """U with U'U = covariance. A direction with no variance of its own gets a row of zeros."""
    size = len(covariance)
    factor = np.zeros((size, size))
    for row in range(size):
        for column in range(row, size):
            left = covariance[row, column]
            for earlier in range(row):
                left -= factor[earlier, row] * factor[earlier, column]
            if column > row:
                factor[row, column] = left / factor[row, row]
            elif left > 1e-15 * abs(covariance[row, row]):
                factor[row, row] = math.sqrt(left)
            else:  # anything less is rounding error
                break
    return factor


@kernel
def add_product(left: Matrix, right: Matrix, out: Matrix) -> None:
    """out += left @ right, passing over the zeros of `left`."""
    for row in range(len(left)):
        sums = out[row]
        for inner in range(len(right)):
            factor, terms = left[row, inner], right[inner]
            if factor != 0:
                for column in range(len(sums)):
                    sums[column] = sums[column] + factor * terms[column]


@kernel
def dot(first: Floats, second: Floats) -> float:
    """Summed in many running totals, which is faster than one and loses fewer digits."""
    totals = np.zeros(LANES)
    for start in range(0, len(first), LANES):
        some, others = first[start : start + LANES], second[start : start + LANES]
        for lane in range(len(some)):
            totals[lane] += some[lane] * others[lane]
    return float(totals.sum())
