"""Spikes, as the labels see them: as a category, and not as a place.

The zeros of a column lie apart from its amounts, so the density has a dip between them in every group. Taken
at face value, each such column would double the clusters. So a component at a spike is spread over its
column, and differs from the others there by one level. That alone is too little to part it from them; with a
second spike, or a difference elsewhere, it is enough.
"""

import numpy as np
from scipy.special import ndtr, xlogy

from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.model.fitted import NEW, Terms
from stickbreaker.core.mixture.sampler.blocks import covariances_of, whiteners_of

LEAST_SHARE = 0.05  # of being at a spike, or of not being
BREADTH = 4.0  # in variances of the column's other values


def spikes_as_levels(terms: Terms, coding: Coding) -> Terms:
    """In a table of one column, a spike stays where it is: there is nothing else to tell it by."""
    if len(coding.scales) + len(coding.factors) == 1 or not any(scale.spikes for scale in coding.scales):
        return terms
    means, spreads, covariances = terms.means.copy(), terms.spreads(), covariances_of(terms.whiteners)
    logs = [terms.log_shares]
    for place, scale in enumerate(coding.scales):
        block, i = divmod(place, means.shape[2])
        own, spread, at_any = terms.means[:, block, i], spreads[:, block, i], np.zeros(len(means))
        middles, widths, _ = scale.intervals(np.array(scale.spikes))
        for spike, middle, width in zip(scale.spikes, middles, widths, strict=True):
            low, high = (ndtr((middle + side * width / 2 - own) / spread) for side in (-1, 1))
            share = (1 if spike == scale.highest else high) - (0 if spike == scale.lowest else low)
            at_any += share
            logs.append(xlogy(1, np.clip(np.column_stack([share, 1 - share]), LEAST_SHARE, 1 - LEAST_SHARE)))
        if scale.spikes:
            weights = terms.weights * (terms.clusters != NEW) * (1 - at_any).clip(1e-9)
            centre = np.average(own, weights=weights)
            is_at = np.clip(2 * at_any - 1, 0, 1)
            means[:, block, i] += is_at * (centre - own)
            covariances[:, block, i, i] += (
                is_at * BREADTH * np.average((own - centre) ** 2 + spread**2, weights=weights)
            )
    return terms._replace(means=means, whiteners=whiteners_of(covariances)[0], log_shares=np.hstack(logs))
