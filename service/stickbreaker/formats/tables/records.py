"""A request's `rows` as a table: an object a row, whose keys are the columns. An absent key is missing."""

import datetime
import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import chain
from operator import countOf
from typing import Any

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.core.work import Operation
from stickbreaker.formats.json_in import pointer_step
from stickbreaker.formats.tables.cells import is_text
from stickbreaker.formats.tables.loose import typed_columns
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.source import Dialect
from stickbreaker.formats.tables.table import Table
from stickbreaker.limits import Limits, check_limit

EXAMPLE = '{"age": 31, "plan": "pro"}'
_PLAIN = {bool, float, int, str, type(None)}
_PANDAS_MISSING = ("NAType", "NaTType")


def read_records(rows: Any, limits: Limits) -> Table:
    """The columns are in the order in which their keys first appear. Errors point within `rows`."""
    if not isinstance(rows, list) or not rows:
        raise InputError("", f"Give a list of objects, such as [{EXAMPLE}].")
    if countOf(map(type, rows), dict) < len(rows):
        for number, row in enumerate(rows):
            if not isinstance(row, Mapping):
                raise InputError(str(number), f"Use an object, such as {EXAMPLE}. Lists go in `data`.")
    names = _names(rows, limits)
    table = Table(names, [], Dialect(), is_from_rows=True)
    for place, values in enumerate(_columns(rows, names, limits)):
        (cells,), known_numbers = typed_columns([values])
        table.cells.append(cells)
        if known_numbers:
            table.known_numbers[place] = known_numbers[0]
        if is_text(cells.type) and countOf(map(type, values), str) + cells.null_count < len(values):
            table.literals[place] = np.array([_is_literal(value) for value in values])
    return table


def _is_literal(value: Any) -> bool:
    """Whether JSON has it with no quotes."""
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _names(rows: list[Any], limits: Limits) -> list[str]:
    """Every row is about to get a cell for every key, however few keys it has."""
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    if not names:
        raise InputError("", f"No row has a key. Give objects such as {EXAMPLE}.")
    if len(names) > (most := Room(limits).most_columns):
        raise OverLimitError("", f"The rows have {len(names):,} keys among them. Use at most {most:,}.")
    try:
        Room(limits).hold_cells(0, len(rows) * len(names), len(rows))
    except OverLimitError:
        advice = f"{len(rows):,} rows by {len(names):,} keys make more cells than `max_body_bytes` and "
        raise OverLimitError("", f"{advice}`max_request_memory_bytes` allow. Send fewer.") from None
    for name in names:
        try:
            if not isinstance(name, str):
                raise InputError("", "Use strings as keys.")
            _check_text(name, limits)
        except InputError as error:
            number = next(number for number, row in enumerate(rows) if name in row)
            raise type(error)(str(number), f"One of this row's keys is refused. {error.advice}") from None
    return names


def _columns(rows: list[Any], names: list[str], limits: Limits) -> Iterator[list[Any]]:
    for name in names:
        work.count(Operation.NUMBER, len(rows))
        values = [row.get(name) for row in rows]
        if not _is_plain(values, limits):
            for number, value in enumerate(values):
                try:
                    values[number] = _cell(value, limits)
                except InputError as error:
                    raise type(error)(f"{number}/{pointer_step(name)}", error.advice) from None
        yield values


def _is_plain(values: list[Any], limits: Limits) -> bool:
    """Whether a whole column can be seen at once to need no change and to have no fault."""
    types = set(map(type, values)) - {type(None)}
    if types != {str}:
        return types <= {int, float} or types == {bool}
    texts = list(filter(None, values))
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        return False
    return 4 * max(map(len, texts), default=0) <= limits.max_string_bytes  # a character takes at most 4 bytes


def _cell(value: Any, limits: Limits) -> Any:
    """A cell as JSON would have it. Python may also give dates, NumPy's scalars, and NaN for null."""
    if isinstance(value, str):
        _check_text(value, limits)
        return str.__str__(value)
    if type(value) in _PLAIN:
        return value if value == value else None
    if type(value).__name__ in _PANDAS_MISSING:
        return None
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, float | np.floating | Decimal):
        return _cell(float(value), limits)
    if isinstance(value, np.bool_ | np.integer) and not isinstance(value, np.timedelta64):
        return value.item()
    raise InputError("", "A cell holds one value. Use a number, a string, true, false or null.")


def _check_text(text: str, limits: Limits) -> None:
    try:
        check_limit(limits, "max_string_bytes", len(text.encode()), unit=" bytes")
    except UnicodeEncodeError:
        raise InputError("", "This has half of a surrogate pair. Send whole Unicode characters.") from None
