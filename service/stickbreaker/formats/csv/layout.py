"""Finding the table in a file, from its first lines: the separator, what stands above it, and the header."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from stickbreaker.core.errors import InputError
from stickbreaker.formats.csv.spelling import (
    MISSING,
    USUAL_NAMES,
    grouped,
    is_number_like,
    is_whole,
    key_of,
    plain,
    quoted,
)

SEPARATORS = "\t;|,"  # a comma is last, since it may also be a decimal mark
NO_SEPARATOR = "\x1f"
HEAD_CHARACTERS = 2**17 - 1  # within the csv module's limit on a cell
HEAD_ROWS = 200
MOST_TITLES = 30


@dataclass(frozen=True)
class Row:
    """A row that is not empty, from line `line` up to character `end`."""

    cells: list[str]
    line: int
    end: int


@dataclass(frozen=True)
class Layout:
    """`header` is None if there is none. Its cells line up with those of `rows`, the first rows of data."""

    separator: str
    header: Row | None
    rows: list[Row]
    start: int  # the character at which the data begins


def find_layout(head: str, is_whole_file: bool, wanted: list[str], has_header: bool | None) -> Layout:
    """`wanted` has the column names that the caller gave: a row that holds them all is the header."""
    separator, rows = _split_best(head, is_whole_file, has_header)
    if not rows:
        raise InputError("file", "The file has no rows." if is_whole_file else "The first row is too long.")
    keys = set(map(key_of, wanted))
    named = [keys <= set(map(key_of, row.cells)) for row in rows[:MOST_TITLES]]
    if keys and any(named) and has_header is not False and not all(map(is_whole, keys)):
        first, has_header = named.index(True), True
    else:
        first = _first_of_table(rows, separator)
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


def _split(head: str, separator: str, is_whole_file: bool) -> list[Row]:
    lines = io.StringIO(head, newline="")
    reader, rows, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 1
    for cells in reader:
        if any(cells := [cell.strip() for cell in cells]):
            rows.append(Row(cells, line, lines.tell()))
        line = reader.line_num + 1
        if len(rows) > HEAD_ROWS:
            return rows
    return rows if is_whole_file else rows[:-1]


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; among equals, the latest, since titles come first."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _split_best(head: str, is_whole_file: bool, has_header: bool | None) -> tuple[str, list[Row]]:
    """The separator under which a table of several columns starts soonest."""
    if declared := re.match(r"sep=([\t;|,])[\r\n]", head, re.IGNORECASE):  # Excel's hint
        return declared[1], _split(head, declared[1], is_whole_file)[1:]
    whole_lines = _split(head, NO_SEPARATOR, is_whole_file)
    tables = []
    for separator in SEPARATORS:
        rows = _split(head, separator, is_whole_file) if separator in head else []
        if rows and (width := _usual_width(rows)) > 1:
            fits = [len(row.cells) == width for row in rows]
            start = next((index for index in range(len(rows)) if all(fits[index : index + 2])), -1)
            tables.append((rows[start].line, -sum(fits), separator, rows))
        elif (
            len(rows) > 2 and len(rows[0].cells) > 1 and not any(is_number_like(row.cells[0]) for row in rows)
        ):
            if any(len(row.cells) == len(rows[0].cells) for row in rows[1:]):
                tables.append((rows[-1].line, 0, separator, rows))  # ragged, which the reader will report
    if not tables:
        return NO_SEPARATOR, whole_lines
    *_, separator, rows = min(tables, key=lambda table: table[:2])
    if separator == "," and _is_one_column_of_numbers(head, whole_lines, has_header):
        return NO_SEPARATOR, whole_lines
    return separator, rows


def _is_ragged_text(rows: list[Row]) -> bool:
    """Most rows have one cell, but the first has several, and so has another."""
    widths = [len(row.cells) for row in rows]
    return len(rows) > 2 and widths[0] > 1 and widths[0] in widths[1:] and not any(map(_is_numeric, rows))


def _is_one_column_of_numbers(head: str, whole_lines: list[Row], has_header: bool | None) -> bool:
    """Whether the commas lie within numbers, as in a lone column with decimal commas."""
    cells = [row.cells[0] for row in whole_lines]
    titles = next((index for index, cell in enumerate(cells) if is_number_like(cell)), len(cells))
    number = re.compile("|".join([plain(","), grouped(","), grouped(".")]))
    fitting = sum(bool(number.match(cell)) or cell in MISSING for cell in cells[titles:])
    if titles == len(cells) or fitting < 0.8 * (len(cells) - titles) or re.search('",|,"', head):
        return False
    if titles or has_header:
        return "," not in cells[max(0, titles - 1)]
    if all("," in cell for cell in cells) and '"' not in head:
        raise InputError(
            "file",
            f"Line {whole_lines[0].line}: {quoted(cells[0])} could be two columns, or one number with a "
            "decimal comma. Add a header row that names the columns.",
        )
    return True


def _first_of_table(rows: list[Row], separator: str) -> int:
    """Where the table starts, below any titles and notes."""
    if separator == NO_SEPARATOR:
        return _first_of_column(rows)
    width = _usual_width(rows)
    used = sum(any(row.cells[column : column + 1] > [""] for row in rows[-20:]) for column in range(width))
    for index, row in enumerate(rows[:MOST_TITLES]):
        filled, below = [cell for cell in row.cells if cell], rows[index + 1 : index + 4]
        is_over_data = (
            bool(below) and _is_numeric(below[0]) and not _is_note(below[0], rows[index + 2 : index + 5])
        )
        if len(row.cells) < width or any(row.cells[width:]):
            # Straight over the data, cells in another number are a faulty header or row, and no title.
            is_title = len(filled) == 1 or not is_over_data or below[0].line > row.line + 1
        else:
            is_title = (
                len(filled) == 1 < used and bool(row.cells[0]) and not (is_over_data or _is_numeric(row))
            )
        if not is_title and not _is_note(row, below):
            return index
    return 0


def _is_numeric(row: Row) -> bool:
    return any(map(is_number_like, row.cells))


def _is_note(row: Row, below: list[Row]) -> bool:
    """A line such as `Exported:,2024`, known by the fuller line of names that follows it."""
    filled = sum(map(bool, row.cells))
    for later, after in pairwise(below):
        is_names = not _is_numeric(later) and not set(later.cells) & set(MISSING[1:]) and _is_numeric(after)
        is_apart = later.line > row.line + 1 or row.cells[0].startswith("#") or row.cells[0].endswith(":")
        if (
            is_names
            and sum(map(bool, later.cells)) + is_apart > filled
            and len(later.cells) == len(after.cells)
        ):
            return True
    return False


def _first_of_column(rows: list[Row]) -> int:
    """In a lone column a title looks like a header, and a header like a bad number: it must stand apart."""
    cells = [row.cells[0] for row in rows]
    first = next((index for index, cell in enumerate(cells) if not cell.startswith("# ")), 0)
    numbers = [index for index, cell in enumerate(cells) if is_number_like(cell) or cell in MISSING]
    if 2 * len(numbers) < len(cells) - first - 2 or not numbers:  # text
        is_title = len(rows) > first + 2 and " " in cells[first]
        if (
            is_title
            and (rows[first + 1].line > rows[first].line + 1 < rows[first + 2].line - 1)
            and not any(" " in cell for cell in cells[first + 2 :])
        ):
            return first + 1
        is_name_next = len(rows) > first + 2 and key_of(cells[first + 1]) in USUAL_NAMES
        if is_name_next and key_of(cells[first]) not in USUAL_NAMES and cells.count(cells[first]) == 1:
            raise _two_headers(rows[first], rows[first + 1])
        return first
    last = numbers[0] - 1
    if last > first and rows[last].line == rows[last - 1].line + 1:
        raise _two_headers(rows[last - 1], rows[last])
    return max(first, last)


def _two_headers(upper: Row, lower: Row) -> InputError:
    return InputError(
        "file",
        f"The header could be {quoted(upper.cells[0])} on line {upper.line} or {quoted(lower.cells[0])} on "
        f"line {lower.line}. Name the column, or remove the line that is neither header nor data.",
    )


def _is_header(row: Row, below: list[Row]) -> bool:
    """Text over a column of numbers is a name, and a number is not. Text alone is taken for a header."""
    columns = [
        [each.cells[index] for each in below if len(each.cells) > index] for index in range(len(row.cells))
    ]
    numeric = [
        (cell, column)
        for cell, whole_column in zip(row.cells, columns, strict=True)
        if (column := [each for each in whole_column if each not in MISSING])
        and 2 * sum(map(is_number_like, column)) >= len(column)
    ]
    if not numeric:
        return not _is_numeric(row)
    names = [cell for cell, _ in numeric if cell not in MISSING and not is_number_like(cell)]
    numbers = [(cell, column) for cell, column in numeric if is_number_like(cell)]
    counting = [str(number) for number in range(len(row.cells))]
    is_pandas = len(row.cells) > 1 and row.cells in (counting, ["", *counting[:-1]])  # its default names
    stands_out = bool(numbers) and all(
        is_whole(cell) and len(column) > 8 and not any(map(is_whole, column)) for cell, column in numbers
    )
    if (names and not numbers) or (is_pandas and (stands_out or not row.cells[0])):
        return True
    if names or stands_out or (is_pandas and len(row.cells) > 2):
        raise InputError(
            "header",
            f"Line {row.line} could be a header or data, since it has "
            f"{quoted((names or [numbers[0][0]])[0])}. Set header to true or false.",
        )
    return False


def _names_all_but_one(row: Row, below: list[Row]) -> bool:
    """A header one cell short: R leaves row names unnamed, and some programs end rows with a separator."""
    if len(row.cells) != len(below[0].cells) - 1 or _is_numeric(row):
        return False
    return len(row.cells) > 1 or not below[0].cells[-1] or [each.cells[0] for each in below[:2]] == ["1", "2"]


def _aligned(header: Row, data: list[Row]) -> Row:
    cells, width = header.cells, _usual_width(data)
    if len(cells) == width - 1:
        if not any(row.cells[-1] for row in data):
            cells = [*cells, ""]
        elif len({row.cells[0] for row in data}) == len(data) > 1 and all(
            is_whole(row.cells[0]) or not is_number_like(row.cells[0]) for row in data
        ):
            cells = ["", *cells]
    return Row(cells if any(cells[width:]) else cells[:width], header.line, header.end)
