"""The posterior of a statistic in each of some samples, under the default prior or the plain bootstrap."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.functionals import intervals, normal, quantiles
from stickbreaker.core.functionals.estimate import MOST_SHOWN, Estimate, Simulator, require_finite
from stickbreaker.core.functionals.pairs import Pairing
from stickbreaker.core.functionals.samples import Sample, Support
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.functionals.sums import Sums, adjusted, indicator, sums_of
from stickbreaker.core.functionals.unseen import SIDES, Reach, Unit, shared_extremes
from stickbreaker.core.lazy import lazy
from stickbreaker.core.summary import summarise
from stickbreaker.core.values import Tally, tally

WORTH_THREADS = 150_000  # variates


@dataclass(frozen=True)
class Study:
    """An estimate's summary is the sample's own. Its simulations are those by which samples are compared."""

    samples: list[Sample]
    support: Support
    allows_unseen: bool
    level: float
    simulator: Simulator

    @lazy
    def pairing(self) -> Pairing | None:
        return Pairing.of(self.samples)

    def estimates(self, statistic: Statistic) -> list[Estimate]:
        if statistic.kind == "quantile":
            return self._quantiles(statistic)
        own = sums_of(statistic, self.samples, self.support)
        if self.allows_unseen:
            own = [sums.unbiased() for sums in own]
        compared = own if self.samples[0].covariates is None else adjusted(own, self.samples)
        extremes = self._extremes(compared)
        paired = self._paired(compared, extremes)

        def estimate(place: int) -> Estimate:
            found = self._ratio(statistic, place, own, extremes[place])
            if place in paired:
                found = replace(found, simulations=paired[place])
            elif compared is not own:
                found = replace(
                    found, simulations=self._simulate(place, compared, extremes[place], with_own=False)[-1]
                )
            return found if compared is own else replace(found, centre=compared[place].value)

        variates = self.simulator.simulations * sum(min(len(sums.sizes), 50) for sums in own)
        return work.map(estimate, range(len(own)), worth_threads=variates > WORTH_THREADS)

    def _extremes(self, sums: list[Sums]) -> list[list[Unit]]:
        """Where each sample's prior lies for a comparison: half an observation at each end."""
        if not self.allows_unseen or len(sums) == 1:
            return [[] for _ in sums]
        contrasts = self.pairing.contrasts(sums) if self.pairing else {}
        found = shared_extremes(
            [
                Reach(each.centre, each.concentrations, each.sizes, contrasts.get(place, each.residuals))
                for place, each in enumerate(sums)
            ]
        )
        for each, ends in zip(sums, found, strict=True):
            if each.support.is_binary:  # both outcomes can happen, even if no sample has had both
                bounds = each.support.low, each.support.high
                for end, (side, bound) in enumerate(zip(SIDES, bounds, strict=True)):
                    if side * (bound - each.centre) > side * ends[end].residual:
                        ends[end] = Unit(1.0, bound - each.centre)
        return found

    def _paired(self, sums: list[Sums], extremes: list[list[Unit]]) -> dict[int, Floats]:
        simulator = replace(self.simulator, sample=len(self.samples))
        return self.pairing.simulate(sums, extremes, simulator) if self.pairing else {}

    def _simulate(self, place: int, every: list[Sums], extremes: list[Unit], *, with_own: bool) -> Matrix:
        """Rows of simulations. With the prior at `extremes`, for a comparison, is the last of them.

        `with_own` puts first those of the plain bootstrap, and with the prior at the low and the high end.
        """
        sums, blocks = every[place], every[place].blocks()
        other = max(every[:place] + every[place + 1 :], key=lambda each: each.effective_units, default=sums)

        def simulate(rng: Generator, size: int) -> Matrix:
            totals, (weights,) = blocks.simulate(rng, size, np.array([float(self.allows_unseen)]))
            rows = [sums.statistic(totals)] if with_own or not extremes else []
            if with_own:
                exponentials = rng.standard_exponential(size)
                rows += [intervals.with_tail(sums, totals, weights, exponentials, side) for side in SIDES]
            if extremes:
                halves = rng.standard_normal((2, size)) ** 2  # Gamma(1/2): Jeffreys' prior, on 0 and 1
                for share, unit in zip(halves / (halves[0] + halves[1]), extremes, strict=True):
                    totals = intervals.with_unit(totals, share * weights, unit)
                rows.append(normal.mixed_in(rng, sums.statistic(totals), sums, other))
            return np.array(rows)

        return require_finite(replace(self.simulator, sample=place).run(simulate, blocks.variates + 4))

    def _ratio(self, statistic: Statistic, place: int, every: list[Sums], extremes: list[Unit]) -> Estimate:
        sample, sums = self.samples[place], every[place]
        has_tails = self.allows_unseen and not sums.support.is_binary
        rows = self._simulate(place, every, extremes, with_own=has_tails)
        found = partial(Estimate, rows[-1].copy(), reciprocal_index=self._reciprocal_index(sums))
        if not self.allows_unseen:
            return found(summarise(rows[0], self.level))
        size = sums.effective_units
        if not has_tails:
            if not sample.is_plain:
                ones = sample.values if statistic.kind == "mean" else indicator(statistic, sample)
                size = intervals.effective_size(sample, sums, ones, self.level)
            return found(intervals.share_interval(sums.value, size, self.level), effective_size=size)
        summary = intervals.ratio_interval(sums, rows[0], rows[1], rows[2], self.level)
        if summary.lower == summary.upper:  # only the other samples show what it might have held
            lent = summarise(rows[-1], self.level)
            summary = replace(
                summary, lower=min(summary.lower, lent.lower), upper=max(summary.upper, lent.upper)
            )
        own = rows[1:3, : MOST_SHOWN // 2].flatten()
        return found(summary, own=own, effective_size=size, leaning=intervals.leaning(sums))

    def _reciprocal_index(self, sums: Sums) -> float:
        """The concentration that keeps the statistic from 0, if any would take it there."""
        total = float(sums.concentrations.sum())
        if sums.is_spread:
            return 2 * (total - float(sums.concentrations.max()))
        zeros = float(sums.concentrations[sums.residuals <= -sums.centre * sums.sizes].sum())
        return total - zeros + self.allows_unseen / 2 if zeros else math.inf

    def _quantiles(self, statistic: Statistic) -> list[Estimate]:
        """Units and weights enter by their design effect on the share beyond the quantile (Woodruff 1952)."""
        is_plain = all(sample.is_plain for sample in self.samples)
        beyond = [] if is_plain else sums_of(statistic, self.samples, self.support)
        paired = self._paired(beyond, self._extremes(beyond)) if self.pairing else {}
        every = work.map(partial(self._effective_atoms, statistic, beyond), range(len(self.samples)))
        is_shared = self.allows_unseen and len(every) > 1
        reaches = [
            Reach(0.0, each.counts, np.ones(len(each.counts)), each.values) for each in every * is_shared
        ]
        extremes = shared_extremes(reaches)

        def estimate(place: int) -> Estimate:
            atoms, simulator = every[place], replace(self.simulator, sample=place)
            found = quantiles.among_atoms(statistic.at, atoms, self.level, simulator)
            summary, simulations = found.summary, found.simulations
            if self.allows_unseen:
                summary = intervals.quantile_interval(summary, atoms, statistic.at, self.level, self.support)
            if is_shared:
                low, high = require_finite(np.array([unit.residual for unit in extremes[place]]))
                wider = Tally(
                    np.concatenate([[low], atoms.values, [high]]),
                    np.pad(atoms.counts, 1, constant_values=0.5),
                )
                simulations = quantiles.among_atoms(statistic.at, wider, self.level, simulator).simulations
            if place in paired:  # the quantile is high when much lies beyond it
                simulations = np.sort(simulations)[np.argsort(np.argsort(paired[place], kind="stable"))]
            size = float(atoms.counts.sum())
            return Estimate(simulations, summary, effective_size=size, own=found.simulations[:MOST_SHOWN])

        return work.map(estimate, range(len(every)), worth_threads=self.simulator.simulations > WORTH_THREADS)

    def _effective_atoms(self, statistic: Statistic, beyond: list[Sums], place: int) -> Tally:
        sample = self.samples[place]
        if sample.is_plain:
            return sample.atoms
        level = self.level if self.allows_unseen else None
        size = intervals.effective_size(sample, beyond[place], indicator(statistic, sample), level)
        return tally(sample.atoms.values, sample.atoms.counts * (size / sample.atoms.counts.sum()))
