"""Fitting each column's margin, so that the model's rows have the table's heaps as often as it has.

A heap is a spike, a value of a column with few, or any other whose count the Gaussians cannot explain. Its
ends are moved to the points below which the model has the share of rows that the table has. The line goes
back to the column's own scale within a unit or so: to follow chance counts would spoil close relations.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import kl_div

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Matrix
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.grids import Grid, find_grid, find_limits
from stickbreaker.core.mixture.columns.scales import Scale
from stickbreaker.core.mixture.model.fitted import Terms
from stickbreaker.core.mixture.model.margins import Margin
from stickbreaker.core.mixture.queries.asking import Asked, with_base_as_wide_as_the_table
from stickbreaker.core.mixture.queries.conditional import Joint, law_given, nothing_known
from stickbreaker.core.mixture.queries.imputation import filled_once
from stickbreaker.core.mixture.queries.one_cell import quantiles
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Operation

MOST_ROWS = 50_000  # that stand for a long table
COMMON_ROWS = 3  # the model holds no value that fewer rows have
MOST_COMMON, COMMON_IN_ALL = 128, 2**13  # values: in a column, and in a model
WIDE_STEP = 0.25  # in standard units
SURE_DEVIANCE, LIKELY_DEVIANCE = (
    14.0,
    4.0,
)  # of a count: one shows that a column has heaps, and one finds them
FARTHEST_MOVE, NEAR = 1.0, 0.25  # in standard units: a share that differs by chance must not cross a gap
OUTER_KNOTS = np.array([0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 12, 16, 24, 32])


class _Knots(NamedTuple):
    """First both ends of each common value, then any others."""

    values: Floats
    points: Floats  # on the column's own scale
    shares: Floats  # of the table's rows, below
    counts: Floats  # of the common values


def fit_margins(coding: Coding, terms: Terms, cells: Matrix, weights: Floats) -> tuple[Margin, ...]:
    """Missing cells are drawn first: the seen ones are no fair sample where those are missing at random."""
    if not coding.scales:
        return ()
    counted = np.flatnonzero(weights > 0)
    rows = stream(0).choice(counted, MOST_ROWS, replace=False) if len(counted) > MOST_ROWS else counted
    terms = with_base_as_wide_as_the_table(terms)
    joint, most = (
        Joint.of(terms, coding.starts),
        max(2, min(MOST_COMMON, COMMON_IN_ALL // len(coding.scales))),
    )
    law, outer = law_given(joint, nothing_known(joint)), OUTER_KNOTS[:: 1 if most >= 32 else 4]
    completed = filled_once(Asked(coding, terms.of_draws(slice(4))), cells[rows])

    def margin(place: int) -> Margin:
        work.count(Operation.ARITHMETIC, 20 * most * len(law.weights) + 50 * len(counted))
        scale = coding.scales[place]
        seen = cells[counted, scale.column]
        grid = find_grid(seen := seen[~np.isnan(seen)])
        limits = find_limits(scale, seen, grid, is_date=coding.headings[scale.column].type == "date")
        knots = _knots(scale, grid, completed[:, scale.column].clip(*limits), weights[rows], most)
        points = _moved(scale, knots, partial(quantiles, joint, law, place), len(rows))
        return Margin(*_with_tails(scale, knots, points, outer, limits), grid, *limits)

    return tuple(work.map(margin, range(len(coding.scales))))


def _smooth(scale: Scale) -> Scale:
    return replace(scale, step=0.0, lowest=-math.inf, highest=math.inf)


def _knots(scale: Scale, grid: Grid, column: Floats, weights: Floats, most: int) -> _Knots:
    """The others lie where the rows do, on eighths of a unit, so that they give away no row's value."""
    values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    below = np.append(0, np.cumsum(np.bincount(which, weights))) / weights.sum()
    common = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= COMMON_ROWS))])
    ends = (values[common, None] + np.array([-0.499, 0.499]) * grid.step / grid.denominator).ravel()
    middles, widths, _ = replace(scale, step=min(scale.step, grid.step / grid.denominator)).intervals(values)

    others = np.unique(
        np.rint(8 * middles[np.searchsorted(below[1:-1], np.linspace(0, 1, most // 2 + 1))]) / 8
    )
    others = others[(middles[0] <= others) & (others <= middles[-1])] if len(others) > 2 else others
    heights = _smooth(scale).values(others)
    places = np.searchsorted(ends, heights)
    is_apart = (places % 2 == 0) & (places == np.searchsorted(ends, heights, side="right"))
    return _Knots(
        np.append(ends, heights[is_apart]),
        np.append(middles[common, None] + widths[common, None] * [-0.5, 0.5], others[is_apart]),
        np.append(below[common[:, None] + [0, 1]], below[np.searchsorted(values, heights[is_apart])]),
        counts[common] * 1.0,
    )


def _moved(scale: Scale, knots: _Knots, quantiles_at: Callable[[Floats], Floats], n: int) -> Floats:
    """The knots' points in the margin."""
    if not (n_ends := 2 * len(knots.counts)):
        return knots.points
    moves = quantiles_at(knots.shares.clip(0.5 / n, 1 - 0.5 / n)) - knots.points
    heaps = knots.points[:n_ends][_are_heaps(scale, knots, moves[:n_ends]).repeat(2)]
    distances = np.abs(knots.points[:, None] - heaps).min(axis=1, initial=np.inf)
    return np.asarray(
        knots.points + (1 + NEAR - distances).clip(0, 1) * moves.clip(-FARTHEST_MOVE, FARTHEST_MOVE)
    )


def _are_heaps(scale: Scale, knots: _Knots, moves: Floats) -> Flags:
    """A value that needs twice its own width has twice the rows that the model expects."""
    widths = np.diff(knots.points[: len(moves)])[::2]
    expected = knots.counts * widths / np.maximum(widths + np.diff(moves)[::2], 1e-12)
    lows, highs = knots.values[: len(moves)].reshape(-1, 2).T
    is_spike = ((lows[:, None] <= scale.spikes) & (scale.spikes <= highs[:, None])).any(axis=1)
    is_wide, deviances = is_spike | (widths > WIDE_STEP), 2 * kl_div(knots.counts, expected)
    is_heaped = (deviances[~is_wide] > SURE_DEVIANCE).any()
    return np.asarray(is_wide | (is_heaped & (deviances > LIKELY_DEVIANCE)))


def _with_tails(
    scale: Scale, knots: _Knots, points: Floats, outer: Floats, limits: tuple[float, float]
) -> tuple[Floats, Floats]:
    """In order, and going on beyond the outer knots as the scale does, but bent to keep to the limits."""
    order = np.argsort(knots.values, kind="stable")
    values, points, tails = knots.values[order], np.maximum.accumulate(points[order]), []
    for end, sign in ((0, -1), (-1, 1)):
        ways = sign * (_smooth(scale).values(knots.points[order[end]] + sign * outer) - values[end])
        room, ways = max(sign * (limits[end] - values[end]), 1e-300), np.maximum(ways, 0)
        tails.append(values[end] + sign * np.maximum.accumulate(ways * (room / np.hypot(room, ways))))
    return (
        np.concatenate([points[0] - outer[::-1], points, points[-1] + outer]),
        np.concatenate([tails[0][::-1], values, tails[1]]),
    )
