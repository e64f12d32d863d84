"""Which cells make a row odd: those least foretold by the rest of their row."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrices, Matrix
from stickbreaker.core.compiled import inlined, kernel
from stickbreaker.core.mixture.columns.coding import differs
from stickbreaker.core.mixture.columns.factors import Factor
from stickbreaker.core.mixture.columns.scales import LOG_IMPOSSIBLE
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.asking import Asked
from stickbreaker.core.mixture.queries.conditional import HIDDEN, Conditional, Joint, Known, condition_on
from stickbreaker.core.mixture.queries.imputation import piece_of
from stickbreaker.core.mixture.queries.one_cell import Line, gather, level_chances, quantile, tail_probability
from stickbreaker.core.work import Operation

MOST_REASONS = 3
IMPOSSIBLE = math.exp(LOG_IMPOSSIBLE)


class Reasons(NamedTuple):
    """By row, the oddest first. Where a row has too few cells, the column is -1."""

    columns: NDArray[np.int64]
    tail_probabilities: Matrix
    expected: Matrix  # the median given the rest of the row, or the likeliest category


def effort(model: Model, table: Table) -> float:
    return len(table) * _row_effort(Asked.of(model), table.cells)


def reasons(model: Model, table: Table) -> Reasons:
    asked, cells = Asked.of(model), model.coding.cells_of(table)
    shape, each = (len(cells), MOST_REASONS), _row_effort(asked, cells)
    found = Reasons(np.full(shape, -1), np.full(shape, np.nan), np.full(shape, np.nan))
    piece = piece_of(asked, each)

    def explain(start: int) -> None:
        own = cells[start : start + piece]
        work.count(Operation.ARITHMETIC, len(own) * each)
        tails, expected = _cell_by_cell(asked, own)
        oddest = np.argsort(tails, axis=1, kind="stable")[:, :MOST_REASONS]  # NaN comes last
        tails, expected = (np.take_along_axis(part, oddest, 1) for part in (tails, expected))
        some, is_absent = np.s_[start : start + piece, : oddest.shape[1]], np.isnan(tails)
        found.columns[some], found.tail_probabilities[some] = np.where(is_absent, -1, oddest), tails
        found.expected[some] = np.where(is_absent, np.nan, expected)

    work.map(explain, range(0, len(cells), piece))
    return found


def _row_effort(asked: Asked, cells: Matrix) -> float:
    coding, joint = asked.coding, asked.joint
    gaps = np.count_nonzero(np.isnan(cells)) / max(cells.size, 1) * len(coding.scales)
    numbers = len(coding.scales) * (joint.effort(gaps + 1) + 15 * len(joint.log_factors))
    return 1 + numbers + len(coding.factors) * joint.effort(gaps)


def _cell_by_cell(asked: Asked, cells: Matrix) -> tuple[Matrix, Matrix]:
    """Each cell's tail probability, or NaN, and what was expected there."""
    coding, joint, coded = asked.coding, asked.joint, asked.coding.encode(cells)
    known = asked.known(cells, coded)
    known.allowed[:, coding.starts[1:] - 1] = True  # a value never seen has a chance too
    widths, by_scale, medians = np.zeros((3, *known.points.shape))
    asked.numbers(widths)[:, : coding.n_coarse] = coded.widths
    chances, law = np.zeros((len(cells), coding.starts[-1])), Conditional.room_for(joint)
    _hide_each(joint, known, widths, law, Line.room_for(law), by_scale, medians, chances)

    tails, expected, rows = np.full(cells.shape, np.nan), np.empty(cells.shape), np.arange(len(cells))
    for place, scale in enumerate(coding.scales):
        values = cells[:, scale.column]
        tails[:, scale.column] = asked.numbers(by_scale)[:, place]
        is_fraction = (values % 1 > 0) & (coding.headings[scale.column].type == "integer")
        tails[(values < scale.lowest) | (values > scale.highest) | is_fraction, scale.column] *= IMPOSSIBLE
        expected[:, scale.column] = asked.values(place, asked.numbers(medians)[:, place])
    for factor, codes, start in zip(coding.factors, known.codes.T, coding.starts, strict=False):
        own = chances[:, start : start + factor.n_levels]
        expected[:, factor.columns] = usual = factor.cells(own[:, :-1].argmax(axis=1))
        blamed = np.array(factor.columns)[(cells[:, factor.columns] != usual).argmax(axis=1)]
        tails[rows, blamed] = np.where(codes > HIDDEN, _level_tails(factor, own, codes - start), np.nan)
    for column, value in coding.constants:
        tails[:, column], expected[:, column] = (
            np.where(differs(cells[:, column], value), IMPOSSIBLE**2, 1),
            value,
        )
    return np.where(np.isnan(cells), np.nan, tails), expected


def _level_tails(factor: Factor, chances: Matrix, levels: NDArray[np.int16]) -> Floats:
    """The chance of a value no likelier than each row's. The last level is shared among several values."""
    each = chances / np.append(np.ones(len(factor.values)), factor.n_others)
    own = np.take_along_axis(each, levels.clip(min=0)[:, None], 1)
    return np.asarray(np.minimum((chances * (each <= own)).sum(axis=1), 1))


@inlined
def _set_level(joint: Joint, known: Known, row: int, factor: int, code: int) -> None:
    known.codes[row, factor] = code
    for place in range(len(joint.scored)):
        if joint.scored[place] == factor:
            known.points[row, 0, place] = joint.scores[code] if code > HIDDEN else math.nan


@kernel
def _hide_each(
    joint: Joint,
    known: Known,
    widths: Matrices,
    law: Conditional,
    line: Line,
    tails: Matrices,
    medians: Matrices,
    chances: Matrix,
) -> None:
    """Hide each known cell in turn, and see how the rest of its row foretells it."""
    points, codes, _ = known
    for row in range(len(points)):
        for block, i in np.ndindex(points.shape[1:]):
            point = points[row, block, i]
            if i >= len(joint.scored) and not math.isnan(point):
                points[row, block, i] = math.nan
                condition_on(joint, known, row, law)
                points[row, block, i] = point
                tails[row, block, i] = tail_probability(joint, law, block, i, point, widths[row, block, i])
                gather(joint, law, block, i, line)
                medians[row, block, i] = quantile(line, 0.5, 0.0)
        for factor, code in enumerate(codes[row]):
            if code > HIDDEN:
                _set_level(joint, known, row, factor, HIDDEN)
                condition_on(joint, known, row, law)
                _set_level(joint, known, row, factor, code)
                level_chances(joint, known, row, law, factor, chances)
