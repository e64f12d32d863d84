"""The summary of a posterior quantity."""

import math
from dataclasses import dataclass

import numpy as np

from stickbreaker.core.arrays import Floats


@dataclass(frozen=True)
class Summary:
    """A posterior quantity. `mean` and `std` are null where they do not exist."""

    mean: float | None
    std: float | None
    median: float
    lower: float
    upper: float


def ranked(simulations: Floats, shares: list[float]) -> list[float]:
    """Quantiles of simulations. The q-quantile is the least one with a share q at or below it."""
    ranks = [max(0, math.ceil(share * len(simulations) - 1e-9) - 1) for share in shares]
    found: list[float] = (np.sort(simulations)[ranks] + 0.0).tolist()
    return found


def summarise(simulations: Floats, level: float) -> Summary:
    tail = (1 - level) / 2
    lower, median, upper = ranked(simulations, [tail, 0.5, 1 - tail])
    return Summary(*mean_and_std(simulations), median, lower, upper)


def binary_scale(values: Floats) -> float:
    """The power of two that brings the largest of the values to between 1 and 2. Dividing by it is exact."""
    return math.ldexp(0.5, math.frexp(max(-values.min(), values.max()))[1])


def mean_and_std(values: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """Exact for equal values, and free of overflow and underflow in any units."""
    scale = binary_scale(values)
    origin = values[0 if weights is None else weights.argmax()] / scale
    deviations = values / scale - origin
    shares = 1 / len(values) if weights is None else weights / weights.sum()
    shift = (shares * deviations).sum()
    variance = (shares * (deviations - shift) ** 2).sum()
    return float((origin + shift) * scale), scale * math.sqrt(variance)
