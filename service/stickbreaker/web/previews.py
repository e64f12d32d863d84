"""A table as the playground shows it: what each column holds, and some of the rows as text."""

from copy import copy
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow.compute as pc

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.cells import Cells, as_text, decoded
from stickbreaker.formats.tables.coding import as_measure, as_moments
from stickbreaker.formats.tables.dates import days
from stickbreaker.formats.tables.inference import guess
from stickbreaker.formats.tables.numbers import numbers
from stickbreaker.formats.tables.reader import Reader
from stickbreaker.formats.tables.table import Column, Table
from stickbreaker.jobs.mixture.choosing import by_default

MOST_ROWS, MOST_CELLS, MOST_LETTERS = 5000, 200_000, 200  # that the page is sent; its CSV has them all
MOST_LEVELS = 100


def room_for(n_columns: int) -> int:
    """How many rows of this length the page is sent."""
    return min(MOST_ROWS, MOST_CELLS // n_columns)


def as_lines(columns: list[Cells], rows: Ints) -> list[tuple[str, ...]]:
    """These rows, each cell as the file has it."""
    texts = (as_text(decoded(cells).take(rows)).fill_null("") for cells in columns)
    shortened = (pc.utf8_replace_slice(text, MOST_LETTERS, 2**30, "") for text in texts)
    return list(zip(*(text.to_pylist() for text in shortened), strict=True))


def shown_rows(table: Table, rows: Ints) -> dict[str, Any]:
    """Rows are numbered as in messages, which is as in a spreadsheet where the format has lines."""
    first = table.first_line or 1
    return {
        "names": table.names,
        "total": len(table.is_blank),
        "first": first,
        "numbers": first + rows,
        "cells": as_lines(table.cells, rows),
    }


def first_rows(reader: Reader) -> dict[str, Any]:
    table = reader.table
    rows = np.arange(min(len(table.is_blank), room_for(len(table.cells))))
    return shown_rows(table, rows) | {"dialect": asdict(reader.source.dialect)}


def column_summaries(reader: Reader) -> list[dict[str, Any]]:
    """Each column's type, whether a fit takes it unasked or why not, and what is in it."""
    fitted = {choice.column.place for choice in by_default(reader, {})}
    return [
        {
            "name": column.name,
            "kind": column.kind,
            "is_fitted": column.place in fitted,
            "reason": None if column.place in fitted else reader.reasons.get(column.place),
            **_contents(column),
        }
        for column in reader.columns
    ]


def _contents(column: Column) -> dict[str, Any]:
    """`range` has the least and the greatest value, as read. `fault` says why the cells cannot be read."""
    text, found = column.text(), guess(column)
    distinct = pc.unique(text.drop_null())
    is_few = len(distinct) <= MOST_LEVELS and (pc.max(pc.utf8_length(distinct)).as_py() or 0) <= MOST_LETTERS
    contents = {
        "type": found.type,
        "missing": text.null_count,
        "distinct": len(distinct),
        "levels": sorted(distinct.to_pylist()) if is_few else None,
    }
    if found.type == "category" or (found.reason and column.kind not in ("numbers", "dates")):
        return contents
    own = Column(copy(column.table), column.place)  # so that no column settles the decimal mark for another
    try:
        values = days(own) if found.type == "date" else numbers(own)
    except InputError as error:
        return contents | {"fault": error.advice}
    present = values[~np.isnan(values)]
    return contents | {
        "type": "date" if found.type == "date" else as_measure(values).type,
        "missing": len(values) - len(present),
        "range": _range(present, is_date=found.type == "date") if len(present) else None,
    }


def _range(values: Floats, *, is_date: bool) -> list[Any]:
    ends = np.array([values.min(), values.max()])
    return list(map(str, as_moments(np.floor(ends), "D"))) if is_date else list(ends.tolist())
