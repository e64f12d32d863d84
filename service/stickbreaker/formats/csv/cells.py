"""Reading a column's cells as numbers, counts or labels."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.errors import InputError
from stickbreaker.formats.csv import spelling
from stickbreaker.formats.csv.spelling import (
    MISSING,
    NUMBER_LIKE,
    SPACERS,
    TWO_WAY,
    grouped,
    other_mark,
    plain,
)
from stickbreaker.formats.csv.table import Table, flags, has

NUMERIC_SHARE = (
    0.3  # a column with this share of numbers is a column of numbers, whose other cells are refused
)
SAMPLED = 1000


def _present(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """With null for a missing cell."""
    if pc.min(pc.binary_length(cells)).as_py() > max(map(len, MISSING)):
        return cells
    is_missing = pc.or_(*(pc.equal(cells, word) for word in MISSING))
    return pc.if_else(is_missing, None, cells) if pc.any(is_missing).as_py() else cells


def _spread(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.take(np.linspace(0, len(cells) - 1, min(len(cells), SAMPLED)).astype(np.int64))


def _matches(cells: pa.ChunkedArray | pa.Array, pattern: str) -> Flags:
    return flags(pc.fill_null(pc.match_substring_regex(cells, pattern), False))


def share_of_numbers(table: Table, column: int) -> float | None:
    """Judged from cells spread over the column. None if they are all missing."""
    sample = _present(_spread(cells := table.columns[column])).drop_null()
    if len(sample) < 100:
        sample = _spread(_present(cells).drop_null())
    return float(_matches(sample, NUMBER_LIKE).mean()) if len(sample) else None


def numbers(table: Table, column: int, mark: str | None) -> Floats:
    """NaN for a missing cell. `mark` is the decimal mark, if the caller named it."""
    cells = _present(table.columns[column])
    is_declared = mark is not None
    mark = mark or _decimal_mark(table, column, cells)
    if has(cells, other_mark(mark)):
        is_grouped = _matches(cells, grouped(mark))
        is_two_way = _matches(cells, TWO_WAY) & is_grouped
        if is_two_way.any() and not is_declared and not (is_grouped & ~is_two_way).any():
            raise _two_way(table, column, is_two_way)
    elif (read := _cast(cells, mark)) is not None:
        return _finite(table, column, read)
    is_bad = ~_matches(cells, f"{plain(mark)}|{grouped(mark)}") & flags(cells.is_valid())
    if is_bad.any():
        raise _not_a_number(table, column, is_bad)
    bare = pc.replace_substring_regex(cells, f"[{other_mark(mark)}]|{SPACERS}", "")
    return _finite(table, column, _cast(pc.replace_substring(bare, "\u2212", "-"), mark))


def _cast(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    try:
        pointed = cells if mark == "." else pc.replace_substring(cells, mark, ".")
        pointed[:100].cast(pa.float64())  # fail early, since Arrow goes on past a bad cell
        return pointed.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _finite(table: Table, column: int, read: pa.ChunkedArray) -> Floats:
    if not pc.all(is_finite := pc.is_finite(read), min_count=0).as_py():
        raise _not_a_number(table, column, ~flags(is_finite.fill_null(True)))
    return np.array(read, float)


def _not_a_number(table: Table, column: int, is_bad: Flags) -> InputError:
    advice = (
        "is not a finite number in this column's style. Mend it, or make it blank or NA if it is missing."
    )
    return table.fault(int(is_bad.argmax()), column, advice)


def _two_way(table: Table, column: int, is_two_way: Flags) -> InputError:
    advice = (
        "is ambiguous: its mark could be a decimal one or group thousands. Set decimal to point or comma."
    )
    return table.fault(int(is_two_way.argmax()), column, advice)


def _marks_shown(cells: pa.ChunkedArray | pa.Array) -> list[str]:
    """The decimal marks that cells which can be read only one way speak for, commonest first."""
    telling = cells.filter(_matches(cells, "[.,]") & ~_matches(cells, TWO_WAY))
    votes = {mark: _matches(telling, f"{plain(mark)}|{grouped(mark)}").sum() for mark in ".,"}
    return sorted((mark for mark in votes if votes[mark]), key=lambda mark: -votes[mark])


def _decimal_mark(table: Table, column: int, cells: pa.ChunkedArray) -> str:
    """From the column if it tells, or else from the rest of the table."""
    has_comma, separator = has(cells, ","), table.layout.separator
    if not has_comma and not has(cells, "."):
        return "."
    if own := _marks_shown(cells[:SAMPLED]) or _marks_shown(cells[SAMPLED:]):
        return own[0]
    others = _marks_shown(pa.array([cell for row in table.layout.rows for cell in row.cells], pa.string()))
    if len(others) == 1:
        return others[0]
    is_two_way = _matches(cells, TWO_WAY)
    # Beside whole numbers, or where commas cannot separate, 1.234 may as well be a German thousand.
    is_doubtful = others or separator == ";" or (separator != "," and _matches(cells, "^[0-9]{1,3}$").any())
    if is_two_way.any() and (has_comma or is_doubtful):
        raise _two_way(table, column, is_two_way)
    return "."


def counts(table: Table, column: int, mark: str | None) -> Floats:
    read = numbers(table, column, mark)
    if (is_bad := (read < 0) | (read > np.floor(read))).any():
        raise table.fault(int(is_bad.argmax()), column, "is not a count. Use a whole number, 0 or more.")
    return read


def amounts(table: Table, column: int, mark: str | None) -> Floats:
    read = numbers(table, column, mark)
    if (read < 0).any():
        raise table.fault(int((read < 0).argmax()), column, "is negative. Use 0 or more.")
    return read


def edges(table: Table, column: int, mark: str | None) -> Floats:
    """Numbers, or infinity as Prometheus and others spell it."""
    is_open = _matches(cells := table.columns[column], r"(?i)^\+?(inf|infinity|∞)$")
    columns = [*table.columns[:column], pc.if_else(is_open, "", cells), *table.columns[column + 1 :]]
    return np.where(is_open, np.inf, numbers(replace(table, columns=columns), column, mark))


def labels(table: Table, column: int, most_bytes: int) -> tuple[Ints, pa.Array]:
    """Each row's place among the distinct labels, or -1 if it is missing; and those labels."""
    cells = _present(table.columns[column]).combine_chunks()
    if (is_long := flags(pc.fill_null(pc.greater(pc.binary_length(cells), most_bytes), False))).any():
        raise table.fault(int(is_long.argmax()), column, f"is over the limit of {most_bytes:,} bytes.")
    coded = cells.dictionary_encode()
    codes, distinct = np.asarray(pc.fill_null(coded.indices, -1), np.int64), coded.dictionary
    if not pc.all(pc.string_is_ascii(distinct), min_count=0).as_py():
        merged = pa.array([spelling.as_typed(label) for label in distinct.to_pylist()]).dictionary_encode()
        codes, distinct = np.append(np.asarray(merged.indices), -1)[codes], merged.dictionary
    return codes, distinct


def is_row_number(table: Table, column: int) -> bool:
    """Counting up from 0 or 1 at the left edge; or distinct whole numbers under a name that says so."""
    header, first = table.layout.header, [row.cells[column : column + 1] for row in table.layout.rows]
    if not all(cell and spelling.is_whole(cell[0]) for cell in first):
        return False
    name = spelling.key_of(header.cells[column]) if header else None
    is_so_named = name is not None and re.fullmatch(
        r"unnamed: \d+|#|id|idx|index|no\.?|nr\.?|row.?(n[a-z]*|id)?|", name
    )
    if not (is_so_named or column == 0) or (read := _cast(_present(table.columns[column]), ".")) is None:
        return False
    values = np.asarray(read)
    if is_so_named and (name or column == 0):
        return len(np.unique(values)) == len(values)
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
