"""Which cell makes a row odd: the one least foretold by the rest of the row, in its nearest component."""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrices, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.columns.scales import LOG_IMPOSSIBLE
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.densities import evaluate
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, condition, precisions_of
from stickbreaker.core.work import Operation


class Reasons(NamedTuple):
    """For each row: its oddest column, and the value that the other cells would have put there."""

    columns: Ints
    expected: Floats


def reasons(model: Model, table: Table) -> Reasons:
    """A cell's surprise is the log density of its likeliest value, less that of its own."""
    coding, terms, cells = model.coding, model.terms, model.coding.cells_of(table)
    rows = coding.encode(cells)
    nearest, n = evaluate(terms, rows).nearest, len(cells)
    points, precisions = rows.points.reshape(n, *terms.means.shape[1:]), precisions_of(terms.whiteners)
    centres, surprises = np.zeros((2, *points.shape))
    each = rows.points.shape[1] * (points.shape[2] + 30) * (1 + np.isnan(points).sum() / n) ** 2
    for some in work.pieces(n, Operation.ARITHMETIC, each, 10**7):
        _given_the_rest(points[some], nearest[some], terms.means, precisions, centres[some], surprises[some])

    by_column, likeliest = np.zeros(cells.shape), np.empty_like(rows.codes)
    for place, scale in enumerate(coding.scales):
        values = cells[:, scale.column]
        is_past = (values < scale.lowest) | (values > scale.highest)
        by_column[:, scale.column] = surprises.reshape(n, -1)[:, place] - LOG_IMPOSSIBLE * is_past
    for place, factor in enumerate(coding.factors):
        start, stop = coding.starts[place : place + 2]
        likeliest[:, place] = start + terms.log_shares[:, start : stop - 1].argmax(axis=1)[nearest]
        surprise = (
            terms.log_shares[nearest, likeliest[:, place]] - terms.log_shares[nearest, rows.codes[:, place]]
        )
        by_column[:, factor.columns] = surprise[:, None]
    for column, _ in coding.constants:
        by_column[:, column] = -LOG_IMPOSSIBLE
    expected = coding.decode(centres.reshape(n, -1), likeliest)
    by_column[cells == expected] = 0
    columns = np.where(np.isnan(cells), -np.inf, by_column).argmax(axis=1)
    return Reasons(columns, expected[np.arange(n), columns])


@kernel
def _given_the_rest(
    points: Matrices,
    nearest: Ints,
    means: Matrices,
    precisions: MatrixStack,
    centres: Matrices,
    surprises: Matrices,
) -> None:
    """Each number's conditional mean, and half its squared distance from that in conditional spreads."""
    width = points.shape[2]
    offsets, pulls, gaps = np.empty(width), np.empty(width), np.empty(width, np.int32)
    inner: Matrix = np.empty((width, width))
    root: Matrix = np.empty((width, width))
    for row in range(len(points)):
        for block in range(points.shape[1]):
            mean, last = means[nearest[row], block], 0
            for i in range(width):
                offsets[i] = points[row, block, i] - mean[i]
                if math.isnan(offsets[i]):
                    offsets[i], gaps[last] = 0.0, i
                    last += 1
            for i in range(width):
                if not math.isnan(points[row, block, i]):
                    own, offsets[i], gaps[last] = offsets[i], 0.0, i
                    condition(precisions[nearest[row], block], offsets, gaps[: last + 1], inner, root, pulls)
                    offsets[i], spread = own, root[last, last]
                    centres[row, block, i] = mean[i] - spread * pulls[last]
                    surprises[row, block, i] = (own / spread + pulls[last]) ** 2 / 2
