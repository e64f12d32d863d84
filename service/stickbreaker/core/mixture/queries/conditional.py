"""The law of some cells of a row, given the others. Simulating, imputing and explaining all read it.

It is a mixture of the same terms, each weighted anew by its density at the known cells. Within a Gaussian,
the hidden numbers follow their regression on the known ones. So they do within a Student t on f degrees of
freedom: after k known cells at a squared distance q it has f + k, and its scale is (f + q) / (f + k) times
as large (Ding 2016). Levels are independent within a term. A known cell counts as the middle of its interval.

Terms come last in every array, so that each inner loop runs along them and goes to the vector unit.
"""

import math
from typing import Annotated, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from stickbreaker.core import portable
from stickbreaker.core.arrays import FlagRows, Floats, Ints, Matrices, Matrix
from stickbreaker.core.compiled import inlined, kernel, lean
from stickbreaker.core.mixture.model.fitted import NEW, Refinements, Terms
from stickbreaker.core.mixture.model.refinements import refined, score_laws
from stickbreaker.core.mixture.sampler.blocks import ROUNDING, MatrixStack, precisions_of
from stickbreaker.core.mixture.sampler.state import Codes
from stickbreaker.core.mixture.sampler.tiles import LOG_ROOT_TWO_PI

Places = Annotated[NDArray[np.int32], numba.int32[:, ::1]]

HIDDEN, PARTLY_HIDDEN = 0, -1  # codes of a factor: the second if some of its one-hot cells are known
NEGLIGIBLE = -20.0  # a Gaussian this far below the best term is given no weight


class Joint(NamedTuple):
    """The law of whole rows, in standard units. Each draw's last term is its Student t."""

    log_factors: Floats  # each term's log weight and log determinant
    means: Matrices
    precisions: MatrixStack
    shares: Matrix
    log_shares: Matrix  # less the log density of any score, which the Gaussian counts again
    starts: Ints  # of the factors' levels
    ends: Ints  # of the draws' terms
    freedoms: Floats  # by draw
    log_peaks: Matrix  # of a standard t, by draw and number of dimensions
    scored: Ints  # the factors whose scores are the first coordinates
    scores: Floats  # of the levels
    log_score_densities: Matrix  # of each level's score under each term

    @classmethod
    def of(cls, terms: Terms, starts: Ints, refinements: Refinements | None = None) -> "Joint":
        scored, scores = refinements[:2] if refinements else (starts[:0], np.zeros(starts[-1]))
        laws, log_densities = score_laws(terms, starts, scored, scores), np.zeros(terms.log_shares.shape)
        for factor, means, variances in zip(
            scored, laws.means.T[..., None], laws.variances.T[..., None], strict=True
        ):
            levels = slice(starts[factor], starts[factor + 1])
            log_densities[:, levels] = (
                -np.square(scores[levels] - means) / variances / 2 - xlogy(0.5, variances) - LOG_ROOT_TWO_PI
            )
        terms = refined(terms, refinements, laws) if refinements else terms
        width, whiteners = terms.means.shape[2], terms.whiteners.copy()
        freedoms, halves = terms.dfs[:, None] + 1 - width, np.arange(width + 1) / 2
        whiteners[terms.clusters == NEW] *= np.sqrt(freedoms[:, 0] / (1 + 1 / terms.mean_precisions))[
            :, None, None, None
        ]
        log_factors = xlogy(1, terms.weights) + terms._replace(whiteners=whiteners).log_determinants()
        log_peaks = gammaln(freedoms / 2 + halves) - gammaln(freedoms / 2) - xlogy(halves, freedoms * math.pi)
        shares = np.maximum(portable.exp(terms.log_shares), 1e-300)
        by_term = (
            terms.means,
            precisions_of(whiteners),
            shares,
            terms.log_shares - log_densities,
            log_densities,
        )
        means, precisions, shares, log_shares, log_densities = (
            np.ascontiguousarray(np.moveaxis(part, 0, -1)) for part in by_term
        )
        students = terms.ends(), freedoms.ravel(), log_peaks
        return cls(
            log_factors,
            means,
            precisions,
            shares,
            log_shares,
            starts,
            *students,
            scored,
            scores,
            log_densities,
        )

    def effort(self, gaps: float) -> float:
        """To condition one row with so many hidden numbers."""
        blocks, width, n_terms = self.means.shape
        each = (
            10
            + blocks * width * (width + 7) / 12
            + gaps * (2 + min(gaps, width) ** 2 / 6)
            + len(self.starts) / 4
        )
        return float((n_terms + 30) * each + 15 * blocks * len(self.ends))


