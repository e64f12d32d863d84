"""Splitting a file's first lines into cells, by the separator that makes a table of them."""

import re

from stickbreaker.core import work
from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.layout import HEAD_ROWS, Row, usual_width
from stickbreaker.formats.tables.source import Options
from stickbreaker.formats.tables.spelling import NO_NUMBER, counts_up, is_number_like, key_of, quoted

SEPARATORS = "\t;|,"  # a comma is last, since it may also be a decimal mark
NO_SEPARATOR = "\0"  # which no file of text has
NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " ", "none": "\0"}
HEAD_CELLS = 50_000
QUOTED = '"(?:[^"]++|"")*+"'
HINT = re.compile(rb"sep=([\t;|,])[\r\n]", re.IGNORECASE)  # Excel's


def given_separator(options: Options) -> str | None:
    if options.separator is None:
        return None
    given = NAMED.get(options.separator.lower(), options.separator)
    if len(given) != 1 or not given.isascii() or given.isalnum() or given in '"\r\n.-+':
        raise InputError("separator", "Use one character, or comma, semicolon, tab, bar, space or none.")
    return given


def escaped(separator: str) -> str:
    """The separator, and the padding that may surround a quoted cell, are written thus in patterns."""
    return f"\\x{ord(separator):02x}"


def padding(separator: str) -> str:
    return "" if separator == " " else " *"


def row_pattern(separator: str) -> re.Pattern[bytes]:
    """One row with its line end. A line break within quotes ends nothing."""
    between, pad = escaped(separator), padding(separator)
    cell = f"(?>{pad}{QUOTED}{pad}(?![^{between}\r\n])|[^{between}\r\n]*+)"
    return re.compile(f"{cell}(?:{between}{cell})*+(?:\r\n?|\n|\\Z)".encode())


def _first_rows(data: bytes, separator: str, skipped: int, most_columns: int) -> list[Row]:
    """The csv module would do, but for its limit on a cell, which only a global setting lifts."""
    between, pad = escaped(separator), padding(separator)
    cell = re.compile(f"(?:{pad}({QUOTED}){pad}|([^{between}\r\n]*+))(?:({between})|\r\n?|\n|\\Z)".encode())
    start = 0
    for _, row in zip(range(skipped), row_pattern(separator).finditer(data), strict=False):
        work.check()
        start = row.end()
    rows, cells, line = list[Row](), list[str](), skipped + 1
    for count, found in enumerate(cell.finditer(data, start)):
        cells.append((found[1][1:-1].replace(b'""', b'"') if found[1] else found[2]).decode())
        if found[3] and len(cells) <= most_columns:
            continue
        if any(map(str.strip, cells)):
            rows.append(Row(cells, line, start, found.end()))
        if found[3] or len(rows) > HEAD_ROWS or count > HEAD_CELLS * (1 if len(rows) > 9 else 4):
            break
        cells, line, start = [], line + 1, found.end()
    return rows


def split_head(data: bytes, options: Options, wanted: list[str], most_columns: int) -> tuple[str, list[Row]]:
    """The separator under which a table of several columns starts soonest, and the first rows."""
    hint = HINT.match(data)

    def split(separator: str) -> list[Row]:
        return _first_rows(data, separator, max(options.skip_rows or 0, bool(hint)), most_columns)

    if given := given_separator(options) or (hint and hint[1].decode()):
        return given, split(given)
    if not (lines := split(NO_SEPARATOR)):
        return NO_SEPARATOR, lines
    head = data[lines[0].start : lines[-1].end]
    tables = [(each, split(each)) for each in SEPARATORS if each.encode() in head]
    if not (ranked := [(rank, each, rows) for each, rows in tables if (rank := _rank(rows))]):
        spaced = split(" ")[1:]  # as R's write.table makes them
        is_numbered = all(len(row.raw) > 1 for row in spaced) and counts_up([row.raw[0] for row in spaced])
        return (" ", split(" ")) if is_numbered else (NO_SEPARATOR, lines)
    _, separator, rows = min(ranked, key=lambda table: table[0])
    is_named_whole = [key_of(name) for name in wanted] == [key_of(lines[0].raw[0])]
    if is_named_whole and len(rows[0].raw) == 1 and not any(row.has_number for row in rows):
        return NO_SEPARATOR, lines  # one column of text, such as Action|Comedy
    if separator == "," and not re.search(b'",|,"', head) and _has_commas_in_numbers(lines, options):
        return NO_SEPARATOR, lines
    return separator, rows


def _rank(rows: list[Row]) -> tuple[int, int] | None:
    """Lower for a table that starts sooner, then for one that more rows fit. None if there is none."""
    widths = [len(row.raw) for row in rows]
    if rows and (width := usual_width(rows)) > 1:
        start = next((place for place in range(len(rows)) if set(widths[place : place + 2]) == {width}), -1)
        return rows[start].line, -widths.count(width)
    if (
        len(rows) > 2
        and widths[0] > 1
        and widths[0] in widths[1:]
        and not any(row.has_number for row in rows)
    ):
        return rows[-1].line, 0  # most rows are too short, which the reader will report
    return None


def _has_commas_in_numbers(lines: list[Row], options: Options) -> bool:
    """Whether this is a lone column of numbers with decimal commas or grouped thousands."""
    cells = [line.cells[0] for line in lines]
    first = next((place for place, cell in enumerate(cells) if is_number_like(cell)), len(cells))
    fitting = sum(is_number_like(cell) or cell.lower() in NO_NUMBER for cell in cells[first:])
    has_name = bool(first or options.header)
    if (
        first == len(cells)
        or fitting < 0.8 * len(cells[first:])
        or (has_name and "," in cells[max(0, first - 1)])
    ):
        return False
    has_two = all("," in cell for cell in cells[first:])
    if not has_two or (has_name and not counts_up([cell.partition(",")[0] for cell in cells[first:]], (0,))):
        return True
    if options.decimal:
        return options.decimal == "comma"
    raise InputError(
        "decimal",
        f"Line {lines[first].line}: {quoted(cells[first])} could be one number with a decimal comma, or two "
        "columns. Set decimal to comma or point.",
    )
