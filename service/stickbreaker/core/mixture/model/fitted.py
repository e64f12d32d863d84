"""A fitted mixture: some draws from the posterior, each a weighted sum of densities."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import xlogy

from stickbreaker.core.arrays import Flags, Floats, Ints, Matrices, Matrix
from stickbreaker.core.mixture.columns.preparation import Units
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, covariances_of, whiteners_of

NEW = -1  # the cluster of a row that belongs to none seen so far


class Terms(NamedTuple):
    """The terms of every draw, one draw after another, in standard units.

    A draw is its Gaussians and then one term of cluster NEW: the base's Student t predictive
    density, whose whitener is that of the base's scale.
    """

    clusters: Ints
    weights: Floats  # summing to 1 in each draw
    means: Matrices
    whiteners: MatrixStack
    mean_precisions: Floats  # the base's, by draw
    dfs: Floats

    def log_factors(self) -> Floats:
        """Each term's log weight plus the log determinant of its whitener."""
        diagonals = np.diagonal(self.whiteners, axis1=2, axis2=3)
        return np.asarray(xlogy(1, self.weights) + xlogy(1, diagonals).sum(axis=(1, 2)))

    def marginal(self, kept: Flags) -> Self:
        """The law of some of the columns."""
        width = self.means.shape[2]
        if width == 1 or not kept.any():
            blocks = np.flatnonzero(kept)
            return self._replace(means=self.means.take(blocks, 1), whiteners=self.whiteners.take(blocks, 1))
        columns = np.flatnonzero(kept)
        whiteners, _ = whiteners_of(covariances_of(self.whiteners).take(columns, 2).take(columns, 3))
        dfs = self.dfs - (width - len(columns))
        return self._replace(means=self.means.take(columns, 2), whiteners=whiteners, dfs=dfs)


@dataclass(frozen=True)
class Tails:
    """The predictive probability of a log density below each of `levels`, which rise."""

    levels: Floats
    probabilities: Floats


@dataclass(frozen=True)
class Cluster:
    size: int
    weight: float
    mean: Floats
    covariance: Matrix


@dataclass(frozen=True)
class Model:
    units: Units
    terms: Terms
    tails: Tails  # for rows with no missing cell

    @property
    def n_columns(self) -> int:
        return len(self.units.centre)

    @property
    def n_clusters(self) -> int:
        return int(self.terms.clusters.max()) + 1

    def cluster(self, number: int, size: int) -> Cluster:
        """The moments of a cluster's terms, over all draws, in the caller's units."""
        own = self.terms.clusters == number
        mass = self.terms.weights[own].sum()
        shares = self.terms.weights[own].reshape(-1, 1, 1) / mass
        means = self.terms.means[own]
        mean = means[0] + (shares * (means - means[0])).sum(axis=0)
        offsets = means - mean
        squares = covariances_of(self.terms.whiteners[own]) + offsets[..., None] * offsets[..., None, :]
        blocks = (shares[..., None] * squares).sum(axis=0)
        covariance = blocks[0] if len(blocks) == 1 else np.diag(blocks.ravel())
        centre, spread = self.units.centre, self.units.spread
        weight = float(mass / self.terms.weights[self.terms.clusters != NEW].sum())
        return Cluster(size, weight, centre + spread * mean.ravel(), covariance * np.outer(spread, spread))
