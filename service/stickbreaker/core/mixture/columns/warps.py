"""Choosing a monotone warp under which a column's groups look Gaussian.

The warps are Johnson's (1949), asinh((x - origin) / knee). That is straight within a knee of the origin and a
logarithm beyond, so it takes in positive amounts, skew to either side, and two heavy tails.

Several groups can make a column look skewed too. So a warp is used only if a small mixture of Gaussians fits
the warped column better than the plain one.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.compiled import kernel, step

KNEES = tuple(0.25**power for power in range(9))  # as shares of the range of the middle nine tenths
FEWEST_ROWS, QUANTILES = 20, 200  # to tell a shape from, and to stand for a long column
MOST_GAUSSIANS, EM_STEPS = 3, 25
LEAST_GAIN = 0.04  # in log density, for each row
AWAY_FROM_ZERO = 3  # times that for any other origin, since amounts are the usual cause of skew


class Warp(NamedTuple):
    origin: float = 0.0
    knee: float = 0.0  # 0 leaves the column as it is

    def __call__(self, values: Floats) -> Floats:
        return _warp_each(self, np.ascontiguousarray(values, np.float64)) if self.knee else values

    def inverse(self, warped: Floats) -> Floats:
        return _unwarp_each(self, np.ascontiguousarray(warped)) if self.knee else warped

    def slope(self, values: Floats) -> Floats:
        return 1 / np.hypot(values - self.origin, self.knee) if self.knee else np.ones(len(values))


def choose_warp(ordered: Floats, width: float, is_zero_bounded: bool) -> Warp:
    """For sorted values that each stand for an interval of this width.

    If a spike at zero was taken out of them, the warp must not open a gulf between it and the rest.
    """
    count = min(len(ordered), QUANTILES)
    values = ordered[((np.arange(count) + 0.5) / count * len(ordered)).astype(np.int64)]
    low, median, high = values[[count // 20, count // 2, -1 - count // 20]].tolist()
    if count < FEWEST_ROWS or not high - low > 1e-290:
        return Warp()
    # A sharp knee at the sample's own end would fit a peak to that one value.
    inner = values[[count // 5, -1 - count // 5]] - ordered[[0, -1]]
    finest = {median: 0.0, float(ordered[0]): inner[0], float(ordered[-1]): -inner[1]}
    finest |= {0.0: low * is_zero_bounded} if ordered[0] >= 0 or ordered[-1] <= 0 else {}
    warps = [
        Warp(origin, max(share * (high - low), float(knee), width / 2))
        for origin, knee in finest.items()
        for share in KNEES
    ]
    best = max(
        warps, key=lambda warp: _fit(warp, values, width, high - low, 1) + LEAST_GAIN * (not warp.origin)
    )

    def score(warp: Warp) -> float:
        """BIC, for each row."""
        sizes = range(1, MOST_GAUSSIANS + 1)
        return max(_fit(warp, values, width, high - low, size) - 3 * size * price for size in sizes)

    price = math.log(len(ordered)) / 2 / len(ordered)
    least = 2 * price + LEAST_GAIN * (AWAY_FROM_ZERO if best.origin else 1)
    return best if score(best) - score(Warp()) > least else Warp()


@step
def _warp(warp: Warp, value: float) -> float:
    return math.asinh(min(max((value - warp.origin) / warp.knee, -1e300), 1e300))


@kernel
def _warp_each(warp: Warp, values: Floats) -> Floats:
    warped = np.empty(len(values))
    for i, value in enumerate(values):
        warped[i] = value if math.isnan(value) else _warp(warp, value)
    return warped


@kernel
def _unwarp_each(warp: Warp, warped: Floats) -> Floats:
    values = np.empty(len(warped))
    for i in range(len(warped)):
        values[i] = warp.origin + warp.knee * math.sinh(warped[i])
    return values


@kernel
def _fit(warp: Warp, values: Floats, width: float, span: float, size: int) -> float:
    """The mean log density of sorted values whose warps are a mixture of `size` Gaussians, by EM."""
    n, log_slopes = len(values), 0.0
    points, variances, half = np.empty(n), np.empty(n), max(width, 1e-6 * span) / 2
    for i, value in enumerate(values):
        if warp.knee:
            low, high = _warp(warp, value - half), _warp(warp, value + half)
            slope = max((high - low) / (2 * half), 1e-3 / math.hypot(value - warp.origin, warp.knee))
            points[i] = (low + high) / 2
        else:
            points[i], slope = (value - values[n // 2]) / span, 1 / span
        variances[i] = (2 * half * slope) ** 2 / 12
        log_slopes += math.log(slope)

    shares, logs, total = np.zeros((n, size)), np.empty((n, size)), 0.0
    for i in range(n):  # start between equal counts and equal lengths
        shares[i, i * size // n] += 0.5
        shares[i, min(int(size * (points[i] - points[0]) / (points[-1] - points[0] + 1e-300)), size - 1)] += (
            0.5
        )
    for _ in range(EM_STEPS if size > 1 else 1):
        for part in range(size):
            mass, mean, variance = 1e-300, 0.0, 0.0
            for i in range(n):
                mass += shares[i, part]
                mean += shares[i, part] * points[i]
            mean /= mass
            for i in range(n):
                variance += shares[i, part] * ((points[i] - mean) ** 2 + variances[i])
            variance = variance / mass + 1e-300
            height = math.log(mass / n) - math.log(variance) / 2
            for i in range(n):
                logs[i, part] = height - ((points[i] - mean) ** 2 + variances[i]) / variance / 2
        total = 0.0
        for i in range(n):
            best, mass = -math.inf, 0.0
            for part in range(size):
                best = max(best, logs[i, part])
            for part in range(size):
                shares[i, part] = math.exp(logs[i, part] - best)
                mass += shares[i, part]
            for part in range(size):
                shares[i, part] /= mass
            total += best + math.log(mass)
    return (total + log_slopes) / n
