"""Deciding whether each column is a scale, a factor or a constant, and fitting it as one."""

from dataclasses import replace

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.factors import (
    MOST_LEVELS,
    MOST_LEVELS_IN_ALL,
    fit_factor,
    one_hot_groups,
)
from stickbreaker.core.mixture.columns.scales import RESOLUTION, Scale, Tally, fit_scale
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.ranks import mid_ranks

PROBED_ROWS = 2000
MOST_FACTORS = 10_000  # so that a level's number fits in 16 bits


def fit_coding(table: Table, tallies: list[Tally], weights: Floats) -> tuple[Coding, Floats]:
    """The coding, and the share of each level."""
    varying = [column for column, seen in enumerate(tallies) if len(seen.values) > 1]
    unordered = [column for column in varying if _has_no_order(table, tallies, column, varying)]

    def scale_of(column: int) -> Scale:
        return fit_scale(column, tallies[column], table.headings[column].type == "integer")

    scales = work.map(scale_of, sorted(set(varying) - set(unordered)), worth_threads=table.cells.size > 1e5)
    coarse = [scale for scale in scales if _is_coarse(scale, tallies[scale.column])]
    scales = coarse + [scale for scale in scales if all(scale is not each for each in coarse)]
    groups = one_hot_groups(unordered, table.cells)
    if len(groups) > MOST_FACTORS:
        raise InputError("data", f"Use at most {MOST_FACTORS:,} columns of categories or flags.")
    most_levels = min(MOST_LEVELS, max(2, MOST_LEVELS_IN_ALL // max(len(groups), 1)))
    fitted = work.map(lambda columns: fit_factor(columns, table.cells, weights, most_levels), groups)
    constants = [
        (column, float(seen.values.sum())) for column, seen in enumerate(tallies) if column not in varying
    ]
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
    x, y = (mid_ranks(values[both]) - (both.sum() + 1) / 2 for values in (first, second))
    return bool(both.sum() * (x * y).sum() ** 2 > 3.5**2 * (x * x).sum() * (y * y).sum())
