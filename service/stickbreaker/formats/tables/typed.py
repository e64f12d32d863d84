"""A column of text as the type that it was found to hold, where that loses nothing."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.cells import Cells, among, flags, is_text, matches, may_have, without
from stickbreaker.formats.tables.numbers import numbers
from stickbreaker.formats.tables.spelling import NO_NUMBER, UNIT
from stickbreaker.formats.tables.table import Column

# Postcodes, phone numbers and long identifiers only look like numbers.
_CODE = r"^(?:0[0-9]|\+[0-9 ]{7,}$|[0-9]{16,}$)"
_MOMENTS = (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"))


def typed(column: Column, *, is_used: bool) -> Cells:
    """Every row, blank ones too. A column that the file has typed, and any text, stays as it is."""
    table, cells = column.table, column.table.cells[column.place]
    if not is_text(cells.type) or (table.dialect.separator is None and not is_used):
        return cells
    with suppress(InputError):
        if (values := _values(column, is_used)) is not None:
            places = pa.array(np.cumsum(~table.is_blank) - 1, mask=table.is_blank)
            return (
                pa.chunked_array([values]).take(places)
                if table.is_blank.any()
                else pa.chunked_array([values])
            )
    return without(cells, flags(pc.equal(cells, ""))) if table.dialect.separator else cells


def _values(column: Column, is_used: bool) -> pa.Array | None:
    text = column.text()
    if column.kind == "booleans":
        read = numbers(column)
        return pa.array(read == 1, mask=np.isnan(read))
    if column.kind == "dates":
        for kind in _MOMENTS:
            with suppress(pa.ArrowInvalid):
                return without(text, among(text, NO_NUMBER)).cast(kind).combine_chunks()
    if column.kind == "numbers" and (is_used or not matches(text, f"{_CODE}|{UNIT}").any()):
        read = numbers(column)
        present = read[~np.isnan(read)]
        is_whole = (
            not may_have(text, ".,") and (present == np.rint(present)).all() and (abs(present) < 2**53).all()
        )
        return pa.array(read, mask=np.isnan(read)).cast(pa.int64() if is_whole else pa.float64())
    return None
