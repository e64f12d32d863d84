"""Numbers as a column of a mixture's table, wherever they came from. Nothing here needs Arrow."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core.arrays import Flags, Floats
from stickbreaker.core.mixture.columns.table import ColumnType, Level

DeclaredType = Literal["number", "integer", "category", "date", "ignore"]
ValueType = Literal["number", "integer", "category", "date", "timestamp"]  # how a column is written out

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # of the years 1 and 9999
_TICKS_A_DAY = {"D": 1, "m": 1440, "ms": 86_400_000}


class Coded(NamedTuple):
    """One column's cells, as the mixture's table holds them."""

    type: ColumnType
    cells: Floats
    levels: tuple[Level, ...] = ()


def is_fractional(values: Floats) -> Flags:
    return values > np.floor(values)


def as_measure(values: Floats) -> Coded:
    """`integer` if every value is whole, and otherwise `number`."""
    return Coded("number" if is_fractional(values).any() else "integer", values)


def as_category(values: Floats) -> Coded:
    """The levels are the distinct numbers, rising."""
    is_present, cells = ~np.isnan(values), np.full(len(values), np.nan)
    distinct, cells[is_present] = np.unique(values[is_present], return_inverse=True)
    return Coded("category", cells, tuple(map(number_level, distinct.tolist())))


def as_moments(days: Floats, unit: Literal["D", "m", "ms"]) -> NDArray[np.datetime64]:
    """To the nearest day, minute or millisecond within the years that ISO 8601 has."""
    ticks = np.rint(days.clip(FIRST_DAY, LAST_DAY + 1) * _TICKS_A_DAY[unit]).astype(np.int64)
    return np.asarray(np.minimum(ticks, (LAST_DAY + 1) * _TICKS_A_DAY[unit] - 1), f"datetime64[{unit}]")


def number_level(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


def has_number_levels(levels: tuple[Level, ...]) -> bool:
    return bool(levels) and all(type(level) in (int, float) for level in levels)
