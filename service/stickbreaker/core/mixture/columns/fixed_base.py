"""A Normal-inverse-Wishart base that the caller gives. The data is then taken exactly as it is."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.outliers import group_outliers
from stickbreaker.core.mixture.columns.preparation import Prepared, normalised
from stickbreaker.core.mixture.columns.scales import LARGEST, Scale
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.sampler.schedule import Shape
from stickbreaker.core.mixture.sampler.state import Base

FARTHEST = 1e12  # from the prior's mean, in its own units; beyond this the scale is lost to rounding


@dataclass(frozen=True)
class FixedBase:
    """In the data's units. With diagonal covariance, each column has `df` and its own entry of `scale`."""

    mean: Floats
    mean_precision: float
    df: float
    scale: Matrix

    @property
    def spreads(self) -> Floats:
        return np.sqrt(np.diagonal(self.scale))

    def check(self, data: Matrix, shape: Shape) -> None:
        columns = data.shape[1]
        if len(self.mean) != columns or np.abs(self.mean).max() > LARGEST:
            raise InputError(
                "prior/mean", f"Give one number, within {LARGEST:g}, for each of the {columns} columns."
            )
        if self.scale.shape != (columns, columns):
            raise InputError("prior/scale", f"Give a matrix of {columns} rows and {columns} columns.")
        if not self._is_covariance():
            advice = f"Give a symmetric, positive definite matrix, with no entry beyond {LARGEST**2:g}."
            raise InputError("prior/scale", advice)
        if self.df <= shape.width - 1:
            raise InputError("prior/df", f"Use a number above {shape.width - 1}, the columns less one.")
        if (np.abs(data - self.mean) > FARTHEST * self.spreads).any():
            advice = f"Some data lies over {FARTHEST:g} of the prior's spreads from its mean. Widen it."
            raise InputError("prior/scale", advice)

    def prepare(self, rng: Generator, table: Table, weights: Floats) -> Prepared:
        scales = map(Scale, range(len(self.mean)), self.mean.tolist(), self.spreads.tolist())
        coding, seated = Coding(table.headings, tuple(scales)), rng.permutation(np.flatnonzero(weights > 0))
        coded = coding.encode(table.cells[seated])
        nothing = coded.points[:0]
        return Prepared(
            coding,
            coded.points,
            nothing,
            coded.codes,
            normalised(weights[seated]),
            seated,
            originals=np.arange(len(table)),
            shares=np.ones(1),
            outliers=seated[:0],
            groups=group_outliers(nothing),
            group_shares=np.zeros(0),
        )

    def standardised(self, shape: Shape) -> Base:
        scale = self._correlation()[None] if shape.width > 1 else np.ones((shape.blocks, 1, 1))
        mean = np.zeros((shape.blocks, shape.width))
        return Base(mean, float(self.mean_precision), float(self.df), scale)

    def _correlation(self) -> Matrix:
        spread = self.spreads
        return np.ascontiguousarray(self.scale / spread / spread[:, None])

    def _is_covariance(self) -> bool:
        if np.diagonal(self.scale).min() <= 0 or np.abs(self.scale).max() > LARGEST**2:
            return False
        with np.errstate(over="ignore"):
            correlation = np.clip(self._correlation(), -2, 2)
        return bool(np.allclose(correlation, correlation.T) and np.linalg.eigvalsh(correlation)[0] > 1e-12)
