"""The normal model, with which the process is averaged as far as the data look normal.

On normal data the unseen observation is more caution than is needed, and on a handful it is too little.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy import special

from stickbreaker.core.arrays import Floats
from stickbreaker.core.functionals.sums import Sums

SKEW_ERRORS = 2.0  # the skewness, in its standard errors, at which the model's weight has fallen to 1 / e
SPREAD_UNITS = 20  # the number of units at which it has for a spread, which is more sensitive to the law


def weight(sums: Sums) -> float:
    if sums.support.is_binary or sums.variance == 0:
        return 0.0
    if sums.is_spread:
        return math.exp(-sums.effective_units / SPREAD_UNITS)
    return math.exp(-((sums.skewness / SKEW_ERRORS) ** 2) * sums.effective_units / 6)


def student(n_units: float, level: float) -> float:
    """How many standard errors an interval reaches to each side."""
    return -float(special.stdtrit(max(n_units - 1, 1), (1 - level) / 2))


def interval(sums: Sums, level: float) -> tuple[float, float]:
    """Student's interval for a mean, and the chi-squared one for a spread."""
    n = max(sums.effective_units, 2)
    if sums.is_spread:
        squares = sums.centre * n * (n - 1) / (n + 1)  # `Sums.unbiased` has put the rest in the scale
        low, high = (
            squares / float(special.chdtri(n - 1, min(tail, 1 - 1e-16)))
            for tail in ((1 - level) / 2, (1 + level) / 2)
        )
    else:
        low, high = (sums.centre + side * student(n, level) * sums.error for side in (-1, 1))
    return sums.in_units(low), sums.in_units(high)


def mixed_in(rng: Generator, simulations: Floats, own: Sums, other: Sums) -> Floats:
    """Replace the model's share of a mean's simulations, with Welch's degrees of freedom against `other`."""
    share = min(weight(own), weight(other))
    if share < 1e-3 or own.is_spread:
        return simulations
    parts = [(each.error / max(own.error, other.error)) ** 2 for each in (own, other)]
    freedoms = [max(each.effective_units - 1, 1) for each in (own, other)]
    freedom = (parts[0] + parts[1]) ** 2 / (parts[0] ** 2 / freedoms[0] + parts[1] ** 2 / freedoms[1])
    chosen = np.flatnonzero(rng.random(len(simulations)) < share)
    means = own.centre + own.error * rng.standard_t(freedom, len(chosen))
    is_possible = (own.support.low < means) & (means < own.support.high)
    simulations[chosen[is_possible]] = own.scale * means[is_possible]
    return simulations
