"""A file's cells as columns of text, each cell able to name its line."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from stickbreaker.core.arrays import Flags, Ints
from stickbreaker.core.errors import InputError
from stickbreaker.formats.csv.layout import Layout, find_layout
from stickbreaker.formats.csv.separators import NO_SEPARATOR, Hints
from stickbreaker.formats.csv.spelling import as_typed, quoted
from stickbreaker.formats.json_in import BOM
from stickbreaker.limits import Limits, check_limit

MOST_COLUMNS = 4096
MOST_ODD_BLANKS = 50_000
_LINE_END = "\r\n|\r|\n"
_TOTALS = re.compile(
    r"((grand|sub) ?)?(totals?|sum|summe|gesamt(ergebnis)?|all|mean|average):?", re.IGNORECASE
)


@dataclass(frozen=True)
class Table:
    """`columns` are trimmed, and have no empty rows. Unnamed ones are called `column 1` and so on."""

    layout: Layout
    names: list[str]
    columns: list[pa.ChunkedArray]
    _raw: pa.Table
    _records: Ints  # where each row is in `_raw`
    _first_line: int
    _dropped: list[int]  # the records, counted from 0, that are blank and never reached `_raw`

    def __len__(self) -> int:
        return len(self._records)

    def line_of(self, row: int) -> int:
        record = int(self._records[row])
        line = self._first_line + record + _line_ends_within(self._raw, record)
        return line + sum(dropped - earlier <= record for earlier, dropped in enumerate(self._dropped))

    def fault(self, row: int, column: int, advice: str) -> InputError:
        cell = quoted(self.columns[column][row].as_py())
        return InputError(
            "file", f"Line {self.line_of(row)}, column {quoted(self.names[column])}: {cell} {advice}"
        )


def _line_ends_within(raw: pa.Table, records: int) -> int:
    return sum(
        pc.sum(pc.count_substring_regex(cells[:records], _LINE_END)).as_py() or 0 for cells in raw.columns
    )


def flags(booleans: pa.ChunkedArray | pa.Array) -> Flags:
    return np.asarray(booleans, bool)


def _bytes_of(cells: pa.ChunkedArray) -> list[NDArray[np.int8]]:
    """A column's text, to be searched at once, which is far quicker than cell by cell."""
    return [np.frombuffer(text, np.int8) for chunk in cells.chunks if (text := chunk.buffers()[2])]


def has(cells: pa.ChunkedArray, character: str) -> bool:
    return any((text == ord(character)).any() for text in _bytes_of(cells))


