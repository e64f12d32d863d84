"""JSON Lines as a table: an object a line, whose keys are the columns. An absent key is a missing cell."""

import io
from typing import Any

from pydantic_core import from_json

from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.formats.tables.cells import spelled
from stickbreaker.formats.tables.loose import typed_columns
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.source import Dialect
from stickbreaker.formats.tables.spelling import quoted
from stickbreaker.formats.tables.table import Table
from stickbreaker.formats.tables.text import Text, count_bytes

MOST_VALUES_IN_LINE = 2**18
BLOCK_ROWS = 4096


def read_json_lines(text: Text, room: Room) -> Table:
    """Arrow's own reader would refuse a column of mixed types, retype text, and lose count of empty lines."""
    data = text.utf8.rstrip()
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    above = data.count(b"\n", 0, len(data) - len(data.lstrip()))
    n_rows = count_bytes(data, "\n") + 1 - above
    room.check_shape(n_rows, 0)
    room.hold_cells(0, 0, n_rows)
    columns, n_held = dict[str, list[Any]](), 0
    for row, line in enumerate(io.BytesIO(data.lstrip())):
        if row == n_held:
            room.hold_text(len(data), n_rows * len(columns), n_rows)
            n_held = min(n_rows, row + BLOCK_ROWS)
            for each in columns.values():
                each += [None] * (n_held - row)
        for name, value in _object(line, above + row + 1).items():
            if (column := columns.get(name)) is None:
                room.check_shape(n_rows, len(columns) + 1)
                room.hold_cells(0, n_rows * (len(columns) + 1), n_rows)
                column = columns[name] = [None] * n_held
            column[row] = spelled(value) if type(value) in (list, dict) else value
    room.hold_text(len(data), n_rows * len(columns), n_rows)
    cells, known_numbers = typed_columns(list(columns.values()))
    dialect = Dialect(encoding=text.encoding)
    return Table(list(columns), cells, dialect, first_line=above + 1, known_numbers=known_numbers)


def _object(line: bytes, number: int) -> dict[str, Any]:
    if len(line) > MOST_VALUES_IN_LINE and sum(map(line.count, b",[{")) > MOST_VALUES_IN_LINE:
        raise OverLimitError("file", f"Line {number} holds too many values. Write one row a line.")
    try:
        if isinstance(value := from_json(line), dict):
            return value
    except ValueError:
        if not line.strip():
            return {}
    start = quoted(line[:200].decode(errors="ignore").strip())
    raise InputError("file", f"Line {number} is not one whole JSON object: {start}. Write one row a line.")
