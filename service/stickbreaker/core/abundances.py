"""Learning alpha and the discount from how often each kind was seen.

The likelihood is Pitman's sampling formula. For k kinds among n observations, the j-th seen n_j times,

    prod_{i=1}^{k-1} (alpha + i discount) / (alpha + 1)_{n-1} * prod_j (1 - discount)_{n_j - 1}.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy  # which imports `optimize` on first use
from scipy import special

from stickbreaker.core import portable, work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.harmonic import harmonic, log_beta
from stickbreaker.core.lazy import lazy
from stickbreaker.core.values import tally
from stickbreaker.core.work import Operation

LOG_OPENINGS = (-30.0, 90.0)  # the range searched for log(alpha + discount)
LARGEST_DISCOUNT = 1 - 1e-15
PRIOR_CENTRE, PRIOR_SCALE = math.log(10), 2.0  # of the logistic prior on log(alpha + discount)
GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Abundances:
    """A histogram: `kinds[i]` kinds were each seen `times[i]` times. Every cost follows its length."""

    times: Floats
    kinds: Floats

    @lazy
    def n(self) -> int:
        return int((self.times * self.kinds).sum())

    @lazy
    def k(self) -> int:
        return int(self.kinds.sum())

    @lazy
    def _repeats(self) -> tuple[Floats, Floats]:
        return self.times[self.times > 1] - 1, self.kinds[self.times > 1]

    def log_likelihood(self, alpha: float, discount: float) -> float:
        """In (x)_m = Gamma(m) / B(x, m), the Gamma(m) are constant and huge, so they are kept apart."""
        repeats, kinds = self._repeats
        constant = (kinds * special.gammaln(repeats)).sum()
        constant += math.lgamma(max(self.k - 1, 1)) - math.lgamma(max(self.n - 1, 1))
        varying = self.log_opening(np.array(alpha + discount), np.array(discount)) + self.log_joining(
            discount
        )
        return min(0.0, float(constant + varying))

    def rarefied(self, size: float) -> float:
        """The expected number of kinds among `size` of the observations, taken at random (Hurlbert 1971)."""
        times, kinds = self.times[self.times <= self.n - size], self.kinds[self.times <= self.n - size]
        log_missed = _log_beta(self.n - times + 1, times) - _log_beta(self.n - size - times + 1, times)
        return self.k - float((kinds * portable.exp(log_missed)).sum())

    def log_opening(self, opening: Matrix, discount: Matrix) -> Matrix:
        """The factors that depend on `opening`, which is alpha + discount, up to a constant."""
        k, n = self.k, self.n
        total: Matrix = _log_beta(opening + (1 - discount), n - 1) if n > 1 else np.zeros_like(opening)
        if k == 1:
            return total
        is_felt = discount * k > 1e-17 * opening
        felt = np.where(is_felt, discount, opening)
        rising = special.xlogy(k - 1, felt) - _log_beta(opening / felt, k - 1)
        return total + np.where(is_felt, rising, special.xlogy(k - 1, opening) - math.lgamma(k - 1))

    def log_joining(self, discount: float) -> float:
        repeats, kinds = self._repeats
        return -float((kinds * _log_beta(1 - discount, repeats)).sum())

    def alpha_score(self, opening: float, discount: float) -> float:
        """The log likelihood's slope in alpha."""
        return self._reciprocals(opening, discount) - harmonic(opening + 1 - discount, 0.0, self.n - 1.0)

    def discount_score(self, opening: float, discount: float) -> float:
        """The log likelihood's slope in the discount."""
        k, (repeats, kinds) = self.k, self._repeats
        opened = k * (k - 1) / 2 / opening
        if discount * k > 1e-8 * opening:
            opened = (k - 1 - (opening - discount) * self._reciprocals(opening, discount)) / discount
        work.count(Operation.LOG_BETA, len(repeats))
        joined = special.digamma(repeats + 1 - discount) - special.digamma(1 - discount)
        return opened - float((kinds * joined).sum())

    def _reciprocals(self, opening: float, discount: float) -> float:
        """The sum of 1 / (alpha + i discount) for i from 1 to k - 1."""
        if discount * self.k <= 1e-17 * opening:
            return (self.k - 1) / opening
        return harmonic(opening / discount, 0.0, self.k - 1.0) / discount


def abundances_of(times: Floats, kinds: Floats | None = None) -> Abundances:
    """From one count for each kind, or from a histogram that may repeat or hold zeros."""
    bars = tally(times, kinds)
    return Abundances(bars.values[bars.values > 0], bars.counts[bars.values > 0])


