"""Fitting each column's margin, so that the model's rows have the values that the table's have, as often.

A value is carried to the point below which the model has the share of rows that the table has below that
value. A common value gets a whole stretch in this way, as long as its share.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.scales import LARGEST, Scale
from stickbreaker.core.mixture.model.fitted import Terms
from stickbreaker.core.mixture.model.margins import Grid, Margin
from stickbreaker.core.mixture.queries.asking import Asked, with_base_as_wide_as_the_table
from stickbreaker.core.mixture.queries.conditional import Joint, law_given, nothing_known
from stickbreaker.core.mixture.queries.imputation import draw_fillings
from stickbreaker.core.mixture.queries.one_cell import quantiles
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Operation

MOST_ROWS = 20_000  # that stand for a long table
COMMON_ROWS = 3  # a value seen so often is given its own share
MOST_KNOTS, KNOTS_IN_ALL = 128, 2**13  # of common values, and half as many others: in a column, in a model
FARTHEST_MOVE = 0.5  # of a knot, in standard units: a share that differs by chance must not cross a gap
OUTER_KNOTS = np.array([0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 12, 16, 24, 32])
MOST_DECIMALS, MOST_DIGITS = 12, 1e14
ROUND_CEILINGS = (1.0, 100.0)  # of shares and per cents
MODE = 0


def fit_margins(coding: Coding, terms: Terms, cells: Matrix, weights: Floats) -> tuple[Margin, ...]:
    """Missing cells are drawn first: the seen ones are no fair sample where those are missing at random."""
    if not coding.scales:
        return ()
    rows = np.flatnonzero(weights > 0)
    if len(rows) > MOST_ROWS:
        rows = stream(0).choice(rows, MOST_ROWS, replace=False)
    terms = with_base_as_wide_as_the_table(terms)
    joint = Joint.of(terms, coding.starts)
    law, most = law_given(joint, nothing_known(joint)), min(MOST_KNOTS, KNOTS_IN_ALL // len(coding.scales))
    completed = _completed(Asked(coding, terms.of_draws(slice(4))), cells[rows])

    def margin(place: int) -> Margin:
        scale = coding.scales[place]
        seen = cells[weights > 0, scale.column]
        seen = seen[~np.isnan(seen)]
        work.count(Operation.ARITHMETIC, 20 * most * len(law.weights))
        grid = _grid(seen)
        limits = _limits(scale, seen, grid, coding.headings[scale.column].type == "date")
        knots = _knots(
            partial(quantiles, joint, law, place),
            scale,
            grid,
            completed[:, scale.column],
            weights[rows],
            most,
            limits,
        )
        return Margin(*knots, grid, *limits)

    return tuple(work.map(margin, range(len(coding.scales))))


def _completed(asked: Asked, cells: Matrix) -> Matrix:
    rows = np.flatnonzero(np.isnan(cells[:, [scale.column for scale in asked.coding.scales]]).any(axis=1))
    piece = 1 + int(2e7 / asked.joint.effort(np.isnan(cells[rows]).sum() / max(len(rows), 1)))
    for start in range(0, len(rows), piece):
        some = rows[start : start + piece]
        cells[some] = draw_fillings(stream(0, 1 + start), asked, cells[some])
    return cells


def _grid(values: Floats) -> Grid:
    """The coarsest grid of decimal fractions that holds the values. A few may share a step by chance."""
    probed, largest = values[:: 1 + len(values) // 200], float(np.abs(values).max())
    for denominator in (float(10**decimals) for decimals in range(MOST_DECIMALS + 1)):
        if largest * denominator > MOST_DIGITS:
            break
        if all((np.rint(each * denominator) / denominator == each).all() for each in (probed, values)):
            wholes = np.rint(values * denominator).astype(np.int64)
            step = int(np.gcd.reduce(wholes - wholes[0])) if len(values) >= 20 else 1
            return Grid(float(wholes[0] % max(step, 1)), float(max(step, 1)), denominator)
    return Grid()


def _limits(scale: Scale, values: Floats, grid: Grid, is_date: bool) -> tuple[float, float]:
    """The scale's bounds. Besides, a column of one sign keeps it, and a share or a per cent stays one."""
    low, high, lowest, highest = float(values.min()), float(values.max()), -LARGEST, LARGEST
    if not is_date and low >= 0:
        lowest, highest = low / 100, min((top for top in ROUND_CEILINGS if high <= top), default=LARGEST)
    elif not is_date and high <= 0:
        highest = high / 100
    if grid.step:
        steps = (np.array([lowest, highest]) * grid.denominator - grid.origin) / grid.step
        steps = np.array([np.ceil(steps[0] - 1e-9), np.floor(steps[1] + 1e-9)])
        lowest, highest = (
            ((grid.origin + grid.step * steps) / grid.denominator).clip(-LARGEST, LARGEST).tolist()
        )
    return min(max(lowest, scale.lowest), low), max(min(highest, scale.highest), high)


def _knots(
    quantiles_at: Callable[[Floats], Floats],
    scale: Scale,
    grid: Grid,
    column: Floats,
    weights: Floats,
    most: int,
    limits: tuple[float, float],
) -> tuple[Floats, Floats]:
    values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    below = np.append(0, np.cumsum(np.bincount(which, weights))) / weights.sum()
    middles, widths, _ = scale.intervals(values)
    smooth = replace(scale, step=0.0, lowest=-math.inf, highest=math.inf)
    common = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= COMMON_ROWS))])
    half = 0.499 * grid.step / grid.denominator

    # Other knots lie where the rows do, on eighths of a unit, so that they give away no row's value.
    ranks = (np.arange(most // 2 + 1) + 0.5) / (most // 2 + 1)
    others = np.unique(np.rint(8 * middles[np.searchsorted(below[1:-1], ranks)]) / 8)
    heights = smooth.values(others)
    edges = np.column_stack([values[common] - half, values[common] + half]).ravel()
    is_apart = np.searchsorted(edges, heights) == np.searchsorted(edges, heights, side="right")
    is_apart &= np.searchsorted(edges, heights) % 2 == 0
    others, heights = others[is_apart], heights[is_apart]

    own = np.append((middles[common, None] + widths[common, None] * [-0.5, 0.5]).ravel(), others)
    shares = np.append(below[common[:, None] + [0, 1]].ravel(), below[np.searchsorted(values, heights)])
    order = np.argsort(heights := np.append(edges, heights), kind="stable")
    own, shares, heights = own[order], shares[order], heights[order]
    points = own
    if len(common) or MODE:
        least = 0.5 / len(column)
        shares = shares.clip(least, 1 - least)
        found = quantiles_at(shares)
        points = np.maximum.accumulate(found.clip(own - FARTHEST_MOVE, own + FARTHEST_MOVE))
    lower, upper = (
        _towards(heights[end], smooth.values(own[end] + sign * OUTER_KNOTS), limits[end], sign)
        for end, sign in ((0, -1), (-1, 1))
    )
    return (
        np.concatenate([points[0] - OUTER_KNOTS[::-1], points, points[-1] + OUTER_KNOTS]),
        np.concatenate([lower[::-1], heights, upper]),
    )


def _towards(start: float, values: Floats, limit: float, sign: int) -> Floats:
    """Values beyond `start`, bent so that they near the limit and never pass it."""
    room, ways = max(sign * (limit - start), 1e-300), np.maximum(sign * (values - start), 0)
    return np.asarray(start + sign * np.maximum.accumulate(ways * (room / np.hypot(room, ways))))
