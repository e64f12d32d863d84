"""Finding the table among a file's first rows: what stands above it, and whether it has a header."""

import re
from dataclasses import dataclass
from itertools import pairwise

from stickbreaker.core.errors import InputError
from stickbreaker.formats.csv.separators import NO_SEPARATOR, Hints, Row, counts_from, split_head, usual_width
from stickbreaker.formats.csv.spelling import MISSING, USUAL_NAMES, is_number_like, is_whole, key_of, quoted

MOST_TITLES = 30
_NO_NAME = re.compile(
    r"n/?a|nan|null|none|-?inf|#.*[!?a]|[-?.]+", re.IGNORECASE
)  # stands for a missing number


@dataclass(frozen=True)
class Layout:
    """`header` is None if there is none. Its cells line up with those of `rows`, the first rows of data."""

    separator: str
    header: Row | None
    rows: list[Row]
    start: int  # the character at which the data begins


def find_layout(text: str, hints: Hints) -> Layout:
    separator, rows = split_head(text, hints)
    if not rows:
        raise InputError("file", "The file has no rows, or its first row is far too long.")
    first, has_header = _named_row(rows, hints), hints.has_header
    if first is not None:
        has_header = True
    else:
        first = _first_of_column(rows) if separator == NO_SEPARATOR else _first_of_table(rows)
    if has_header is None:
        has_header = _is_header(rows[first], rows[first + 1 :])
        if not has_header and first and _names_all_but_one(rows[first - 1], rows[first:]):
            first, has_header = first - 1, True
    if not has_header:
        return Layout(separator, None, rows[first:], rows[first - 1].end if first else 0)
    header, data = rows[first], rows[first + 1 :]
    if not data:
        raise InputError("file", f"There are no rows under the header on line {header.line}.")
    return Layout(separator, _aligned(header, data), data, header.end)


def _named_row(rows: list[Row], hints: Hints) -> int | None:
    """The first row that holds every name that the caller gave. A small number is a position, not a name."""
    names = {
        key_of(name) for name in hints.names if not (is_whole(name) and 0 < int(name) <= usual_width(rows))
    }
    if not names or hints.has_header is False:
        return None
    return next(
        (index for index, row in enumerate(rows[:MOST_TITLES]) if names <= set(map(key_of, row.cells))), None
    )


def _first_of_table(rows: list[Row]) -> int:
    """Where a table of several columns starts, below any titles and notes."""
    width, is_wide = usual_width(rows), max(row.filled for row in rows[-20:]) > 1
    for index, row in enumerate(rows[:MOST_TITLES]):
        below = rows[index + 1 : index + 5]
        is_over_data = bool(below) and below[0].has_number and not _is_note(below[0], below[1:])
        if len(row.cells) < width or any(row.cells[width:]):
            # Straight over the data, another number of cells is a faulty header or row, and no title.
            is_title = row.filled == 1 or not is_over_data or below[0].line > row.line + 1
        else:
            is_title = (
                is_wide and row.filled == 1 and bool(row.cells[0]) and not (is_over_data or row.has_number)
            )
        if not is_title and not _is_note(row, below):
            return index
    return 0


def _is_note(row: Row, below: list[Row]) -> bool:
    """A line such as `Exported:,2024`, known by a later line of names that is fuller, or set apart."""
    is_prose = row.has_number or any(" " in cell.removeprefix("# ") for cell in row.cells)
    for names, data in pairwise(below):
        if names.has_number or any(map(_NO_NAME.fullmatch, names.cells)) or not data.has_number:
            continue
        is_apart = row.cells[0].endswith(":") or (
            is_prose and (names.line > row.line + 1 or row.cells[0][:1] == "#")
        )
        if names.filled + is_apart > row.filled and len(names.cells) == len(data.cells):
            return True
    return False


