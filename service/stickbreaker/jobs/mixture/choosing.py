"""Choosing and typing the columns of a file, or of `rows`, for a fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.formats.tables.coding import Coded, DeclaredType, as_measure, is_fractional
from stickbreaker.formats.tables.dates import days
from stickbreaker.formats.tables.inference import OTHER_DATES, guess, guess_among_numbers, is_plain_count
from stickbreaker.formats.tables.numbers import numbers
from stickbreaker.formats.tables.reader import Reader
from stickbreaker.formats.tables.spelling import alike, listed, quoted
from stickbreaker.formats.tables.table import Column
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.jobs.mixture.weights import column_weights, listed_weights
from stickbreaker.limits import check_limit
from stickbreaker.schemas.mixture import distinct_and_short

MOST_COMPARED_LEVELS = 1000  # among more, some look alike by chance


@dataclass(frozen=True)
class Choice:
    column: Column
    type: DeclaredType
    is_declared: bool = False


def to_fit(
    reader: Reader,
    names: list[str] | None,
    types: Mapping[str, DeclaredType],
    weights: Floats | str | None,
    *,
    is_numbers_only: bool,
) -> Given:
    """`weights` is a list, or a column's name."""
    declared = _declared(reader, types)
    if isinstance(weights, str):
        place = reader.find("weight_column", weights).place
        is_named = any(reader.find("columns", name).place == place for name in names or ())
        if is_named:
            raise InputError("weight_column", f"{quoted(weights)} is also in `columns`. Use it as only one.")
        declared[place] = "ignore"
    if names:
        choices = _named(reader, names, declared, is_numbers_only)
    else:
        choices = by_default(reader, declared, is_numbers_only=is_numbers_only)
        _report_left_out(reader)
    if not choices:
        raise InputError(reader.table.field, _nothing_to_fit(reader, is_numbers_only))
    table = _table(reader, choices, "columns" if names else reader.table.field)
    reader.caveats += _similar_levels(table)
    read = (
        column_weights(reader, weights)
        if isinstance(weights, str)
        else listed_weights(weights, reader.is_blank)
    )
    return Given(table, reader, [choice.column.place for choice in choices], read, reader.has_header)


def by_default(
    reader: Reader, declared: Mapping[int, DeclaredType], *, is_numbers_only: bool = False
) -> list[Choice]:
    """Every column but identifiers and free text. The reader is told why each other one is left out."""
    choices = []
    for column in reader.columns:
        if column.place not in declared:
            found = (guess_among_numbers if is_numbers_only else guess)(column)
            if found.reason:
                reader.reasons[column.place] = found.reason
            else:
                choices.append(Choice(column, found.type))
        elif declared[column.place] != "ignore":
            choices.append(Choice(column, declared[column.place], is_declared=True))
    counting = (each for each in reader.columns if each.place not in declared and is_plain_count(each))
    return choices or [Choice(column, "number") for column in counting]


def _named(
    reader: Reader, names: list[str], declared: Mapping[int, DeclaredType], is_numbers_only: bool
) -> list[Choice]:
    infer = guess_among_numbers if is_numbers_only else guess
    return [
        Choice(column, declared.get(column.place) or infer(column).type, column.place in declared)
        for column in (reader.find("columns", name) for name in names)
        if declared.get(column.place) != "ignore"
    ]


def _declared(reader: Reader, types: Mapping[str, DeclaredType]) -> dict[int, DeclaredType]:
    if unknown := [name for name in types if not reader.matching(name)]:
        raise InputError("types", f"No column is named {listed(unknown)}. {reader.listing()}")
    declared: dict[int, DeclaredType] = {}
    for name, kind in types.items():
        if declared.setdefault((column := reader.find("types", name)).place, kind) != kind:
            raise InputError("types", f"The column {quoted(column.name)} is given two types. Keep one.")
    return declared


def _left_out(reader: Reader) -> list[tuple[str, str]]:
    return [(each.name, each.reason) for each in reader.source.ignored_columns if each.reason != "not chosen"]


def _with_reasons(left_out: list[tuple[str, str]]) -> str:
    shown = ", ".join(f"{quoted(name)} ({reason})" for name, reason in left_out[:20])
    return shown + f" and {len(left_out) - 20:,} more" * (len(left_out) > 20)


def _report_left_out(reader: Reader) -> None:
    """A file's reply lists them all in `source`, so it warns only of those that the caller would want."""
    left_out = _left_out(reader)
    if reader.table.is_from_rows and left_out:
        message = f"Left out: {_with_reasons(left_out)}. To use one, give it a type in `types`."
        reader.caveats.append(Caveat("ignored_columns", message))
        return
    for wanted, code, why in (
        ("empty", "empty_column", "no row has a value"),
        (OTHER_DATES, "unread_dates", "dates are read only as ISO 8601, such as 2027-01-31"),
    ):
        if names := [name for name, reason in left_out if reason == wanted]:
            reader.caveats.append(Caveat(code, f"Left out, since {why}: {listed(names)}."))


def _similar_levels(table: Table) -> list[Caveat]:
    found = [
        f"in {quoted(heading.name)}, {listed(similar)}"
        for heading in table.headings
        if len(heading.levels) <= MOST_COMPARED_LEVELS
        and (similar := alike(each for each in heading.levels if isinstance(each, str)))
    ]
    message = f"These levels are spelled almost alike, and were kept apart: {'; '.join(found[:5])}."
    return [Caveat("similar_levels", message)] if found else []


def _nothing_to_fit(reader: Reader, is_numbers_only: bool) -> str:
    if not (left_out := _left_out(reader)):
        return f"No column is left to fit. {reader.listing()}"
    lack = "No column holds numbers, which `prior` needs" if is_numbers_only else "No column can be fitted"
    return f"{lack}: {_with_reasons(left_out)}. To use one, give it a type in `types`.{reader.other_sheets()}"


def _table(reader: Reader, choices: list[Choice], field: str) -> Table:
    check_limit(reader.limits, "max_columns", len(choices), "columns", " columns")
    names = [reader.take(field, choice.column).name for choice in choices]
    try:
        distinct_and_short(names)
    except InputError as error:
        which = f"{quoted(names[int(error.field)])}: " if error.field else ""
        raise InputError(field, which + error.advice) from None
    headings, cells = [], np.empty((len(reader.table), len(choices)))
    for place, choice in enumerate(choices):
        kind, cells[:, place], levels = _coded(reader, choice)
        name = names[place] if reader.has_header else f"x{place + 1}"
        headings.append(Heading(name, kind, levels, choice.is_declared))
    return Table(tuple(headings), cells)


def _coded(reader: Reader, choice: Choice) -> Coded:
    column = choice.column
    if choice.type == "category":
        return reader.category(column)
    try:
        values = days(column) if choice.type == "date" else numbers(column)
    except InputError as error:
        advice = "Or declare the column `category` or `ignore` in `types`."
        raise type(error)(error.field, f"{error.advice} {advice}") from None
    if choice.type == "integer" and (is_bad := is_fractional(values)).any():
        raise column.fault(is_bad, "is not whole. Declare the column `number` in `types`.")
    if choice.type == "date":
        return Coded("date", values)
    return Coded("number", values) if choice.is_declared and choice.type == "number" else as_measure(values)
