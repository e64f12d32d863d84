"""From the caller's table to the rows that the chains see. Only their order is random."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.heaps import find_heaps
from stickbreaker.core.mixture.columns.outliers import OutlierGroups, far_values, group_outliers
from stickbreaker.core.mixture.columns.repeats import without_copies
from stickbreaker.core.mixture.columns.roles import fit_coding
from stickbreaker.core.mixture.columns.scales import LARGEST, RESOLUTION, Tally, tally
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.sampler.state import Codes

PIECE_CELLS = 2**17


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


def check_table(table: Table, weights: Floats | None) -> None:
    is_missing = (
        np.isnan(table.cells) if weights is None else np.isnan(table.cells[weights / weights.max() > 0])
    )
    if (empty := is_missing.all(axis=0)).any():
        raise InputError(
            "data", f"Column `{table.headings[empty.argmax()].name}` has no values. Leave it out."
        )
    if (huge := np.abs(table.cells) > LARGEST).any():
        row, column = np.argwhere(huge)[0]
        name = table.headings[column].name
        advice = f"Column `{name}` passes {LARGEST:g} here, where variances overflow. Use larger units."
        raise InputError(f"data/{row}", advice)


def prepare(rng: Generator, table: Table, weights: Floats) -> Prepared:
    """Set copies and outliers aside, and fit a scale or a factor to each column."""
    counted = np.flatnonzero(weights > 0)
    weights, originals = weights.copy(), np.arange(len(table))
    weights[counted], seats = without_copies(_rows(table.cells, counted), weights[counted])
    originals[counted] = counted[seats]
    tallies = _tallies(table, weights > 0)
    is_outlier = _outliers(table, tallies, weights > 0)
    is_seated = (weights > 0) & ~is_outlier
    tallies = _tallies(table, is_seated) if is_outlier.any() else tallies
    seated, outliers = np.flatnonzero(is_seated), np.flatnonzero(is_outlier)
    coding, shares = fit_coding(Table(table.headings, _rows(table.cells, seated)), tallies, weights[seated])

    rng.shuffle(seated)
    groups = group_outliers(np.nan_to_num(coding.encode(table.cells[outliers]).points))
    return Prepared(
        coding.without_rare_levels(),
        *_coded(coding, tallies, table.cells, seated),
        normalised(weights[seated]),
        seated,
        originals,
        shares,
        outliers,
        groups,
        np.bincount(groups.numbers, weights[outliers]) / weights.sum(),
    )


def normalised(weights: Floats) -> Floats:
    return weights / weights.mean() if np.ptp(weights) else weights[:0]


def _rows(cells: Matrix, rows: Ints) -> Matrix:
    return cells if len(rows) == len(cells) else cells[rows]


def _tallies(table: Table, is_counted: Flags) -> list[Tally]:
    return work.map(
        lambda column: tally(column[is_counted]), table.cells.T, worth_threads=len(table) > 10_000
    )


def _outliers(table: Table, tallies: list[Tally], is_counted: Flags) -> Flags:
    """They must be the exception, and leave every column some values."""
    is_outlier = np.zeros(len(table), bool)
    for heading, values, seen in zip(table.headings, table.cells.T, tallies, strict=True):
        work.check()
        if heading.type != "category" and len(seen.values) > 2 and (far := far_values(seen)).any():
            places = np.searchsorted(seen.values, values, side="right") - 1
            is_outlier |= far[places] & is_counted & ~np.isnan(values)
    if is_outlier.any() and np.isnan(table.cells[is_counted & ~is_outlier]).all(axis=0).any():
        is_outlier[:] = False
    return is_outlier & bool(is_outlier.sum() <= is_counted.sum() / 5)


def _coded(coding: Coding, tallies: list[Tally], cells: Matrix, rows: Ints) -> tuple[Matrix, Matrix, Codes]:
    """The rows' points, the variances of their intervals, and their levels."""
    points, variances = np.empty((2, len(rows), len(coding.scales)))
    codes = np.empty((len(rows), len(coding.factors)), np.int16)
    heaps = [find_heaps(scale, tallies[scale.column]) for scale in coding.scales]
    piece = 1 + PIECE_CELLS // cells.shape[1]

    def code(start: int) -> None:
        some = slice(start, start + piece)
        own = cells[rows[some]]
        coded = coding.encode(own)
        widths = np.full(coded.points.shape, RESOLUTION)
        widths[:, : coding.n_coarse] = np.maximum(coded.widths, RESOLUTION)
        for place, (scale, each) in enumerate(zip(coding.scales, heaps, strict=True)):
            widths[:, place] = each.widen(own[:, scale.column], widths[:, place])
        points[some], codes[some] = coded.points, coded.codes
        variances[some] = np.where(np.isnan(coded.points), 0, widths**2 / 12)

    work.map(code, range(0, len(rows), piece))
    return points, variances, codes
