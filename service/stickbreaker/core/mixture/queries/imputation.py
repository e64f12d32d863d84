"""Filling in missing cells, each from its law given the rest of its row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from stickbreaker.core import work
from stickbreaker.core.arrays import FlagRows, Floats, Ints, Matrices, Matrix
from stickbreaker.core.choice import climb, ladder_of
from stickbreaker.core.compiled import kernel
from stickbreaker.core.draws import Lists
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.asking import Asked
from stickbreaker.core.mixture.queries.conditional import HIDDEN, Conditional, Joint, Known, condition_on
from stickbreaker.core.mixture.queries.drawing import Recipes, draw_hidden, write_recipe
from stickbreaker.core.mixture.queries.one_cell import Line, gather, level_chances, quantile
from stickbreaker.core.mixture.sampler.state import Codes
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Operation

PIECE_EFFORT, PIECE_CELLS = 3e7, 2**18
QUANTILES_EFFORT = 15  # for each term and hidden number
DRAW_EFFORT = 30  # for each cell of a row that is drawn


class Imputed(NamedTuple):
    """An entry for each missing cell, row by row. A category is its place among the model's levels."""

    rows: Ints
    columns: Ints
    values: Floats  # the median, or the likeliest category
    lower: Floats  # NaN for a category
    upper: Floats
    probabilities: Lists  # of a category's levels; empty for any other cell
    fillings: Matrix  # by filling and cell. Within a row, each filling is one joint draw.


def effort(model: Model, table: Table, n_fillings: int) -> float:
    is_missing = np.isnan(table.cells)
    n_rows = int(is_missing.any(axis=1).sum())
    return n_rows * _row_effort(Asked.of(model), int(is_missing.sum()) / max(n_rows, 1), n_fillings)


def impute(model: Model, table: Table, level: float, n_fillings: int, seed: int) -> Imputed:
    asked, cells = Asked.of(model), model.coding.cells_of(table)
    rows, columns = np.nonzero(np.isnan(cells))
    incomplete, firsts = np.unique(rows, return_index=True)
    n_levels = np.array([len(heading.levels) for heading in model.headings])
    offsets, firsts = np.append(0, np.cumsum(n_levels[columns])), np.append(firsts, len(rows))
    summaries, fillings = np.empty((3, len(rows))), np.empty((n_fillings, len(rows)))
    chances, shares = np.zeros(offsets[-1]), np.array([0.5, (1 - level) / 2, (1 + level) / 2])
    each = _row_effort(asked, len(rows) / max(len(incomplete), 1), n_fillings)
    piece = piece_of(asked, each, 1 + n_fillings)

    def fill(start: int) -> None:
        own = cells[incomplete[start : start + piece]]
        work.count(Operation.ARITHMETIC, len(own) * each)
        quantiles, by_level, drawn = _answers(stream(seed, start), asked, own, shares, n_fillings)
        is_missing, some = np.isnan(own), slice(firsts[start], firsts[start + len(own)])
        fillings[:, some] = drawn[:, is_missing]
        places = some.start + np.cumsum(is_missing).reshape(own.shape) - 1
        for column, found, law in _by_column(asked, is_missing, quantiles, by_level, shares):
            at = places[is_missing[:, column], column]
            summaries[:, at] = found
            if n_levels[column]:
                chances[offsets[at, None] + law.values.astype(np.int64)] = law.chances

    work.map(fill, range(0, len(incomplete), piece))
    values, lower, upper = summaries
    return Imputed(rows, columns, values, lower, upper, Lists(chances, offsets), fillings)


def filled_once(asked: Asked, cells: Matrix) -> Matrix:
    """Put a draw in place of each missing cell of the rows that lack a number: always the same draws."""
    is_missing = np.isnan(cells)
    rows = np.flatnonzero(is_missing[:, [scale.column for scale in asked.coding.scales]].any(axis=1))
    each = _row_effort(asked, is_missing.sum() / max(len(rows), 1), 1)
    for some in work.pieces(len(rows), Operation.ARITHMETIC, each, int(each * piece_of(asked, each)) + 1):
        own = cells[rows[some]]
        drawn = _answers(stream(0, 1 + some.start), asked, own, np.zeros(0), 1)[2][0]
        cells[rows[some]] = np.where(np.isnan(own), drawn, own)
    return cells


def piece_of(asked: Asked, row_effort: float, copies: int = 1) -> int:
    """How many rows to work on at once."""
    cells = copies * len(asked.coding.headings) + len(asked.joint.shares)
    return 1 + int(min(PIECE_EFFORT / row_effort, PIECE_CELLS / cells))


