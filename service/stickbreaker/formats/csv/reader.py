"""Choosing a file's columns for a job, and saying what was read."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.formats.csv import cells
from stickbreaker.formats.csv.separators import Hints
from stickbreaker.formats.csv.spelling import (
    MARKS,
    USUAL_NAMES,
    has_usual_name,
    is_whole,
    key_of,
    listed,
    quoted,
)
from stickbreaker.formats.csv.table import read_table
from stickbreaker.limits import Limits, check_limit


class Reader:
    """Ask for each column by its form field. Columns that the caller named are never picked for another."""

    def __init__(self, form: Any, wanted: list[str | None], limits: Limits) -> None:
        names = [name for name in wanted if name]
        self._mark = MARKS[form.decimal] if form.decimal else None
        self.table = read_table(form.file.content, Hints(names, form.header, self._mark), limits)
        self.caveats: list[Caveat] = []
        self._limits = limits
        self._named = {column for name in names for column in self._matching(name)}
        self._is_header_certain = form.header is not None or not all(map(is_whole, names))
        self._read: list[int] = []
        self._skipped = 0
        self._share_of_numbers = cache(partial(cells.share_of_numbers, self.table))

    @property
    def source(self) -> dict[str, Any]:
        names = [self.table.names[column] for column in self._read]
        return {"columns": names, "rows": len(self.table) - self._skipped, "skipped_rows": self._skipped}

    def numbers(self, field: str, name: str | None) -> Floats:
        return cells.numbers(self.table, self._pick(field, name, self._is_numeric, "of numbers"), self._mark)

    def amounts(self, field: str, name: str | None) -> Floats:
        return cells.amounts(self.table, self._pick(field, name, self._is_numeric, "of numbers"), self._mark)

    def edges(self, field: str, name: str) -> Floats:
        return cells.edges(self.table, self._take(field, self._find(field, name)), self._mark)

    def counts(self, field: str, name: str | None, *, is_needed: bool = False) -> Floats:
        """All 1 if no column is named or needed."""
        if name is None and not is_needed:
            return np.ones(len(self.table))
        return cells.counts(self.table, self._pick(field, name, self._is_numeric, "of numbers"), self._mark)

    def labels(self, field: str, name: str | None) -> tuple[Ints, Any]:
        """Each row's place in an Arrow array of the distinct labels, or -1 if it is missing."""
        column = self._pick(field, name, lambda column: True, "that is not used yet")
        codes, distinct = cells.labels(self.table, column, self._limits.max_string_bytes)
        self._doubt_header(column, distinct)
        return codes, distinct

    def matrix(self, field: str, names: list[str] | None) -> Floats:
        """The named columns, or every column of numbers, with NaN for a missing cell."""
        columns = [self._find(field, name) for name in names] if names else self._candidates(self._is_numeric)
        if not columns:
            raise InputError(field, f"No column holds numbers. The columns are {listed(self.table.names)}.")
        if not names and (empty := self._named_but_empty()):
            self.caveats.append(
                Caveat("empty_column", f"Left out, since no row has a value: {listed(empty)}.")
            )
        check_limit(self._limits, "max_columns", len(columns), field, " columns")
        return np.column_stack(
            [cells.numbers(self.table, self._take(field, each), self._mark) for each in columns]
        )

    def overview(self) -> list[dict[str, Any]]:
        """Each column that has a value, and whether a mixture would take it by default."""
        filled, measured = self._candidates(lambda column: True), self._candidates(self._is_numeric)
        return [{"name": self.table.names[column], "is_numeric": column in measured} for column in filled]

    def skip(self, is_missing: Flags) -> Flags:
        """Note that these rows are left out, and return the others."""
        self._skipped = int(is_missing.sum())
        if self._skipped == len(self.table):
            raise InputError("file", f"No row has a value in {listed(self.source['columns'])}.")
        if self._skipped:
            line = self.table.line_of(int(is_missing.argmax()))
            message = (
                f"Rows with a blank or NA cell were skipped: {self._skipped:,}, the first on line {line}."
            )
            self.caveats.append(Caveat("missing_skipped", message))
        return ~is_missing

    def _is_numeric(self, column: int) -> bool:
        return (self._share_of_numbers(column) or 0) >= cells.NUMERIC_SHARE

    def _named_but_empty(self) -> list[str]:
        names = self.table.layout.header.cells if self.table.layout.header else []
        return [name for column, name in enumerate(names) if name and self._share_of_numbers(column) is None]

    def _matching(self, name: str) -> list[int]:
        """By exact name, or else in any case and spacing, or else by position from 1."""
        names = self.table.names
        for key in (str.strip, key_of):
            if found := [column for column, each in enumerate(names) if key(each) == key(name)]:
                return found
        return [column for column in range(len(names)) if name.strip() == str(column + 1)]

    def _find(self, field: str, name: str) -> int:
        found = self._matching(name)
        if len(found) > 1:
            raise InputError(field, f"{len(found)} columns are named {quoted(name)}. Rename all but one.")
        if not found:
            raise InputError(
                field, f"No column is named {quoted(name)}. There are {listed(self.table.names)}."
            )
        return found[0]

    def _take(self, field: str, column: int) -> int:
        if column in self._read:
            raise InputError(field, f"The column {quoted(self.table.names[column])} is chosen twice.")
        self._read.append(column)
        return column

    def _candidates(self, fits: Callable[[int], bool]) -> list[int]:
        """Row numbers count only when they have a name and nothing else fits."""
        table, header = self.table, self.table.layout.header
        free = [column for column in range(len(table.names)) if column not in {*self._named, *self._read}]
        fitting = [column for column in free if fits(column) and self._share_of_numbers(column) is not None]
        plain = [column for column in fitting if not cells.is_row_number(table, column)]
        return plain or [column for column in fitting if not header or header.cells[column]]

    def _pick(self, field: str, name: str | None, fits: Callable[[int], bool], sort: str) -> int:
        if name is not None:
            return self._take(field, self._find(field, name))
        found, names = self._candidates(fits), self.table.names
        if not found:
            raise InputError(field, f"There is no column {sort}. The columns are {listed(names)}.")
        if len(found) > 1:
            raise InputError(field, f"Set {field} to one of {listed(names[column] for column in found)}.")
        return self._take(field, found[0])

    def _doubt_header(self, column: int, distinct: Any) -> None:
        """Where there is only text, nothing but the first line's own look can show that it is a header."""
        layout = self.table.layout
        has_numbers = layout.rows[0].has_number
        if self._is_header_certain or has_numbers or not layout.header:
            return
        name = self.table.names[column]
        has_digits, recurs = any(map(str.isdigit, name)), distinct.index(name).as_py() >= 0
        if not layout.header.cells[column] or (
            has_usual_name(name) and not has_digits and (name.lower() in USUAL_NAMES or not recurs)
        ):
            return
        where = f"Line {layout.header.line}, {quoted(name)},"
        if has_digits or recurs:
            raise InputError("header", f"{where} could be a header or data. Set header to true or false.")
        self.caveats.append(
            Caveat("header_assumed", f"{where} was read as a header. If it is data, set header=false.")
        )
