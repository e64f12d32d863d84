"""Reading a column as numbers, under the file's one decimal mark."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core.arrays import Flags, Floats
from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.cells import Cells, among, flags, is_number, matches, may_have, without
from stickbreaker.formats.tables.spelling import (
    FALSE,
    NO_NUMBER,
    SIGN,
    SPACERS,
    TRUE,
    TWO_WAY,
    UNIT,
    number,
    other_mark,
)
from stickbreaker.formats.tables.table import SAMPLED, Column, Table

_INFINITY = ("inf", "+inf", "infinity", "+infinity", "∞", "+∞")  # as Prometheus and others spell it


def numbers(column: Column, *, may_be_infinite: bool = False) -> Floats:
    """NaN for a missing cell."""
    values = column.values
    if pa.types.is_boolean(values.type) or (is_number(values.type) and not pa.types.is_decimal(values.type)):
        read = np.asarray(values.cast(pa.float64(), safe=False), float)
    elif pa.types.is_decimal(values.type):  # by way of its digits, which rounds correctly
        if (exact := _cast(values.cast(pa.string()), ".")) is None:
            raise _not_a_number(column, flags(values.is_valid()))
        read = exact
    elif (known := column.table.known_numbers.get(column.place)) is not None:
        is_known = ~np.isnan(known := known[column.table.rows])
        read = np.where(is_known, known, _parsed(column, without(column.text(values), is_known)))
    else:
        read = _parsed(column, column.text(values))
    for word in column.table.missing:
        with suppress(ValueError):
            read = np.where(read == float(word.replace(column.table.mark or ".", ".")), np.nan, read)
    if (is_bad := np.isneginf(read) if may_be_infinite else np.isinf(read)).any():
        raise _not_a_number(column, is_bad)
    return read


def _parsed(column: Column, text: Cells) -> Floats:
    if (read := _cast(text, ".")) is not None and not may_have(text, "."):
        return read
    if read is None:
        if column.kind == "booleans":
            return _booleans(column, text)
        text = _without_unit(column, without(text, among(text, NO_NUMBER)))
    mark = _settled_mark(column, text)
    if (
        not may_have(text, other_mark(mark))
        and (read := _cast(text, mark) if read is None else read) is not None
    ):
        return read
    is_special = among(text, (*_INFINITY, "nan"))
    if (is_bad := ~matches(text, number(mark)) & flags(text.is_valid()) & ~is_special).any():
        raise _not_a_number(column, is_bad)
    bare = pc.replace_substring_regex(text, f"[{other_mark(mark)}]|{SPACERS}", "")
    for sign, plain in (("\u2212", "-"), ("∞", "inf"), (mark, ".")):
        bare = pc.replace_substring(bare, sign, plain)
    return np.asarray(bare.cast(pa.float64()), float)


def _cast(text: Cells, mark: str) -> Floats | None:
    try:
        pointed = text if mark == "." else pc.replace_substring(text, mark, ".")
        pointed[:100].cast(pa.float64())  # fail early, since Arrow goes on past a bad cell
        return np.asarray(pointed.cast(pa.float64()), float)
    except pa.ArrowInvalid:
        return None


def _booleans(column: Column, text: Cells) -> Floats:
    is_true, is_false = among(text, (*TRUE, "1")), among(text, (*FALSE, "0"))
    if (is_bad := ~(is_true | is_false | among(text, NO_NUMBER)) & flags(text.is_valid())).any():
        raise column.fault(is_bad, f"is neither true nor false. {column.table.remedy}")
    return np.where(is_true | is_false, is_true, np.nan)


def _without_unit(column: Column, text: Cells) -> Cells:
    """Drop the first cell's currency sign or `%`, which every other cell must then have."""
    first = pc.index(text.is_valid(), True).as_py()
    pattern = f"^{SIGN}?({UNIT}){SPACERS}?{SIGN}?[0-9.,]|[0-9]{SPACERS}?({UNIT})$"
    if first < 0 or not (found := re.search(pattern, text[first].as_py())):
        return text
    unit = (found[1] or found[2]).replace("$", "[$]")
    pattern = f"^({SIGN}?){unit}{SPACERS}?" if found[1] else f"(){SPACERS}?{unit}$"
    if (is_bad := ~matches(text, pattern) & flags(text.is_valid())).any():
        advice = f"lacks the {found[1] or found[2]} of the cells above. Use one unit throughout the column."
        raise column.fault(is_bad, advice)
    return pc.replace_substring_regex(text, pattern, r"\1", max_replacements=1)


def _not_a_number(column: Column, is_bad: Flags) -> InputError:
    style = "" if column.table.is_from_rows else " in this file's style"
    advice = f"is not a finite number{style}. {column.table.remedy}"
    if is_bad[0] and column.table.dialect.skip_rows is not None:
        line = (column.table.first_line or 1) + int(column.table.rows[0])
        advice += f" If line {line} is the header, set skip_rows to {line - 1}."
    return column.fault(is_bad, advice)


def _marks_shown(text: Cells) -> list[str]:
    """The decimal marks that cells which can be read only one way speak for, commonest first."""
    telling = text.filter(matches(text, "[.,]") & ~matches(text, TWO_WAY))
    votes = {mark: matches(telling, number(mark)).sum() for mark in ".,"}
    return sorted((mark for mark in votes if votes[mark]), key=lambda mark: -votes[mark])


def _marks_at_top(table: Table) -> list[str]:
    return _marks_shown(pc.replace_substring_regex(pa.array(table.first_cells, pa.string()), UNIT, ""))


def decimal_mark(table: Table) -> str:
    """The mark in force. If no number has needed one, it is the one that suits the rest of the file."""
    usual = "," if table.dialect.separator == ";" else "."
    return table.mark or [*_marks_at_top(table), usual][0]


def _settled_mark(column: Column, text: Cells) -> str:
    """The caller's mark; or else the first that a column shows, which then holds for the whole file."""
    table = column.table
    if table.dialect.decimal or not may_have(text, ".,"):
        return table.mark or "."
    own = _marks_shown(text[:SAMPLED]) or _marks_shown(text[SAMPLED:])
    shown = [table.mark] if table.mark else own[:1] or _marks_at_top(table)
    if own and not may_have(text, other_mark(shown[0])):
        table.mark = shown[0]
        return shown[0]
    is_doubtful = is_two_way = matches(text, TWO_WAY)
    if len(shown) == 1:  # 1,234 among 12.5 may be a slip of the hand, unless 1,234.5 is there too
        is_grouped = matches(text, f"[{other_mark(shown[0])}]") & matches(text, number(shown[0]))
        is_doubtful = is_two_way & is_grouped & ~(is_grouped & ~is_two_way).any()
    elif not shown and not may_have(text, ",") and table.dialect.separator != ";":
        # Beside whole numbers, where commas do not separate, 1.234 may as well be a German thousand.
        is_open = table.dialect.separator not in (",", None)
        is_doubtful = is_two_way & (is_open and matches(text, "^[0-9]{1,3}$").any())
    if is_doubtful.any():
        remedy = "Send it as a number." if table.is_from_rows else "Set decimal to point or comma."
        advice = f"is ambiguous: its mark could be a decimal one or group thousands. {remedy}"
        raise column.fault(is_doubtful, advice)
    if shown or is_two_way.any():
        table.mark = shown[0] if shown else "."
    return table.mark or "."
