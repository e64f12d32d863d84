"""The summary of a posterior quantity."""

import math
from dataclasses import dataclass

import numpy as np

from stickbreaker.core.arrays import Floats


@dataclass(frozen=True)
class Summary:
    """`mean` and `std` are None where the posterior has no such moment."""

    mean: float | None
    std: float | None
    median: float
    lower: float
    upper: float


def summarise(simulations: Floats, level: float) -> Summary:
    """Summarise simulations. The q-quantile is the least one with a share q at or below it."""
    tail = (1 - level) / 2
    ranks = [max(0, math.ceil(share * len(simulations) - 1e-9) - 1) for share in (tail, 0.5, 1 - tail)]
    lower, median, upper = (np.sort(simulations)[ranks] + 0.0).tolist()
    return Summary(*mean_and_std(simulations), median, lower, upper)


def mean_and_std(values: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """Exact for equal values, and free of overflow and underflow in any units."""
    scale = math.ldexp(0.5, math.frexp(max(-values.min(), values.max()))[1])
    origin = values[0 if weights is None else weights.argmax()] / scale
    deviations = values / scale - origin
    shares = 1 / len(values) if weights is None else weights / weights.sum()
    shift = (shares * deviations).sum()
    variance = (shares * (deviations - shift) ** 2).sum()
    return float((origin + shift) * scale), scale * math.sqrt(variance)
