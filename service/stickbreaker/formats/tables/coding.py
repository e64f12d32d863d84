"""Numbers as a column of a mixture's table, wherever they came from. Nothing here needs Arrow."""

from typing import Literal, NamedTuple

import numpy as np

from stickbreaker.core.arrays import Flags, Floats
from stickbreaker.core.mixture.columns.table import ColumnType, Level

DeclaredType = Literal["number", "integer", "category", "date", "ignore"]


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


def number_level(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


def has_number_levels(levels: tuple[Level, ...]) -> bool:
    return bool(levels) and all(type(level) in (int, float) for level in levels)
