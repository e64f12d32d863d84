"""From samples as they were given to each one's estimate of a statistic, by the prior's own method."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.distributions import Distribution, Unseen
from stickbreaker.core.errors import InputError
from stickbreaker.core.functionals import pooling
from stickbreaker.core.functionals.buckets import Buckets
from stickbreaker.core.functionals.estimate import Estimate, Simulator, require_finite
from stickbreaker.core.functionals.exact import Exact, observe
from stickbreaker.core.functionals.samples import Rows, Sample, Support, gather, number_units, quantile_of
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.functionals.study import WORTH_THREADS, Study
from stickbreaker.core.lazy import lazy
from stickbreaker.core.streams import stream
from stickbreaker.core.values import tally


@dataclass(frozen=True)
class Analysis:
    """`alpha` is None for the default prior. A sample with `buckets` holds their likeliest values."""

    samples: list[Sample]
    buckets: dict[int, Buckets]
    alpha: float | None
    base: Distribution
    cap: float
    level: float

    @lazy
    def exact(self) -> list[Exact]:
        """The posteriors, where the prior is the caller's and a row is simply an observation."""
        if self.alpha is None or self.buckets or not all(sample.is_plain for sample in self.samples):
            return []
        return [observe(self.alpha, self.base, sample.atoms) for sample in self.samples]

    @property
    def is_paired(self) -> bool:
        """Whether it may be: several samples name their units."""
        return sum(sample.units is not None for sample in self.samples) > 1

    @lazy
    def support(self) -> Support:
        return Support.of(self.samples, self.cap)

    def variates(self, statistic: Statistic) -> list[float]:
        """About the most work that one simulation of each sample takes."""
        if self.exact:
            return [posterior.variates(statistic) for posterior in self.exact]
        found = []
        for sample in self.samples:
            few = sample.is_plain and statistic.kind not in ("mean", "std")
            blocks = 2 if few else min(len(sample.concentrations), pooling.EXACT_UP_TO)
            passes = 1 + (sample.covariates is not None) + self.is_paired * (1 + len(self.samples) / 16)
            found.append(1.1 * (blocks + 12) * passes * (3 if self.buckets else 1))
        return found

    def estimates(self, statistic: Statistic, simulator: Simulator, baseline: int = 0) -> list[Estimate]:
        if self.exact:

            def estimate(place: int) -> Estimate:
                return self.exact[place].estimate(statistic, self.level, replace(simulator, sample=place))

            is_long = simulator.simulations * sum(self.variates(statistic)) > WORTH_THREADS
            return work.map(estimate, range(len(self.samples)), worth_threads=is_long)

        def study(lean: int) -> list[Estimate]:
            samples = list(self.samples)
            for place, buckets in self.buckets.items() if lean else ():
                filled = Sample.of(buckets.fill(lean, outwards=statistic.kind == "std"))
                samples[place] = filled.capped(self.cap)
            return Study(
                samples, baseline, self.support, self.alpha is None, self.level, simulator
            ).estimates(statistic)

        with np.errstate(all="ignore"):  # what overflows is refused by `require_finite`
            found = study(0)
            if self.buckets:
                low, high = study(-1), study(1)
                for place in self.buckets:
                    rng = stream(simulator.seed, place).spawn(1)[0]
                    leans = (rng.standard_normal(simulator.simulations) / 2).clip(-1, 1)
                    found[place] = _with_doubt(low[place], found[place], high[place], leans)
                    for other in range(len(found)) if place == baseline else ():
                        rows = [
                            row for each in (low, found, high) if (row := each[other].baseline) is not None
                        ]
                        if rows:
                            found[other] = replace(found[other], baseline=_leaning(rows, leans))
        return found


def _leaning(fillings: list[Floats], leans: Floats) -> Floats:
    """Each simulation moves its own way towards the one of the same rank in another filling."""
    low, middle, high = fillings
    order, simulations = np.argsort(middle, kind="stable"), middle.copy()
    simulations[order] += abs(leans) * (np.where(leans < 0, np.sort(low), np.sort(high)) - middle[order])
    return require_finite(simulations)


def _with_doubt(low: Estimate, middle: Estimate, high: Estimate, leans: Floats) -> Estimate:
    """The interval holds those of all three fillings."""
    simulations = _leaning([each.simulations for each in (low, middle, high)], leans)
    summaries = [each.summary for each in (low, middle, high)]
    lower, upper = min(each.lower for each in summaries), max(each.upper for each in summaries)
    std = math.hypot(middle.summary.std or 0, high.summary.median / 4 - low.summary.median / 4)
    summary = replace(middle.summary, std=std, lower=lower, upper=upper)
    return replace(middle, simulations=simulations, summary=summary, own=None)


def analyse(
    given: dict[str, Rows | Buckets],
    alpha: float | None,
    base: Distribution | None,
    cap: float | Statistic | None,
    level: float,
    *,
    per_unit: bool,
) -> Analysis:
    """`given` has each sample by its path in the request, with which its faults are named."""
    buckets = {place: each for place, each in enumerate(given.values()) if isinstance(each, Buckets)}
    rows = [each.present() if isinstance(each, Rows) else Rows(each.counts[:0]) for each in given.values()]
    samples = []
    for place, (path, own, numbers) in enumerate(zip(given, rows, number_units(rows), strict=True)):
        try:
            if place in buckets:
                samples.append(Sample.of(buckets[place].fill()))
            elif len(own.values) or alpha:
                samples.append(gather(own, numbers, per_unit=per_unit))
            else:
                raise InputError(
                    "observations", "This needs an observation, or else alpha above 0 and a base."
                )
        except InputError as error:
            raise InputError(path * (error.field != "per") + error.field, error.advice) from None

    ceiling = math.inf if cap is None else _ceiling(cap, samples)
    if cap is not None:
        samples = [sample.capped(ceiling) for sample in samples]
    return Analysis(samples, buckets, alpha, base or Unseen(), ceiling, level)


def _ceiling(cap: float | Statistic, samples: list[Sample]) -> float:
    if isinstance(cap, Statistic):
        values, masses = (
            np.concatenate(each) for each in zip(*((s.values, s.masses) for s in samples), strict=True)
        )
        pooled = tally(values, masses)
        cap = quantile_of(pooled, cap.at)
        if cap < values.max() and pooled.counts[pooled.values == cap].sum() > masses.sum() / 2:
            advice = (
                f"This percentile is {cap:g}, as most values are, so it would erase all that lie above them."
            )
            raise InputError("cap", f"{advice} Use a higher one, or a number.")
    if cap <= min(sample.values.min() for sample in samples) < max(sample.values.max() for sample in samples):
        raise InputError("cap", f"A cap of {cap:g} would make every value the same. Use a higher one.")
    return cap
