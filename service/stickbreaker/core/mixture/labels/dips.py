"""How deep a dip in the density parts each two components of a draw.

Between neighbours, the posterior median density is followed along their ridgeline (Ray and Lindsay 2005), and
its lowest point is their saddle. Joining the components over ever lower saddles gives each mode its
prominence, as in ToMATo (Chazal, Guibas, Oudot and Skraba 2013). That is measured from the mode's own peak,
so overlapping groups do not chain into one.

A broad component beside a tight one shows no dip even when they share hardly a row, so such a pair is parted
at least as two equals at that distance would be.

Two things carry this over to tables. A component's peak counts its volume in two dimensions at most: in many,
a broad group would be a mere shoulder of any tight one. And levels have no space between them, so the path
mixes the two components' probabilities, and a term falls with its Kullback-Leibler divergence from the mix.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from stickbreaker.core import portable, work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrices, Matrix
from stickbreaker.core.compiled import kernel, lean
from stickbreaker.core.linear import add_product
from stickbreaker.core.mixture.labels.ripples import log_excesses
from stickbreaker.core.mixture.model.fitted import NEW, Terms
from stickbreaker.core.mixture.sampler.blocks import (
    MatrixStack,
    covariances_of,
    precisions_of,
    squared_distance,
    whiten,
)
from stickbreaker.core.mixture.sampler.schedule import density_effort
from stickbreaker.core.mixture.sampler.state import TILE, Cells
from stickbreaker.core.mixture.sampler.tiles import load_tile, log_gaussians
from stickbreaker.core.work import Operation

FRINGE = 2.5  # m rows picked from a group's fringe in d columns show a dip of about FRINGE d / m
SHOULDER = 0.35  # how much of such a pair's distance, as a dip, may be one skewed group
UNLIKE = 2.0  # the difference in log volume from which two components must overlap to be one mode
PEAK_DIMENSIONS = 2  # the most in which a component's volume lowers its peak
CHECKED_ROWS = 4000
NEIGHBOURS, PATH_POINTS = 5, 9
DEEPEST = 30.0  # in log density: dips are squeezed under this, since all such are equally sure
FEW_ROWS, FEW_SHARE = 10, 0.03  # a mode of so few rows, and so small a share, keeps half its prominence
LONE_ROWS, LONE_SHARE = (
    2,
    0.1,
)  # components so small, with this share in all, are one diffuse group
CLEAR_DIP, WITHIN = 0.3, 4.0  # a background has modes this distinct within this squared distance


class Dips(NamedTuple):
    depths: Matrix  # between each two components of a draw, an ultrametric
    is_background: Flags  # whether a component only lies under several modes, and is none itself


class _Landscape(NamedTuple):
    """The components of several draws together."""

    means: Matrices
    whiteners: MatrixStack
    precisions: MatrixStack
    log_determinants: Floats
    log_peaks: Floats
    shares: Matrix
    surprisals: Matrix  # [a, b] is the mean of -log(shares of b) under the shares of a
    starts: Ints  # of each draw's components, and the end of the last


def find_dips(terms: Terms, cells: Cells, assignments: list[NDArray[np.uint8]]) -> list[Dips]:
    """For each draw, given the component of each row in it."""
    own = terms.clusters != NEW
    whiteners, log_shares = terms.whiteners[own], terms.log_shares[own, 1:]
    volume = min(1, PEAK_DIMENSIONS / max(terms.means[0].size, 1))
    log_peaks = xlogy(1, terms.weights[own]) + volume * terms.log_determinants()[own]
    shares, surprisals = np.ascontiguousarray(portable.exp(log_shares)), np.zeros((len(log_peaks),) * 2)
    negated = np.ascontiguousarray(-log_shares.T)
    for some in work.pieces(len(shares), Operation.ARITHMETIC, negated.size / 4, 10**7):
        add_product(shares[some], negated, surprisals[some])
    starts = np.cumsum([0, *np.diff(terms.ends(), prepend=0) - 1])
    landscape = _Landscape(
        terms.means[own],
        whiteners,
        precisions_of(whiteners),
        terms.log_determinants()[own],
        log_peaks,
        shares,
        surprisals,
        starts,
    )
    return work.map(lambda draw: _dips(landscape, draw, cells, assignments[draw]), range(len(assignments)))


def _dips(landscape: _Landscape, draw: int, cells: Cells, seats: NDArray[np.uint8]) -> Dips:
    start, sizes = int(landscape.starts[draw]), np.bincount(seats)
    count, (_, blocks, width) = len(sizes), landscape.means.shape
    own = slice(start, start + count)
    divergences = landscape.surprisals[own, own] - landscape.surprisals.diagonal()[own, None]
    squared, inside = np.zeros((2, count, count))
    covariances = covariances_of(landscape.whiteners[own])
    for component in range(count):
        work.count(Operation.ARITHMETIC, count * blocks * (50 + width**3 / 3))
        _distances(landscape.means[own], landscape.whiteners[own], covariances, component, squared, inside)
    apart = (squared + divergences + divergences.T) / 8  # the dip between equals, but for log 2

    is_near = np.zeros((count, count), bool)
    is_near[np.arange(count)[:, None], np.argsort(apart, axis=1, kind="stable")[:, : NEIGHBOURS + 1]] = True
    firsts, seconds = np.nonzero(np.triu((is_near | is_near.T) & (apart < DEEPEST), 1))
    peaks = _heights(landscape, start + np.arange(count), start + np.arange(count), np.zeros(count))
    along = np.tile(np.arange(1, PATH_POINTS + 1) / (PATH_POINTS + 1), len(firsts))
    paths = _heights(
        landscape, start + firsts.repeat(PATH_POINTS), start + seconds.repeat(PATH_POINTS), along
    )
    lower = np.minimum.outer(peaks, peaks)
    saddles = lower - 2 * apart - 1  # for pairs whose paths lead past others
    checked = seats[:CHECKED_ROWS].astype(np.int64)
    work.count(Operation.ARITHMETIC, len(firsts) * (2 * len(checked) + blocks * width**3 / 3))
    excesses = log_excesses(cells, checked, landscape.means[own], covariances, firsts.copy(), seconds.copy())
    lowest = paths.reshape(-1, PATH_POINTS).min(axis=1) + excesses
    volumes = landscape.log_determinants[own]
    unlike = np.minimum(np.abs(volumes - volumes[:, None]) / UNLIKE, 1)
    ceilings = lower - unlike * np.maximum(apart - SHOULDER, 0)
    saddles[firsts, seconds] = np.minimum(lowest, ceilings[firsts, seconds])

    pairs = np.column_stack(np.triu_indices(count, 1))
    pairs = pairs[np.argsort(-saddles[*pairs.T], kind="stable")]
    depths = _prominences(pairs[:, 0].copy(), pairs[:, 1].copy(), saddles, peaks, sizes, blocks * width)
    if sizes[is_lone := sizes <= LONE_ROWS].sum() > max(LONE_SHARE * len(seats), FEW_ROWS):
        depths[np.ix_(is_lone, is_lone)] = 0
    depths += 1e-3 * apart / (1 + apart)  # so that more clusters than modes can be asked for
    sits_on = (inside + 2 * divergences.T < WITHIN) & (
        landscape.log_peaks[own] > landscape.log_peaks[own, None]
    )
    return Dips(depths, np.array([depths[np.ix_(on, on)].max(initial=0) > CLEAR_DIP for on in sits_on]))


def _heights(landscape: _Landscape, firsts: Ints, seconds: Ints, along: Floats) -> Floats:
    """The median log height over the draws, at shares of the way from some components to others."""
    n_terms, blocks, width = landscape.means.shape
    heights = np.empty((len(along), len(landscape.starts) - 1))
    each = n_terms * density_effort(blocks, width, 2) + blocks * width**3 / 3
    for some in work.pieces(len(along), Operation.ARITHMETIC, each, int(max(TILE * each, 1e7))):
        _path_heights(landscape, firsts[some], seconds[some], along[some], heights[some])
    return np.asarray(np.median(heights, axis=1))


@kernel
def _distances(
    means: Matrices,
    whiteners: MatrixStack,
    covariances: MatrixStack,
    own: int,
    squared: Matrix,
    inside: Matrix,
) -> None:
    """Squared distances to the others: under each pair's average covariance, and under this one's."""
    average, whitener = np.empty_like(covariances[0]), np.empty_like(covariances[0])
    for other in range(len(means)):
        for block in range(len(average)):
            inside[own, other] += squared_distance(whiteners[own], means[other], means[own], block)
            for i in range(average.shape[1]):
                for j in range(i + 1):
                    average[block, i, j] = (
                        covariances[own, block, i, j] + covariances[other, block, i, j]
                    ) / 2
        if other < own:
            whiten(average, whitener)
            for block in range(len(average)):
                squared[own, other] += squared_distance(whitener, means[other], means[own], block)
            squared[other, own] = squared[own, other]


@lean
def _ridge_point(
    landscape: _Landscape, first: int, second: int, along: float, spare: MatrixStack, point: Matrix
) -> None:
    """The mode of first^(1 - t) second^t, with t such that the points are about evenly spaced."""
    start, end, precisions = landscape.means[first], landscape.means[second], landscape.precisions
    blocks, width = start.shape
    pull, resistance = 1e-9 * along, 1e-9 * (1 - along)
    for block in range(blocks):
        pull += along * squared_distance(landscape.whiteners[first], end, start, block)
        resistance += (1 - along) * squared_distance(landscape.whiteners[second], end, start, block)
    t, blend, root = pull / (pull + resistance), spare[0], spare[1]
    for block in range(blocks):
        for i in range(width):
            for j in range(i + 1):
                blend[block, i, j] = (1 - t) * precisions[first, block, i, j] + t * precisions[
                    second, block, i, j
                ]
    whiten(blend, root)
    for block in range(blocks):  # start + blend^-1 t P (end - start), where blend^-1 = root' root
        force = blend[block, 0]
        for i in range(width):
            force[i], point[block, i] = 0.0, start[block, i]
            for j in range(width):
                force[i] += t * precisions[second, block, i, j] * (end[block, j] - start[block, j])
        for i in range(width):
            whitened = 0.0
            for j in range(i + 1):
                whitened += root[block, i, j] * force[j]
            for j in range(i + 1):
                point[block, j] += root[block, i, j] * whitened


@kernel
def _path_heights(landscape: _Landscape, firsts: Ints, seconds: Ints, along: Floats, heights: Matrix) -> None:
    n_terms, blocks, width = landscape.means.shape
    points, tile = np.empty((TILE, blocks, width)), np.zeros((blocks, width, TILE))
    matrices, spare, logs = (
        np.empty((2, blocks, width, width)),
        np.empty((3, TILE)),
        np.empty((n_terms, TILE)),
    )
    for start in range(0, len(along), TILE):
        count = min(TILE, len(along) - start)
        for row in range(count):
            _ridge_point(
                landscape,
                firsts[start + row],
                seconds[start + row],
                along[start + row],
                matrices,
                points[row],
            )
        load_tile(points[:count], tile)
        for term in range(n_terms):
            mean, whitener = landscape.means[term], landscape.whiteners[term]
            log_gaussians(tile, mean, whitener, landscape.log_peaks[term], spare, logs[term])
        for row in range(count):
            first, second, t = firsts[start + row], seconds[start + row], along[start + row]
            entropy = 0.0
            for level in range(landscape.shares.shape[1]):
                share = (1 - t) * landscape.shares[first, level] + t * landscape.shares[second, level]
                entropy -= share * math.log(share + 1e-300)
            for draw in range(heights.shape[1]):
                terms, best, total = range(landscape.starts[draw], landscape.starts[draw + 1]), -math.inf, 0.0
                for term in terms:
                    logs[term, row] -= (1 - t) * landscape.surprisals[first, term] + t * landscape.surprisals[
                        second, term
                    ]
                    best = max(best, logs[term, row])
                for term in terms:
                    total += math.exp(logs[term, row] - best) if logs[term, row] > best - 8 else 0.0
                heights[start + row, draw] = best + math.log(total) + entropy


@kernel
def _prominences(
    firsts: Ints, seconds: Ints, saddles: Matrix, peaks: Floats, sizes: Ints, n_numbers: int
) -> Matrix:
    """Join pairs in this order. Two components are parted by the greatest prominence between them."""
    count = len(peaks)
    summits, masses, depths = np.arange(count), sizes.astype(np.float64), np.zeros((count, count))
    few = min(FEW_ROWS, FEW_SHARE * masses.sum())
    for pair in range(len(firsts)):
        first, second = firsts[pair], seconds[pair]
        if peaks[summits[first]] < peaks[summits[second]]:
            first, second = second, first
        higher, lower = summits[first], summits[second]
        if higher != lower:
            rows = min(masses[higher], masses[lower])
            depth = peaks[lower] - saddles[firsts[pair], seconds[pair]]
            trust = rows**2 / (rows**2 + few**2)
            depth = max(depth - (1 - trust) * FRINGE * n_numbers / rows, 0.0)
            depth *= trust * DEEPEST / (DEEPEST + depth)
            for one in range(count):
                for other in range(count if summits[one] == higher else 0):
                    if summits[other] == lower:
                        deepest = max(depth, depths[one, first], depths[second, other])
                        depths[one, other] = depths[other, one] = deepest
            for one in range(count):
                summits[one] = higher if summits[one] == lower else summits[one]
            masses[higher] += masses[lower]
    return depths
