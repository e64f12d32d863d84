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

        return np.concatenate(work.map(batch, range(0, self.simulations, size)))


@dataclass(frozen=True)
class Estimate:
    """Simulations of a statistic T, and its summary, which is exact where it can be.

    1 / T has the moments of order below `reciprocal_index`.
    """

    simulations: Floats
    summary: Summary
    reciprocal_index: float = math.inf


def summary_of(simulations: Floats, level: float, tail_index: float) -> Summary:
    """The summary of a quantity that has only the moments of order below `tail_index`."""
    if not np.isfinite(simulations).all():
        raise InputError("statistics", "This overflows a float. Use smaller units, or a lighter-tailed base.")
    summary = summarise(simulations, level)
    mean, std = (
        moment if tail_index > order else None for order, moment in ((1, summary.mean), (2, summary.std))
    )
    return replace(summary, mean=mean, std=std)
