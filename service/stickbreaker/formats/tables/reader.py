"""Choosing a table's columns for a job, and saying what was read."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.table import Level
from stickbreaker.formats.tables import spelling
from stickbreaker.formats.tables.categories import category, category_like
from stickbreaker.formats.tables.cells import flags, is_text
from stickbreaker.formats.tables.coding import Coded
from stickbreaker.formats.tables.numbers import decimal_mark, numbers
from stickbreaker.formats.tables.opening import open_table
from stickbreaker.formats.tables.source import File, Frame, IgnoredColumn, Options, Source
from stickbreaker.formats.tables.spelling import USUAL_NAMES, key_of, last_word, listed, quoted
from stickbreaker.formats.tables.table import Column, Table
from stickbreaker.formats.tables.totals import check_totals
from stickbreaker.limits import Limits


class Reader:
    """Ask for each column by its form field. Columns that the caller named are never picked for another.

    What is returned has an entry for each row that is not blank.
    """

    def __init__(
        self, source: File | Frame | Table, options: Options, wanted: Iterable[str | None], limits: Limits
    ) -> None:
        names = [name for name in wanted if name]
        self.table = source if isinstance(source, Table) else open_table(source, options, names, limits)
        self.options = options
        self.caveats = check_totals(self.table)
        self.columns = [Column(self.table, place) for place in range(len(self.table.cells))]
        self.limits = limits
        self._named = {column.place for name in names for column in self.matching(name)}
        self._is_header_certain = options.header is not None or not all(map(spelling.is_whole, names))
        self._read: list[int] = []
        self.reasons: dict[int, str] = dict.fromkeys(self.table.indexes, "index")  # for leaving one out
        self.categories: set[str] = set()  # the names of those that were read as categories
        self._n_used, self._n_skipped = len(self.table), 0

    def to_fit(self) -> "Reader":
        """The same table, whose rows with no value are blank ones."""
        if not self.table.keeps_blank_rows:
            return self
        return Reader(replace(self.table, keeps_blank_rows=False), self.options, [], self.limits)

    @property
    def is_blank(self) -> Flags:
        """For each row of the file, whether all its cells are blank."""
        return self.table.is_blank

    @property
    def has_header(self) -> bool:
        return self.table.header is not None

    @property
    def source(self) -> Source:
        dialect = self.table.dialect
        if dialect.separator or self.table.mark:
            dialect = replace(dialect, decimal="comma" if decimal_mark(self.table) == "," else "point")
        ignored = [
            IgnoredColumn(column.name, self.reasons.get(column.place, "not chosen"))
            for column in self.columns
            if column.place not in self._read and (column.is_named or column.kind != "empty")
        ]
        used = [self.table.names[place] for place in self._read]
        return Source(used, self._n_used, self._n_skipped, dialect, ignored)

    def numbers(self, field: str, name: str | None) -> Floats:
        return numbers(self._pick_numbers(field, name))

    def amounts(self, field: str, name: str | None) -> Floats:
        read = numbers(column := self._pick_numbers(field, name))
        if (read < 0).any():
            raise column.fault(read < 0, "is negative. Use 0 or more.")
        return read

    def edges(self, field: str, name: str) -> Floats:
        return numbers(self._pick_numbers(field, name), may_be_infinite=True)

    def counts(self, field: str, name: str | None, *, is_needed: bool = False) -> Floats:
        """All 1 if no column is named or needed."""
        if name is None and not is_needed:
            return np.ones(len(self.table))
        read = numbers(column := self._pick_numbers(field, name))
        if (is_bad := (read < 0) | (read > np.floor(read))).any():
            raise column.fault(is_bad, "is not a count. Use a whole number, 0 or more.")
        return read

    def labels(self, field: str, name: str | None) -> tuple[Ints, Any]:
        """Each row's place in an Arrow array of the distinct labels, or -1 if it is missing."""
        found = self._candidates() if name is None else [self.find(field, name)]
        column = self.take(field, self._only(field, found, "that is not used yet"))
        codes, distinct = column.labels(self.limits.max_string_bytes)
        self._doubt_header(column, distinct)
        return codes, distinct

    def has_free_column(self) -> bool:
        """Whether a column that the caller did not name is left, other than row numbers."""
        return any(not column.is_row_number for column in self._candidates())

    def category(self, column: Column, like: tuple[Level, ...] | None = None) -> Coded:
        """A column that was taken, as a category. `like` has the levels that a model knows."""
        self.categories.add(column.name)
        if like is not None:
            return category_like(column, like, self.limits.max_string_bytes)
        coded = category(column, self.limits.max_string_bytes)
        if column.name in coded.levels and self._is_header_in_doubt(column):
            raise self._header_or_data(column)
        return coded

    def skip(self, is_missing: Flags) -> Flags:
        """Note that these rows are left out, and return the others."""
        if is_missing.all():
            raise InputError("file", f"No row has a value in {listed(self.source.columns)}.")
        is_skipped = self._is_lone_missing_cell()
        is_skipped[self.table.rows[is_missing]] = True
        self._n_used = int((~is_missing).sum())
        self._report(is_skipped, "missing_skipped", "Rows with a missing cell were skipped")
        return ~is_missing

    def report_blank_rows(self) -> None:
        """For a job that answers row by row."""
        self._report(self.is_blank, "blank_rows", "Blank rows took no part, and have the label -1")

    @property
    def has_spacers(self) -> bool:
        """Whether a blank row is a matter of layout, and not a row whose cells are all missing."""
        dialect = self.table.dialect
        return len(self.table.cells) > 1 and (dialect.separator is not None or dialect.sheet is not None)

    def report_rows_to_fill(self) -> None:
        """For a job that fills in cells."""
        fate = "left blank" if self.has_spacers else "filled from the model alone"
        self._report(self.is_blank, "blank_rows", f"Blank rows were {fate}")
        if not self.has_spacers:
            self._n_used, self._n_skipped = len(self.is_blank), 0

    def _report(self, is_skipped: Flags, code: str, what: str) -> None:
        self._n_skipped = int(is_skipped.sum())
        if self._n_skipped:
            first = self.table.place(int(is_skipped.argmax())).lower()
            self.caveats.append(Caveat(code, f"{what}: {self._n_skipped:,}, the first on {first}."))

    def _is_lone_missing_cell(self) -> Flags:
        """With one column, a blank row is a missing value, unless it is a bare empty line of CSV."""
        table = self.table
        if len(table.cells) - len(table.indexes) > 1:
            return np.zeros(len(table.is_blank), bool)
        is_csv = table.dialect.separator is not None and is_text(table.cells[0].type)
        return flags(pc.equal(table.cells[0], "")).copy() if is_csv else table.is_blank.copy()

    def listing(self) -> str:
        return f"The columns are {listed(self.table.names)}.{self.other_sheets()}"

    def other_sheets(self) -> str:
        sheet = self.table.dialect.sheet
        return f" That is the sheet {quoted(sheet)}: set sheet to read another." if sheet else ""

    def matching(self, name: str) -> list[Column]:
        """By exact name, or else in any case and spacing, or else in a file by position from 1."""
        if alike := self._by_key.get(key_of(name)):
            return [column for column in alike if column.name == name.strip()] or alike
        if self.table.is_from_rows:
            return []
        return [column for column in self.columns if name.strip() == str(column.place + 1)]

    @lazy
    def _by_key(self) -> dict[str, list[Column]]:
        by_key: dict[str, list[Column]] = {}
        for column in self.columns:
            by_key.setdefault(key_of(column.name), []).append(column)
        return by_key

    def find(self, field: str, name: str) -> Column:
        found = self.matching(name)
        if len(found) > 1:
            raise InputError(field, f"{len(found)} columns are named {quoted(name)}. Rename all but one.")
        if not found:
            raise InputError(field, f"No column is named {quoted(name)}. {self.listing()}")
        return found[0]

    def take(self, field: str, column: Column) -> Column:
        if column.place in self._read:
            raise InputError(field, f"The column {quoted(column.name)} is chosen twice.")
        self._read.append(column.place)
        return column

    def _candidates(self, *kinds: str) -> list[Column]:
        """The free columns of these kinds, or of any. Row numbers count only when nothing else does."""
        taken, fitting = {*self._named, *self._read, *self.table.indexes}, []
        for column in (each for each in self.columns if each.place not in taken):
            if column.kind == "empty" or (kinds and column.kind not in kinds):
                self.reasons[column.place] = column.kind
            elif column.is_row_number:
                self.reasons[column.place] = "row numbers"
                fitting.append(column)
            else:
                fitting.append(column)
        plain = [column for column in fitting if not column.is_row_number]
        return plain or [column for column in fitting if column.is_named or not self.has_header]

    def _only(self, field: str, found: list[Column], sort: str) -> Column:
        if not found:
            raise InputError(field, f"There is no column {sort}. {self.listing()}")
        if len(found) > 1:
            raise InputError(field, f"Set {field} to one of {listed(column.name for column in found)}.")
        return found[0]

    def _pick_numbers(self, field: str, name: str | None) -> Column:
        if name is not None:
            return self.take(field, self.find(field, name))
        column = self._only(field, self._candidates("numbers", "booleans"), "of numbers")
        is_code = last_word(column.name) in spelling.CODE_WORDS and column.whole_numbers is not None
        if len(self.columns) > 1 and column.is_named and (is_code or column.is_row_number):
            raise InputError(
                field,
                f"Only {quoted(column.name)} holds numbers, and they look like identifiers. "
                f"Set {field} to one of {listed(self.table.names)}.",
            )
        return self.take(field, column)

    def _is_header_in_doubt(self, column: Column) -> bool:
        """Where there is only text, nothing but the first line's own look can show that it is a header."""
        if self._is_header_certain or not self.table.dialect.header or not column.is_named:
            return False
        return not any(each.kind in ("numbers", "booleans") for each in self.columns)

    def _header_or_data(self, column: Column) -> InputError:
        where = f"{self.table.place(-1)}, {quoted(column.name)},"
        return InputError("header", f"{where} could be a header or data. Set header to true or false.")

    def _doubt_header(self, column: Column, distinct: Any) -> None:
        if not self._is_header_in_doubt(column):
            return
        name = column.name
        has_digits, recurs = any(map(str.isdigit, name)), distinct.index(name).as_py() >= 0
        is_usual = not USUAL_NAMES.isdisjoint({last_word(name), last_word(name).removesuffix("s")})
        if is_usual and not has_digits and (name.lower() in USUAL_NAMES or not recurs):
            return
        if has_digits or recurs:
            raise self._header_or_data(column)
        message = (
            f"{self.table.place(-1)}, {quoted(name)}, was read as a header. If it is data, set header=false."
        )
        self.caveats.append(Caveat("header_assumed", message))
