"""What the rows show within their components, which the sampler's model leaves out.

A component's numbers are its mean plus L e, where L is the Cholesky factor of its covariance and e is
standard normal. Two refinements of e are shared by all components. A category may shift it: each level has a
score, and e has a slope on that. And where the narrowest interval hid a close relation, e is tighter.

A score joins the Gaussian as one more coordinate, ahead of the numbers. So knowing a level moves the numbers
and narrows them, not knowing it leaves their law as it was, and known numbers tell of the level.
"""

from typing import NamedTuple

import numpy as np

from stickbreaker.core import portable
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.model.fitted import NEW, Refinements, Terms
from stickbreaker.core.mixture.sampler.blocks import whiteners_of

MOST_EFFECTS = 8
MOST_EXPLAINED = 0.9  # of the variance of e in any direction
LEAST_VARIANCE, VAGUE_VARIANCE = 1e-3, 1e6  # of a score: in a component of one level, and in a new one


class ScoreLaws(NamedTuple):
    """By term and effect."""

    means: Matrix
    variances: Matrix


def score_laws(terms: Terms, starts: Ints, factors: Ints, scores: Floats) -> ScoreLaws:
    means, variances = np.empty((2, len(terms.weights), len(factors)))
    for place, factor in enumerate(factors):
        levels = slice(starts[factor], starts[factor + 1])
        shares = portable.exp(terms.log_shares[:, levels])
        means[:, place] = (shares * scores[levels]).sum(axis=1)
        variances[:, place] = (shares * np.square(scores[levels] - means[:, [place]])).sum(axis=1)
    return ScoreLaws(
        means, np.where(terms.clusters[:, None] == NEW, VAGUE_VARIANCE, variances + LEAST_VARIANCE)
    )


def refined(terms: Terms, refinements: Refinements, laws: ScoreLaws) -> Terms:
    """The terms, with a coordinate for each score. They must have one block. A new cluster has no slopes."""
    is_new, (n_terms, n_scores) = terms.clusters == NEW, laws.means.shape
    whiteners = terms.whiteners[:, 0] / np.where(is_new[:, None], 1, refinements.spreads)[..., None]
    slopes, identity = np.where(is_new[:, None, None], 0, refinements.slopes), np.eye(whiteners.shape[1])
    explained = np.einsum("ts,tsi,tsj->tij", laws.variances, slopes, slopes)
    largest = np.sqrt(np.square(explained).sum(axis=(1, 2)))  # a bound on the largest eigenvalue
    kept = (MOST_EXPLAINED / np.maximum(largest, MOST_EXPLAINED))[:, None, None]
    rest = whiteners_of((identity - kept * explained)[:, None])[0][:, 0]

    joined = np.zeros((n_terms, 1, *[n_scores + len(identity)] * 2))
    joined[:, 0, :n_scores, :n_scores] = np.eye(n_scores) / np.sqrt(laws.variances)[..., None]
    joined[:, 0, n_scores:, :n_scores] = -np.einsum("tij,tsj->tis", rest, np.sqrt(kept) * slopes)
    joined[:, 0, n_scores:, n_scores:] = np.einsum("tij,tjk->tik", rest, whiteners)
    means = np.concatenate([laws.means[:, None], terms.means], axis=2)
    return terms._replace(means=means, whiteners=joined, dfs=terms.dfs + n_scores)
