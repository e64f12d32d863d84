"""The law of some cells of a row, given the others. Simulating, imputing and explaining all read it.

It is a mixture of the same terms. Each is weighted anew by its density at the known cells. Within a Gaussian,
the hidden numbers follow their regression on the known ones; a Student t on f degrees of freedom does too,
and after k known cells at a squared distance q it has f + k, with its scale times (f + q) / (f + k) (Ding
2016). Levels are independent within a term. A known cell counts as the middle of its interval.
"""

import math
from typing import Annotated, NamedTuple

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import xlogy

from stickbreaker.core import portable
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrices, Matrix
from stickbreaker.core.compiled import inlined, kernel
from stickbreaker.core.mixture.model.fitted import NEW, Terms
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, condition, precisions_of, squared_distance
from stickbreaker.core.mixture.sampler.conjugate import log_student_constant
from stickbreaker.core.mixture.sampler.state import Codes
from stickbreaker.core.mixture.sampler.tiles import LOG_ROOT_TWO_PI

Places = Annotated[NDArray[np.int32], numba.int32[:, ::1]]
FlagRows = Annotated[NDArray[np.bool_], numba.boolean[:, ::1]]

HIDDEN, PARTLY_HIDDEN = 0, -1  # codes of a factor: the second if some of its one-hot cells are known
NEGLIGIBLE = -30.0  # a term this far below the best is given no weight


class Joint(NamedTuple):
    """The law of whole rows, in standard units."""

    log_factors: Floats  # each term's log weight and log determinant
    means: Matrices
    whiteners: MatrixStack
    precisions: MatrixStack
    freedoms: Floats  # infinite for a Gaussian
    shares: Matrix
    log_shares: Matrix
    starts: Ints  # of the factors' levels
    ends: Ints  # of the draws' terms

    @classmethod
    def of(cls, terms: Terms, starts: Ints) -> "Joint":
        is_new, freedoms = terms.clusters == NEW, np.full(len(terms.weights), np.inf)
        freedoms[is_new] = terms.dfs + 1 - terms.means.shape[2]
        whiteners = terms.whiteners.copy()
        whiteners[is_new] *= np.sqrt(freedoms[is_new] / (1 + 1 / terms.mean_precisions))[:, None, None, None]
        log_factors = xlogy(1, terms.weights) + terms._replace(whiteners=whiteners).log_determinants()
        numbers = terms.means, whiteners, precisions_of(whiteners), freedoms
        shares = np.maximum(portable.exp(terms.log_shares), 1e-300)
        return cls(log_factors, *numbers, shares, terms.log_shares, starts, terms.ends())

    def effort(self, gaps: float) -> float:
        """To condition one row with so many hidden numbers."""
        n_terms, blocks, width = self.means.shape
        each = 25 + blocks * width * (width + 5) / 4 + gaps * (30 + width + min(gaps, width) ** 2 / 2)
        return float(n_terms * (each + self.shares.shape[1] / 4))


class Known(NamedTuple):
    """What is known of some rows."""

    points: Matrices  # NaN where hidden
    codes: Codes
    allowed: FlagRows  # the levels that a hidden factor may take: for each row, or one row for all


class Conditional(NamedTuple):
    """Of one row. Only hidden cells, in terms of some weight, are kept up."""

    weights: Floats
    means: Matrices
    spreads: Matrices
    roots: MatrixStack  # V, by the order of the gaps: their scale is V'V
    freedoms: Matrix  # by term and block
    cumulative: Matrix  # the chance of each level or an earlier one of its factor
    gaps: Places  # each block's hidden cells, last first, which makes V' their Cholesky factor
    n_gaps: Ints
    point: Matrix  # the rest is scratch
    vectors: Matrix
    matrix: Matrix

    @classmethod
    def room_for(cls, joint: Joint) -> "Conditional":
        n_terms, blocks, width = shape = joint.means.shape
        return cls(
            np.empty(n_terms),
            np.empty(shape),
            np.empty(shape),
            np.empty((*shape, width)),
            np.empty((n_terms, blocks)),
            np.empty(joint.shares.shape),
            np.empty((blocks, width), np.int32),
            np.empty(blocks, np.int64),
            np.empty((blocks, width)),
            np.empty((2, width)),
            np.empty((width, width)),
        )


def hiding_all(joint: Joint) -> Conditional:
    """The law of a whole row, in which a factor may take any level."""
    points, codes = np.full(joint.means[:1].shape, np.nan), np.zeros((1, len(joint.starts) - 1), np.int16)
    law = Conditional.room_for(joint)
    condition_on(joint, Known(points, codes, np.ones(joint.shares[:1].shape, bool)), 0, law)
    return law


