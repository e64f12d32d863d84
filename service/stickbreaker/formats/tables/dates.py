"""Reading a column of dates or timestamps as days since 1970. A time with no zone is taken as UTC."""

from bisect import bisect_left

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core.arrays import Floats
from stickbreaker.formats.tables.cells import Cells, among, flags, matches, may_have, without
from stickbreaker.formats.tables.spelling import NO_NUMBER
from stickbreaker.formats.tables.table import Column

_TICKS_A_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_ZONE = r"[T ].*(?:Z|[-+]\d\d(?::?\d\d)?)$"


def days(column: Column) -> Floats:
    """NaN for a missing cell."""
    values = column.values
    if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
        moments = values.cast(pa.timestamp("ms")) if pa.types.is_date(values.type) else values
        read = _days_of(moments)
        return np.where(flags(column.text(values).is_null()), np.nan, read) if column.table.missing else read
    text = column.text(values)
    text = without(text, among(text, NO_NUMBER))
    if may_have(text, "."):  # beyond microseconds
        text = pc.replace_substring_regex(text, r"(\.\d{6})\d+", r"\1")
    if (parsed := _parsed(text)) is None:
        first = bisect_left(range(len(text)), True, key=lambda row: _parsed(text[: row + 1]) is None)
        advice = f"is not an ISO 8601 date, such as 2027-01-31 or 2027-01-31T09:30:00Z. {column.table.remedy}"
        raise column.fault(np.arange(len(text)) == first, advice)
    return parsed


def _parsed(text: Cells) -> Floats | None:
    is_zoned = matches(text, _ZONE)
    try:
        local = _days_of(without(text, is_zoned).cast(pa.timestamp("us")))
        zoned = _days_of(without(text, ~is_zoned).cast(pa.timestamp("us", "UTC")))
    except pa.ArrowInvalid:
        return None
    return np.where(is_zoned, zoned, local)


def _days_of(moments: Cells) -> Floats:
    """Whole days are split off first, so that a moment gives the same number in any unit."""
    ticks_a_day = _TICKS_A_DAY[moments.type.unit]
    whole, rest = np.divmod(np.asarray(moments.cast(pa.int64()).fill_null(0)), ticks_a_day)
    return np.where(flags(moments.is_null()), np.nan, whole + rest / ticks_a_day)
