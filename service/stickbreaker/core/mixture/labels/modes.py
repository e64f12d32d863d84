"""Which components of one draw belong to the same group.

A skewed or heavy-tailed group takes several Gaussians. They are joined as in quick shift (Vedaldi
and Soatto 2008): each component climbs to the nearest one with a higher peak, if that is close.
It climbs to only one, so a diffuse component that lies between two groups does not join them.

Distance is Mahalanobis under the pair's average covariance. Two equal Gaussians form one mode up to
a distance of 2, and the dip between them is still shallow at 3.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrices
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, covariances_of, squared_distance, whiten
from stickbreaker.core.mixture.sampler.state import Gaussians

SHOULDER = 2.3  # a component this close to a higher one is its shoulder
PLATEAU = 2.8  # components this close, and alike in height and size, are one plateau
CHANCE = 20.0  # m rows picked from a group's fringe seem about sqrt(CHANCE * columns / m) further off


def join_modes(gaussians: Gaussians, sizes: NDArray[np.int64]) -> NDArray[np.uint8]:
    """A group number for each component."""
    squared = _squared_distances(gaussians)
    log_peaks = xlogy(1, sizes) + gaussians.log_determinants
    rises = log_peaks - log_peaks[:, None]
    alike = (np.abs(rises) < 1) & (4 * np.minimum.outer(sizes, sizes) > np.maximum.outer(sizes, sizes))
    linked = alike & (squared < PLATEAU**2)
    within_reach = (rises > 0) & (squared < SHOULDER**2 + CHANCE * gaussians.means[0].size / sizes[:, None])
    nearest = np.where(within_reach, squared, np.inf).argmin(axis=1)
    linked[np.arange(len(sizes)), nearest] |= within_reach.any(axis=1)

    groups = np.arange(len(sizes), dtype=np.uint8)
    for first, second in np.argwhere(np.triu(linked | linked.T, 1)):
        groups[groups == groups[second]] = groups[first]
    return groups


def _squared_distances(gaussians: Gaussians) -> NDArray[np.float64]:
    covariances = covariances_of(gaussians.whiteners)
    squared, spare = np.zeros((len(covariances),) * 2), np.zeros((2, *covariances.shape[1:]))
    for component in range(1, len(covariances)):
        work.check()
        _distances_to_earlier(gaussians.means, covariances, component, spare, squared[component])
    return squared + squared.T


@kernel
def _distances_to_earlier(
    means: Matrices, covariances: MatrixStack, component: int, spare: MatrixStack, squared: Floats
) -> None:
    average, whitener = spare[0], spare[1]
    for other in range(component):
        for block in range(len(average)):
            for i in range(average.shape[1]):
                for j in range(i + 1):
                    total = covariances[component, block, i, j] + covariances[other, block, i, j]
                    average[block, i, j] = total / 2
        whiten(average, whitener)
        for block in range(len(average)):
            squared[other] += squared_distance(whitener, means[other], means[component], block)
