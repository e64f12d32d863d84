"""A column of numbers or dates, as intervals of one coordinate of the Gaussians.

A value is warped and then standardised. A whole or rounded one stands for its step. A spike, such as the
exact zeros among amounts, has a stretch of the coordinate to itself. Where many rows sit at an end of the
range, that is a bound, and the Gaussians are cut off there.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.columns.warps import Warp, choose_warp

LARGEST = 1e100  # squares of such values, and sums of those, still fit in a double
ULPS = 16  # values this close are one value, but for rounding error
RIVAL = 0.25  # a value with this share of another's count is about as common
SPIKE_SHARE, BOUND_SHARE, FEWEST_ROWS = 0.05, 0.02, 5
RESOLUTION, LONGEST_STRETCH = 0.1, 4.0  # the narrowest interval in a fit and the widest, in standard units
LOG_IMPOSSIBLE = -10.0  # what a value past a bound loses in log density


class Intervals(NamedTuple):
    """The density of a value is the mean density over its interval, times exp(log_slope)."""

    middles: Floats
    widths: Floats
    log_slopes: Floats


@dataclass(frozen=True)
class Scale:
    column: int
    centre: float
    spread: float
    warp: Warp = field(default_factory=Warp)
    step: float = 0.0
    anchor: float = 0.0  # a typical value, from which steps are counted
    spikes: tuple[float, ...] = ()
    stretches: tuple[float, ...] = ()
    lowest: float = -math.inf
    highest: float = math.inf

    @property
    def typical_log_slope(self) -> float:
        return math.log(self.warp.slope(np.array([self.anchor]))[0]) - math.log(self.spread)

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of the coordinate."""
        ends = np.array([self.lowest, self.highest])
        middles, widths, _ = self.intervals(np.where(np.isinf(ends), self.anchor, ends))
        low, high = np.where(np.isinf(ends), ends, middles + widths * [-0.5, 0.5]).tolist()
        return low, high

    def intervals(self, values: Floats) -> Intervals:
        """NaN stays NaN, with no width and no slope."""
        with np.errstate(over="ignore", invalid="ignore"):
            middles, widths = self._standard(values), np.zeros(len(values))
            log_slopes = np.full(len(values), -math.log(self.spread))
            if self.warp.knee:
                log_slopes += xlogy(1, np.maximum(self.warp.slope(values), 1e-300))
            if self.step:
                low, high = self._standard(values - self.step / 2), self._standard(values + self.step / 2)
                middles, widths = (low + high) / 2, np.fmax(high - low, 0)
            if self.step and self.warp.knee:
                log_slopes = np.where(widths > 1e-6, xlogy(1, widths) - math.log(self.step), log_slopes)
        for spike, stretch in zip(self.spikes, self.stretches, strict=True):
            at = values == spike
            middles = middles + stretch * ((values > spike) + at / 2)
            widths[at] += stretch
            log_slopes[at] = xlogy(1, widths[at])
        log_slopes[(values < self.lowest) | (values > self.highest)] += LOG_IMPOSSIBLE
        log_slopes[np.isnan(values)] = 0
        return Intervals(middles, widths, log_slopes)

    def values(self, points: Floats) -> Floats:
        """The value whose interval holds each point. A point past a bound is reflected in it."""
        low, high = self.bounds
        points, at_spike = 2 * points.clip(low, high) - points, np.full(len(points), np.nan)
        for spike, stretch in zip(self.spikes, self.stretches, strict=True):
            start = self._standard(np.array([spike]))[0]
            at_spike[(start <= points) & (points <= start + stretch)] = spike
            points -= np.clip(points - start, 0, stretch)
        with np.errstate(over="ignore"):
            values = self.warp.inverse(self.centre + self.spread * points).clip(-LARGEST, LARGEST)
            if self.step:
                values = self.anchor + self.step * np.rint((values - self.anchor) / self.step)
        for spike in self.spikes:  # which a step may miss by rounding error
            values = np.where(np.abs(values - spike) < self.step / 2, spike, values)
        return (
            np.where(np.isnan(at_spike), values, at_spike)
            .clip(self.lowest, self.highest)
            .clip(-LARGEST, LARGEST)
        )

    def _standard(self, values: Floats) -> Floats:
        return np.clip((self.warp(values) - self.centre) / self.spread, -LARGEST, LARGEST)


class Tally(NamedTuple):
    """A column's distinct values, in order, and how often each occurs."""

    values: Floats
    counts: Ints

    def of(self, kept: Flags) -> "Tally":
        return Tally(self.values[kept], self.counts[kept])


