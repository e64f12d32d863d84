"""Building the model from sampled draws, and putting back the outliers that were set aside."""

import numpy as np
from scipy.constants import golden_ratio
from scipy.special import xlogy

from stickbreaker.core.arrays import Ints
from stickbreaker.core.mixture.columns.preparation import Prepared
from stickbreaker.core.mixture.model.fitted import NEW, SHARED, Terms
from stickbreaker.core.mixture.queries.densities import row_effort
from stickbreaker.core.mixture.sampler.blocks import whiteners_of
from stickbreaker.core.mixture.sampler.chain import Draw

MODEL_BYTES = 4 * 2**20  # before base64; one draw alone may take 5 MiB
MARGIN_BYTES = 500  # of each column's, in a model so wide that it matters
ROW_EFFORT, FEWEST_DRAWS = 4000, 32  # what scoring a row should cost, if so many draws allow it


def terms_of(draw: Draw) -> Terms:
    """With no cluster yet for any component."""
    base = draw.base
    return Terms(
        np.append(np.full(len(draw.means), SHARED), NEW),
        draw.weights,
        np.concatenate([draw.means, base.mean[None]]),
        np.concatenate([draw.whiteners, whiteners_of(base.scale[None])[0]]),
        xlogy(1, np.concatenate([draw.shares, base.shares[None]])),
        np.array([base.mean_precision]),
        np.array([base.df]),
    )


def held_and_other_draws(
    terms: list[Terms], clusters: list[Ints], prepared: Prepared, n_clusters: int
) -> tuple[Terms, Terms]:
    """The draws that the model holds, and as many others. If it holds most of them, those serve for both.

    They are put in an order such that any first few are spread over all the chains.
    """
    order = np.argsort(np.arange(len(terms)) * golden_ratio % 1, kind="stable")
    count = _draws_that_fit(terms, prepared)
    held, others = (
        Terms.joined(
            [_with_outliers(terms[place], clusters[place], prepared, n_clusters) for place in places]
        )
        for places in (order[:count], order[-count:] if 2 * count <= len(order) else order[:count])
    )
    return held, others


def _draws_that_fit(terms: list[Terms], prepared: Prepared) -> int:
    """How many of these draws a model can hold."""
    _, blocks, width = terms[0].means.shape
    largest, coding = max(terms, key=lambda each: len(each.weights)), prepared.coding
    numbers = 2 + blocks * width * (width + 3) // 2 + len(prepared.shares)
    small = (MODEL_BYTES - MARGIN_BYTES * len(coding.scales)) // (
        8 * numbers * (len(largest.weights) + len(prepared.group_shares))
    )
    quick = int(ROW_EFFORT / row_effort(largest, len(coding.factors), coding.n_coarse))
    return max(1, min(small, max(quick, FEWEST_DRAWS)))


def _with_outliers(terms: Terms, clusters: Ints, prepared: Prepared, first_number: int) -> Terms:
    """One draw with its components' clusters, and before them a term for each group of outliers."""
    groups, shares, (_, blocks, width) = prepared.groups, prepared.group_shares, terms.means.shape
    return terms._replace(
        clusters=np.concatenate([first_number + np.arange(len(shares)), clusters, [NEW]]),
        weights=np.append(shares, terms.weights * (1 - shares.sum())),
        means=np.concatenate([groups.means.reshape(len(shares), blocks, width), terms.means]),
        whiteners=np.concatenate(
            [np.eye(width) / groups.spreads.reshape(len(shares), blocks, width, 1), terms.whiteners]
        ),
        log_shares=np.concatenate([terms.log_shares[-1:].repeat(len(shares), axis=0), terms.log_shares]),
    )