class Known(NamedTuple):
    """What is known of some rows."""

    points: Matrices  # NaN where hidden
    codes: Codes
    allowed: FlagRows  # the levels that a hidden factor may take: for each row, or one row for all


class Conditional(NamedTuple):
    """Of one row. Only the entries of its hidden numbers mean anything."""

    weights: Floats
    means: Matrices
    spreads: Matrices
    widenings: Matrix  # by block and draw: of its t's spreads
    freedoms: Matrix
    gaps: Places  # each block's hidden cells, last first
    n_gaps: Ints
    offsets: Matrix  # the rest is scratch
    tableau: Matrices
    spare: Matrix
    by_level: Floats

    @classmethod
    def room_for(cls, joint: Joint) -> "Conditional":
        blocks, width, n_terms = joint.means.shape
        return cls(
            weights=np.empty(n_terms),
            means=np.empty(joint.means.shape),
            spreads=np.empty(joint.means.shape),
            widenings=np.empty((blocks, len(joint.ends))),
            freedoms=np.empty((blocks, len(joint.ends))),
            gaps=np.empty((blocks, width), np.int32),
            n_gaps=np.empty(blocks, np.int64),
            offsets=np.empty((width, n_terms)),
            tableau=np.empty((width + 1, width + 1, n_terms)),
            spare=np.empty((2, n_terms)),
            by_level=np.empty(len(joint.shares)),
        )


def nothing_known(joint: Joint) -> Known:
    """One row, in which a factor may take any level."""
    points, codes = (
        np.full((1, *joint.means.shape[:2]), np.nan),
        np.zeros((1, len(joint.starts) - 1), np.int16),
    )
    return Known(points, codes, np.ones((1, len(joint.shares)), bool))


def law_given(joint: Joint, known: Known) -> Conditional:
    """The law of the first row's hidden cells."""
    law = Conditional.room_for(joint)
    _condition_on_first(joint, known, law)
    return law


@kernel
def _condition_on_first(joint: Joint, known: Known, law: Conditional) -> None:
    condition_on(joint, known, 0, law)


@lean
def condition_on(joint: Joint, known: Known, row: int, law: Conditional) -> None:
    """Write the law of one row's hidden cells."""
    weights, pivots = law.weights, law.spare[1]  # logs until the end; and a product, for one log to serve all
    for term in range(len(weights)):
        weights[term], pivots[term] = joint.log_factors[term], 1.0
    _weigh_by_levels(joint, known, row, weights)
    for block in range(len(law.n_gaps)):
        _fill_tableau(joint, known.points[row, block], block, law)
        for place in range(law.n_gaps[block]):
            _sweep(joint, block, place, law)
        _read_tableau(joint, block, law)
    best, total = -math.inf, 0.0
    for term in range(len(weights)):
        log_weight = weights[term] - math.log(pivots[term]) / 2
        weights[term] = log_weight if log_weight > -1e300 else -1e300
        best = max(best, weights[term])
    start = 0
    for stop in joint.ends:
        for term in range(start, stop):
            is_kept = weights[term] - best > NEGLIGIBLE or term == stop - 1
            weights[term] = math.exp(weights[term] - best) if is_kept else 0.0
            total += weights[term]
        start = stop
    for term in range(len(weights)):
        weights[term] /= total


@inlined
def level_weights(
    joint: Joint, known: Known, row: int, law: Conditional, factor: int, term: int, out: Floats
) -> float:
    """Write a hidden factor's chances within one term, in proportion, and return their total.

    By Bayes' rule, the known numbers favour a level as much as they raise the density of its score.
    """
    levels, own = range(joint.starts[factor], joint.starts[factor + 1]), min(row, len(known.allowed) - 1)
    for level in levels:
        out[level] = joint.shares[level, term] * known.allowed[own, level]
    for place in range(len(joint.scored)):
        if joint.scored[place] == factor:
            mean, spread, best = law.means[0, place, term], law.spreads[0, place, term], -math.inf
            for level in levels:
                log_ratio = (
                    -(((joint.scores[level] - mean) / spread) ** 2) / 2
                    - joint.log_score_densities[level, term]
                )
                out[level] = math.log(out[level]) + max(log_ratio, -1e300)
                best = max(best, out[level])
            for level in levels:
                out[level] = math.exp(out[level] - best)
    total = 0.0
    for level in levels:
        total += out[level]
    return total


@inlined
def _weigh_by_levels(joint: Joint, known: Known, row: int, log_weights: Floats) -> None:
    for factor, code in enumerate(known.codes[row]):
        for term in range(len(log_weights) if code > HIDDEN else 0):
            log_weights[term] += joint.log_shares[code, term]
        for term in range(len(log_weights) if code == PARTLY_HIDDEN else 0):
            total = 0.0
            for level in range(joint.starts[factor], joint.starts[factor + 1]):
                total += joint.shares[level, term] * known.allowed[row, level]
            log_weights[term] += math.log(total)