@kernel
def condition_on(joint: Joint, known: Known, row: int, law: Conditional) -> None:
    """Write the law of one row's hidden cells."""
    point, allowed = known.points[row], known.allowed[min(row, len(known.allowed) - 1)]
    for block in range(len(point)):
        law.n_gaps[block] = 0
        for i in range(point.shape[1] - 1, -1, -1):
            law.point[block, i] = point[block, i]
            if math.isnan(point[block, i]):
                law.gaps[block, law.n_gaps[block]] = i
                law.n_gaps[block] += 1
    best, total = -math.inf, 0.0
    for term in range(len(law.weights)):
        log_weight = joint.log_factors[term] + _levels_given(joint, term, known.codes, row, allowed, law)
        for block in range(len(point)):
            log_weight += _numbers_given(joint, term, block, law)
        law.weights[term] = log_weight if log_weight > -1e300 else -1e300
        best = max(best, law.weights[term])
    for term in range(len(law.weights)):
        is_kept = law.weights[term] - best > NEGLIGIBLE or joint.freedoms[term] < math.inf
        law.weights[term] = math.exp(law.weights[term] - best) if is_kept else 0.0
        total += law.weights[term]
    for term in range(len(law.weights)):
        law.weights[term] /= total


@inlined
def _levels_given(joint: Joint, term: int, codes: Codes, row: int, allowed: Flags, law: Conditional) -> float:
    """Write the term's law of the hidden levels, and return the log chance of what is known of the levels."""
    log_chance = 0.0
    for factor in range(codes.shape[1]):
        if codes[row, factor] > HIDDEN:
            log_chance += joint.log_shares[term, codes[row, factor]]
            continue
        total = 0.0
        for level in range(joint.starts[factor], joint.starts[factor + 1]):
            total += joint.shares[term, level] * allowed[level]
            law.cumulative[term, level] = total
        for level in range(joint.starts[factor], joint.starts[factor + 1]):
            law.cumulative[term, level] /= total
        if codes[row, factor] == PARTLY_HIDDEN:
            log_chance += math.log(total)
    return log_chance


@inlined
def _numbers_given(joint: Joint, term: int, block: int, law: Conditional) -> float:
    """Write the term's law of a block's gaps. Return the log density of its other cells, but for log|W|."""
    mean, freedom, gaps = joint.means[term], joint.freedoms[term], law.gaps[block, : law.n_gaps[block]]
    offsets, pulls, root = law.vectors[0], law.vectors[1], law.roots[term, block]
    for gap in gaps:
        law.point[block, gap] = mean[block, gap]
    for i in range(len(offsets)):
        offsets[i] = law.point[block, i] - mean[block, i]
    log_density, fall = condition(joint.precisions[term, block], offsets, gaps, law.matrix, root, pulls)
    squared = max(squared_distance(joint.whiteners[term], law.point, mean, block) - fall, 0.0)
    n_known, widening = len(offsets) - len(gaps), 1.0
    if freedom < math.inf:
        log_density += log_student_constant(1 / freedom, freedom + n_known - 1, 1, n_known)
        log_density += n_known / 2 * math.log1p(1 / freedom)  # its mean is not in doubt here
        log_density -= (freedom + n_known) / 2 * math.log1p(squared / freedom)
        widening = math.sqrt((freedom + squared) / (freedom + n_known))
    else:
        log_density -= squared / 2 + n_known * LOG_ROOT_TWO_PI
    law.freedoms[term, block] = freedom + n_known
    for place, gap in enumerate(gaps):
        centre, variance = mean[block, gap], 0.0
        for later in range(place, len(gaps)):
            centre -= root[later, place] * pulls[later]
            root[later, place] *= widening
            variance += root[later, place] ** 2
        law.means[term, block, gap], law.spreads[term, block, gap] = centre, math.sqrt(variance)
    return log_density


@inlined
def draw_hidden(
    rng: Generator, law: Conditional, term: int, starts: Ints, points: Matrices, codes: Codes, row: int
) -> None:
    """Draw, from one term, the cells that are hidden in a row of `points` and `codes`."""
    normals = law.vectors[0]
    for block in range(points.shape[1]):
        n_gaps, freedom, spread = law.n_gaps[block], law.freedoms[term, block], 1.0
        if n_gaps and freedom < math.inf:
            spread = math.sqrt(freedom / (2 * rng.standard_gamma(freedom / 2)))
        for place in range(n_gaps - 1, -1, -1):
            normals[place] = spread * rng.standard_normal()
        for place in range(n_gaps):
            gap = law.gaps[block, place]
            point = law.means[term, block, gap]
            for later in range(place, n_gaps):
                point += law.roots[term, block, later, place] * normals[later]
            points[row, block, gap] = point
    for factor in range(codes.shape[1]):
        if codes[row, factor] <= HIDDEN:
            level, chance = starts[factor], rng.random()
            for other in range(starts[factor], starts[factor + 1] - 1):
                level += law.cumulative[term, other] <= chance
            codes[row, factor] = level
