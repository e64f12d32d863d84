"""Intervals for the number of new tables, in one restaurant or in a weighted mixture of them.

The law is exact as far as a budget of steps reaches. Beyond that, each state is carried to the horizon by
its exact mean and variance, through the binomial or negative binomial that has them. That is accurate
because the law tends to a negative binomial as the number already seated grows.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.cluster_counts import Room, advance, mean_new, variance_new
from stickbreaker.core.work import Operation

EXACT_CELLS = 4e7  # the updates of one probability that one interval may spend
STEPS_AT_ONCE = 2000
HEAD_STEPS = 1500
LEFT_OUT = 1e-12


@dataclass(frozen=True)
class ExactLaw:
    least: int
    probabilities: Floats

    @property
    def support(self) -> Ints:
        return self.least + np.arange(len(self.probabilities))

    def trimmed(self) -> "ExactLaw":
        """Without tails that hold under `LEFT_OUT` together."""
        low, high = self._ends(0.4 * LEFT_OUT)
        return ExactLaw(self.least + low, self.probabilities[low : high + 1])

    def interval(self, level: float) -> tuple[int, int]:
        low, high = self._ends((1 - level) / 2)
        return self.least + low, self.least + high

    def _ends(self, tail: float) -> tuple[int, int]:
        below, above = np.cumsum(self.probabilities), np.cumsum(self.probabilities[::-1])
        return int(np.searchsorted(below, tail)), len(above) - 1 - int(np.searchsorted(above, tail, "right"))


def exact_law(room: Room, m: int) -> ExactLaw:
    law: Floats = np.ones(1)
    least = 0
    for start in range(0, m, STEPS_AT_ONCE):
        stop, before = min(m, start + STEPS_AT_ONCE), len(law)
        least, law = advance(room, start, stop, least, law)
        work.count(Operation.TABLE_CELL, (stop - start) * (before + len(law)) / 2)
    return ExactLaw(least, law / law.sum())


def exact_cells(room: Room, m: int) -> float:
    """About how many updates the exact law takes."""
    return m * min(m / 2, 30 + 14 * math.sqrt(variance_new(room, float(m))))


def interval(rooms: list[Room], weights: Floats, m: int, level: float) -> tuple[int, int]:
    """The equal-tailed interval for the new tables among m customers."""
    if len(rooms) * exact_cells(rooms[int(weights.argmax())], m) > EXACT_CELLS:
        cdf, tail = approximate_cdf(rooms, weights, m), (1 - level) / 2
        return bisect_left(range(m), tail, key=cdf), bisect_left(range(m), 1 - tail, key=cdf)
    mixed = np.zeros(m + 1)
    for room, weight in zip(rooms, weights, strict=True):
        law = exact_law(room, m)
        mixed[law.least : law.least + len(law.probabilities)] += weight * law.probabilities
    return ExactLaw(0, mixed).interval(level)


def approximate_cdf(rooms: list[Room], weights: Floats, m: int) -> Callable[[int], float]:
    work.check()
    opened = np.zeros(len(rooms))
    if len(rooms) == 1:  # the budget goes on the first customers, who set the law's shape
        steps = min(m // 2, HEAD_STEPS)
        head, (opening, seated, discount) = exact_law(rooms[0], steps), rooms[0]
        kept = head.probabilities > 1e-9
        opened, weights, m = head.support[kept].astype(float), head.probabilities[kept], m - steps
        rooms = [
            Room(opening + j * discount, seated + steps - j * discount, discount) for j in opened.tolist()
        ]
    means = np.array([mean_new(room, float(m)) for room in rooms])
    variances = np.array([variance_new(room, float(m)) for room in rooms])
    return _mixed_cdf(means, variances, weights, m, opened)


def matched_interval(
    means: Floats, variances: Floats, weights: Floats, m: int, level: float
) -> tuple[int, int]:
    """The equal-tailed interval of a mixture of counts from 0 to m, each known by its mean and variance."""
    cdf, tail = _mixed_cdf(means, variances, weights, m, np.zeros(len(means))), (1 - level) / 2
    counts = range(min(m, int(means.max() + 10 * math.sqrt(variances.max()) + 20)))
    return bisect_left(counts, tail, key=cdf), bisect_left(counts, 1 - tail, key=cdf)


def _mixed_cdf(
    means: Floats, variances: Floats, weights: Floats, m: int, opened: Floats
) -> Callable[[int], float]:
    """The CDF of a mixture of counts: `opened`, plus new tables with these moments among m customers."""
    # Where most customers open a table, it is those who do not that are nearly Poisson.
    is_mirrored = means > m / 2
    matched = _matched_cdf(np.where(is_mirrored, m - means, means), variances)

    def cdf(count: int) -> float:
        new = count - opened
        below = matched(np.where(is_mirrored, m - new - 1, new))
        return float((weights * np.where(is_mirrored, 1 - below, below)).sum() / weights.sum())

    return cdf


def _matched_cdf(means: Floats, variances: Floats) -> Callable[[Floats], Floats]:
    """The CDFs of binomials, or negative binomials, with these moments."""
    means, variances = np.maximum(means, 1e-30), np.maximum(variances, 1e-30)
    dispersion = variances / means
    dispersion[abs(dispersion - 1) < 1e-6] = 1 + 1e-6  # Poisson, as near as the parameters can say
    trials = means / abs(dispersion - 1)
    skew = (2 * dispersion - 1) / np.sqrt(variances)
    skew[abs(skew) < 1e-6] = 1e-6
    rough = np.flatnonzero((variances < 200) | (skew > 0.3))
    is_negative, chance = dispersion[rough] > 1, np.minimum(dispersion, 1 / dispersion)[rough]

    def cdf(counts: Floats) -> Floats:
        # Wilson and Hilferty's cube root, a hundred times cheaper than the Beta function where it holds.
        z = (counts + 0.5 - means) / np.sqrt(variances)
        below: Floats = special.ndtr(6 / skew * (special.cbrt(1 + skew * z / 2) - 1) + skew / 6)
        count = np.maximum(counts[rough], 0)
        first = np.where(is_negative, trials[rough], trials[rough] - count)
        below[rough] = np.where(first > 0, special.betainc(np.maximum(first, 1e-300), count + 1, chance), 1.0)
        return np.where(counts < 0, 0.0, below)

    return cdf