@inlined
def _fill_tableau(joint: Joint, point: Floats, block: int, law: Conditional) -> None:
    """For precision P and the known cells' offsets r: the gaps' P, and under it their P r, then r'P r."""
    precisions, offsets, tableau, gaps, pulls = (
        joint.precisions[block],
        law.offsets,
        law.tableau,
        law.gaps[block],
        law.spare[0],
    )
    terms, last = range(len(pulls)), 0
    for i in range(len(point) - 1, -1, -1):
        value = point[i]
        if math.isnan(value):
            gaps[last] = i
            last += 1
        for term in terms:
            offsets[i, term] = value - joint.means[block, i, term]
    law.n_gaps[block], squared = last, tableau[last, last]
    for place in range(last):
        tableau[last, place].fill(0.0)
        _add_pulls(precisions[gaps[place]], point, offsets, len(point), tableau[last, place])
        for other in range(place + 1):
            source, target = precisions[gaps[place], gaps[other]], tableau[place, other]
            for term in terms:
                target[term] = source[term]
    squared.fill(0.0)
    for i in range(len(point)):
        if not math.isnan(point[i]):
            pulls.fill(0.0)
            _add_pulls(precisions[i], point, offsets, i, pulls)
            for term in terms:
                squared[term] += offsets[i, term] * (
                    2 * pulls[term] + precisions[i, i, term] * offsets[i, term]
                )


@inlined
def _add_pulls(precisions: Matrix, point: Floats, offsets: Matrix, stop: int, pulls: Floats) -> None:
    """Add one row of P times r, as far as `stop`."""
    for j in range(stop):
        for term in range(0 if math.isnan(point[j]) else len(pulls)):
            pulls[term] += precisions[j, term] * offsets[j, term]


@inlined
def _sweep(joint: Joint, block: int, place: int, law: Conditional) -> None:
    """Integrate one gap out, by the sweep operator (Goodnight 1979) on the tableau's lower triangle."""
    tableau, inverses, pivots, gap = law.tableau, law.spare[0], law.spare[1], law.gaps[block, place]
    terms, size, n_extreme = range(len(pivots)), law.n_gaps[block] + 1, 0
    own, whole = tableau[place, place], joint.precisions[block, gap, gap]
    for term in terms:
        pivot = max(own[term], ROUNDING * whole[term])
        inverses[term], own[term] = 1 / pivot, -1 / pivot
        pivots[term] *= pivot
        n_extreme += (pivots[term] < 1e-100) | (pivots[term] > 1e100)
    for term in range(len(pivots) if n_extreme else 0):
        law.weights[term] -= math.log(pivots[term]) / 2
        pivots[term] = 1.0
    for i in range(size):
        for j in range(i + 1):
            left, right = tableau[max(i, place), min(i, place)], tableau[max(j, place), min(j, place)]
            entries = tableau[i, j]
            for term in range(0 if place in (i, j) else len(pivots)):
                entries[term] -= left[term] * inverses[term] * right[term]
    for i in range(size):
        entries = tableau[max(i, place), min(i, place)]
        for term in range(0 if i == place else len(pivots)):
            entries[term] *= inverses[term]


@inlined
def _read_tableau(joint: Joint, block: int, law: Conditional) -> None:
    """Swept, it holds: less the gaps' covariance; under it, less their offsets; then the known cells' q."""
    tableau, last, falls, terms = law.tableau, law.n_gaps[block], law.spare[0], range(len(law.weights))
    n_known, squared = law.gaps.shape[1] - last, tableau[last, last]
    for place in range(last):
        gap = law.gaps[block, place]
        for term in terms:
            law.means[block, gap, term] = joint.means[block, gap, term] - tableau[last, place, term]
        for term in terms:
            law.spreads[block, gap, term] = math.sqrt(-tableau[place, place, term])
    for term in terms:
        falls[term] = max(squared[term], 0.0) / 2 + n_known * LOG_ROOT_TWO_PI
    for draw, freedom in enumerate(joint.freedoms):
        term = joint.ends[draw] - 1
        growth, grown = 1 + max(squared[term], 0.0) / freedom, freedom + n_known
        falls[term] = grown / 2 * math.log(growth) - joint.log_peaks[draw, n_known]
        law.freedoms[block, draw], law.widenings[block, draw] = grown, math.sqrt(growth * freedom / grown)
        for place in range(last):
            law.spreads[block, law.gaps[block, place], term] *= law.widenings[block, draw]
    for term in terms:
        law.weights[term] -= falls[term]
