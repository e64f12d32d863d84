"""The multivariate normal base."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.linear import add_product, upper_cholesky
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
        return upper_cholesky(self.covariance)

    def sample(self, rng: Generator, size: int) -> Values:
        length = len(self.mean)
        vectors = np.zeros((size, length))
        for some in work.pieces(size, Operation.ARITHMETIC, length * length / 8, length=2**22):
            add_product(rng.standard_normal(vectors[some].shape), self._factor, vectors[some])
        vectors += self.mean
        return vectors

    @property
    def kind(self) -> str | None:
        return kind_of(self.mean[None])

    @property
    def width(self) -> float:
        return len(self.mean)
