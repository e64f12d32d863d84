"""How a table's cells become statements about a component: intervals of its Gaussian, and levels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.factors import MISSING, Factor
from stickbreaker.core.mixture.columns.scales import LOG_IMPOSSIBLE, ULPS, Scale
from stickbreaker.core.mixture.columns.table import Heading, Table, level_key
from stickbreaker.core.mixture.sampler.state import Codes


class Coded(NamedTuple):
    """A row's density is that of its points and codes, times exp(log_slope)."""

    points: Matrix  # the middles of the intervals
    widths: Matrix  # for the coarse scales
    codes: Codes
    bounds: Matrix  # of the scales
    log_slopes: Floats
    log_spikes: Floats  # of a standard unit in the caller's units, summed over its cells at a spike


def differs(values: Floats, constant: float) -> Flags:
    """By more than rounding error. A missing cell does not."""
    return np.asarray(np.abs(values - constant) > 2 * ULPS * np.spacing(abs(constant)))


@dataclass(frozen=True)
class Coding:
    """Each column is in a scale or a factor, or else is a constant."""

    headings: tuple[Heading, ...]
    scales: tuple[Scale, ...]
    n_coarse: int = 0  # the first scales, whose intervals are too wide to be taken for points
    factors: tuple[Factor, ...] = ()
    constants: tuple[tuple[int, float], ...] = ()

    @lazy
    def starts(self) -> Ints:
        """The number of each factor's first level, and the number after the last."""
        return np.cumsum([1, *(factor.n_levels for factor in self.factors)])

    @lazy
    def bounds(self) -> Matrix:
        """The lowest and the highest point of each scale."""
        return np.reshape([scale.bounds for scale in self.scales], (-1, 2))

    def cells_of(self, table: Table) -> Matrix:
        """The table's cells, with its categories numbered as here. One that is not here becomes infinity."""
        cells = table.cells
        for column, (theirs, own) in enumerate(zip(table.headings, self.headings, strict=True)):
            if own.type == "category" and theirs != own:
                cells = cells.copy() if cells is table.cells else cells
                present = ~np.isnan(cells[:, column])
                seen, which = np.unique(cells[present, column], return_inverse=True)
                levels = [theirs.levels[int(place)] for place in seen] if theirs.levels else seen.tolist()
                places = {level_key(level): place for place, level in enumerate(own.levels)}
                cells[present, column] = np.array([places.get(level_key(each), np.inf) for each in levels])[
                    which
                ]
        return cells

    def encode(self, cells: Matrix) -> Coded:
        n = len(cells)
        points, log_slopes, log_spikes = np.empty((n, len(self.scales))), np.zeros(n), np.zeros(n)
        widths = np.zeros((n, self.n_coarse))
        for place, scale in enumerate(self.scales):
            work.check()
            values = np.ascontiguousarray(cells[:, scale.column])
            found = scale.intervals(values)
            points[:, place] = found.middles
            log_slopes += found.log_slopes
            for spike in scale.spikes:
                at = values == spike
                log_spikes[at] += -scale.typical_log_slope
            if place < self.n_coarse:
                widths[:, place] = found.widths
        codes = np.empty((n, len(self.factors)), np.int16)
        for place, (factor, start) in enumerate(zip(self.factors, self.starts[:-1], strict=True)):
            work.check()
            levels = factor.levels(cells)
            codes[:, place] = np.where(levels == MISSING, 0, start + levels)
            log_slopes += factor.log_share_of_other * (levels == factor.n_levels - 1)
        for column, value in self.constants:
            log_slopes += LOG_IMPOSSIBLE * differs(cells[:, column], value)
        return Coded(points, widths, codes, self.bounds, log_slopes, log_spikes)

    def decode(self, points: Matrix, codes: Codes, read: Callable[[int, Floats], Floats]) -> Matrix:
        """The cells of these levels, and of these points as `read` takes each scale's, column by column.

        A level with no value of its own gives infinity.
        """
        cells = np.empty((len(points), len(self.headings)), order="F")
        for place, scale in enumerate(self.scales):
            work.check()
            cells[:, scale.column] = read(place, points[:, place])
        for place, (factor, start) in enumerate(zip(self.factors, self.starts[:-1], strict=True)):
            for column, values in zip(
                factor.columns, factor.cells(np.arange(factor.n_levels)).T, strict=True
            ):
                values.take(codes[:, place] - start, out=cells[:, column], mode="clip")
        for column, value in self.constants:
            cells[:, column] = value
        return cells

    def without_rare_levels(self) -> "Coding":
        """The same coding, with only those categories in its headings that have a level of their own."""
        headings, factors = list(self.headings), list(self.factors)
        for place, factor in enumerate(factors):
            if (heading := headings[factor.columns[0]]).type == "category" and len(factor.columns) == 1:
                levels = tuple(heading.levels[int(value)] for value in factor.values)
                headings[factor.columns[0]] = replace(heading, levels=levels)
                factors[place] = replace(factor, values=tuple(map(float, range(len(levels)))))
        return replace(self, headings=tuple(headings), factors=tuple(factors))
