"""Finding the table among the first rows of a file or sheet: where it starts, and whether it has a header."""

import re
from collections import Counter
from dataclasses import dataclass

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.source import Options
from stickbreaker.formats.tables.spelling import (
    FALSE,
    NO_NUMBER,
    TRUE,
    counts_up,
    is_number_like,
    is_whole,
    key_of,
    quoted,
)

HEAD_ROWS = 200
MOST_TITLES = 30


@dataclass(frozen=True)
class Row:
    """A row that is not blank. In a file, it lies from byte `start` up to `end`."""

    raw: list[str]
    line: int
    start: int = 0
    end: int = 0

    @property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in self.raw]

    @property
    def extent(self) -> int:
        return max(place for place, cell in enumerate(self.cells, 1) if cell)

    @property
    def has_number(self) -> bool:
        return any(map(is_number_like, self.cells))

    @property
    def is_prose(self) -> bool:
        """Whether its commas are followed by spaces, as in a sentence."""
        return any(cell.startswith(" ") for cell in self.raw[1:])


@dataclass(frozen=True)
class Layout:
    """`first` is the header's row, or the first of the data. `header` lines up with the cells of `data`."""

    first: Row
    header: list[str] | None
    data: list[Row]


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; among equals, the latest, since titles come first."""
    return Counter(len(row.raw) for row in reversed(rows)).most_common(1)[0][0]


def find_layout(rows: list[Row], options: Options, wanted: list[str]) -> Layout:
    """`rows` start after `skip_rows`, if that was given. `wanted` has the caller's names of columns."""
    if not rows:
        raise InputError(
            "file", "The file has no rows" + " after `skip_rows`" * bool(options.skip_rows) + "."
        )
    first, has_header = 0 if options.skip_rows is not None else _after_titles(rows), options.header
    names = {key_of(name) for name in wanted if not (is_whole(name) and 0 < int(name) <= usual_width(rows))}
    if names and has_header is not False:
        # The caller's names show the header, but never at the price of a row that may be data.
        reach = 1 if options.skip_rows is not None else first + 1 + (not rows[first].has_number)
        for place, row in enumerate(rows[: 1 if options.skip_rows is not None else MOST_TITLES]):
            is_apart = row.line > rows[place - 1].line + 1 and not row.has_number
            if (place < reach or is_apart) and names <= set(map(key_of, row.cells)):
                first, has_header = place, True
                break
    top, below = rows[first], rows[first + 1 :]
    if not (_is_header(top, below, options) if has_header is None else has_header):
        return Layout(top, None, rows[first:])
    if not below:
        raise InputError("file", f"There are no rows under the header on line {top.line}.")
    return Layout(top, _aligned(top, below), below)


def _after_titles(rows: list[Row]) -> int:
    """The last row that has only titles and notes above it."""
    width, first = usual_width(rows), 0
    for place in range(1, min(len(rows), MOST_TITLES)):
        row = rows[place]
        is_apart = row.line > rows[place - 1].line + 1
        if abs(len(row.raw) - width) <= 1 and all(_is_title(each, row, is_apart) for each in rows[:place]):
            first = place
            if row.has_number and not _is_title(row, rows[min(place + 1, len(rows) - 1)], is_apart=False):
                break
    return first


def _is_title(row: Row, top: Row, is_apart: bool) -> bool:
    """Whether it can be neither the header nor a row of the table that starts at `top`."""
    start, is_lone = row.cells[0], row.extent == 1
    if is_number_like(start):
        return False
    if top.has_number:  # a table with no header, unless this row is it
        return is_lone and " " in start and top.extent > 1 and (is_apart or start.startswith("#"))
    is_prose, is_other_width = row.is_prose and not top.is_prose, len(row.raw) != len(top.raw)
    is_unlike = is_other_width or is_prose or row.extent < top.extent
    if is_lone and top.extent == 1:
        return start.startswith("# ") or (is_apart and " " in start)
    is_marked = is_apart or start.startswith("#") or (is_prose and is_other_width)
    return is_lone or start.endswith(":") or (is_unlike and is_marked)


def _is_header(row: Row, below: list[Row], options: Options) -> bool:
    """Text over a column of numbers is a name, and a number is not. Text alone is taken for a header."""
    missing = {*NO_NUMBER, *(word.strip().lower() for word in options.missing or ())}
    cells, rows = row.cells, [each.cells for each in below]
    columns = [
        [each[place] for each in rows if place < len(each) and each[place].lower() not in missing]
        for place in range(len(cells))
    ]
    is_numbered = not cells[0] and len(set(columns[0])) == len(rows) > 0 and all(map(is_whole, columns[0]))
    if is_numbered and (not row.has_number or cells[1:] == ["0"] or counts_up(cells[1:], (0,))):
        return True  # row numbers under no name, as pandas and R write them
    over_values = [
        (cell, column)
        for cell, column in zip(cells, columns, strict=True)
        if column and 2 * sum(map(_is_value, column)) >= len(column)
    ]
    has_names = any(cell.lower() not in missing and not _is_value(cell) for cell, _ in over_values)
    numbers = [(cell, column) for cell, column in over_values if is_number_like(cell)]
    if over_values and not row.has_number and not any(cell for cell, _ in over_values):
        raise _header_or_data(row, "it is blank over the numbers")
    if not row.has_number or (has_names and not numbers):
        return has_names or not over_values
    is_odd = bool(numbers) and all(_stands_out(cell, column) for cell, column in numbers)
    is_made_up = counts_up(cells, (0,))  # the names that pandas gives
    if is_made_up and is_odd:
        return True
    if has_names or is_odd or is_made_up or (cells == ["0"] and below and "0" not in columns[0]):
        raise _header_or_data(row, f"it has {quoted(next(filter(is_number_like, cells)))}")
    return False


def _header_or_data(row: Row, why: str) -> InputError:
    advice = "Set header to true or false, or skip_rows if it is neither."
    return InputError("header", f"Line {row.line} could be a header or data, since {why}. {advice}")


def _is_value(cell: str) -> bool:
    return is_number_like(cell) or cell.lower() in TRUE + FALSE


def _stands_out(cell: str, column: list[str]) -> bool:
    """A whole number over fractions, or a year over numbers that are nothing like one."""
    if re.fullmatch("(19|20)[0-9][0-9]", cell):
        return not any(re.match("[12][0-9]{3}(?![0-9])", each) for each in column)
    return is_whole(cell) and len(column) > 8 and not any(map(is_whole, column))


def _aligned(header: Row, data: list[Row]) -> list[str]:
    """A header may be one cell short: some programs end rows with a separator, and R names no row names."""
    names, width, firsts = header.raw, usual_width(data), [row.raw[0].strip() for row in data]
    if len(names) == width - 1:
        if not any(row.raw[-1].strip() for row in data):
            return [*names, ""]
        is_distinct = len(set(firsts)) == len(data) > 1
        are_names = len(names) > 1 and all(is_whole(cell) or not is_number_like(cell) for cell in firsts)
        if counts_up(firsts) or (is_distinct and are_names):
            return ["", *names]
    return names if header.extent > width else names[:width]
