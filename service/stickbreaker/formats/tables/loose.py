"""Columns from formats in which each cell has a type of its own: workbooks, JSON Lines and `rows`."""

import datetime
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.formats.tables.cells import Cells, spelled


def typed_columns(columns: Iterable[Sequence[Any]]) -> tuple[list[Cells], dict[int, Floats]]:
    """A column of several types becomes text. Its numbers are also kept, so no decimal mark touches them."""
    cells, known_numbers = [], {}
    for place, values in enumerate(columns):
        work.check()
        types = set(map(type, values)) - {type(None)}
        if types == {datetime.date, datetime.datetime}:  # a workbook gives midnight as a date
            values = [_at_midnight(each) if type(each) is datetime.date else each for each in values]
            types = {datetime.datetime}
        with suppress(pa.ArrowInvalid, OverflowError):  # a whole number may be too large for 64 bits
            if types <= {int, float} or (len(types) == 1 and types != {datetime.timedelta}):
                cells.append(pa.chunked_array([pa.array(values)]))
                continue
        cells.append(
            pa.chunked_array([[None if each is None else spelled(each) for each in values]], pa.string())
        )
        if float in types:
            known_numbers[place] = np.array([each if type(each) is float else np.nan for each in values])
    return cells, known_numbers


def _at_midnight(day: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(day, datetime.time())