def tally(column: Floats) -> Tally:
    ordered = np.sort(column)[: np.count_nonzero(~np.isnan(column))]
    is_first = np.diff(ordered, prepend=-np.inf) > ULPS * np.spacing(np.abs(ordered))
    firsts = np.flatnonzero(is_first)
    return Tally(ordered[firsts], np.diff(firsts, append=len(ordered)))


def fit_scale(column: int, seen: Tally, is_whole: bool) -> Scale:
    """For a column with at least two distinct values."""
    values, counts = seen
    n, is_spike = int(counts.sum()), _spikes(seen.counts)
    rest = seen.of(~is_spike)
    gaps = np.diff(values)
    step = float(gaps.min()) if rest.counts.max() > 1 else float(is_whole)
    if len(values) == 2:  # their gap is the signal, and no resolution
        step = float(gaps[0]) / 4
    warp = choose_warp(np.repeat(*rest), step, bool(is_spike[0] and values[0] == 0))

    plain = Scale(
        column, float(warp(values[[len(values) // 2]])[0]), 1.0, warp, step, float(values[len(values) // 2])
    )
    coarser = _without_single_precision_noise(rest)
    spread = _local_spread(plain.intervals(coarser.values), coarser.counts)
    shares = counts[is_spike] / n
    stretches = np.minimum(math.sqrt(2 * math.pi) * shares / (1 - shares), LONGEST_STRETCH)
    is_bound = counts[[0, -1]] >= max(BOUND_SHARE * n, FEWEST_ROWS) if len(values) > 2 else np.zeros(2, bool)
    lowest, highest = np.where(is_bound, values[[0, -1]], [-np.inf, np.inf]).tolist()
    spikes = tuple(values[is_spike].tolist())
    return replace(
        plain,
        spread=spread,
        spikes=spikes,
        stretches=tuple(stretches.tolist()),
        lowest=lowest,
        highest=highest,
    )


def _spikes(counts: Ints) -> Flags:
    """Common values with no rival on either side, if two values are left besides."""
    neighbours = np.maximum(np.append(0, counts[:-1]), np.append(counts[1:], 0))
    is_spike = (counts >= max(SPIKE_SHARE * counts.sum(), FEWEST_ROWS)) & (neighbours < RIVAL * counts)
    return np.asarray(is_spike & (np.count_nonzero(~is_spike) >= 2))


def _without_single_precision_noise(seen: Tally) -> Tally:
    """In a column of repeated values, 0.2222222 and 0.2222223 are one. Their gap is no measure of spread."""
    values, counts = seen
    if 2 * counts[counts > 1].sum() < counts.sum():
        return seen
    is_first = np.diff(values, prepend=-np.inf) > 2e-5 * np.minimum(np.abs(values), np.ptp(values))
    is_first[1:] |= (values[1:] == np.rint(values[1:])) & (values[:-1] == np.rint(values[:-1]))
    merged = Tally(values[is_first], np.add.reduceat(counts, np.flatnonzero(is_first)))
    return merged if len(merged.values) > 10 else seen


def _local_spread(intervals: Intervals, counts: Ints) -> float:
    """The spread as judged by the median density, so that gaps between groups do not count.

    For a normal column this is about the standard deviation.
    """
    middles, n = intervals.middles, int(counts.sum())
    widths = np.maximum(intervals.widths, distances_to_rivals(middles, counts))
    parts = int(np.clip(n // 5, 1, 500))
    ranks, ends = np.linspace(0, n - 1, parts + 1).astype(np.int64), np.cumsum(counts)
    which = np.searchsorted(ends, ranks, side="right")
    quantiles = np.sort(middles[which] + widths[which] * (0.5 - (ends[which] - ranks - 0.5) / counts[which]))
    spread = float(np.median(np.diff(quantiles))) * parts / math.pi
    return max(spread, 1e-12 * float(np.abs(middles).max()), 1e-300)


@kernel
def distances_to_rivals(middles: Floats, counts: Ints) -> Floats:
    """From each repeated value to the nearest that is about as common, if there is one. Otherwise 0."""
    distances = np.zeros(len(middles))
    for own in range(len(middles)):
        nearest = math.inf
        for direction in (-1, 1):
            other = own + direction
            while counts[own] > 1 and 0 <= other < len(middles):
                if counts[other] >= RIVAL * counts[own]:
                    nearest = min(nearest, abs(middles[other] - middles[own]))
                    break
                other += direction
        distances[own] = nearest if nearest < math.inf else 0.0
    return distances
