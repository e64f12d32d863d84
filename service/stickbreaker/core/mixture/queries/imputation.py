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
from stickbreaker.core.mixture.columns.coding import Coding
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
    novel_rows: Ints  # those that are likelier to be from a new cluster than from the model's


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
    positions, is_novel = stream(seed).random((n_fillings, 1)), np.zeros(len(incomplete), bool)

    def fill(start: int) -> None:
        own = cells[incomplete[start : start + piece]]
        work.count(Operation.ARITHMETIC, len(own) * each)
        answers = _answers(stream(seed, 1 + start), asked, own, shares, positions)
        drawn = asked.cells(answers.points, answers.codes).reshape(n_fillings, *own.shape)
        is_missing, some = np.isnan(own), slice(firsts[start], firsts[start + len(own)])
        fillings[:, some], is_novel[start : start + piece] = drawn[:, is_missing], answers.new > 0.5
        places = some.start + np.cumsum(is_missing).reshape(own.shape) - 1
        for column, found, law in _by_column(asked, is_missing, answers, shares):
            at = places[is_missing[:, column], column]
            summaries[:, at] = found
            if n_levels[column]:
                chances[offsets[at, None] + law.values.astype(np.int64)] = law.chances

    work.map(fill, range(0, len(incomplete), piece))
    values, lower, upper = summaries
    return Imputed(
        rows, columns, values, lower, upper, Lists(chances, offsets), fillings, incomplete[is_novel]
    )


def filled_once(asked: Asked, cells: Matrix) -> Matrix:
    """Put a draw in place of each missing number: always the same draws."""
    scales = [scale.column for scale in asked.coding.scales]
    rows = np.flatnonzero(np.isnan(cells[:, scales]).any(axis=1))
    points = completions(asked, cells[rows])[1]
    for place, column in enumerate(scales):
        own = cells[rows, column]
        cells[rows, column] = np.where(np.isnan(own), asked.values(place, points[:, place]), own)
    return cells


def completions(asked: Asked, cells: Matrix) -> tuple[Ints, Matrix]:
    """A term for each row, and its points with the missing ones drawn from that: always the same draws."""
    picks, points = np.empty(len(cells), np.int64), np.empty((len(cells), len(asked.coding.scales)))
    each = _row_effort(asked, np.isnan(cells).sum() / max(len(cells), 1), 1)
    for some in work.pieces(len(cells), Operation.ARITHMETIC, each, int(each * piece_of(asked, each)) + 1):
        rng = stream(0, 1 + some.start)
        answers = _answers(rng, asked, cells[some], np.zeros(0), rng.random((1, len(cells[some]))))
        picks[some], points[some] = answers.picks, asked.numbers(answers.points)
    return picks, points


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


class _Answers(NamedTuple):
    quantiles: Matrices  # by scale, share and row
    chances: Matrix  # by row and level
    new: Floats  # the weight of a new cluster
    picks: Ints  # the term of each filling of each row, one filling after another; as are the rest
    points: Matrices
    codes: Codes


class _Room(NamedTuple):
    law: Conditional
    line: Line
    recipe: Recipes


def _answers(rng: Generator, asked: Asked, cells: Matrix, shares: Floats, positions: Matrix) -> _Answers:
    """A filling's uniform position picks its posterior draw, by each row's own weights.

    Rows that share a position mostly share the draw. So fillings differ by the doubt about the model too, as
    Rubin's rules need, and each row still has its exact law.
    """
    known, joint, n, n_fillings = asked.known(cells), asked.joint, len(cells), len(positions)
    answers = _Answers(
        np.zeros((len(asked.coding.scales), len(shares), n)),
        np.zeros((n, joint.starts[-1])),
        np.zeros(n),
        np.empty(n_fillings * n, np.int64),
        np.tile(known.points, (n_fillings, 1, 1)),
        np.tile(known.codes, (n_fillings, 1)),
    )
    law, positions = Conditional.room_for(joint), np.broadcast_to(positions, (n_fillings, n)).flatten()
    _answer(
        rng,
        joint,
        known,
        _Room(law, Line.room_for(law), Recipes.room_for(joint, 1)),
        shares,
        ndtri(shares),
        positions,
        answers,
    )
    return answers