def _peak(slope: Callable[[float], float], low: float, high: float) -> float:
    """Where a function with this slope and one peak is highest."""
    if slope(low) <= 0:
        return low
    return (
        high if slope(high) >= 0 else float(scipy.optimize.brentq(slope, low, high, xtol=1e-14, maxiter=500))
    )


def _least_discount(alpha: float | None) -> float:
    return 0.0 if alpha is None or alpha > 0 else min(-alpha + 1e-15, LARGEST_DISCOUNT)


def maximum_likelihood(data: Abundances, alpha: float | None, discount: float | None) -> tuple[float, float]:
    """Fit whichever of the two is None. The data must have at least two kinds, and a repeat."""

    def opening_given(discount: float) -> float:
        if alpha is not None:
            return alpha + discount
        return math.exp(_peak(lambda log: data.alpha_score(math.exp(log), discount), *LOG_OPENINGS))

    if discount is None:
        discount = _peak(
            lambda tried: data.discount_score(opening_given(tried), tried),
            _least_discount(alpha),
            LARGEST_DISCOUNT,
        )
    return opening_given(discount) - discount if alpha is None else alpha, discount


@dataclass(frozen=True)
class ParameterGrid:
    """The posterior of the parameters, as weighted points. `openings` is alpha + discount."""

    openings: Floats
    discounts: Floats
    weights: Floats


def parameter_posterior(data: Abundances, alpha: float | None, discount: float | None) -> ParameterGrid:
    """The prior: discount ~ Beta(1/2, 1/2), and log(alpha + discount) logistic. A given value stays fixed."""
    n_discounts, n_openings = (48, 14) if alpha is None and discount is None else (256, 256)
    least = _least_discount(alpha)

    def given(discounts: Matrix) -> tuple[Matrix, Matrix]:
        """A row of openings for each discount in a column, and their log weights."""
        joining = np.array([[data.log_joining(each)] for each in discounts[:, 0]])
        if alpha is not None:
            return alpha + discounts, data.log_opening(alpha + discounts, discounts) + joining

        def log_density(logs: Matrix) -> Matrix:
            z = (logs - PRIOR_CENTRE) / PRIOR_SCALE
            prior = special.log_expit(z) + special.log_expit(-z)
            return data.log_opening(portable.exp(logs), discounts) + prior

        logs, log_weights = _zoom(log_density, np.tile(LOG_OPENINGS, (len(discounts), 1)), n_openings)
        return portable.exp(logs), log_weights + joining

    def discounts_at(angles: Matrix) -> Matrix:
        """Uniform angles give the arcsine law."""
        return np.minimum(least + (1 - least) * special.sindg(angles.T) ** 2, LARGEST_DISCOUNT)

    def marginal(angles: Matrix) -> Matrix:
        return np.logaddexp.reduce(given(discounts_at(angles))[1], axis=1)[None]  # type: ignore[no-any-return]

    if discount is None:
        discounts = discounts_at(_zoom(marginal, np.array([[0.0, 90.0]]), n_discounts)[0])
    else:
        discounts = np.array([[discount]])
    openings, log_weights = given(discounts)
    weights = portable.exp(log_weights - log_weights.max())
    kept = weights > 1e-6
    return ParameterGrid(
        openings[kept], np.broadcast_to(discounts, kept.shape)[kept], weights[kept] / weights[kept].sum()
    )


def _log_beta(x: Matrix | float, m: Floats | float) -> Matrix:
    zeros = np.zeros(np.broadcast(x, m).shape)
    work.count(Operation.LOG_BETA, zeros.size)
    return log_beta((x + zeros).ravel(), (m + zeros).ravel()).reshape(zeros.shape)


def _zoom(log_density: Callable[[Matrix], Matrix], ranges: Matrix, size: int) -> tuple[Matrix, Matrix]:
    """For each row, an even grid over the part of its range that holds the mass, and the grid's log weights.

    Rows are staggered, so that together they leave no gaps in any direction.
    """
    low, high = ranges[:, :1], ranges[:, 1:]
    shares = (np.arange(size) + (0.5 + GOLDEN * np.arange(len(ranges))[:, None]) % 1) / size
    for _ in range(30):
        points, spacing = low + (high - low) * shares, (high - low) / size
        logs = log_density(points)
        matters = logs >= logs.max(axis=1, keepdims=True) - 12
        first = np.maximum(low, np.where(matters, points, np.inf).min(axis=1, keepdims=True) - spacing)
        last = np.minimum(high, np.where(matters, points, -np.inf).max(axis=1, keepdims=True) + spacing)
        is_settled = (last - first > 0.7 * (high - low)) | (spacing < 1e-10)
        if is_settled.all():
            break
        low, high = np.where(is_settled, low, first), np.where(is_settled, high, last)
    return points, logs + special.xlogy(1.0, spacing)
