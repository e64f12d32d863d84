"""The mean and the standard deviation of G: Dirichlet weights on the atoms, and sticks on the rest."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats
from stickbreaker.core.dirichlet import LEAST_ALPHA
from stickbreaker.core.draws import Lists
from stickbreaker.core.functionals import pooling
from stickbreaker.core.functionals.estimate import Estimate, Simulator, summary_of
from stickbreaker.core.lazy import lazy
from stickbreaker.core.posterior import Posterior
from stickbreaker.core.sticks import Sticks
from stickbreaker.core.streams import stream
from stickbreaker.core.summary import mean_and_std
from stickbreaker.core.values import Tally


@dataclass(frozen=True)
class Moments:
    """Works on y = (x - centre) / scale, so that neither an offset nor the units cost any digits."""

    posterior: Posterior

    @lazy
    def _frame(self) -> tuple[float, float]:
        """The centre, a median, and the scale, a power of two."""
        atoms, rest = self.posterior.atoms, self.posterior.rest
        landmarks = np.sort(rest.sample(stream(0), 9)) if rest else atoms.values
        centre = landmarks[len(landmarks) // 2]
        if len(atoms.values):
            ends = np.cumsum(atoms.counts)
            centre = atoms.values[np.searchsorted(ends, ends[-1] / 2)]
        extremes = np.concatenate([atoms.values[:1], atoms.values[-1:], landmarks[[0, -1]]])
        return float(centre), math.ldexp(0.5, math.frexp(abs(extremes / 2 - centre / 2).max())[1])

    def _standardised(self, values: Floats) -> Floats:
        centre, scale = self._frame
        return values / scale - centre / scale

    @lazy
    def _blocks(self) -> pooling.Blocks:
        values, counts = self._standardised(self.posterior.atoms.values), self.posterior.atoms.counts
        numbers = atoms = np.arange(len(values))
        if pooling.is_pooled(counts):
            numbers = pooling.block_numbers(values, Tally(values, counts))
        return pooling.pool(counts, numbers, [(atoms, np.array([values, values * values]))])

    @lazy
    def _sticks(self) -> Sticks | None:
        """Cut where the last atom adds about 1e-4 of the variance, or of a heavy tail's scale."""
        alpha, rest = max(self.posterior.rest_alpha, LEAST_ALPHA), self.posterior.rest
        if rest is None:
            return None
        tolerance = min(
            0.01 / math.sqrt(alpha + 1), 1e-4 ** (1 / rest.tail_index), math.exp(-20 / (alpha + 1))
        )
        return Sticks(alpha, 0.0, rest, tolerance)

    @property
    def variates(self) -> float:
        """How many variates one simulation takes."""
        return self._blocks.variates + (self._sticks.size.numbers if self._sticks else 0)

    def _simulate(self, rng: Generator, size: int) -> tuple[Floats, Floats]:
        """The averages of y and of y^2 under each simulated G."""
        blocks, sticks = self._blocks, self._sticks
        (first, second), weights = blocks.simulate(rng, size, [sticks.alpha] if sticks else [])
        if sticks:
            block = sticks.sample(rng, size)
            atoms, shares = block["atoms"], block["weights"]
            assert isinstance(atoms, Lists)
            assert isinstance(shares, Lists)
            terms = shares.values * (values := self._standardised(atoms.values))
            first += weights[0] * np.add.reduceat(terms, atoms.offsets[:-1])
            second += weights[0] * np.add.reduceat(terms * values, atoms.offsets[:-1])
        return first, second

    def _exact_moments(self) -> tuple[float, float]:
        """The mean and std of the mean of G: those of the base, with its variance over alpha + 1."""
        (centre, scale), posterior, parts = self._frame, self.posterior, []
        if len(counts := posterior.atoms.counts):
            parts.append((counts.sum(), *mean_and_std(self._standardised(posterior.atoms.values), counts)))
        if posterior.rest:
            mean, std = posterior.rest.moments
            parts.append((posterior.rest_alpha, mean / scale - centre / scale, std / scale))
        shares, means, stds = np.array(parts).T
        shares = shares / shares.sum()
        mean = float((shares * means).sum())
        std = math.hypot(*(np.sqrt(shares) * np.hypot(stds, means - mean))) / math.sqrt(posterior.alpha + 1)
        return (centre / scale + mean) * scale, scale * std

    def mean(self, level: float, simulator: Simulator) -> Estimate:
        (centre, scale), posterior = self._frame, self.posterior

        def simulate(rng: Generator, size: int) -> Floats:
            with np.errstate(over="ignore", invalid="ignore"):  # `summary_of` refuses an overflow
                return (centre / scale + self._simulate(rng, size)[0]) * scale

        simulations = simulator.run(simulate, self.variates)
        if posterior.rest is None:
            simulations = simulations.clip(*posterior.atoms.values[[0, -1]])
        summary = summary_of(simulations, level, posterior.base_tail_index)
        with np.errstate(over="ignore", invalid="ignore"):
            mean, std = (moment if math.isfinite(moment) else None for moment in self._exact_moments())
        below, above = posterior.atoms.up_to(np.zeros(1))[0], posterior.atoms.above(np.zeros(1))[0]
        near_zero = above + posterior.rest_alpha if below else math.inf
        return Estimate(simulations, replace(summary, mean=mean, std=std), near_zero)

    def std(self, level: float, simulator: Simulator) -> Estimate:
        def simulate(rng: Generator, size: int) -> Floats:
            with np.errstate(over="ignore", invalid="ignore"):
                first, second = self._simulate(rng, size)
                return self._frame[1] * np.sqrt(np.maximum(second - first * first, 0))

        simulations, posterior = simulator.run(simulate, self.variates), self.posterior
        near_zero = 2 * (posterior.alpha - posterior.atoms.counts.max(initial=0))
        return Estimate(simulations, summary_of(simulations, level, posterior.base_tail_index), near_zero)
