"""Laplace's approximation to the posterior of the rates' intensity, under one Gaussian prior.

Coefficients are in prior standard deviations from the prior mean. The mode is found by Fisher scoring,
and the information there, I + J' diag(trust / mu) J with J the Jacobian of mu, is the posterior precision.
The algebra is written out, since BLAS and LAPACK give other last bits on other CPUs.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.compiled import kernel, step
from stickbreaker.core.novelty.rates import PRIOR_KINDS, Model, Prior

MOST_STEPS, MOST_HALVINGS = 100, 30
TRIAL_STEPS = 8  # before a search is judged by its pace
STEP_ARITHMETIC = 12_000  # about what one step costs
TOLERANCE = 1e-4  # the squared distance left to the mode, in posterior standard deviations


class Fit(NamedTuple):
    masses: Floats  # the expected number of kinds at each node, at the mode
    means: Floats  # mu
    loadings: Matrix  # the slope of each node's log mass in each coefficient
    factor: Matrix  # the lower Cholesky factor of the posterior precision
    log_evidence: float  # up to a constant that all priors share
    n_steps: int


@step
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@step
def combine(weights: Floats, rows: Matrix) -> Floats:
    """weights @ rows."""
    total = np.zeros(rows.shape[1])
    for i in range(len(weights)):
        weight = weights[i]
        if weight != 0:
            for j in range(len(total)):
                total[j] += weight * rows[i, j]
    return total


@step
def whiten(factor: Matrix, slopes: Floats) -> Floats:
    """Solve factor @ x = slopes. Then |x| is the posterior standard deviation of what has these slopes."""
    solved = slopes.copy()
    for i in range(len(solved)):
        for j in range(i):
            solved[i] -= factor[i, j] * solved[j]
        solved[i] /= factor[i, i]
    return solved


@step
def _solve_transposed(factor: Matrix, values: Floats) -> Floats:
    solved = values.copy()
    for i in range(len(solved) - 1, -1, -1):
        solved[i] /= factor[i, i]
        for j in range(i):
            solved[j] -= factor[i, j] * solved[i]
    return solved


@step
def _cholesky(matrix: Matrix) -> Matrix:
    """In place, in the lower triangle. Of I plus a square, so only rounding puts a pivot under 1."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest / matrix[j, j] if j < i else math.sqrt(max(rest, 1.0))
    return matrix


@step
def _masses_at(model: Model, prior: Prior, point: Floats) -> Floats:
    coefficients = point.copy()
    for i in range(len(point)):
        coefficients[i] = prior.means[i] + prior.stds[i] * point[i]
    masses = combine(coefficients, model.terms)
    for node in range(len(masses)):
        log_mass = masses[node] + model.log_widths[node]
        masses[node] = math.exp(min(log_mass, 300.0)) if log_mass > -200 else 0.0
    return masses


@step
def _n_kinds(model: Model, means: Floats) -> float:
    """The expected number of kinds, strays apart, in the counts that are known."""
    total = 1e-100
    for r, mean in enumerate(means):
        if model.trust[r]:
            total += mean - model.strays[r]
    return total


@step
def _level_and_evaluate(
    model: Model, prior: Prior, by_node: Matrix, point: Floats
) -> tuple[float, Floats, Floats]:
    """Move the point's level towards its best value; then give the log posterior, the masses and mu.

    The number of kinds is known far better than their shape, so the posterior is a thin curved ridge. The
    level only scales mu, so one step of EM puts a point back on that ridge, which a straight step leaves.
    """
    masses = _masses_at(model, prior, point)
    means = combine(masses, by_node)
    seen, expected = PRIOR_KINDS, 1e-100
    for r, count in enumerate(model.counts):
        seen += model.trust[r] * count * means[r] / (means[r] + model.strays[r])
        expected += model.trust[r] * means[r]
    point[0] += math.log(seen / expected) / prior.stds[0]
    for node in range(len(masses)):
        masses[node] *= seen / expected
    height = -dot(point, point) / 2
    for r, count in enumerate(model.counts):  # against a perfect fit, to keep the digits
        means[r] = means[r] * seen / expected + model.strays[r]
        height += model.trust[r] * (count - means[r] + (count * math.log(means[r] / count) if count else 0.0))
    return height + PRIOR_KINDS * math.log(_n_kinds(model, means)), masses, means


@step
def _score_and_factor(
    model: Model, loadings: Matrix, point: Floats, masses: Floats, means: Floats
) -> tuple[Floats, Matrix]:
    """The log posterior's slopes, and the Cholesky factor of the information."""
    size = len(point)
    score, information, slopes = np.empty(size), np.zeros((size, size)), np.empty(size)
    for i in range(size):
        score[i], information[i, i] = -point[i], 1.0
    n_kinds = _n_kinds(model, means)
    for r in range(len(means)):
        if not model.trust[r]:
            continue
        slopes[:] = 0.0
        for node in range(len(masses)):
            share = model.poisson[r, node] * masses[node]
            if share > 1e-12 * means[r]:
                for i in range(size):
                    slopes[i] += share * loadings[node, i]
        for i in range(size):
            weighted = model.trust[r] * slopes[i] / means[r]
            score[i] += weighted * (model.counts[r] - means[r]) + PRIOR_KINDS * slopes[i] / n_kinds
            for j in range(i + 1):
                information[i, j] += weighted * slopes[j]
    return score, _cholesky(information)


@step
def _log_evidence(height: float, factor: Matrix) -> float:
    for i in range(len(factor)):
        height -= math.log(factor[i, i])
    return height


@kernel
def fit(model: Model, prior: Prior, worthless: float) -> Fit:
    """The evidence is the posterior's height at the mode, over the root of its precision's determinant.

    The search gives up if, at its present pace, the log evidence would never reach `worthless`.
    """
    size, by_node = len(prior.means), model.poisson.T.copy()
    loadings = np.empty((len(model.rates), size))
    for node in range(len(loadings)):
        for i in range(size):
            loadings[node, i] = prior.stds[i] * model.terms[i, node]
    point = np.zeros(size)
    height, masses, means = _level_and_evaluate(model, prior, by_node, point)
    score, factor = _score_and_factor(model, loadings, point, masses, means)
    n_steps, length = 0, 1.0
    while n_steps < MOST_STEPS:
        whitened = whiten(factor, score)
        distance = dot(whitened, whitened)
        if distance < TOLERANCE:
            break
        direction, tried, length = _solve_transposed(factor, whitened), point.copy(), min(1.0, 4 * length)
        for _ in range(MOST_HALVINGS):
            for i in range(size):
                tried[i] = point[i] + length * direction[i]
            found = _level_and_evaluate(model, prior, by_node, tried)
            if found[0] > height + 0.1 * length * min(distance, 1.0):  # Armijo's rule
                break
            length /= 2
        else:
            break
        point, n_steps, pace = tried, n_steps + 1, found[0] - height
        height, masses, means = found
        score, factor = _score_and_factor(model, loadings, point, masses, means)
        if (
            n_steps >= TRIAL_STEPS
            and _log_evidence(height, factor) + pace * (MOST_STEPS - n_steps) < worthless
        ):
            break
    return Fit(masses, means, loadings, factor, _log_evidence(height, factor), n_steps)
