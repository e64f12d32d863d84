"""From a histogram to the values that it may hold.

The counts fix the CDF at the edges. Between them, a smooth law is nearly straight on normal probability
paper, with a logarithmic axis if the edges are positive. Each cell is bent as its neighbours' slopes suggest,
and the bend is in doubt by as much as they disagree, there and all along. No value ever leaves its cell.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from stickbreaker.core import portable
from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.lazy import lazy
from stickbreaker.core.summary import Summary
from stickbreaker.core.values import Tally, tally

PROBIT_STEP = 0.005  # observations this close on the paper share a value
STEEPEST = 1.0  # the log of the greatest slope beyond the edges: that of a lognormal law with sigma e
FURTHEST = 5.0  # the probits over which it is carried on, at most
PRIOR_ROUGHNESS, PRIOR_WEIGHT = 0.25, 0.1  # what is assumed until the cells show otherwise
# How far a bend may be out, as the log of a ratio of slopes:
DOUBT_OF_BEND = 0.4  # for each unit by which a neighbour bends it
DOUBT_OF_ONE_SIDE = 0.3  # more, where only one neighbour has a slope
DOUBT_OF_TAIL = 0.35  # more, in the outermost cells, which have one known end
DOUBT_OF_ROUGHNESS = 2.5  # more, for each unit by which the whole histogram is rough
BLIND_DOUBT = 3.0  # where no neighbour has one


@dataclass(frozen=True)
class Buckets:
    """The cells are (-inf, e_1], ..., (e_k, inf). If e_1 is above 0, the values are taken to be too.

    If it is 0, those in the first cell are taken to be 0, as Prometheus takes them.
    """

    edges: Floats
    counts: Floats

    @lazy
    def _unit(self) -> float:
        """Where the axis turns from linear to logarithmic; 0 if it is logarithmic throughout."""
        sizes = abs(self.edges[self.edges != 0])
        return (
            0.0 if self.edges[0] > 0 else float(max(sizes.min(), 1e-100 * sizes.max())) if len(sizes) else 1.0
        )

    def _to_axis(self, values: Floats) -> Floats:
        if not self._unit:
            return special.xlogy(1.0, values)
        ratios = abs(values) / self._unit
        return np.asarray(np.sign(values) * special.xlogy(1.0, ratios + np.sqrt(ratios * ratios + 1)))

    def _from_axis(self, places: Floats) -> Floats:
        grown = portable.exp(places)
        return np.asarray(self._unit * (grown - 1 / grown) / 2 if self._unit else grown)

    def fill(self, lean: float = 0.0, *, outwards: bool = False) -> Tally:
        """Values for the observations. A `lean` of -1 or 1 puts them as low or as high as is plausible.

        With `outwards` they lean away from the median instead.
        """
        ends = np.append(0.0, np.cumsum(self.counts))
        n, occupied = ends[-1], np.flatnonzero(self.counts)
        reach = -special.ndtri(0.5 / n)
        cuts = np.union1d(ends, (n * special.ndtr(np.arange(-reach, reach, PROBIT_STEP))).round())
        cells, sizes = np.searchsorted(ends, cuts[:-1], "right") - 1, np.diff(cuts)
        leans = lean * (np.sign(cuts[:-1] + cuts[1:] - n) if outwards else np.ones(len(sizes)))
        probits = _probits(cuts[:-1] + sizes / 2 + leans * (sizes - 1) / 2, n)

        axis, knots = np.concatenate([[-np.inf], self._to_axis(self.edges), [np.inf]]), _probits(ends, n)
        with np.errstate(all="ignore"):  # a cell that is empty, or has an unknown end, has no slope
            places = _Paper(axis, knots).places(cells, probits, leans, occupied[0], occupied[-1])
            values = self._from_axis(places)
        if self.edges[0] == 0:
            values[cells == 0] = 0.0
        bounds = np.concatenate([[-np.finfo(float).max], self.edges, [np.finfo(float).max]])
        return tally(values.clip(np.nextafter(bounds[cells], np.inf), bounds[cells + 1]), sizes)

    @property
    def may_be_whole(self) -> bool:
        """Whether most observations are in cells that hold just one small whole number."""
        is_single = (np.diff(self.edges) == 1) & (self.edges[1:] % 1 == 0) & (abs(self.edges[1:]) <= 10)
        return bool(self.counts[1:-1][is_single].sum() > self.counts[1:].sum() / 2)

    def reaches_open_cell(self, statistic: Statistic, summary: Summary, cap: float) -> bool:
        """Whether the statistic depends on how far out the values beyond the edges are."""
        first, last = self.edges[[0, -1]]
        is_open_below, is_open_above = self.counts[0] > 0, self.counts[-1] > 0 and cap > last
        if statistic.kind in ("mean", "std"):
            return bool(
                (is_open_below and (first <= 0 or self.counts[0] > self.counts.sum() / 2)) or is_open_above
            )
        low, high = (statistic.at,) * 2 if statistic.is_share else (summary.lower, summary.upper)
        return bool((is_open_below and low < first) or (is_open_above and high > last))


def _probits(ranks: Floats, n: float) -> Floats:
    """From the nearer end, so that both tails keep their digits."""
    return np.asarray(np.copysign(special.ndtri(np.minimum(ranks, n - ranks) / n), ranks - n / 2))


@dataclass(frozen=True)
class _Paper:
    """Cell j runs from `axis[j]` to `axis[j + 1]`, while the CDF's probit runs between the same `knots`."""

    axis: Floats
    knots: Floats

    @lazy
    def _log_slopes(self) -> Floats:
        """Of the axis against the probit, with two cells of NaN beyond each end."""
        logs = special.xlogy(1.0, np.diff(self.axis) / np.diff(self.knots))
        return np.pad(np.where(np.isfinite(logs), logs, np.nan), 2, constant_values=np.nan)

    def _turns(self, cells: Ints) -> Floats:
        """How fast the log slope grows with the probit, from each of these cells to the next."""
        widths = np.pad(np.diff(self.knots), 2, constant_values=np.nan)
        return (np.diff(self._log_slopes) / (widths[:-1] + widths[1:]) * 2)[cells + 2]

    @lazy
    def _roughness(self) -> float:
        """How far, typically, a cell's log slope is from the line through its neighbours'."""
        shares = np.pad(np.diff(special.ndtr(self.knots)), 2)
        misses = np.diff(self._log_slopes, 2) / 2
        weights = np.sqrt(np.minimum(np.minimum(shares[:-2], shares[2:]), shares[1:-1])) * np.isfinite(misses)
        squares = float((weights * np.nan_to_num(misses) ** 2).sum())
        return math.sqrt((squares + PRIOR_WEIGHT * PRIOR_ROUGHNESS**2) / (weights.sum() + PRIOR_WEIGHT))

    def places(self, cells: Ints, probits: Floats, leans: Floats, first: int, last: int) -> Floats:
        if first == last:
            return self._in_one_cell(first, special.ndtr(probits), leans)
        places = self._between(cells, probits, leans)
        for cell, side in ((first, -1), (last, 1)):
            own = cells == cell
            places[own] = self._in_tail(cell, side, probits[own], leans[own])
        return places

    def _between(self, cells: Ints, probits: Floats, leans: Floats) -> Floats:
        width = self.knots[cells + 1] - self.knots[cells]
        before, after = -self._turns(cells - 1) * width / 2, -self._turns(cells) * width / 2
        n_sides = np.isfinite(before).astype(int) + np.isfinite(after)
        before, after = np.where(np.isnan(before), after, before), np.where(np.isnan(after), before, after)
        doubt = DOUBT_OF_BEND * (abs(before) + abs(after)) + DOUBT_OF_ONE_SIDE * (n_sides == 1)
        doubt += DOUBT_OF_ROUGHNESS * self._roughness * np.sqrt(width)
        bend = np.where(n_sides > 0, (before + after) / 2 + leans * doubt, leans * BLIND_DOUBT)
        shares = _bent((probits - self.knots[cells]) / width, bend)
        return self.axis[cells] + shares * (self.axis[cells + 1] - self.axis[cells])

    def _in_tail(self, cell: int, side: int, probits: Floats, leans: Floats) -> Floats:
        """Carry on the slope of the next cell inwards."""
        inner = cell + (side < 0)
        log_slope = self._log_slopes[cell - side + 2]
        turn = side * float(self._turns(np.array([cell - 2 if side > 0 else cell + 1]))[0])
        distance = abs(probits - self.knots[inner])
        log_width = math.log(self._width(cell))
        if np.isnan(log_slope):
            log_slopes, doubt = np.full(len(leans), log_width - 1), np.full(len(leans), BLIND_DOUBT)
        else:
            run = (abs(self.knots[inner] - self.knots[inner - side]) + distance) / 2
            trend = np.nan_to_num(np.clip(turn * run, -1, 1))
            # A nearly empty neighbour has a slope that would carry every value far past this cell.
            too_steep = max(0.0, log_slope - log_width - STEEPEST / 2)
            log_slopes = log_slope - too_steep + trend / 2
            doubt = DOUBT_OF_TAIL + 2 * DOUBT_OF_BEND * abs(trend) + DOUBT_OF_ONE_SIDE * run * np.isnan(turn)
            doubt += min(too_steep, BLIND_DOUBT) + DOUBT_OF_ROUGHNESS * self._roughness * 2 / 3
        log_slopes += side * leans * doubt
        if math.isinf(self.axis[cell + (side > 0)]):
            log_slopes = np.minimum(log_slopes, STEEPEST)
            distance = FURTHEST * (2 * special.expit(2 * distance / FURTHEST) - 1)  # tanh
        return np.asarray(self.axis[inner] + side * distance * portable.exp(log_slopes))

    def _in_one_cell(self, cell: int, shares: Floats, leans: Floats) -> Floats:
        width = self._width(cell)
        if cell == 0:  # which has no end, so they may be very much lower
            return np.asarray(
                self.axis[1] - portable.exp(-BLIND_DOUBT * leans) * (1 - _bent(shares, BLIND_DOUBT * leans))
            )
        return np.asarray(self.axis[cell] + width * _bent(shares, 2 * BLIND_DOUBT * leans))

    def _width(self, cell: int) -> float:
        """That of an open cell is a guess, of a factor of e on a logarithmic axis."""
        width = float(self.axis[cell + 1] - self.axis[cell])
        return max(width, 1e-300) if math.isfinite(width) else 1.0


def _bent(shares: Floats, bends: Floats) -> Floats:
    """A monotone map of [0, 1] onto itself, which is about s + bend s (1 - s)."""
    return np.asarray(special.expit(special.logit(shares.clip(0, 1)) + bends))
