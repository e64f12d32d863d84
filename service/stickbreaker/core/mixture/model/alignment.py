"""Fitting each column's margin, so that simulated rows have the table's values as often as it has.

If some column is warped, or the Gaussians miss its heaps or its shape, each knot is matched to the point
below which the model has the share of rows that the table has. All columns are matched, so that related ones
move together.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import kl_div, ndtri

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.grids import Grid, find_grid, find_limits
from stickbreaker.core.mixture.columns.scales import Scale
from stickbreaker.core.mixture.model.fitted import Terms
from stickbreaker.core.mixture.model.margins import Margin
from stickbreaker.core.mixture.queries.asking import Asked, with_base_as_wide_as_the_table
from stickbreaker.core.mixture.queries.conditional import Joint, law_given, nothing_known
from stickbreaker.core.mixture.queries.imputation import filled_once
from stickbreaker.core.mixture.queries.one_cell import Line, chances_below, line_of, quantiles
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Operation

MOST_ROWS = 50_000  # that stand for a long table
COMMON_ROWS = 3  # the model holds no value that fewer rows have
MOST_COMMON, COMMON_IN_ALL = 128, 2**13  # values: in a column, and in a model
MISFIT = 14.0  # the deviance of a count that is about 3.7 standard errors from the model's
FARTHEST_MOVE = 1.0  # in standard units: a share that differs by chance must not cross a gap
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

    def margin(place: int) -> tuple[Margin, bool]:
        work.count(Operation.ARITHMETIC, 20 * most * len(law.weights) + 50 * len(counted))
        scale = coding.scales[place]
        seen = cells[counted, scale.column]
        seen, is_date = seen[~np.isnan(seen)], coding.headings[scale.column].type == "date"
        grid = find_grid(seen, is_date=is_date)
        limits = find_limits(scale, seen, grid, is_date=is_date)
        knots = _knots(scale, grid, limits, completed[:, scale.column].clip(*limits), weights[rows], most)
        line, shares = line_of(joint, law, place), knots.shares.clip(0.5 / len(rows), 1 - 0.5 / len(rows))
        moves = (quantiles(line, shares, ndtri(shares)) - knots.points).clip(-FARTHEST_MOVE, FARTHEST_MOVE)
        found = Margin(*_with_tails(scale, knots, knots.points + moves, outer, limits), grid, *limits)
        return found, bool(scale.spikes or scale.warp.knee) or _misses(line, knots, len(rows))

    margins, misses = zip(*work.map(margin, range(len(coding.scales))), strict=True)
    return margins if any(misses) else tuple(each._replace(matched=each.points) for each in margins)


def _smooth(scale: Scale) -> Scale:
    return replace(scale, step=0.0, lowest=-math.inf, highest=math.inf)


def _knots(
    scale: Scale, grid: Grid, limits: tuple[float, float], column: Floats, weights: Floats, most: int
) -> _Knots:
    """The others lie where the rows do, on eighths of a unit, so that they give away no row's value."""
    values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    below = np.append(0, np.cumsum(np.bincount(which, weights))) / weights.sum()
    common = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= COMMON_ROWS))])
    ends = (values[common, None] + np.array([-0.499, 0.499]) * grid.step / grid.denominator).ravel()
    middles, widths, _ = replace(scale, step=min(scale.step, grid.step / grid.denominator)).intervals(values)

    eighths = 8 * middles[np.searchsorted(below[1:-1], np.linspace(0, 1, most // 2 + 1))]
    others = np.unique([np.floor(eighths[0]), *np.rint(eighths), np.ceil(eighths[-1])]) / 8
    heights = _smooth(scale).values(others)
    places = np.searchsorted(ends, heights)
    is_apart = (places % 2 == 0) & (places == np.searchsorted(ends, heights, side="right"))
    if (is_inside := is_apart & (limits[0] < heights) & (heights < limits[1])).any() or len(ends):
        is_apart = is_inside
    return _Knots(
        np.append(ends, heights[is_apart]),
        np.append(middles[common, None] + widths[common, None] * [-0.5, 0.5], others[is_apart]),
        np.append(below[common[:, None] + [0, 1]], below[np.searchsorted(values, heights[is_apart])]),
        counts[common] * 1.0,
    )


def _misses(line: Line, knots: _Knots, n: int) -> bool:
    """Whether the model is off by more than chance in the rows at some value, or to either side of a knot."""
    chances = chances_below(line, knots.points).clip(1e-12, 1 - 1e-12)
    at_values = kl_div(knots.counts, n * np.diff(chances[: 2 * len(knots.counts)])[::2].clip(min=1e-12))
    to_sides = n * (kl_div(knots.shares, chances) + kl_div((1 - knots.shares).clip(min=0), 1 - chances))
    return bool(2 * np.append(at_values, to_sides).max() > MISFIT)


def _with_tails(
    scale: Scale, knots: _Knots, matched: Floats, outer: Floats, limits: tuple[float, float]
) -> tuple[Floats, Floats, Floats]:
    """In order, and going on beyond the outer knots as the scale does, but bent to keep to the limits.

    Matched points spread out faster there, so that a long simulation strays only a little past the table.
    """
    order = np.argsort(knots.values, kind="stable")
    values, tails = knots.values[order], []

    def extended(points: Floats, outer: Floats) -> Floats:
        points = np.maximum.accumulate(points[order])
        return np.concatenate([points[0] - outer[::-1], points, points[-1] + outer])

    for end, sign in ((0, -1), (-1, 1)):
        ways = sign * (_smooth(scale).values(knots.points[order[end]] + sign * outer) - values[end])
        room, ways = max(sign * (limits[end] - values[end]), 1e-300), np.maximum(ways, 0)
        tails.append(values[end] + sign * np.maximum.accumulate(ways * (room / np.hypot(room, ways))))
    return (
        extended(knots.points, outer),
        extended(matched, outer * np.square(1 + outer)),
        np.concatenate([tails[0][::-1], values, tails[1]]),
    )
