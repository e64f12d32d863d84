"""CSV and its kin as a table of text. Lines are counted as a spreadsheet counts rows."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from stickbreaker.core import work
from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.cells import Cells, flags, matches, may_have
from stickbreaker.formats.tables.layout import find_layout
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.separators import (
    HINT,
    NO_SEPARATOR,
    QUOTED,
    escaped,
    padding,
    row_pattern,
    split_head,
)
from stickbreaker.formats.tables.source import Dialect, Options
from stickbreaker.formats.tables.spelling import quoted
from stickbreaker.formats.tables.table import Table, blank_rows
from stickbreaker.formats.tables.text import Text, count_bytes

MOST_RAGGED_BLANKS = 50_000  # each costs a call into Python
TAIL_BYTES = 2**16  # in which empty lines at the end are cut off unread


def read_delimited(text: Text, options: Options, wanted: list[str], room: Room) -> Table:
    data = text.utf8.replace(b"\r\r\n", b"\r\n") if b"\r" in text.utf8 else text.utf8
    separator, rows = split_head(data, options, wanted, room.most_columns)
    room.check_shape(0, max((len(row.raw) for row in rows), default=0))
    layout = find_layout(rows, options, wanted)
    first, header, width = layout.first, layout.header, len(layout.header or layout.first.raw)
    start, first_line = (first.end, first.line + 1) if header else (first.start, first.line)
    if width == 1 and not header and not options.skip_rows:  # pandas writes a lone missing cell as ""
        start, first_line = (0, 1) if data.startswith(b'""') else (start, first_line)
    columns = _columns(data, start, separator, width, first_line, room)
    is_filled = ~blank_rows(columns) | (width == 1 and flags(pc.equal(columns[0], "")))
    n_rows = len(is_filled) - int(is_filled[::-1].argmax())
    room.check_shape(n_rows, width)
    name = "none" if separator == NO_SEPARATOR else separator
    return Table(
        header,
        [cells[:n_rows] for cells in columns],
        Dialect(name, first_line - 1 - bool(header), bool(header), options.decimal, text.encoding),
        first_line=first_line,
        first_cells=[cell for row in layout.data for cell in row.cells],
        preamble=text.byte_order_mark + (f"sep={name}\r\n" if HINT.match(data) and name != "none" else ""),
    )


def _columns(data: bytes, start: int, separator: str, width: int, first_line: int, room: Room) -> list[Cells]:
    tail = data[-TAIL_BYTES:]
    body = pa.py_buffer(data)[start : max(start, len(data) - len(tail) + len(tail.rstrip(b"\r\n")))]
    n_feeds, n_returns = count_bytes(body, "\n"), count_bytes(body, "\r") if b"\r" in data else 0
    n_lines, has_quotes = max(n_feeds, n_returns) + 1, data.find(b'"', start) >= 0
    room.check_shape(0 if has_quotes else n_lines, width)
    work.require_table(len(data), n_lines * width, n_lines)  # an empty line gets every cell too
    if not has_quotes:
        return _parse(body, separator, width, first_line)
    if _has_only_outer_quotes(body, separator):
        with suppress(InputError):
            if len((columns := _parse(body, separator, width, first_line))[0]) == n_lines:
                return columns
    if not _is_well_quoted(body, separator):
        body = _requoted(body.to_pybytes(), separator, first_line)
    columns = _parse(body, separator, width, first_line)
    if separator == "\t":
        _refuse_swallowed_rows(columns, first_line)
    return columns


def _has_only_outer_quotes(body: pa.Buffer, separator: str) -> bool:
    """Whether each quote touches a separator or a line end. This is far quicker than the full check."""
    codes, step = np.frombuffer(body, np.uint8), 2**17
    for at in range(0, len(codes), step):
        piece = codes[at : at + step + 2]
        is_inner = (piece != ord(separator)) & (piece > ord("\r"))
        if ((piece[1:-1] == ord('"')) & is_inner[:-2] & is_inner[2:]).any():
            return False
    return True


def _is_well_quoted(body: pa.Buffer, separator: str) -> bool:
    """Arrow lets a stray quote take the rows after it into one cell, so one pass checks them all first."""
    between, pad = escaped(separator), padding(separator)
    cell = f'(?:"(?:[^"]|"")*"|{pad}(?:[^ "{between}\r\n][^{between}\r\n]*)?)'
    ends = pa.py_buffer(np.array([0, body.size], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, body])
    return bool(matches(whole, f"\\A{cell}(?:[{between}\r\n]{cell})*\\z")[0])


def _requoted(body: bytes, separator: str, first_line: int) -> pa.Buffer:
    """Drop the spaces around quoted cells, and keep a cell such as `"Hi" there` as it was typed."""
    inside, pad = f"[^{escaped(separator)}\r\n]", padding(separator)
    within = f'[^"{escaped(separator)}\r\n]*+'
    cell = f'(?<!{inside}){pad}(?:({QUOTED}){pad}(?!{inside})|("{within}"{inside}*+)|")'
    mended, done = bytearray(), 0
    for found in re.finditer(cell.encode(), body):
        work.check()
        if not (found[1] or found[2]):
            rows = row_pattern(separator).finditer(body)
            raise _stray_quote(next(n for n, row in enumerate(rows, first_line) if row.end() > found.start()))
        mended += body[done : found.start()] + (found[1] or b'"' + found[2].replace(b'"', b'""') + b'"')
        done = found.end()
    return pa.py_buffer(mended + body[done:])


def _stray_quote(line: int) -> InputError:
    return InputError(
        "file", f'Line {line} opens a quote that is never closed properly. Write a lone " as """".'
    )