class _Discrete(NamedTuple):
    values: Floats  # rising
    chances: Matrix  # by row


def _by_column(
    asked: Asked, is_missing: FlagRows, answers: _Answers, shares: Floats
) -> Iterator[tuple[int, Matrix, _Discrete]]:
    """For each column: the value and both ends of its missing cells, and their law if that is discrete."""
    coding = asked.coding
    for place, scale in enumerate(coding.scales):
        points = answers.quantiles[place][:, is_missing[:, scale.column]]
        yield (
            scale.column,
            asked.values(place, points.ravel()).reshape(points.shape),
            _Discrete(np.zeros(0), np.zeros((0, 0))),
        )
    for column, law, likeliest in _discrete_laws(coding, is_missing, answers.chances):
        found = law.values[(np.cumsum(law.chances, axis=1)[:, :-1] < shares[:, None, None]).sum(axis=2)]
        if likeliest is not None:
            found = np.array([likeliest, np.minimum(found[1], likeliest), np.maximum(found[2], likeliest)])
        if coding.headings[column].type == "category":
            found[1:] = np.nan
        yield column, found, law


def _discrete_laws(
    coding: Coding, is_missing: FlagRows, by_level: Matrix
) -> Iterator[tuple[int, _Discrete, Floats | None]]:
    """With the value to fill in, if that is not the median. One-hot columns follow the likeliest level."""
    for column, value in coding.constants:
        yield column, _Discrete(np.array([value]), np.ones((is_missing[:, column].sum(), 1))), None
    for factor, start in zip(coding.factors, coding.starts, strict=False):
        for column, held in zip(factor.columns, factor.cells(np.arange(len(factor.values))).T, strict=True):
            chances = by_level[is_missing[:, column], start : start + len(held)]
            likeliest = held[chances.argmax(axis=1)]
            if len(factor.columns) > 1:
                cold, hot = (chances[:, held == value].sum(axis=1) for value in (0, 1))
                yield column, _Discrete(np.array([0.0, 1.0]), np.column_stack([cold, hot])), likeliest
            else:
                yield column, _Discrete(held, chances), likeliest if coding.headings[column].levels else None


@kernel
def _answer(
    rng: Generator,
    joint: Joint,
    known: Known,
    room: _Room,
    shares: Floats,
    scores: Floats,
    positions: Floats,
    out: _Answers,
) -> None:
    (n, blocks, width), (law, line, recipe) = known.points.shape, room
    normals = np.empty((blocks, width))
    for row in range(n):
        condition_on(joint, known, row, law)
        for stop in joint.ends:
            out.new[row] += law.weights[stop - 1]
        for block in range(blocks if len(shares) else 0):
            for gap in range(law.n_gaps[block]):
                scale = block * width + law.gaps[block, gap] - len(joint.scored)
                if scale >= 0:
                    gather(joint, law, block, law.gaps[block, gap], line)
                    for place, share in enumerate(shares):
                        out.quantiles[scale, place, row] = quantile(line, share, scores[place])
        for factor in range(known.codes.shape[1]):
            if known.codes[row, factor] <= HIDDEN:
                level_chances(joint, known, row, law, factor, out.chances)
        if len(positions):
            ladder = ladder_of(law.weights)
            for copy in range(row, len(positions), n):
                draw = np.searchsorted(
                    joint.ends, climb(ladder, positions[copy] * ladder.rungs[-1]), side="right"
                )
                low, high = ladder.rungs[joint.ends[draw - 1] if draw else 0], ladder.rungs[joint.ends[draw]]
                out.picks[copy] = climb(ladder, low + rng.random() * (high - low))
                write_recipe(joint, known, row, law, out.picks[copy], recipe, 0)
                draw_hidden(rng, joint, law, recipe, 0, normals, out.points, out.codes, copy)
