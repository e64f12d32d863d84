"""The density of coded rows under a mixture's terms, and each cluster's share of it.

A missing number is integrated out exactly. A cell with a width counts as the probability of its interval,
given the middles of the cells before it, so that the probabilities of all possible rows sum to 1. A Gaussian
that is cut off at bounds is scaled up by its mass within each, which is exact for one bounded column.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, xlogy

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Labels, Matrices, Matrix
from stickbreaker.core.compiled import inlined, kernel, lean
from stickbreaker.core.linear import add_product
from stickbreaker.core.mixture.columns.coding import Coded
from stickbreaker.core.mixture.model.fitted import NEW, UNDIVIDED, Divisions, Terms, count_clusters
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, condition, precisions_of
from stickbreaker.core.mixture.sampler.conjugate import log_student_constant
from stickbreaker.core.mixture.sampler.schedule import STRIDE_EFFORT, density_effort
from stickbreaker.core.mixture.sampler.state import TILE, Codes
from stickbreaker.core.mixture.sampler.tiles import (
    LOG_ROOT_TWO_PI,
    add_levels,
    load_tile,
    log_gaussians,
    log_students,
)
from stickbreaker.core.work import Operation

LOWEST = -1e300  # stands for a density that underflows even as a logarithm
NEGLIGIBLE = -36.0  # a term this far below the best adds nothing to a sum of doubles
SLIGHT = -12.0  # one this far below is not worth the exact probability of its intervals
NARROW = 0.05  # an interval of so few standard deviations is a point, to one part in 10,000


class Densities(NamedTuple):
    logs: Floats  # of the average over the draws
    lower: Floats  # the band over the draws
    upper: Floats
    new: Floats  # the share of the base
    shares: Matrix  # of each cluster, in what is left
    nearest: Ints  # the highest term of any cluster


class _Law(NamedTuple):
    terms: Terms
    log_factors: Floats  # each term's log weight and log determinant
    log_insides: Matrices  # of each term's mass within each scale's bounds
    precisions: MatrixStack
    ends: Ints


class _Rows(NamedTuple):
    points: Matrices
    widths: Matrix
    codes: Codes


class _Space(NamedTuple):
    tile: Matrices
    spare: Matrix
    densities: Matrix  # (a draw's terms, TILE)
    gaps: Labels  # the missing cells of a tile, by their place in the block
    runs: Labels  # for each block of a row that has some: the row, the block, and where its gaps stop
    skipped: Labels  # the missing cells of one row, so far
    vectors: Matrix
    matrices: Matrices


def row_effort(terms: Terms, n_factors: int, n_coarse: int = 0, gaps: float = 0) -> float:
    """For a row with so many missing numbers."""
    _, blocks, width = terms.means.shape
    each = density_effort(blocks, width, n_factors) + gaps * (25 + width)
    return float(len(terms.weights) * each + len(terms.dfs) * (30 + blocks + 100 * n_coarse))


def evaluate(terms: Terms, rows: Coded, divisions: Divisions = UNDIVIDED, level: float = 0.5) -> Densities:
    """Densities are in standard units: `rows.log_slopes` is not added."""
    n, (_, blocks, width), ends = len(rows.points), terms.means.shape, terms.ends()
    points = np.ascontiguousarray(rows.points).reshape(n, blocks, width)
    gaps = np.count_nonzero(np.isnan(points)) / max(n, 1)
    precisions = precisions_of(terms.whiteners if gaps else terms.whiteners[:0])
    log_insides = _log_insides(terms, rows.bounds)
    log_factors = xlogy(1, terms.weights) + terms.log_determinants() - log_insides.sum(axis=(1, 2))
    law = _Law(terms, log_factors, log_insides, precisions, ends)
    n_clusters = max(count_clusters(terms, divisions), 1)
    found = Densities._make([*np.zeros((4, n)), np.zeros((n, n_clusters)), np.zeros(n, np.int64)])
    outside = int((1 - level) / 2 * len(ends))  # draws left out at each end
    effort = row_effort(terms, rows.codes.shape[1], rows.widths.shape[1], gaps)
    piece = TILE * (1 + int(STRIDE_EFFORT / 4 / effort / TILE))

    def evaluate_piece(start: int) -> None:
        some = slice(start, start + piece)
        given = _Rows(points[some], rows.widths[some], rows.codes[some])
        out, by_draw = Densities._make(part[some] for part in found), np.empty((len(given.points), len(ends)))
        work.count(Operation.ARITHMETIC, len(by_draw) * effort)
        space = _Space(
            np.zeros((blocks, width, TILE)),
            np.zeros((7, TILE)),
            np.empty((np.diff(ends, prepend=0).max(), TILE)),
            np.empty(TILE * blocks * width, np.int32),
            np.empty(3 * TILE * blocks, np.int32),
            np.empty(width, np.int32),
            np.empty((2, width)),
            np.empty((2, width, width)),
        )
        _densities(law, given, space, by_draw, out)
        by_draw.sort(axis=1)
        # Far out, one draw can outweigh all the others. The band always holds their average.
        out.lower[:] = np.minimum(by_draw[:, outside], out.logs)
        out.upper[:] = np.maximum(by_draw[:, -1 - outside], out.logs)
        divide(divisions, rows.points[some], given.codes, out.shares)

    work.map(evaluate_piece, range(0, n, piece))
    return found


def _log_insides(terms: Terms, bounds: Matrix) -> Matrices:
    """The base has so little weight that it is left whole."""
    if np.isinf(bounds).all():
        return np.zeros(terms.means.shape)
    spreads = terms.spreads()
    low, high = (ndtr((end.reshape(spreads.shape[1:]) - terms.means) / spreads) for end in bounds.T)
    return np.ascontiguousarray(xlogy((terms.clusters != NEW)[:, None, None], np.maximum(high - low, 0.01)))


def divide(divisions: Divisions, points: Matrix, codes: Codes, shares: Matrix) -> None:
    """Move shares across the planes, in place."""
    for source, target, slopes, effects, offset in zip(*divisions, strict=True):
        log_odds = (offset + effects[codes].sum(axis=1))[:, None]
        add_product(np.nan_to_num(points), slopes[:, None].copy(), log_odds)
        shares[:, target] = shares[:, source] * expit(log_odds[:, 0])
        shares[:, source] -= shares[:, target]


@kernel
def _densities(law: _Law, rows: _Rows, space: _Space, by_draw: Matrix, out: Densities) -> None:
    """Write the log density under each draw, and all of `out` but the band."""
    clusters, ends, densities = law.terms.clusters, law.ends, space.densities
    # By row. Sums are kept in multiples of exp(unit).
    best, unit, total, highest = space.spare[3], space.spare[4], space.spare[5], space.spare[6]
    for first in range(0, len(rows.points), TILE):
        count = min(TILE, len(rows.points) - first)
        load_tile(rows.points[first : first + count], space.tile)
        n_runs = _list_gaps(rows.points[first : first + count], space)
        unit.fill(LOWEST)
        total.fill(0.0)
        highest.fill(-math.inf)
        for draw in range(len(ends)):
            start, stop = ends[draw - 1] if draw else 0, ends[draw]
            best.fill(LOWEST)
            for term in range(start, stop):
                logs = densities[term - start]
                _term_densities(law, term, draw, space, n_runs, logs)
                add_levels(rows.codes[first : first + count], law.terms.log_shares[term], logs)
                for row in range(TILE):
                    logs[row] = logs[row] if logs[row] > LOWEST else LOWEST
                    best[row] = logs[row] if logs[row] > best[row] else best[row]
            for row in range(count):
                at = first + row
                if best[row] > unit[row]:
                    shrink = math.exp(unit[row] - best[row])
                    unit[row], total[row], out.new[at] = best[row], shrink * total[row], shrink * out.new[at]
                    for cluster in range(out.shares.shape[1]):
                        out.shares[at, cluster] *= shrink
                factor, mass = math.exp(best[row] - unit[row]), 0.0
                for term in range(start, stop):
                    log_part, cluster = densities[term - start, row], clusters[term]
                    if log_part > highest[row] and cluster >= 0:
                        highest[row], out.nearest[at] = log_part, term
                    if log_part - best[row] > NEGLIGIBLE:
                        part = math.exp(log_part - best[row])
                        if rows.widths.shape[1] and log_part - best[row] > SLIGHT and cluster != NEW:
                            part *= _interval_ratio(law.terms, term, rows, at, space)
                        mass += part
                        if cluster >= 0:
                            out.shares[at, cluster] += factor * part
                        elif cluster == NEW:
                            out.new[at] += factor * part
                total[row] += factor * mass
                by_draw[at, draw] = best[row] + math.log(mass)
        for row in range(count):
            at = first + row
            out.logs[at] = unit[row] + math.log(total[row] / len(ends))
            out.new[at] /= total[row]
            out.shares[at, max(clusters[out.nearest[at]], 0)] += 1e-300  # in case every share underflows
            mass = 0.0
            for cluster in range(out.shares.shape[1]):
                mass += out.shares[at, cluster]
            for cluster in range(out.shares.shape[1]):
                out.shares[at, cluster] /= mass


@lean
def _list_gaps(points: Matrices, space: _Space) -> int:
    """Return the number of runs."""
    n_gaps, n_runs = 0, 0
    for row in range(len(points)):
        for block in range(points.shape[1]):
            before = n_gaps
            for i in range(points.shape[2]):
                if math.isnan(points[row, block, i]):
                    space.gaps[n_gaps] = i
                    n_gaps += 1
            if n_gaps > before:
                space.runs[3 * n_runs], space.runs[3 * n_runs + 1], space.runs[3 * n_runs + 2] = (
                    row,
                    block,
                    n_gaps,
                )
                n_runs += 1
    return n_runs


@lean
def _term_densities(law: _Law, term: int, draw: int, space: _Space, n_runs: int, out: Floats) -> None:
    """The log density of a tile's numbers: with the missing ones at the term's mean, then without them."""
    tile, runs, mean, whitener = space.tile, space.runs, law.terms.means[term], law.terms.whiteners[term]
    mean_precision, df, is_new = (
        law.terms.mean_precisions[draw],
        law.terms.dfs[draw],
        law.terms.clusters[term] == NEW,
    )
    blocks, width = mean.shape
    for run in range(n_runs):
        row, block = runs[3 * run], runs[3 * run + 1]
        for gap in range(runs[3 * run - 1] if run else 0, runs[3 * run + 2]):
            tile[block, space.gaps[gap], row] = mean[block, space.gaps[gap]]
    if is_new:
        log_students(tile, mean, whitener, law.log_factors[term], mean_precision, df, space.spare, out)
    else:
        log_gaussians(tile, mean, whitener, law.log_factors[term], space.spare, out)

    offsets, constant = (
        space.vectors[0],
        log_student_constant(mean_precision, df, 1, width) if is_new else 0.0,
    )
    for run in range(n_runs):
        row, block = runs[3 * run], runs[3 * run + 1]
        gaps = space.gaps[runs[3 * run - 1] if run else 0 : runs[3 * run + 2]]
        for i in range(width):
            offsets[i] = tile[block, i, row] - mean[block, i]
        inner, root, pulls = space.matrices[0], space.matrices[1], space.vectors[1]
        log_determinant, fall = condition(law.precisions[term, block], offsets, gaps, inner, root, pulls)
        out[row] += log_determinant
        for gap in gaps:
            out[row] += law.log_insides[term, block, gap]
        if is_new:  # its marginal is a Student t too, with one less df for each gap
            growth = space.spare[1, row] if blocks == 1 else 1.0  # as `log_students` leaves it
            rest = max(growth - fall * mean_precision / (mean_precision + 1), 1.0)
            out[row] += log_student_constant(mean_precision, df - len(gaps), 1, width - len(gaps)) - constant
            out[row] += ((df + 1) * math.log(growth) - (df - len(gaps) + 1) * math.log(rest)) / 2
        else:
            out[row] += fall / 2 + len(gaps) * LOG_ROOT_TWO_PI


@inlined
def _interval_ratio(terms: Terms, term: int, rows: _Rows, row: int, space: _Space) -> float:
    """A Gaussian's mean density over the row's intervals, divided by its density at their middles."""
    width, ratio, n_skipped = terms.means.shape[2], 1.0, 0
    for place in range(rows.widths.shape[1]):
        block, i = place // width, place % width
        n_skipped = n_skipped if i else 0
        length = rows.widths[row, place] * terms.whiteners[term, block, i, i]
        is_missing = math.isnan(rows.points[row, block, i])
        if length > NARROW or is_missing or n_skipped:
            middle = 0.0
            for j in range(i + 1):
                offset = rows.points[row, block, j] - terms.means[term, block, j]
                middle += 0.0 if math.isnan(offset) else terms.whiteners[term, block, i, j] * offset
            if is_missing or n_skipped:
                middle, spread = _filter(
                    terms.whiteners[term, block], i, middle, is_missing, n_skipped, space
                )
                length, n_skipped = length / spread, n_skipped + is_missing
            if length > NARROW and abs(middle) < 20:
                near, far = abs(middle) - length / 2, abs(middle) + length / 2
                mass = (math.erfc(near / math.sqrt(2)) - math.erfc(far / math.sqrt(2))) / 2
                ratio *= mass * math.exp(middle**2 / 2 + LOG_ROOT_TWO_PI) / length
    return min(max(ratio, 1e-100), 1e100)


@lean
def _filter(
    whitener: Matrix, i: int, whitened: float, is_missing: bool, count: int, space: _Space
) -> tuple[float, float]:
    """Kalman's step for cell i, after `count` missing cells, whose offsets' mean and covariance it keeps up.

    Row i of the whitener times the offsets is standard normal, and `whitened` is the known cells' part of it.
    Returns that part's standard score and its spread, given the known cells before.
    """
    skipped, means, gains, covariance = space.skipped, space.vectors[0], space.vectors[1], space.matrices[0]
    variance = 1.0
    for gap in range(count):
        gains[gap] = 0.0
        for other in range(count):
            gains[gap] += covariance[gap, other] * whitener[i, skipped[other]]
        whitened += whitener[i, skipped[gap]] * means[gap]
        variance += whitener[i, skipped[gap]] * gains[gap]
    if is_missing:
        skipped[count], means[count] = i, -whitened / whitener[i, i]
        covariance[count, count] = variance / whitener[i, i] ** 2
    for gap in range(count):
        if is_missing:
            covariance[gap, count] = covariance[count, gap] = -gains[gap] / whitener[i, i]
        else:
            means[gap] -= gains[gap] * whitened / variance
            for other in range(count):
                covariance[gap, other] -= gains[gap] * gains[other] / variance
    return whitened / math.sqrt(variance), math.sqrt(variance)
