"""What every statistic's simulation takes and gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import InputError
from stickbreaker.core.streams import stream
from stickbreaker.core.summary import Summary, summarise
from stickbreaker.core.work import Operation

BATCH_VARIATES = 2**20
MOST_SHOWN = 4000  # simulations that a picture can use


@dataclass(frozen=True)
class Simulator:
    """Simulates for sample number `sample`. Every statistic starts afresh, so none depends on the others."""

    seed: int
    sample: int
    simulations: int

    def run(
        self, simulate: Callable[[Generator, int], Floats], variates: float, counted: float | None = None
    ) -> Floats:
        """Call `simulate` in batches, each with its own stream. One simulation takes `variates` variates.

        Where `simulate` counts a part of its own work, `counted` is the rest.
        """
        size = max(1, int(BATCH_VARIATES / variates))

        def batch(start: int) -> Floats:
            n_simulations = min(size, self.simulations - start)
            work.count(Operation.VARIATE, n_simulations * (variates if counted is None else counted))
            return simulate(stream(self.seed, (self.sample << 32) + start), n_simulations)

        return np.concatenate(work.map(batch, range(0, self.simulations, size)), axis=-1)


@dataclass(frozen=True)
class Estimate:
    """Simulations of a statistic T, by which samples are compared, and the sample's own summary of it."""

    simulations: Floats
    summary: Summary
    reciprocal_index: float = math.inf  # 1 / T has the moments of order below this
    is_exact: bool = False  # the summary is of the simulations' own law, which is independent of the others'
    own: Floats | None = None  # some simulations that go with the summary, if `simulations` do not
    baseline: Floats | None = None  # the baseline's simulations, if it has others against this sample
    centre: float | None = None  # the mean as covariates adjust it
    effective_size: float = math.inf  # as many independent observations as the sample is worth
    leaning: float = 0.0  # the standard errors by which one more extreme observation would move T


def require_finite(numbers: Floats) -> Floats:
    if not np.isfinite(numbers).all():
        raise InputError("statistics", "This overflows a float. Use smaller units, or a lighter-tailed base.")
    return numbers


def summary_of(simulations: Floats, level: float, tail_index: float) -> Summary:
    """The summary of a quantity that has only the moments of order below `tail_index`."""
    summary = summarise(require_finite(simulations), level)
    mean, std = (
        moment if tail_index > order else None for order, moment in ((1, summary.mean), (2, summary.std))
    )
    return replace(summary, mean=mean, std=std)
