"""For each mixture job, the rows that the playground shows, and what the answer says of them.

A long table is cut to the rows that matter most to the question. `added` has columns for those rows alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from stickbreaker.core.arrays import Ints
from stickbreaker.formats.tables.filling import FilledTable
from stickbreaker.formats.tables.simulated import SimulatedRows
from stickbreaker.formats.tables.writing import AnswerTable
from stickbreaker.jobs.mixture.fit import MixtureFitReply
from stickbreaker.jobs.mixture.impute import MixtureImputeReply
from stickbreaker.jobs.mixture.listings import CellList
from stickbreaker.jobs.mixture.predict import MixturePredictReply
from stickbreaker.web.previews import as_lines, room_for, shown_rows

MOST_FILLED = 5000  # cells, each with its interval


def _with_answer(answer: AnswerTable, rows: Ints) -> dict[str, Any]:
    added = {name: np.asarray(column)[rows] for name, column in answer.added.items()}
    return shown_rows(answer.table, rows) | {"added": added}


def _clustered(reply: MixtureFitReply, answer: AnswerTable) -> dict[str, Any]:
    """The first rows of each cluster, so that a small one is there whole."""
    order = np.argsort(reply.labels, kind="stable")
    ranked = reply.labels[order]
    place_in_cluster = np.arange(len(order)) - np.searchsorted(ranked, ranked)
    rows = order[np.argsort(place_in_cluster, kind="stable")[: room_for(len(answer.table.cells))]]
    return _with_answer(answer, np.sort(rows))


def _scored(reply: MixturePredictReply, answer: AnswerTable) -> dict[str, Any]:
    """The oddest rows, oddest first. `n_odd` counts all those that have a reason."""
    rows = np.lexsort((reply.log_density, reply.tail_probability))[: room_for(len(answer.table.cells))]
    return _with_answer(answer, rows) | {
        "n_odd": np.count_nonzero(np.asarray(answer.added["reason"]) != ""),
        "reasons": None if reply.reasons is None else [list(reply.reasons[row]) for row in rows.tolist()],
    }


def _filled(reply: MixtureImputeReply, answer: FilledTable) -> dict[str, Any]:
    """The rows with gaps, and then the others. `counts` has the cells that were filled in each column."""
    cells, table = reply.cells, answer.table
    assert isinstance(cells, CellList)
    found = cells.found
    gaps = np.bincount(found.rows, minlength=len(answer))
    order = np.argsort(gaps == 0, kind="stable")[: room_for(len(answer.names))]
    rows = np.sort(order[np.cumsum(gaps[order]) <= max(MOST_FILLED, gaps.max())])
    counts = np.bincount(found.columns, minlength=len(cells.decoders)).tolist()
    return shown_rows(table, rows) | {
        "names": answer.names,
        "filled": [_likeliest(cells, index) for index in np.flatnonzero(np.isin(found.rows, rows)).tolist()],
        "counts": [[each.name, count] for each, count in zip(cells.decoders, counts, strict=True) if count],
        "n_gapped": np.count_nonzero(gaps),
    }


def _likeliest(cells: CellList, index: int) -> dict[str, Any]:
    """Of a category's probabilities, only that of the level which was filled in."""
    cell = vars(cells[index]).copy()
    probabilities = cell.pop("probabilities")
    return cell | {"probability": probabilities and max(probabilities.values())}


def _simulated(_: Any, answer: SimulatedRows) -> dict[str, Any]:
    *columns, labels = answer.first(room_for(len(answer.names))).labelled.columns
    rows = np.arange(len(labels))
    return {
        "names": answer.names[:-1],
        "total": len(answer),
        "first": 1,
        "numbers": 1 + rows,
        "cells": as_lines(columns, rows),
        "added": {"cluster": labels.to_numpy()},
    }


ANSWERED_ROWS: dict[str, Callable[[Any, Any], dict[str, Any]]] = {
    "mixture_fit": _clustered,
    "mixture_predict": _scored,
    "mixture_impute": _filled,
    "mixture_sample": _simulated,
}