def _text_of(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(re.findall(_LINE_END.encode(), error.object[: error.start])) + 1
        raise InputError("file", f'Line {line} is not UTF-8. Save the file as "CSV UTF-8".') from None
    if "\0" in text:
        raise InputError("file", 'The file is not UTF-8 text: it has NUL bytes. Save it as "CSV UTF-8".')
    return text


def read_table(data: bytes, hints: Hints, limits: Limits) -> Table:
    text = _text_of(data)
    layout = find_layout(text, hints)
    above = text[: layout.start]
    del text
    body = pa.py_buffer(data)[len(BOM) * data.startswith(BOM) + len(above.encode()) :]
    first_line, width = 1 + len(re.findall(_LINE_END, above)), len((layout.header or layout.rows[0]).cells)
    if width > MOST_COLUMNS:
        raise InputError("file", f"The file has {width:,} columns. Keep at most {MOST_COLUMNS:,}.")
    raw, dropped = _parse(body, layout.separator, width, first_line)

    columns = [_trimmed(cells.fill_null("")) for cells in raw.columns]
    # In a lone column, "" is how a missing cell is told from an empty line.
    is_filled = (
        flags(pc.equal(raw.column(0), "").fill_null(False)) if width == 1 else np.zeros(len(raw), bool)
    )
    for cells in columns:
        if not is_filled.all():
            is_filled = is_filled | flags(pc.not_equal(cells, ""))
    if not is_filled.all():
        columns = [cells.filter(is_filled) for cells in columns]
    given = layout.header.cells if layout.header else [""] * width
    names = [as_typed(name) or f"column {number}" for number, name in enumerate(given, 1)]
    table = Table(layout, names, columns, raw, np.flatnonzero(is_filled), first_line, dropped)
    if not len(table):
        raise InputError("file", "The file has no rows of data.")
    check_limit(limits, "max_observations", len(table), "file", " rows")
    if b'"' in data and any(has(cells, end) for cells in raw.columns for end in "\r\n"):
        _refuse_stray_quotes(body, layout.separator, first_line)
    _refuse_totals(table)
    return table


def _parse(data: pa.Buffer, separator: str, width: int, first_line: int) -> tuple[pa.Table, list[int]]:
    dropped: list[int] = []
    ragged: list[arrow_csv.InvalidRow] = []

    def on_odd_row(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f' \t"{separator}') or len(dropped) > MOST_ODD_BLANKS:
            ragged.append(row)
            return "error"
        dropped.append(row.number - 1)
        return "skip"

    names = [str(number) for number in range(width)]
    try:
        return arrow_csv.read_csv(
            data,
            arrow_csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(data.size + 1, 2**30)
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=width == 1,
                quoted_strings_can_be_null=False,
                column_types=dict.fromkeys(names, pa.string()),
            ),
        ), dropped
    except pa.ArrowInvalid:
        if not ragged:
            raise InputError("file", "The file cannot be read as CSV. Check its quotes.") from None
    row, before = ragged[0], data.to_pybytes()
    place = re.search(
        b"(?:^|(?<=[\r\n]))" + re.escape(row.text.encode()[:2000]) + b"(?![^\r\n])" * (len(row.text) < 500),
        before,
    )
    line = first_line + (
        len(re.findall(_LINE_END.encode(), before[: place.start()])) if place else row.number - 1
    )
    raise InputError(
        "file",
        f"Line {line} has {row.actual_columns} cells, and the table has {width}: {quoted(row.text)}. "
        "Mend or remove it. A cell that holds the separator needs quotes.",
    )


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow takes a quote after a space, as in `a, "b"`, for text, so those are removed here."""
    if all(text.min() > ord(" ") for text in _bytes_of(cells)):  # no space, and nothing beyond ASCII
        return cells
    trimmed = pc.utf8_trim_whitespace(cells)
    if trimmed.nbytes == cells.nbytes:
        return trimmed
    is_quoted = pc.match_substring_regex(cells, r'^ +".*" *$')
    inner = pc.replace_substring(pc.utf8_slice_codeunits(trimmed, 1, -1), '""', '"')
    return pc.if_else(is_quoted, pc.utf8_trim_whitespace(inner), trimmed)


def _refuse_stray_quotes(body: pa.Buffer, separator: str, first_line: int) -> None:
    """Arrow lets a stray quote take the rows after it into one cell. Python's reader is slower but strict."""
    reader = csv.reader(io.StringIO(str(body, "utf-8"), newline=""), delimiter=separator, strict=True)
    line = first_line
    with suppress(csv.Error):
        for cells in reader:
            if (
                any("\t" in cell for cell in cells)
                and separator == "\t"
                and first_line + reader.line_num > line + 1
            ):
                break
            line = first_line + reader.line_num
        else:
            return
    raise InputError(
        "file", f'Line {line} opens a quote that is never closed properly. Write a lone " as """".'
    )


def _refuse_totals(table: Table) -> None:
    if table.layout.separator == NO_SEPARATOR or len(table) < 4 - bool(table.layout.header):
        return
    for number, cells in enumerate(table.columns):
        for row in range(max(2, len(table) - 3), len(table)):
            if _TOTALS.fullmatch(cell := cells[row].as_py()) and pc.sum(pc.equal(cells, cell)).as_py() == 1:
                raise table.fault(row, number, "looks like a row of totals. Remove it, or move it up.")
