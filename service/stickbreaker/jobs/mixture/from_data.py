"""A request's `data`, which holds only numbers, as a mixture's table."""

from collections.abc import Mapping

import numpy as np

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.formats.tables.coding import (
    Coded,
    DeclaredType,
    as_category,
    as_measure,
    has_number_levels,
    is_fractional,
)
from stickbreaker.formats.tables.spelling import listed, quoted
from stickbreaker.jobs.mixture.given import Given, Numbers
from stickbreaker.jobs.mixture.weights import listed_weights


def to_fit(
    data: Matrix, names: list[str] | None, types: Mapping[str, DeclaredType], weights: Floats | None
) -> Given:
    source = Numbers(data, names or [heading.name for heading in Table.of_numbers(data).headings])
    if unknown := [name for name in types if name not in source.names]:
        advice = f"No column is named {listed(unknown)}. The columns are {listed(source.names)}."
        raise InputError("types", advice)
    used = [place for place, name in enumerate(source.names) if types.get(name) != "ignore"]
    if not used:
        raise InputError("types", "Every column is ignored. Keep at least one.")
    headings, cells = [], data.take(used, axis=1) if types else data
    for number, name in enumerate(source.names[place] for place in used):
        coded = _coded(cells[:, number], name, types.get(name))
        headings.append(Heading(name, coded.type, coded.levels, name in types))
        if coded.type == "category":
            cells[:, number] = coded.cells
    weights = listed_weights(weights, np.zeros(len(data), bool))
    return Given(Table(tuple(headings), cells), source, used, weights, is_named=names is not None)


def _coded(values: Floats, name: str, declared: DeclaredType | None) -> Coded:
    if declared == "date":
        raise InputError("types", f"`data` holds only numbers. Send {quoted(name)} in `rows`, as ISO 8601.")
    if declared == "integer" and (is_bad := is_fractional(values)).any():
        advice = f"{quoted(name)} is declared an integer, and is not whole here. Declare it a number."
        raise InputError(f"data/{is_bad.argmax()}", advice)
    if declared == "number":
        return Coded("number", values)
    return as_category(values) if declared == "category" else as_measure(values)


def to_score(data: Matrix, headings: tuple[Heading, ...]) -> Given:
    """By position."""
    if others := [each.name for each in headings if not _holds_numbers(each)]:
        raise InputError("data", f"The model has dates or words in {listed(others)}. Send `rows` instead.")
    if data.shape[1] != len(headings):
        advice = f"The model has {len(headings)} columns, and these rows have {data.shape[1]}."
        raise InputError("data", f"{advice} Give a list of rows like those that were fitted.")
    own, cells = list(headings), data.copy() if any(each.levels for each in headings) else data
    for place, heading in enumerate(headings):
        if heading.type == "category":
            _, cells[:, place], levels = as_category(data[:, place])
            own[place] = Heading(heading.name, "category", levels, heading.is_declared)
    return Given(Table(tuple(own), cells), Numbers(data, [each.name for each in headings]), range(len(own)))


def _holds_numbers(heading: Heading) -> bool:
    return heading.type in ("number", "integer") or has_number_levels(heading.levels)
