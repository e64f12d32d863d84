"""From the caller's table to the rows that the chains see, when the base is learned.

Gaussians take real tables too literally. A component can shrink onto tied values without limit,
a column computed from others invites a component for every bend, and one absurd value would set the
scale of the base. All this is dealt with here, once, with noise that is the same for every seed.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.crowds import find_crowd
from stickbreaker.core.mixture.columns.strays import find_strays, group_strays
from stickbreaker.core.streams import stream

LARGEST = 1e100  # squares of such values, and sums of those, still fit in a double
FINEST = 1e-6  # the least spread in any direction, in standard units
BLUR = 0.03  # in local spreads
REPEATED_BLUR = 1.2  # in spacings between distinct rows, when many rows are repeats
PROBED_ROWS = 1500


@dataclass(frozen=True)
class Units:
    """A value in standard units is (value - centre) / spread."""

    centre: Floats
    spread: Floats

    def standardise(self, data: Matrix) -> Matrix:
        with np.errstate(over="ignore"):
            return np.clip((data - self.centre) / self.spread, -LARGEST, LARGEST)


@dataclass(frozen=True)
class Prepared:
    units: Units
    values: Matrix  # in standard units, without stray rows and constant columns
    blurred: Matrix | None  # the same, for sampling partitions
    varying: Flags  # by column
    strays: Ints  # by row: the number of its cluster of strays, or -1
    stray_means: Matrix
    stray_spreads: Matrix
    is_crowded: bool = False


def check_table(data: Matrix, names: list[str] | None) -> None:
    def column_name(column: np.integer) -> str:
        return f"Column `{names[column]}`" if names else f"Column {column}"

    if (empty := np.isnan(data).all(axis=0)).any():
        raise InputError("data", f"{column_name(empty.argmax())} has no values. Leave it out.")
    if (huge := np.abs(data) > LARGEST).any():
        row, column = np.argwhere(huge)[0]
        advice = f"{column_name(column)} passes {LARGEST:g} here, where variances overflow. Use larger units."
        raise InputError(f"data/{row}", advice)


def prepare(data: Matrix) -> Prepared:
    """Set strays aside, standardise, leave out constant columns, spread ties and blur."""
    stray = find_strays(data)
    bulk = data[~stray]
    low, high = np.nanmin(bulk, axis=0), np.nanmax(bulk, axis=0)
    varying = high > low
    span = np.where(varying, high - low, 1.0)
    shares = (bulk - low) / span  # in [0, 1], so that no square underflows
    work.check()
    flat = FINEST * np.where(low == 0, 1.0, np.abs(low))
    spread = np.where(varying, span * np.nanstd(shares, axis=0), flat)
    units = Units(low + span * np.nanmean(shares, axis=0), np.maximum(spread, np.finfo(float).tiny))

    varying[0] |= not varying.any()  # identical rows still need a chain
    values = np.ascontiguousarray(units.standardise(bulk)[:, varying])
    rng = stream(0)  # part of the data, so the same for every seed
    work.check()
    distinct = 1 + np.count_nonzero(np.diff(np.sort(row_keys(values))))
    on_grid = distinct > 2  # the gap between just two rows is the signal, not a resolution
    for column in values.T:
        work.check()
        present = ~np.isnan(column)
        column[present] = _spread_ties(rng, column[present], bool(on_grid))
    # Collinear columns get some thickness: less where far groups dwarf each group's own spread.
    values += FINEST * np.clip(1e4 * local_spreads(values), 1e-5, 1) * rng.standard_normal(values.T.shape).T
    work.check()
    blur, probed = (
        _blur(values, int(distinct)),
        np.linspace(0, len(values) - 1, min(len(values), PROBED_ROWS)),
    )
    if crowd := find_crowd(values[probed.astype(int)]) if distinct >= 0.8 * len(values) else None:
        blur = np.minimum(blur, crowd.spread / 4)
    blurred = values + blur * rng.standard_normal(values.shape)
    work.check()

    strays = np.full(len(data), -1)
    strays[stray], means, spreads = group_strays(np.nan_to_num(units.standardise(data[stray])))
    return Prepared(units, values, blurred, varying, strays, means, spreads, is_crowded=crowd is not None)


def row_keys(data: Matrix) -> NDArray[np.uint64]:
    """A hash of each row, since sorting whole rows is slow."""
    keys = np.zeros(len(data), np.uint64)
    for column in data.T:
        keys = (keys ^ (column + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)  # + 0 turns -0 into 0
        keys ^= keys >> np.uint64(32)
    return keys


def local_spreads(values: Matrix) -> Floats:
    """Each column's spread as judged by its median density, so gaps between its groups do not count.

    For a normal column this is about the standard deviation.
    """
    spreads = []
    for column in values.T:
        present = column[~np.isnan(column)][:: 1 + len(column) // 20_000]
        parts = np.clip(len(present) // 4, 1, 40)
        gaps = np.diff(np.quantile(present, np.linspace(0, 1, parts + 1)))
        spreads.append(np.median(gaps) * parts / np.pi)
    return np.array(spreads)


def _blur(values: Matrix, distinct: int) -> Floats:
    """The noise for each column, below which structure earns no component.

    Where one column nearly follows from others, as a ratio or a total does, the rows lie on a thin,
    curved sheet, and Gaussians would tile it with no regard to groups. Repeated rows would likewise
    get a component each, unless they are spread as widely as distinct rows lie apart.
    """
    repeated = distinct < 0.8 * len(values)
    share = max(BLUR, repeated * REPEATED_BLUR * min(math.pow(distinct, -1 / values.shape[1]), 0.5))
    return share * np.minimum(local_spreads(values), 1)


def _spread_ties(rng: Generator, values: Floats, on_grid: bool) -> Floats:
    """Move each tied value to a random place in the interval that it stands for.

    The interval is as wide as the column's resolution, the median gap between distinct values. A spike,
    a value far commoner than both its neighbours, gets at least a width in step with its share of the
    rows. The density in an interval slopes towards the commoner neighbour, so that no steps appear.
    """
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) == len(values):
        return values
    gaps = np.diff(distinct)
    resolution = np.quantile(gaps, 0.5, method="lower") if on_grid and len(gaps) else 0.25
    before, after = np.append(0, counts[:-1]), np.append(counts[1:], 0)
    spike = counts >= 5 * np.maximum(before, after)
    widths = np.maximum(resolution, spike * 0.2 * counts / len(values)) * (counts > 1)
    adjacent = gaps < 1.5 * resolution
    left, right = counts + before * np.append(False, adjacent), counts + after * np.append(adjacent, False)
    sides = np.where(rng.random(len(values)) < (right / (left + right))[which], 1, -1)
    return np.asarray(values + widths[which] * sides * (np.sqrt(rng.random(len(values))) - 0.5))