def _first_of_column(rows: list[Row]) -> int:
    """In a lone column a title looks like a header, and a header like a bad number: it must stand apart."""
    first = next((index for index, row in enumerate(rows) if not row.cells[0].startswith("# ")), 0)
    rows = rows[first:]
    cells = [row.cells[0] for row in rows]
    numbers = [index for index, cell in enumerate(cells) if is_number_like(cell) or cell in MISSING]
    if numbers and 2 * len(numbers) >= len(cells) - 2:
        header = max(0, numbers[0] - 1)
        if header and rows[header].line == rows[header - 1].line + 1:
            raise _two_headers(rows[header - 1], rows[header])
        return first + header
    if len(rows) < 3 or cells.count(cells[0]) > 1:
        return first
    is_apart = rows[1].line - rows[0].line > rows[2].line - rows[1].line
    is_name_next = key_of(cells[1]) in USUAL_NAMES
    if is_apart and " " in cells[0] and (is_name_next or not any(" " in cell for cell in cells[2:])):
        return first + 1
    if is_name_next and key_of(cells[0]) not in USUAL_NAMES:
        raise _two_headers(rows[0], rows[1])
    return first


def _two_headers(upper: Row, lower: Row) -> InputError:
    return InputError(
        "file",
        f"The header could be {quoted(upper.cells[0])} on line {upper.line} or {quoted(lower.cells[0])} on "
        f"line {lower.line}. Name the column, or mend or remove the line that is neither header nor data.",
    )


def _is_header(row: Row, below: list[Row]) -> bool:
    """Text over a column of numbers is a name, and a number is not. Text alone is taken for a header."""
    columns = [
        [each.cells[index] for each in below if index < len(each.cells) and each.cells[index] not in MISSING]
        for index in range(len(row.cells))
    ]
    is_numbered = (
        not row.cells[0] and len(set(columns[0])) == len(below) > 0 and all(map(is_whole, columns[0]))
    )
    if is_numbered and (not row.has_number or row.cells[1:] == ["0"] or counts_from(0, row.cells[1:])):
        return True  # row numbers under no name, as pandas and R write them
    numeric = [
        (cell, column)
        for cell, column in zip(row.cells, columns, strict=True)
        if column and 2 * sum(map(is_number_like, column)) >= len(column)
    ]
    names = [cell for cell, _ in numeric if cell not in MISSING and not is_number_like(cell)]
    numbers = [(cell, column) for cell, column in numeric if is_number_like(cell)]
    if not row.has_number:
        return bool(names) or not numeric
    if names and not numbers:
        return True
    is_odd = bool(numbers) and all(_stands_out(cell, column) for cell, column in numbers)
    if counts_from(0, row.cells) and is_odd:
        return True  # the names that pandas makes up
    if (
        names
        or is_odd
        or counts_from(0, row.cells)
        or (row.cells == ["0"] and below and "0" not in columns[0])
    ):
        raise InputError(
            "header",
            f"Line {row.line} could be a header or data, since it has "
            f"{quoted(next(filter(is_number_like, row.cells)))}. Set header to true or false.",
        )
    return False


def _stands_out(cell: str, column: list[str]) -> bool:
    """A whole number over fractions, or a year over numbers that are nothing like one."""
    if re.fullmatch("(19|20)[0-9][0-9]", cell):
        return not any(re.match("[12][0-9]{3}(?![0-9])", each) for each in column)
    return is_whole(cell) and len(column) > 8 and not any(map(is_whole, column))


def _names_all_but_one(row: Row, below: list[Row]) -> bool:
    """A header one cell short: R leaves row names unnamed, and some programs end rows with a separator."""
    if len(row.cells) != len(below[0].cells) - 1 or row.has_number:
        return False
    firsts = [each.cells[0] for each in below]
    return len(row.cells) > 1 or not below[0].cells[-1] or counts_from(0, firsts) or counts_from(1, firsts)


def _aligned(header: Row, data: list[Row]) -> Row:
    cells, width, firsts = header.cells, usual_width(data), [row.cells[0] for row in data]
    if len(cells) == width - 1:
        if not any(row.cells[-1] for row in data):
            cells = [*cells, ""]
        elif len(set(firsts)) == len(data) > 1 and all(
            is_whole(cell) or not is_number_like(cell) for cell in firsts
        ):
            cells = ["", *cells]
    return Row(cells if any(cells[width:]) else cells[:width], header.line, header.end)
