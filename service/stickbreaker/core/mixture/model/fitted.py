"""A fitted mixture: some draws from the posterior, each a weighted sum of densities."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import xlogy

from stickbreaker.core.arrays import Floats, Ints, Matrices, Matrix
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.model.margins import Margin
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, covariances_of

NEW = -1  # the cluster of a row that belongs to none seen so far
SHARED = -2  # that of a term which lies across several: its density is shared as theirs is
MAX_WIDTH = 64  # of a full covariance


class Terms(NamedTuple):
    """The terms of every draw, one draw after another, in standard units.

    A draw is its components and then one term of cluster NEW: the base's predictive density, a Student t
    whose whitener is that of the base's scale.
    """

    clusters: Ints
    weights: Floats  # summing to 1 in each draw
    means: Matrices
    whiteners: MatrixStack
    log_shares: Matrix  # of each level
    mean_precisions: Floats  # the base's, by draw
    dfs: Floats

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.ascontiguousarray(np.concatenate(field)) for field in zip(*parts, strict=True)))

    def ends(self) -> Ints:
        """Where each draw's terms stop."""
        return np.flatnonzero(self.clusters == NEW) + 1

    def of_draws(self, draws: slice) -> "Terms":
        numbers = np.cumsum(self.clusters == NEW) - (self.clusters == NEW)
        kept = np.isin(numbers, np.arange(len(self.dfs))[draws])
        return Terms._make([*(part[kept] for part in self[:5]), *(part[draws].copy() for part in self[5:])])

    def spreads(self) -> Matrices:
        """The standard deviation of each number."""
        return np.asarray(np.sqrt(np.diagonal(covariances_of(self.whiteners), axis1=2, axis2=3)))

    def log_determinants(self) -> Floats:
        return np.asarray(xlogy(1, np.diagonal(self.whiteners, axis1=2, axis2=3)).sum(axis=(1, 2)))


class Divisions(NamedTuple):
    """Planes that cut clusters in two, in turn, where more are asked for than the components can give.

    A row has log odds of slopes . point + the effects of its levels + offset for going from source to target.
    """

    sources: Ints
    targets: Ints
    slopes: Matrix
    effects: Matrix
    offsets: Floats


UNDIVIDED = Divisions(
    np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0)
)


@dataclass(frozen=True)
class Tails:
    """The predictive probability of a log density below each of `levels`, which rise."""

    levels: Floats
    probabilities: Floats


class Refinements(NamedTuple):
    """Of the components' standardised residuals. See `refinements`."""

    factors: Ints  # those that shift them
    scores: Floats  # of every level
    slopes: Matrix  # of each residual, on each of those factors' scores
    spreads: Floats  # of each residual: at most 1


@dataclass(frozen=True)
class Model:
    coding: Coding
    terms: Terms
    divisions: Divisions
    tails: Tails  # for rows with no missing cell
    margins: tuple[Margin, ...] = ()  # for each scale, unless the numbers were taken exactly as they are
    refinements: Refinements | None = None

    @property
    def headings(self) -> tuple[Heading, ...]:
        return self.coding.headings

    @property
    def n_columns(self) -> int:
        return len(self.headings)

    @property
    def n_clusters(self) -> int:
        return count_clusters(self.terms, self.divisions)


def count_clusters(terms: Terms, divisions: Divisions) -> int:
    return (
        int(max(terms.clusters.max(), np.append(divisions.sources, divisions.targets).max(initial=NEW))) + 1
    )
