"""One sheet of an xlsx workbook as a table."""

import zipfile
import zlib
from contextlib import suppress
from itertools import islice
from typing import Any
from xml.parsers import expat

from python_calamine import CalamineError, CalamineWorkbook, CellError

from stickbreaker.core import work
from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.batches import refusing_damage
from stickbreaker.formats.tables.cells import spelled
from stickbreaker.formats.tables.layout import HEAD_ROWS, Row, find_layout
from stickbreaker.formats.tables.loose import typed_columns
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.source import Dialect, Options
from stickbreaker.formats.tables.table import Table, blank_rows
from stickbreaker.formats.tables.workbook_parts import list_sheets, unpack_sheet

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, RuntimeError)


def read_workbook(content: bytes, options: Options, wanted: list[str], room: Room) -> Table:
    with refusing_damage("xlsx", *_DAMAGE):
        name, unpacked = unpack_sheet(content, options.sheet, room)
        top, grid = _grid(unpacked, name)
    skipped = max(0, (options.skip_rows or 0) - top)
    filled = (
        Row(cells, line)
        for line, row in enumerate(islice(grid, skipped, None), top + skipped + 1)
        if row.count(None) < len(row) and any(map(str.strip, cells := list(map(spelled, row))))
    )
    try:
        layout = find_layout(list(islice(filled, HEAD_ROWS)), options, wanted)
    except InputError as error:
        raise InputError(error.field, f"Sheet {name[:40]!r}: {error.advice}") from None
    first_line = layout.first.line + (layout.header is not None)
    data = grid[first_line - 1 - top :]
    cells, known = typed_columns([_column(data, place) for place in range(len(grid[0]))])
    n_rows = len(data) - int(blank_rows(cells)[::-1].argmin())
    room.check_shape(n_rows, len(cells))
    return Table(
        layout.header,
        [each[:n_rows] for each in cells],
        Dialect(skip_rows=layout.first.line - 1, header=layout.header is not None, sheet=name),
        first_line=first_line,
        known_numbers=known,
        preamble="\ufeff",  # without which Excel would not take a reply in CSV for UTF-8
    )


def sheet_names(content: bytes, room: Room) -> list[str]:
    """Empty for a file that is not a workbook, which reading it will explain."""
    with suppress(InputError), refusing_damage("xlsx", *_DAMAGE):
        return list_sheets(content, room)
    return []


def _grid(unpacked: Any, name: str) -> tuple[int, list[list[Any]]]:
    """The rows above the first cell that has a value, and the rectangle from there on."""
    try:
        sheet = CalamineWorkbook.from_filelike(unpacked).get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True) if sheet.start else iter(())
        grid: list[list[Any]] = []
        while piece := list(islice(rows, 4096)):
            work.check()
            grid += ([each.value if type(each) is CellError else each for each in row] for row in piece)
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which cannot be imported
            raise ValueError("the reader gave up") from None
        raise
    return (sheet.end[0] + 1 - len(grid) if sheet.end else 0), grid


def _column(rows: list[list[Any]], place: int) -> list[Any]:
    """A workbook has only floats, and shows the whole ones without a point."""
    values = [None if (each := row[place]) == "" else each for row in rows]
    floats = [each for each in values if type(each) is float]
    if all(each.is_integer() and abs(each) < 2**53 for each in floats):
        return [int(each) if type(each) is float else each for each in values]
    return values
