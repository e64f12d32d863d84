"""Splitting a file's first lines into cells, by the separator that makes a table of them."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from stickbreaker.core.errors import InputError
from stickbreaker.formats.csv.spelling import MISSING, grouped, is_number_like, key_of, plain, quoted

SEPARATORS = "\t;|,"  # a comma is last, since it may also be a decimal mark
NO_SEPARATOR = "\x1f"
HEAD_CHARACTERS = 2**17 - 1  # within the csv module's limit on a cell
HEAD_ROWS = 200
_NUMBER_WITH_COMMAS = re.compile("|".join([plain(","), grouped(","), grouped(".")]))


@dataclass(frozen=True)
class Hints:
    """What the caller said: the names of columns, whether there is a header, and the decimal mark."""

    names: list[str]
    has_header: bool | None
    mark: str | None


@dataclass(frozen=True)
class Row:
    """A row that is not empty, from line `line` up to character `end`."""

    cells: list[str]
    line: int
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(is_number_like, self.cells))


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; among equals, the latest, since titles come first."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def counts_from(start: int, cells: list[str]) -> bool:
    return len(cells) > 1 and cells == [str(start + index) for index in range(len(cells))]


def split_head(text: str, hints: Hints) -> tuple[str, list[Row]]:
    """The separator under which a table of several columns starts soonest, and the first rows."""
    head = text[: len(text) - len(text.lstrip("\r\n")) + HEAD_CHARACTERS]

    def split(separator: str) -> list[Row]:
        return _rows(head, separator, is_cut=len(head) < len(text))

    if declared := re.match(r"sep=([\t;|,])[\r\n]", head, re.IGNORECASE):  # Excel's hint
        return declared[1], split(declared[1])[1:]
    lines = split(NO_SEPARATOR)
    tables = [(separator, split(separator)) for separator in SEPARATORS if separator in head]
    ranked = [(rank, separator, rows) for separator, rows in tables if (rank := _rank(rows))]
    if not ranked:
        return (" ", split(" ")) if _is_numbered(lines[1:], " ", (0, 1)) else (NO_SEPARATOR, lines)
    _, separator, rows = min(ranked, key=lambda table: table[0])
    is_named_whole = [key_of(name) for name in hints.names] == [key_of(lines[0].cells[0])]
    if is_named_whole and len(rows[0].cells) == 1 and not any(row.has_number for row in rows):
        return NO_SEPARATOR, lines  # one column of text, such as Action|Comedy
    if (
        separator == ","
        and not re.search('",|,"', head)
        and _has_commas_in_numbers(lines, hints, '"' in head)
    ):
        return NO_SEPARATOR, lines
    return separator, rows


def _rows(head: str, separator: str, is_cut: bool) -> list[Row]:
    lines = io.StringIO(head, newline="")
    reader, rows, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 1
    for cells in reader:
        if any(cells := [cell.strip() for cell in cells]):
            rows.append(Row(cells, line, lines.tell()))
        line = reader.line_num + 1
        if len(rows) > HEAD_ROWS:
            return rows
    return rows[:-1] if is_cut else rows


def _rank(rows: list[Row]) -> tuple[int, int] | None:
    """Lower for a table that starts sooner, then for one that more rows fit. None if there is none."""
    widths = [len(row.cells) for row in rows]
    if rows and (width := usual_width(rows)) > 1:
        start = next((index for index in range(len(rows)) if set(widths[index : index + 2]) == {width}), -1)
        return rows[start].line, -widths.count(width)
    if (
        len(rows) > 2
        and widths[0] > 1
        and widths[0] in widths[1:]
        and not any(row.has_number for row in rows)
    ):
        return rows[-1].line, 0  # most rows are too short, which the reader will report
    return None


def _is_numbered(lines: list[Row], separator: str, starts: tuple[int, ...]) -> bool:
    """Whether each line is a row number and then more, as R's write.table makes them."""
    numbers = [line.cells[0].partition(separator)[0] for line in lines if separator in line.cells[0]]
    return len(numbers) == len(lines) and any(counts_from(start, numbers) for start in starts)


def _has_commas_in_numbers(lines: list[Row], hints: Hints, has_quotes: bool) -> bool:
    """Whether this is a lone column of numbers with decimal commas or grouped thousands."""
    cells = [line.cells[0] for line in lines]
    first = next((index for index, cell in enumerate(cells) if is_number_like(cell)), len(cells))
    fitting = sum(bool(_NUMBER_WITH_COMMAS.match(cell)) or cell in MISSING for cell in cells[first:])
    if first == len(cells) or fitting < 0.8 * (len(cells) - first):
        return False
    has_name = bool(first or hints.has_header)
    if has_name and "," in cells[max(0, first - 1)]:
        return False
    is_doubtful = _is_numbered(lines[first:], ",", (0,)) if has_name else all("," in cell for cell in cells)
    if has_quotes or not is_doubtful:
        return True
    if hints.mark:
        return hints.mark == ","
    raise InputError(
        "decimal",
        f"Line {lines[first].line}: {quoted(cells[first])} could be one number with a decimal comma, or two "
        "columns. Set decimal to comma or point.",
    )