def _row_effort(asked: Asked, gaps: float, n_fillings: int) -> float:
    joint, n_columns = asked.joint, len(asked.coding.headings)
    gaps *= len(asked.coding.scales) / n_columns
    n_terms = len(joint.log_factors)
    return (
        joint.effort(gaps)
        + gaps * n_terms * QUANTILES_EFFORT
        + n_fillings * (n_terms + n_columns * DRAW_EFFORT)
    )


def _answers(
    rng: Generator, asked: Asked, cells: Matrix, shares: Floats, n_fillings: int
) -> tuple[Matrices, Matrix, Matrices]:
    """Quantiles by scale, share and row; chances by row and level; and cells by filling, row and column."""
    known, joint, n = asked.known(cells), asked.joint, len(cells)
    quantiles, chances = np.zeros((len(asked.coding.scales), len(shares), n)), np.zeros((n, joint.starts[-1]))
    points, codes = np.tile(known.points, (n_fillings, 1, 1)), np.tile(known.codes, (n_fillings, 1))
    law = Conditional.room_for(joint)
    room = _Room(law, Line.room_for(law), Recipes.room_for(joint, 1))
    _answer(rng, joint, known, room, shares, ndtri(shares), quantiles, chances, points, codes)
    return quantiles, chances, asked.cells(points, codes).reshape(n_fillings, *cells.shape)


class _Room(NamedTuple):
    law: Conditional
    line: Line
    recipe: Recipes


class _Discrete(NamedTuple):
    values: Floats  # rising
    chances: Matrix  # by row


def _by_column(
    asked: Asked, is_missing: FlagRows, quantiles: Matrices, by_level: Matrix, shares: Floats
) -> Iterator[tuple[int, Matrix, _Discrete]]:
    """For each column: the value and both ends of its missing cells, and their law if that is discrete."""
    coding, none = asked.coding, _Discrete(np.zeros(0), np.zeros((0, 0)))
    for place, scale in enumerate(coding.scales):
        points = quantiles[place][:, is_missing[:, scale.column]]
        yield scale.column, asked.values(place, points.ravel()).reshape(points.shape), none
    laws = {
        column: _Discrete(np.array([value]), np.ones((len(by_level), 1)))
        for column, value in coding.constants
    }
    for factor, start in zip(coding.factors, coding.starts, strict=False):
        chances = by_level[:, start : start + len(factor.values)]
        if len(factor.columns) == 1:
            laws[factor.columns[0]] = _Discrete(np.array(factor.values), chances)
            continue
        for column, is_hot in zip(
            factor.columns, factor.cells(np.arange(len(factor.values))).T == 1, strict=True
        ):
            cold, hot = chances[:, ~is_hot].sum(axis=1), chances[:, is_hot].sum(axis=1)
            laws[column] = _Discrete(np.array([0.0, 1.0]), np.column_stack([cold, hot]))
    for column, (values, chances) in laws.items():
        chances = chances[is_missing[:, column]]
        if coding.headings[column].type == "category":
            found = np.full((3, len(chances)), np.nan)
            found[0] = values[chances.argmax(axis=1)]
        else:
            found = values[(np.cumsum(chances, axis=1)[:, :-1] < shares[:, None, None]).sum(axis=2)]
        yield column, found, _Discrete(values, chances)


@kernel
def _answer(
    rng: Generator,
    joint: Joint,
    known: Known,
    room: _Room,
    shares: Floats,
    scores: Floats,
    quantiles: Matrices,
    chances: Matrix,
    points: Matrices,
    codes: Codes,
) -> None:
    (n, _, width), (law, line, recipe) = known.points.shape, room
    for row in range(n):
        condition_on(joint, known, row, law)
        for block in range(len(law.n_gaps)):
            for gap in range(law.n_gaps[block]):
                gather(joint, law, block, law.gaps[block, gap], line)
                for place, share in enumerate(shares):
                    quantiles[block * width + law.gaps[block, gap], place, row] = quantile(
                        line, share, scores[place]
                    )
        for factor in range(known.codes.shape[1]):
            if known.codes[row, factor] <= HIDDEN:
                level_chances(joint, known, row, law, factor, chances)
        if len(points):
            ladder, normals = ladder_of(law.weights), np.empty(width)
            for copy in range(row, len(points), n):
                write_recipe(
                    joint, known, row, law, climb(ladder, rng.random() * ladder.rungs[-1]), recipe, 0
                )
                draw_hidden(rng, law, recipe, 0, joint.starts, normals, points, codes, copy)
