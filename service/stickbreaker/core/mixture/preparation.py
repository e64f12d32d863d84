"""From the caller's table to the rows that the chains see, when the base is learned.

Gaussians suit neither ties nor typing errors: a component can shrink onto tied values without
limit, and one absurd value would set the scale of the base. Both are dealt with here, once.
"""

from dataclasses import dataclass

import numpy as np

from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Work

LARGEST = 1e100  # squares of such values, and sums of those, still fit in a double
FINEST = 1e-6  # the least spread in any direction, in standard units
STRAY_GAP = 30  # how far beyond the rest a stray value lies, in ranges of the rest
STRAY_SHARE, MAX_STRAYS = 0.02, 20  # at each end of a column
STRAY_REACH = 4  # strays this close in every column, in standard units, are one cluster
MAX_STRAY_CLUSTERS = 50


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
    varying: Flags  # by column
    strays: Ints  # by row: the number of its cluster of strays, or -1
    stray_means: Matrix


def check_table(data: Matrix, names: list[str] | None) -> None:
    def column_name(column: np.integer) -> str:
        return f"Column `{names[column]}`" if names else f"Column {column}"

    if (empty := np.isnan(data).all(axis=0)).any():
        raise InputError("data", f"{column_name(empty.argmax())} has no values. Leave it out.")
    if (huge := np.abs(data) > LARGEST).any():
        row, column = np.argwhere(huge)[0]
        advice = f"{column_name(column)} passes {LARGEST:g} here, where variances overflow. Use larger units."
        raise InputError(f"data/{row}", advice)


def prepare(data: Matrix, work: Work) -> Prepared:
    """Set strays aside, standardise, leave out constant columns and spread ties."""
    stray = _find_strays(data, work)
    bulk = data[~stray]
    low, high = np.nanmin(bulk, axis=0), np.nanmax(bulk, axis=0)
    varying = high > low
    span = np.where(varying, high - low, 1.0)
    shares = (bulk - low) / span  # in [0, 1], so that no square underflows
    flat = FINEST * np.where(low == 0, 1.0, np.abs(low))
    spread = np.where(varying, span * np.nanstd(shares, axis=0), flat)
    units = Units(low + span * np.nanmean(shares, axis=0), np.maximum(spread, np.finfo(float).tiny))

    varying[0] |= not varying.any()  # identical rows still need a chain
    values = np.ascontiguousarray(units.standardise(bulk)[:, varying])
    rng = stream(0)  # part of the data, so the same for every seed
    on_grid = not _at_most_two_points(values)
    for column in values.T:
        work.check()
        column += _rounding_widths(column, on_grid) * (rng.random(len(column)) - 0.5)
        column += FINEST * rng.standard_normal(len(column))  # collinear columns get some thickness

    strays = np.full(len(data), -1)
    strays[stray], stray_means = _group_strays(np.nan_to_num(units.standardise(data[stray])))
    return Prepared(units, values, varying, strays, stray_means)


def _at_most_two_points(values: Matrix) -> bool:
    """Two distinct rows are no sign of rounding: the gap between them is the signal, not a resolution."""
    others = values[(values != values[0]).any(axis=1)]
    return bool((others == others[:1]).all())


def _rounding_widths(column: Floats, on_grid: bool) -> Floats:
    """The width of the interval that each tied value stands for; 0 for the others.

    That is the column's resolution, the median gap between distinct values. A spike, which is a value
    far commoner than both its neighbours, gets a width in proportion to its share of the rows.
    """
    present = ~np.isnan(column)
    distinct, which, counts = np.unique(column[present], return_inverse=True, return_counts=True)
    gaps = np.diff(distinct)
    resolution = np.quantile(gaps, 0.5, method="lower") if on_grid and len(gaps) else 0.25
    padded = np.pad(counts, 1)
    spike = counts >= 5 * np.maximum(padded[:-2], padded[2:])
    widths = np.zeros(len(column))
    widths[present] = (np.maximum(resolution, spike * 0.2 * counts / len(which)) * (counts > 1))[which]
    return widths


def _find_strays(data: Matrix, work: Work) -> Flags:
    """The rows with one of the few values that lie absurdly far beyond the rest of their column."""
    stray = np.zeros(len(data), bool)
    for column in data.T:
        work.check()
        present = column[~np.isnan(column)]
        if len(present) >= 10:
            ends = min(int(np.ceil(STRAY_SHARE * len(present))), MAX_STRAYS)
            low, high = np.partition(present, [ends, -1 - ends])[[ends, -1 - ends]]
            if high > low:
                stray |= (column < low - STRAY_GAP * (high - low)) | (
                    column > high + STRAY_GAP * (high - low)
                )
    exceptional = stray.sum() <= min(MAX_STRAY_CLUSTERS, len(data) / 5)
    return stray & exceptional & ~np.isnan(data[~stray]).all(axis=0).any()


def _group_strays(points: Matrix) -> tuple[Ints, Matrix]:
    """Give each stray the cluster of the first stray within reach, and each cluster its mean."""
    leaders = np.arange(len(points))
    for row, point in enumerate(points):
        leaders[row] = leaders[np.argmax(np.abs(points - point).max(axis=1) <= STRAY_REACH)]
    distinct, clusters = np.unique(leaders, return_inverse=True)
    means = [points[leaders == leader].mean(axis=0) for leader in distinct]
    return clusters, np.reshape(means, (len(distinct), points.shape[1]))
