"""Finding a model's columns in a file, or in `rows`, and reading them as the model's types."""

from dataclasses import replace

import numpy as np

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
    reader: Reader, headings: tuple[Heading, ...], names: list[str] | None, *, is_named: bool
) -> Given:
    """`names` are the table's own for the model's columns. `is_named` says whether the fit had names."""
    field = "columns" if names else reader.table.field
    columns: list[Column | None]
    if names:
        if len(names) != len(headings):
            raise InputError("columns", f"Give one name for each of the model's {len(headings)} columns.")
        columns = [reader.find(field, name) for name in names]
    elif reader.table.is_from_rows:
        columns = _by_key(reader, [each.name for each in headings])
    elif is_named or all(reader.matching(each.name) for each in headings):
        columns = [reader.find(field, each.name) for each in headings]
    else:
        columns = [*_in_order(reader, headings)]
    own, cells = list(headings), np.full((len(reader.table), len(headings)), np.nan)
    for place, (heading, column) in enumerate(zip(headings, columns, strict=True)):
        if column is None:
            continue
        reader.take(field, column)
        if heading.type == "category":
            _, cells[:, place], levels = reader.category(column, like=heading.levels)
            own[place] = replace(heading, levels=levels)
        else:
            cells[:, place] = days(column) if heading.type == "date" else numbers(column)
    reader.report_blank_rows()
    return Given(Table(tuple(own), cells), reader)


def _by_key(reader: Reader, wanted: list[str]) -> list[Column | None]:
    """A column that no row has is missing throughout."""
    keys = {name.strip() for name in wanted}
    columns: list[Column | None] = []
    for name in wanted:
        found = [each for each in reader.matching(name) if each.name == name.strip() or each.name not in keys]
        columns.append(reader.find("rows", name) if found else None)
    used = {column.place: column.name for column in columns if column}
    if not used:
        raise InputError("rows", f"No key is one of the model's columns, which are {listed(wanted)}.")
    spellings = {key_of(name): name for name in used.values()}
    others = [column.name for column in reader.columns if column.place not in used]
    for name in others:
        if (twin := spellings.get(key_of(name))) is not None:
            raise InputError("rows", f"The keys {quoted(twin)} and {quoted(name)} are one column. Use one.")
    if others:
        absent = [name for name, column in zip(wanted, columns, strict=True) if column is None]
        message = f"Left out, since the model has no such column: {listed(others)}."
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
