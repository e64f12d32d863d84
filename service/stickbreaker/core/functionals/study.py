"""The posterior of a statistic in each of some samples, under the default prior or the plain bootstrap."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Matrix
from stickbreaker.core.functionals import intervals, normal, quantiles, shared
from stickbreaker.core.functionals.estimate import MOST_SHOWN, Estimate, Simulator, require_finite
from stickbreaker.core.functionals.pairs import Pairing
from stickbreaker.core.functionals.samples import Sample, Support
from stickbreaker.core.functionals.shared import Prior
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.functionals.sums import Sums, adjusted, indicator, sums_of
from stickbreaker.core.functionals.unseen import SIDES
from stickbreaker.core.lazy import lazy
from stickbreaker.core.summary import summarise
from stickbreaker.core.values import Tally, tally

WORTH_THREADS = 150_000  # variates


@dataclass(frozen=True)
class Study:
    """An estimate's summary is the sample's own. Its simulations are those by which samples are compared.

    Each sample shares a prior with the baseline alone, so that no third sample bears on their difference. The
    baseline therefore has a row of simulations for each of the others.
    """

    samples: list[Sample]
    baseline: int
    support: Support
    allows_unseen: bool
    level: float
    simulator: Simulator

    @lazy
    def pairing(self) -> Pairing | None:
        return Pairing.of(self.samples)

    def _rivals(self, place: int) -> list[int]:
        """The samples with which this one shares a prior."""
        if not self.allows_unseen:
            return []
        return (
            [self.baseline] if place != self.baseline else [other for other in self._places if other != place]
        )

    @property
    def _places(self) -> range:
        return range(len(self.samples))

    def _priors(self, sums: list[Sums]) -> list[list[Prior]]:
        return [
            [
                shared.prior_of(sums[place], sums[other], self.samples[place], self.samples[other])
                for other in rivals
            ]
            for place, rivals in enumerate(map(self._rivals, self._places))
        ]

    def _paired(self, sums: list[Sums], priors: list[list[Prior]]) -> dict[int, Matrix]:
        simulator = replace(self.simulator, sample=len(self.samples))
        return self.pairing.simulate(sums, priors, simulator) if self.pairing else {}

    def estimates(self, statistic: Statistic) -> list[Estimate]:
        found, rows = zip(
            *(self._quantiles if statistic.kind == "quantile" else self._ratios)(statistic), strict=True
        )
        estimates = [replace(each, simulations=own[0]) for each, own in zip(found, rows, strict=True)]
        if len(rivals := self._rivals(self.baseline)) > 1:
            for other, row in zip(rivals, rows[self.baseline], strict=True):
                estimates[other] = replace(estimates[other], baseline=row)
            typical = np.argsort(rows[self.baseline].std(axis=1), kind="stable")[(len(rivals) - 1) // 2]
            estimates[self.baseline] = replace(found[self.baseline], simulations=rows[self.baseline][typical])
        return estimates

    def _ratios(self, statistic: Statistic) -> list[tuple[Estimate, Matrix]]:
        own = sums_of(statistic, self.samples, self.support)
        if self.allows_unseen:
            own = [sums.unbiased() for sums in own]
        is_adjusted, compared = self.samples[0].covariates is not None, own
        if is_adjusted:
            compared, error = adjusted(own, self.samples)
            common = replace(self.simulator, sample=len(self.samples) + 1)
            shift = error * common.run(lambda rng, size: rng.standard_normal(size), 1)
        priors = self._priors(compared)
        paired = self._paired(compared, priors)

        def estimate(place: int) -> tuple[Estimate, Matrix]:
            is_apart = is_adjusted or place in paired
            found, rows = self._own(statistic, place, own[place], [] if is_apart else priors[place])
            if is_apart:
                rows = (
                    paired[place]
                    if place in paired
                    else self._simulate(place, compared[place], priors[place])
                )
            if is_adjusted:
                found, rows = replace(found, centre=compared[place].value), require_finite(rows + shift)
            if found.summary.lower == found.summary.upper and priors[place]:
                lent = summarise(rows[0], self.level)  # only the other sample shows what it might have held
                lower, upper = min(found.summary.lower, lent.lower), max(found.summary.upper, lent.upper)
                found = replace(found, summary=replace(found.summary, lower=lower, upper=upper))
            return found, rows

        variates = self.simulator.simulations * sum(min(len(sums.sizes), 50) for sums in own)
        return work.map(estimate, self._places, worth_threads=variates > WORTH_THREADS)

    def _simulate(self, place: int, sums: Sums, priors: list[Prior], *, with_tails: bool = False) -> Matrix:
        """A row of simulations under each prior; with none, the plain bootstrap's.

        `with_tails` puts three rows first: the plain bootstrap, and the unseen unit at each end.
        """
        blocks = sums.blocks()

        def simulate(rng: Generator, size: int) -> Matrix:
            totals, _ = blocks.simulate(rng, size)
            per_gamma = blocks.per_gamma(rng, size) if with_tails or priors else np.empty(0)
            rows = [sums.statistic(totals)] if with_tails or not priors else []
            if with_tails:
                weights, exponentials = rng.standard_exponential((2, size))
                rows += [
                    intervals.with_tail(sums, totals, weights * per_gamma, exponentials, side)
                    for side in SIDES
                ]
            for prior in priors:
                rows.append(
                    normal.mixed_in(rng, prior.applied(rng, sums, totals, per_gamma), sums, prior.rival)
                )
            return np.array(rows)

        # The size of a batch does not depend on how many other samples there are, so nor do the simulations.
        variates, simulator = blocks.variates + 4, replace(self.simulator, sample=place)
        return require_finite(simulator.run(simulate, variates, counted=variates + 3 * len(priors[1:])))

    def _own(
        self, statistic: Statistic, place: int, sums: Sums, priors: list[Prior]
    ) -> tuple[Estimate, Matrix]:
        """The sample's own estimate; and from the same weights, its simulations under the priors."""
        sample, size = self.samples[place], sums.effective_units
        has_tails = self.allows_unseen and not sums.support.is_binary
        rows = self._simulate(place, sums, priors, with_tails=has_tails)
        compared = rows[-len(priors) :].copy() if priors else rows[:1].copy()
        found = partial(Estimate, compared[0], reciprocal_index=self._reciprocal_index(sums))
        if has_tails:
            summary = intervals.ratio_interval(sums, rows[0], rows[1], rows[2], self.level)
            shown = rows[1:3, : MOST_SHOWN // 2].flatten()
            return found(summary, own=shown, effective_size=size, leaning=intervals.leaning(sums)), compared
        if not self.allows_unseen:
            return found(summarise(rows[0], self.level), own=rows[0, :MOST_SHOWN].copy()), compared
        if not sample.is_plain:
            ones = sample.values if statistic.kind == "mean" else indicator(statistic, sample)
            size = intervals.effective_size(sample, sums, ones, self.level)
        summary = intervals.share_interval(sums.value, size, self.level)
        return found(summary, own=rows[0, :MOST_SHOWN].copy(), effective_size=size), compared

    def _reciprocal_index(self, sums: Sums) -> float:
        """The concentration that keeps the statistic from 0, if any would take it there."""
        total = float(sums.concentrations.sum())
        if sums.is_spread:
            return 2 * (total - float(sums.concentrations.max()))
        zeros = float(sums.concentrations[sums.residuals <= -sums.centre * sums.sizes].sum())
        return total - zeros + self.allows_unseen / 2 if zeros else math.inf

    def _quantiles(self, statistic: Statistic) -> list[tuple[Estimate, Matrix]]:
        """Units and weights enter by their design effect on the share beyond the quantile (Woodruff 1952)."""
        is_plain = all(sample.is_plain for sample in self.samples)
        beyond = [] if is_plain else sums_of(statistic, self.samples, self.support)
        paired = self._paired(beyond, self._priors(beyond)) if self.pairing else {}
        every = work.map(
            partial(self._effective_atoms, statistic, beyond), self._places, worth_threads=not is_plain
        )

        def estimate(place: int) -> tuple[Estimate, Matrix]:
            atoms, simulator = every[place], replace(self.simulator, sample=place)
            found = quantiles.among_atoms(statistic.at, atoms, self.level, simulator)
            summary, rows = found.summary, found.simulations[None]
            if self.allows_unseen:
                summary = intervals.quantile_interval(summary, atoms, statistic.at, self.level, self.support)
            if rivals := [every[other] for other in self._rivals(place)]:
                rows = require_finite(shared.quantiles_against(statistic.at, atoms, rivals, simulator))
            if place in paired:  # the quantile is high when much lies beyond it
                ranks = np.argsort(np.argsort(paired[place], kind="stable"))
                rows = np.take_along_axis(np.sort(rows), ranks, axis=1)
            own, size = found.simulations[:MOST_SHOWN], float(atoms.counts.sum())
            return Estimate(rows[0], summary, own=own, effective_size=size), rows

        return work.map(estimate, self._places, worth_threads=self.simulator.simulations > WORTH_THREADS)

    def _effective_atoms(self, statistic: Statistic, beyond: list[Sums], place: int) -> Tally:
        sample = self.samples[place]
        if sample.is_plain:
            return sample.atoms
        level = self.level if self.allows_unseen else None
        size = intervals.effective_size(sample, beyond[place], indicator(statistic, sample), level)
        return tally(sample.atoms.values, sample.atoms.counts * (size / sample.atoms.counts.sum()))
