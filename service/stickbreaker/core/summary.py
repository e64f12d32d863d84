"""The summary of a posterior quantity."""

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
    lower, median, upper = np.quantile(simulations, [tail, 0.5, 1 - tail], method="inverted_cdf").tolist()
    return Summary(float(simulations.mean()), float(simulations.std()), median, lower, upper)
