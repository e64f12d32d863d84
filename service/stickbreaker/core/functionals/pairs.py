"""Samples that share units. A unit has one weight in all of them, so they are simulated together."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Ints, Matrix
from stickbreaker.core.functionals import pooling
from stickbreaker.core.functionals.estimate import Simulator, require_finite
from stickbreaker.core.functionals.samples import Sample
from stickbreaker.core.functionals.shared import Prior
from stickbreaker.core.functionals.sums import Sums
from stickbreaker.core.values import tally


@dataclass(frozen=True)
class Pairing:
    """`units` has those of each sample that shares any, by its place; `times`, how many have each unit."""

    units: dict[int, Ints]
    times: Ints

    @classmethod
    def of(cls, samples: list[Sample]) -> "Pairing | None":
        named = {
            place: each.unit_numbers for place, each in enumerate(samples) if each.unit_numbers is not None
        }
        if len(named) < 2:
            return None
        times = np.bincount(np.concatenate(list(named.values())))
        paired = {place: units for place, units in named.items() if (times[units] > 1).any()}
        return cls(paired, times) if paired else None

    def simulate(
        self, sums: list[Sums], priors: list[list[Prior]], simulator: Simulator
    ) -> dict[int, Matrix]:
        """Each paired sample's statistic: a row for each of its priors, or one row if it has none."""
        parts = [(units, sums[place].terms) for place, units in self.units.items()]
        numbers = self._block_numbers(sums)
        blocks = pooling.pool((numbers > 0).astype(float), numbers, parts)
        n_rows = [len(priors[place]) or 1 for place in self.units]

        def simulate(rng: Generator, size: int) -> Matrix:
            totals, _ = blocks.simulate(rng, size)
            rows, per_gamma = [], blocks.per_gamma(rng, size)
            for place, own in zip(self.units, np.split(totals, len(parts)), strict=True):
                applied = [prior.applied(rng, sums[place], own, per_gamma) for prior in priors[place]]
                rows += applied or [sums[place].statistic(own)]
            return np.array(rows)

        rows = require_finite(simulator.run(simulate, blocks.variates + 2 * sum(n_rows)))
        return dict(zip(self.units, np.split(rows, np.cumsum(n_rows)[:-1]), strict=True))

    def _block_numbers(self, sums: list[Sums]) -> Ints:
        """Blocks of units that bear alike on the differences. Block 0 has those of the unpaired samples."""
        lowest, highest = np.zeros((2, len(self.times)))
        keys, groups = np.zeros(len(self.times)), np.full(len(self.times), -1)
        is_large = np.zeros(len(self.times), bool)
        for order, (place, units) in enumerate(self.units.items(), 1):
            influence, is_new = sums[place].residuals / sums[place].size, groups[units] < 0
            lowest[units[is_new]] = highest[units[is_new]] = keys[units[is_new]] = influence[is_new]
            groups[units] = np.where(is_new, order, 0)
            # A shared unit's key is its range over the samples, with the sign of the last one's side of it.
            shared, influence = units[~is_new], influence[~is_new]
            low, high = np.minimum(lowest[shared], influence), np.maximum(highest[shared], influence)
            lowest[shared], highest[shared] = low, high
            keys[shared] = np.copysign(high - low, influence - (low + high) / 2)
            is_large[units[sums[place].large_units]] = True

        numbers = np.zeros(len(keys), np.int64)
        if (groups >= 0).sum() <= pooling.EXACT_UP_TO:
            is_large = groups >= 0
        for group in range(len(self.units) + 1):
            if len(members := np.flatnonzero((groups == group) & ~is_large)):
                own = keys[members]
                numbers[members] = numbers.max() + 1 + pooling.block_numbers(own, tally(own))
        alone = np.flatnonzero(is_large)
        numbers[alone[np.lexsort((lowest[alone], keys[alone]))]] = numbers.max() + 1 + np.arange(len(alone))
        return numbers
