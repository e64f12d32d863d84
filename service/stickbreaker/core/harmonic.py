"""Ratios of rising factorials, accurate where differences of log-gammas cancel.

Everything about the number of tables is a product of terms 1 + c / (x + i). With 10^12 of them, or with
x of 10^15, or c near 0, `gammaln` leaves no digits.
"""

import math

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.compiled import kernel, step

SERIES_FROM = 30  # where the series below is exact to rounding


@step
def _correction(z: float, c: float) -> float:
    """(log Gamma(x + c) - log Gamma(x)) / c - log z, as a series in z = x + (c - 1) / 2."""
    w, cc = 1 / (z * z), c * c
    return (1 - cc) * w * (1 / 24 - w * ((7 - 3 * cc) / 960 - w * (31 - 18 * cc + 3 * cc * cc) / 8064))


@kernel
def harmonic(x: float, c: float, m: float) -> float:
    """The sum over i < m of log(1 + c / (x + i)) / c, for c in [0, 2]; of 1 / (x + i) when c is 0.

    Equally, log((x + c)_m / (x)_m) / c, which also gives it a meaning for fractional m.
    """
    total = 0.0
    while x < SERIES_FROM and m >= 1:
        total += math.log1p(c / x) / c if c > 1e-17 * x else 1 / x
        x, m = x + 1, m - 1
    if m == 0:
        return total
    z = x + (c - 1) / 2
    return total + math.log1p(m / z) + (_correction(z + m, c) - _correction(z, c))


@step
def _stirling_error(x: float) -> float:
    w = 1 / (x * x)
    return (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w / 1680))) / x


@kernel
def log_beta(xs: Floats, ms: Floats) -> Floats:
    """log B(x, m), which is log(Gamma(m) / (x)_m). SciPy's subtracts log-gammas until x / m passes 10^6."""
    logs = np.empty(len(xs))
    for index in range(len(xs)):
        small, large = min(xs[index], ms[index]), max(xs[index], ms[index])
        if large < SERIES_FROM:
            logs[index] = math.lgamma(small) + math.lgamma(large) - math.lgamma(small + large)
        else:  # Stirling's series for Gamma(large) / Gamma(small + large)
            errors = _stirling_error(large) - _stirling_error(small + large)
            ratio = small - (large - 0.5) * math.log1p(small / large) - small * math.log(small + large)
            logs[index] = math.lgamma(small) + ratio + errors
    return logs
