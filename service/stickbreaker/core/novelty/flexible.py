"""The flexible forecast: an average over shapes of the population, each weighted by its evidence."""

import math
from dataclasses import dataclass

import numpy as np

from stickbreaker.core import count_laws, portable, work
from stickbreaker.core.abundances import Abundances
from stickbreaker.core.arrays import Floats
from stickbreaker.core.novelty import growth, laplace, rates
from stickbreaker.core.novelty.forecast import Forecast
from stickbreaker.core.work import Operation

NEGLIGIBLE = 1e-4  # a shape's weight, against the likeliest one's
TRIMMED = 0.05  # from each end of an average over shapes
SCORES = np.arange(-50, 51) / 10  # a standard normal, as weighted points
_HEIGHTS = portable.exp(-SCORES * SCORES / 2)
SCORE_WEIGHTS = _HEIGHTS / _HEIGHTS.sum()
SCORE_LEVELS = np.cumsum(SCORE_WEIGHTS) - SCORE_WEIGHTS / 2


@dataclass(frozen=True)
class Flexible:
    """What each shape that matters takes to be unseen, and the shapes' posterior probabilities."""

    shapes: list[growth.Unseen]
    weights: Floats

    def new_probability(self, future: int = 0) -> float:
        return min(1.0, self._average([growth.new_probability(shape, future) for shape in self.shapes]))

    def forecast(self, future: int, level: float) -> Forecast:
        """Given its mean U, the count is Poisson in a Poisson number of observations.

        Fixing that number at m takes m p^2 from the variance, where p is the last one's chance of being
        new. Each plausible U is taken to slow down as the expected one does.
        """
        chance = self.new_probability(future)
        expected = min(float(future), self._average([growth.expected_new(s, future) for s in self.shapes]))
        if expected == 0:
            return Forecast(future, 0.0, 0, 0, chance)
        means = self._plausible_means(future)
        slowing = min(1.0, chance * future / expected)  # the last chance, over the mean chance
        variances = means * (1 - means / future * slowing * slowing)
        lower, upper = count_laws.matched_interval(means, variances, SCORE_WEIGHTS, future, level)
        return Forecast(future, expected, lower, upper, chance)

    def _plausible_means(self, future: int) -> Floats:
        """The quantiles of U at `SCORES`, over all the shapes."""
        curves = []
        for shape in self.shapes:
            work.count(Operation.ARITHMETIC, growth.STAGE_ARITHMETIC * growth.n_stages(future / shape.total))
            curves.append(growth.plausible_new(shape, future, SCORES))
        means = np.concatenate(curves)
        order = np.argsort(means, kind="stable")
        below = np.cumsum((self.weights[:, None] * SCORE_WEIGHTS).ravel()[order])
        quantiles: Floats = means[order][np.searchsorted(below, SCORE_LEVELS)]
        return np.minimum(quantiles, future)

    def _average(self, values: list[float]) -> float:
        """A trimmed mean, since far ahead an unlikely shape can expect a million times what the rest do."""
        order = np.argsort(values, kind="stable")
        shares = np.diff(np.cumsum(self.weights[order]).clip(TRIMMED, 1 - TRIMMED), prepend=TRIMMED)
        return float((shares * np.array(values)[order]).sum() / shares.sum())


def learn(data: Abundances, alpha: float, n_removed: int = 0) -> Flexible:
    """`alpha` is the Pitman-Yor fit's. The kinds seen up to `n_removed` times are taken as unknown."""
    model, tilt = rates.model_of(rates.low_counts(data), n_removed), max(alpha, 0.0) / data.n
    fits, best = [], -math.inf
    for shape in rates.SHAPES:
        fit = laplace.fit(model, rates.prior_of(shape, model, tilt), best + 2 * math.log(NEGLIGIBLE))
        work.count(Operation.ARITHMETIC, laplace.STEP_ARITHMETIC * (1 + fit.n_steps))
        fits.append(fit)
        best = max(best, fit.log_evidence)
    logs = np.array([fit.log_evidence for fit in fits])
    weights = portable.exp(logs - logs.max()) * [shape.probability for shape in rates.SHAPES]
    kept = np.flatnonzero(weights > NEGLIGIBLE * weights.max())
    high_total = float((data.times * data.kinds)[data.times > rates.LARGEST_COUNT].sum())
    shapes = [growth.unseen_of(model, fits[index], high_total) for index in kept]
    return Flexible(shapes, weights[kept] / weights[kept].sum())
