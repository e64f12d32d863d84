"""Finding a model's columns in a file, or in `rows`, and reading them as the model's types."""

from dataclasses import replace

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.formats.tables.dates import days
from stickbreaker.formats.tables.numbers import numbers
from stickbreaker.formats.tables.reader import Reader
from stickbreaker.formats.tables.spelling import key_of, listed, quoted
from stickbreaker.formats.tables.table import Column
from stickbreaker.jobs.mixture.choosing import by_default
from stickbreaker.jobs.mixture.given import Given


def to_score(
    reader: Reader,
    headings: tuple[Heading, ...],
    names: list[str] | None,
    *,
    is_named: bool,
    is_to_fill: bool,
) -> Given:
    """`names` are the table's own for the model's columns. `is_named` says whether the fit had names.

    A table that `is_to_fill` may lack some columns, as `rows` always may.
    """
    field, wanted = "columns" if names else reader.table.field, names or [each.name for each in headings]
    if len(wanted) != len(headings):
        raise InputError("columns", f"Give one name for each of the model's {len(headings)} columns.")
    columns: list[Column | None]
    has_names = names or is_named or (any if is_to_fill else all)(map(reader.matching, wanted))
    if (reader.table.is_from_rows and not names) or (is_to_fill and has_names):
        columns = _by_key(reader, field, wanted, is_to_fill)
    elif has_names:
        columns = [reader.find(field, name) for name in wanted]
    else:
        columns = [*_in_order(reader, headings)]
    own, cells = list(headings), np.full((len(reader.table), len(headings)), np.nan)
    for place, column in enumerate(columns):
        if column:
            own[place], cells[:, place] = read_as(reader, reader.take(field, column), headings[place])
    return Given(Table(tuple(own), cells), reader, [column.place if column else None for column in columns])


def read_as(reader: Reader, column: Column, heading: Heading) -> tuple[Heading, Floats]:
    """A column's cells as the model's type, and its heading, with the levels that it has itself."""
    if heading.type != "category":
        return heading, days(column) if heading.type == "date" else numbers(column)
    _, cells, levels = reader.category(column, like=heading.levels)
    return replace(heading, levels=levels), cells


def _by_key(reader: Reader, field: str, wanted: list[str], is_to_fill: bool) -> list[Column | None]:
    """A column that no row has is missing throughout."""
    keys, word = {name.strip() for name in wanted}, "key" if reader.table.is_from_rows else "column"
    columns: list[Column | None] = []
    for name in wanted:
        found = [each for each in reader.matching(name) if each.name == name.strip() or each.name not in keys]
        columns.append(reader.find(field, name) if found else None)
    used = {column.place: column.name for column in columns if column}
    if not used:
        raise InputError(field, f"No {word} is one of the model's columns, which are {listed(wanted)}.")
    spellings = {key_of(name): name for name in used.values()}
    others = [column.name for column in reader.columns if column.place not in used]
    for name in others:
        if reader.table.is_from_rows and (twin := spellings.get(key_of(name))) is not None:
            raise InputError("rows", f"The keys {quoted(twin)} and {quoted(name)} are one column. Use one.")
    absent = [name for name, column in zip(wanted, columns, strict=True) if column is None]
    if others and (absent or not is_to_fill):  # which come back, and matter only if one may be misspelled
        fate = "Not used" if is_to_fill else "Left out"
        message = f"{fate}, since the model has no such column: {listed(others)}."
        message += f" No row has the model's {listed(absent)}." * bool(absent)
        reader.caveats.append(Caveat("ignored_columns", message))
    return columns


def _in_order(reader: Reader, headings: tuple[Heading, ...]) -> list[Column]:
    """The columns of numbers; or for a model with other types, those that a fit would take."""
    has_only_numbers = all(each.type in ("number", "integer") for each in headings)
    choices = by_default(reader, {}, is_numbers_only=has_only_numbers)
    if len(choices) != len(headings) and has_only_numbers:
        choices = [each for each in by_default(reader, {}) if each.type == "number"]
    if len(choices) != len(headings):
        advice = f"The model has {len(headings)} columns with no names, and {len(choices)} here would fit."
        raise InputError("columns", f"{advice} Set columns to those that were fitted. {reader.listing()}")
    return [choice.column for choice in choices]
