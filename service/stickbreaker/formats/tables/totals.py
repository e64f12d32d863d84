"""Noticing a row of totals at the foot of a table, which would pass for one huge observation."""

import re
from copy import copy

import numpy as np
import pyarrow.compute as pc

from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.formats.tables.cells import decoded, is_text
from stickbreaker.formats.tables.numbers import numbers
from stickbreaker.formats.tables.spelling import quoted
from stickbreaker.formats.tables.table import Column, Table

LAST_ROWS = 3
_WORDS = re.compile(r"(?i)(?:((?:grand |sub ?)?totals?|summe|gesamt(?:ergebnis)?)|sum|all|mean|average):?")


def check_totals(table: Table) -> list[Caveat]:
    """A word alone proves nothing. The row is refused only if it also adds up the rows above."""
    caveats = []
    for row in range(max(2, len(table) - LAST_ROWS), len(table) if len(table.cells) > 1 else 0):
        if found := _summary_word(table, row):
            word, name = found
            where = f"{table.place_of(row)}, column {quoted(name)}: {quoted(word[0])}"
            # Each on a copy of the table, so that none settles the decimal mark.
            likeness = {_likeness(Column(copy(table), place), row) for place in range(len(table.cells))}
            if "sum" in likeness:
                advice = f"{where} is a row of totals: it adds up the rows above. Remove it."
                raise InputError(table.pointer(row), advice)
            if word[1] or "mean" in likeness:
                message = f"{where} was read as data. If it is a summary, remove it."
                caveats.append(Caveat("possible_total", message))
    return caveats


def _summary_word(table: Table, row: int) -> tuple[re.Match[str], str] | None:
    """A word for a summary that no other row has, and its column's name."""
    for place, cells in enumerate(table.cells):
        cell = decoded(cells.slice(int(table.rows[row]), 1))
        word = _WORDS.fullmatch((cell[0].as_py() or "").strip()) if is_text(cell.type) else None
        if word and pc.sum(pc.equal(Column(table, place).text(), word[0])).as_py() == 1:
            return word, table.names[place]
    return None


def _likeness(column: Column, row: int) -> str | None:
    try:
        values = (
            numbers(column) if column.kind == "numbers" and not column.is_row_number else np.zeros(row + 1)
        )
    except InputError:
        return None
    value, above = float(values[row]), values[:row][~np.isnan(values[:row])]
    if np.count_nonzero(above) < 2 or not value or np.isnan(value):
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        total, last_place = float(above.sum()), 10.0 ** -len(f"{value:.12g}".partition(".")[2])
    # Each number may have been rounded after the sum was taken.
    if abs(value - total) <= min(last_place * len(above) ** 0.5, 0.002 * abs(total)) + 1e-9 * abs(value):
        return "sum"
    return "mean" if abs(value - total / len(above)) <= min(last_place / 2, 0.002 * abs(value)) else None
