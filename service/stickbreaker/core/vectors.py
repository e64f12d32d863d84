"""The multivariate normal base."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.values import Values, kind_of
from stickbreaker.core.work import Operation


@dataclass(frozen=True)
class MultivariateNormal(Distribution):
    type = "multivariate_normal"
    mean: Floats
    covariance: Matrix

    def __post_init__(self) -> None:
        size = len(self.mean)
        if self.covariance.shape != (size, size):
            raise InputError("covariance", f"Use {size} rows of {size} numbers, to match mean.")
        spread = np.sqrt(np.abs(self.covariance.diagonal()))
        if (abs(self.covariance / 2 - self.covariance.T / 2) > 1e-9 * np.outer(spread, spread)).any():
            raise InputError("covariance", "Use a symmetric matrix.")
        if not (self._factor.diagonal() > 0).all():
            raise InputError("covariance", "Use a positive definite matrix: every direction needs variance.")

    @lazy
    def _factor(self) -> Matrix:
        return _upper_cholesky(self.covariance)

    def sample(self, rng: Generator, size: int) -> Values:
        length = len(self.mean)
        vectors = np.zeros((size, length))
        for some in work.pieces(size, Operation.ARITHMETIC, length * length / 16, length=2**22):
            _correlate(rng.standard_normal(vectors[some].shape), self.mean, self._factor, vectors[some])
        return vectors

    @property
    def kind(self) -> str | None:
        return kind_of(self.mean[None])

    @property
    def width(self) -> float:
        return len(self.mean)


# LAPACK and BLAS choose their order of summation by CPU, so these two are spelled out.


@kernel
def _upper_cholesky(covariance: Matrix) -> Matrix:
    """U with U'U = covariance. Its diagonal is not all positive if there is none."""
    size = len(covariance)
    factor = np.zeros((size, size))
    for row in range(size):
        for column in range(row, size):
            left = covariance[row, column]
            for earlier in range(row):
                left -= factor[earlier, row] * factor[earlier, column]
            if column > row:
                factor[row, column] = left / factor[row, row]
            elif left > 1e-15 * covariance[row, row]:  # anything less is rounding error
                factor[row, row] = math.sqrt(left)
    return factor


@kernel
def _correlate(normals: Matrix, mean: Floats, factor: Matrix, vectors: Matrix) -> None:
    """Add mean + normals @ factor to `vectors`."""
    for index in range(len(normals)):
        for row in range(len(mean)):
            normal = normals[index, row]
            for column in range(np.uint64(row), np.uint64(len(mean))):
                vectors[index, column] += normal * factor[row, column]
        for column in range(len(mean)):
            vectors[index, column] += mean[column]
