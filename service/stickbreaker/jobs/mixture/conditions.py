"""A request's `given`, as one row of the model's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.formats.json_in import pointer_step
from stickbreaker.formats.tables import Options
from stickbreaker.formats.tables.reader import Reader
from stickbreaker.formats.tables.records import read_records
from stickbreaker.formats.tables.spelling import key_of, listed, quoted
from stickbreaker.jobs.mixture.matching import read_as
from stickbreaker.limits import Limits

_WANTED = {
    "number": "holds numbers. Use a finite number",
    "integer": "holds whole numbers. Use one",
    "date": "holds dates. Use ISO 8601, such as 2027-01-31 or 2027-01-31T09:30:00Z",
    "category": "is a category. Use one of its levels",
}


@dataclass(frozen=True)
class Conditions:
    """`table` has one row, with NaN where a cell is free. `keys` has the caller's names for the rest."""

    table: Table
    keys: Mapping[str, str]

    def pointed_back(self, error: InputError) -> InputError:
        """The core's error about a given cell, with the path of the caller's key."""
        name = error.field.removeprefix("given/").replace("~1", "/").replace("~0", "~")
        return type(error)(_pointer(self.keys[name]), error.advice) if name in self.keys else error


def conditions_of(given: Mapping[str, Any], headings: tuple[Heading, ...], limits: Limits) -> Conditions:
    """Keys and cells are read as those of `rows` are. Null is a cell that is not given."""
    exact = {heading.name: [place] for place, heading in enumerate(headings)}
    alike: dict[str, list[int]] = {}
    for place, heading in enumerate(headings):
        alike.setdefault(key_of(heading.name), []).append(place)
    own, cells, keys = list(headings), np.full((1, len(headings)), np.nan), dict[str, str]()
    for key, value in given.items():
        if len(places := exact.get(key) or alike.get(key_of(key), [])) != 1:
            advice = f"The model has no column {quoted(key)}. Its columns are {listed(exact)}."
            raise InputError(_pointer(key), advice)
        if value is not None:
            heading = headings[place := places[0]]
            if keys.setdefault(heading.name, key) != key:
                raise InputError(
                    _pointer(key), f"This is the same column as {quoted(keys[heading.name])}. Keep one."
                )
            own[place], cells[0, place] = _read(key, value, heading, limits)
    return Conditions(Table(tuple(own), cells), keys)


def _read(key: str, value: Any, heading: Heading, limits: Limits) -> tuple[Heading, float]:
    try:
        table = read_records([{"cell": value}], limits)
    except InputError as error:
        raise type(error)(_pointer(key), error.advice) from None
    table.keeps_blank_rows = True
    wrong = InputError(
        _pointer(key), f"{quoted(heading.name)} {_WANTED[heading.type]}, or null to leave it free."
    )
    try:
        reader = Reader(table, Options(), [], limits)
        own, (cell,) = read_as(reader, column := reader.columns[0], heading)
    except InputError:
        raise wrong from None
    if np.isnan(cell) or (column.kind == "booleans" and heading.type != "category"):
        raise wrong
    return own, cell


def _pointer(key: str) -> str:
    return f"given/{pointer_step(key)}"