def _refuse_swallowed_rows(columns: list[Cells], first_line: int) -> None:
    """Files with tabs are often written with no quoting, so two stray quotes can enclose whole rows."""
    cell, start = "[^\t\r\n]*", "(?:\r\n?|\n)"
    for place, cells in enumerate(columns):
        if may_have(cells, "\t") and len(columns) < 100:
            rest, row = f"(?:\t{cell}){{{len(columns) - 1 - place}}}", f"(?:\t{cell}){{{len(columns) - 1}}}"
            pattern = f"^{cell}{rest}(?:{start}{cell}{row})*{start}{cell}(?:\t{cell}){{{place}}}$"
            is_indented = matches(cells, "[\r\n]\t")  # as a stack trace is
            if (is_rows := matches(cells, pattern) & ~is_indented).any():
                raise _stray_quote(first_line + int(is_rows.argmax()))


def _parse(body: pa.Buffer, separator: str, width: int, first_line: int) -> list[Cells]:
    """A cell for every row, with null for an empty line."""
    blanks: list[int] = []
    ragged: list[csv.InvalidRow] = []

    def on_odd_row(row: csv.InvalidRow) -> str:
        if row.text.strip(f' \t"{separator}') or len(blanks) > MOST_RAGGED_BLANKS:
            ragged.append(row)
            return "error"
        blanks.append(row.number - 1)
        return "skip"

    names = [str(number) for number in range(width)]
    try:
        table = csv.read_csv(
            body,
            csv.ReadOptions(column_names=names, use_threads=False, block_size=min(body.size + 1, 2**30)),
            csv.ParseOptions(
                delimiter=separator if separator != NO_SEPARATOR else _unused_byte(body),
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=width == 1,
                quoted_strings_can_be_null=False,
                column_types=dict.fromkeys(names, pa.string()),
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise InputError("file", "The file cannot be read as CSV. Check its quotes.") from None
        row = ragged[0]
        cells = "1 cell" if row.actual_columns == 1 else f"{row.actual_columns} cells"
        raise InputError(
            "file",
            f"Line {first_line + row.number - 1} has {cells}, and the table has {width}: "
            f"{quoted(row.text)}. Mend or remove it, or set separator or skip_rows. A cell that holds the "
            "separator needs quotes.",
        ) from None
    if blanks:
        is_blank = np.zeros(len(table) + len(blanks), bool)
        is_blank[blanks] = True
        table = table.take(pa.array(np.cumsum(~is_blank) - 1, mask=is_blank))
    return list(table.columns)


def _unused_byte(body: pa.Buffer) -> str:
    """Arrow needs a separator even for a lone column."""
    return next((each for each in "\x1f\x1e\x1d\x1c\x01" if not count_bytes(body, each)), "\x02")
