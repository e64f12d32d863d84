"""From the caller's table to the rows that the chains see. Nothing here is random."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.factors import MOST_LEVELS, MOST_LEVELS_IN_ALL, fit_factor, one_hot_groups
from stickbreaker.core.mixture.columns.outliers import OutlierGroups, far_values, group_outliers
from stickbreaker.core.mixture.columns.repeats import without_copies
from stickbreaker.core.mixture.columns.scales import LARGEST, RESOLUTION, Scale, Tally, fit_scale, heap_widths, tally
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.sampler.state import Codes

PROBED_ROWS = 2000


@dataclass(frozen=True)
class Prepared:
    coding: Coding
    points: Matrix  # of the seated rows, as are the next three
    variances: Matrix  # with no rows if the cells are taken exactly
    codes: Codes
    weights: Floats  # averaging 1; empty if they are all equal
    seated: Ints  # the rows of the table that these are
    originals: Ints  # for each row of the table: itself, or the row that it is a copy of
    shares: Floats  # of the levels
    outliers: Ints  # the rows that are
    groups: OutlierGroups
    group_shares: Floats  # of the total weight

    def reordered(self, order: Ints) -> "Prepared":
        """With the seated rows in this order."""
        parts = {name: getattr(self, name) for name in ("points", "variances", "codes", "weights", "seated")}
        return replace(self, **{name: part[order] for name, part in parts.items() if len(part)})


def check_table(table: Table) -> None:
    if (empty := np.isnan(table.cells).all(axis=0)).any():
        raise InputError("data", f"Column `{table.headings[empty.argmax()].name}` has no values. Leave it out.")
    if (huge := np.abs(table.cells) > LARGEST).any():
        row, column = np.argwhere(huge)[0]
        name = table.headings[column].name
        advice = f"Column `{name}` passes {LARGEST:g} here, where variances overflow. Use larger units."
        raise InputError(f"data/{row}", advice)


def prepare(table: Table, weights: Floats) -> Prepared:
    """Set copies and outliers aside, and fit a scale or a factor to each column."""
    counted = np.flatnonzero(weights > 0)
    weights, originals = weights.copy(), np.arange(len(table))
    weights[counted], seats = without_copies(_rows(table.cells, counted), weights[counted])
    originals[counted] = counted[seats]
    is_outlier = _outliers(table, weights > 0)
    seated = np.flatnonzero((weights > 0) & ~is_outlier)
    cells = _rows(table.cells, seated)
    tallies = work.map(tally, cells.T, worth_threads=cells.size > 1e5)
    coding, shares = _fit_coding(Table(table.headings, cells), tallies)

    coded = coding.encode(cells)
    variances = np.empty(coded.points.shape)
    for place, scale in enumerate(coding.scales):
        work.check()
        variances[:, place] = _widths(scale, tallies[scale.column], cells[:, scale.column]) ** 2 / 12
    outliers = np.flatnonzero(is_outlier)
    groups = group_outliers(np.nan_to_num(coding.encode(table.cells[outliers]).points))
    group_shares = np.bincount(groups.numbers, weights[outliers]) / weights.sum()
    return Prepared(
        coding.without_rare_levels(),
        coded.points,
        variances,
        coded.codes,
        normalised(weights[seated]),
        seated,
        originals,
        shares,
        outliers,
        groups,
        group_shares,
    )


def normalised(weights: Floats) -> Floats:
    return weights / weights.mean() if np.ptp(weights) else weights[:0]


def _rows(cells: Matrix, rows: Ints) -> Matrix:
    return cells if len(rows) == len(cells) else cells[rows]


def _outliers(table: Table, is_counted: Flags) -> Flags:
    def far_rows(column: int) -> Flags:
        values = table.cells[:, column]
        seen = tally(values[is_counted])
        if len(seen.values) < 3 or not (far := far_values(seen)).any():
            return np.zeros(len(values), bool)
        near = seen.values[~far]
        return (values <= seen.values[far & (seen.values < near[0])].max(initial=-np.inf)) | (
            values >= seen.values[far & (seen.values > near[-1])].min(initial=np.inf)
        )

    is_outlier = np.zeros(len(table), bool)
    for column, heading in enumerate(table.headings):
        work.check()
        if heading.type != "category":
            is_outlier |= far_rows(column) & is_counted
    return is_outlier & (is_outlier.sum() <= is_counted.sum() / 5)


def _fit_coding(table: Table, tallies: list[Tally]) -> tuple[Coding, Floats]:
    """Also the share of each level."""
    varying = [column for column, seen in enumerate(tallies) if len(seen.values) > 1]
    unordered = [column for column in varying if _has_no_order(table, tallies, column, varying)]

    def scale_of(column: int) -> Scale:
        return fit_scale(column, tallies[column], table.headings[column].type == "integer")

    scales = work.map(scale_of, sorted(set(varying) - set(unordered)), worth_threads=table.cells.size > 1e5)
    coarse = [scale for scale in scales if _is_coarse(scale, tallies[scale.column])]
    scales = coarse + [scale for scale in scales if scale not in coarse]
    groups = one_hot_groups(unordered, table.cells)
    most_levels = min(MOST_LEVELS, max(2, MOST_LEVELS_IN_ALL // max(len(groups), 1)))
    fitted = work.map(lambda columns: fit_factor(columns, table.cells, most_levels), groups)
    constants = [(column, float(seen.values.sum())) for column, seen in enumerate(tallies) if column not in varying]
    factors = tuple(factor for factor, _ in fitted)
    coding = Coding(table.headings, tuple(scales), len(coarse), factors, tuple(constants))
    return _centred(coding, tallies), np.concatenate([[1.0], *(shares for _, shares in fitted)])


def _centred(coding: Coding, tallies: list[Tally]) -> Coding:
    """With a mean of 0 in each coordinate."""
    scales = []
    for scale in coding.scales:
        values, counts = tallies[scale.column]
        every = slice(None, None, 1 + len(values) // PROBED_ROWS)
        mean = float(np.average(scale.intervals(values[every]).middles, weights=counts[every]))
        scales.append(replace(scale, centre=scale.centre + mean * scale.spread))
    return replace(coding, scales=tuple(scales))


def _is_coarse(scale: Scale, seen: Tally) -> bool:
    widths = scale.intervals(seen.values[:: 1 + len(seen.values) // PROBED_ROWS]).widths
    return bool(scale.spikes) or widths.max() > RESOLUTION / 4


def _has_no_order(table: Table, tallies: list[Tally], column: int, varying: list[int]) -> bool:
    """Whether a column is a category, or numbers that act as one: a flag, or codes such as postcodes.

    Codes are whole numbers that recur, keep to no step, and rise and fall with no other column.
    """
    heading, (values, counts) = table.headings[column], tallies[column]
    if heading.type == "category":
        return True
    if len(varying) == 1 or counts.sum() < max(10, 3 * len(values)):
        return False
    if len(values) == 2:
        return True
    gaps = np.diff(values)
    if heading.type != "integer" or heading.is_declared or np.median(gaps) < 1.5 * gaps.min():
        return False
    others = [other for other in varying if other != column and table.headings[other].type != "category"]
    probed = table.cells[:: 1 + len(table) // PROBED_ROWS]
    return bool(others) and not any(_are_related(probed[:, column], probed[:, other]) for other in others)


def _are_related(first: Floats, second: Floats) -> bool:
    """Whether Spearman's correlation is over 3.5 standard errors from 0."""
    work.check()
    both = ~np.isnan(first + second)
    x, y = (rankdata(values[both]) - (both.sum() + 1) / 2 for values in (first, second))
    return bool(both.sum() * (x * y).sum() ** 2 > 3.5**2 * (x * x).sum() * (y * y).sum())


def _widths(scale: Scale, seen: Tally, values: Floats) -> Floats:
    """Of the interval that each cell stands for in the fit; 0 if it is missing."""
    if not scale.step and not scale.spikes:
        return RESOLUTION * ~np.isnan(values)
    found = scale.intervals(seen.values)
    heaps = heap_widths(found.middles, seen.counts) * (len(seen.values) > 2)
    widths = np.maximum(np.maximum(found.widths, heaps), RESOLUTION)
    return np.where(np.isnan(values), 0, widths[np.searchsorted(seen.values, values, side="right") - 1])
