"""The one table that every format becomes. A column's type is found when it is first asked for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.formats.json_in import pointer_step
from stickbreaker.formats.tables import spelling
from stickbreaker.formats.tables.cells import (
    Cells,
    among,
    as_text,
    decoded,
    flags,
    is_number,
    is_text,
    matches,
    trimmed,
    without,
)
from stickbreaker.formats.tables.source import Dialect
from stickbreaker.formats.tables.spelling import DATE, FALSE, NO_NUMBER, NUMBER_LIKE, TRUE, quoted

Kind = Literal["numbers", "booleans", "dates", "categories", "text", "empty"]

# With this share of numbers, booleans or dates a column is of that kind, and its other cells are faults.
TELLING_SHARE = 0.3
SAMPLED = 1000


@dataclass
class Table:
    """`cells` are the caller's own columns, untouched, with the blank rows that lie among the others."""

    header: list[str] | None
    cells: list[Cells]
    dialect: Dialect
    missing: Sequence[str] = ()
    first_line: int | None = None  # of the first row of data, where the format has lines
    indexes: frozenset[int] = frozenset()  # the columns that are a data frame's index
    known_numbers: dict[int, Floats] = field(default_factory=dict)  # typed ones, among a column's text
    literals: dict[int, Flags] = field(default_factory=dict)  # JSON's numbers and booleans, among text
    first_cells: Sequence[str] = ()  # of the first rows of text, as evidence of the decimal mark
    preamble: str = ""  # a byte order mark and Excel's `sep=` line, to be written back
    mark: str | None = None  # the decimal mark, once the caller or a column has settled it
    is_from_rows: bool = False  # whether it is a request's `rows`, and not a file or a frame
    keeps_blank_rows: bool = False  # as rows whose cells are all missing

    @property
    def remedy(self) -> str:
        """What to do about a cell that cannot be read."""
        return "Mend it, or send null." if self.is_from_rows else "Mend it, or list it in `missing`."

    @lazy
    def names(self) -> list[str]:
        given = self.header or [""] * len(self.cells)
        return [spelling.as_typed(name) or f"column {number}" for number, name in enumerate(given, 1)]

    @lazy
    def is_blank(self) -> Flags:
        if self.keeps_blank_rows:
            return np.zeros(len(self.cells[0]), bool)
        return blank_rows([each for place, each in enumerate(self.cells) if place not in self.indexes])

    @lazy
    def rows(self) -> Ints:
        """Where the rows that are not blank are. Columns hold only these."""
        return np.flatnonzero(~self.is_blank)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, position: int) -> str:
        """Such as `Line 7`, for a position among all the rows."""
        if self.is_from_rows:
            return f"`rows[{position}]`"
        return f"Row {position + 1}" if self.first_line is None else f"Line {self.first_line + position}"

    def place_of(self, row: int) -> str:
        return self.place(int(self.rows[row]))

    def pointer(self, row: int, column: int | None = None) -> str:
        """The path in the request of a row or of a cell. Within a file there is none."""
        if not self.is_from_rows:
            return self.field
        key = "" if column is None or self.header is None else f"/{pointer_step(self.header[column])}"
        return f"{self.field}/{self.rows[row]}{key}"

    @property
    def field(self) -> str:
        """The request's field that held the table."""
        return "rows" if self.is_from_rows else "file"


def blank_rows(columns: list[Cells]) -> Flags:
    """Each column is looked at only in the rows that are blank so far, which are seldom any."""
    is_blank = np.ones(len(columns[0]), bool)
    for cells in columns:
        if not is_blank.any():
            break
        work.check()
        values = decoded(cells)
        values = values if is_blank.all() else values.filter(is_blank)
        is_empty = flags(pc.equal(trimmed(values), "")) if is_text(values.type) else False
        is_blank[is_blank.copy()] = flags(values.is_null()) | is_empty
    return is_blank


def spread(cells: Cells) -> Cells:
    """A sample of cells from first to last."""
    return cells.take(np.linspace(0, len(cells) - 1, min(len(cells), SAMPLED)).astype(np.int64))


@dataclass
class Column:
    """One column of a table, without its blank rows."""

    table: Table
    place: int

    @property
    def name(self) -> str:
        return self.table.names[self.place]

    @property
    def is_named(self) -> bool:
        return bool(self.table.header and self.table.header[self.place].strip())

    @property
    def values(self) -> Cells:
        work.check()
        values = decoded(self.table.cells[self.place])
        return values if len(values) == len(self.table) else values.take(self.table.rows)

    def text(self, values: Cells = None) -> Cells:
        """Trimmed, with null for a cell that is blank, `NA` or one of the caller's words for missing."""
        text = trimmed(as_text(self.values if values is None else values))
        if (pc.min(pc.binary_length(text)).as_py() or 0) <= len(spelling.NO_LABEL):
            text = without(text, flags(pc.or_(pc.equal(text, ""), pc.equal(text, spelling.NO_LABEL))))
        words = tuple(word.strip().lower() for word in self.table.missing)
        return without(text, among(text, words)) if words else text

    def _present(self, values: Cells) -> Cells:
        text = self.text(values)
        return without(text, among(text, NO_NUMBER)).drop_null()

    @lazy
    def kind(self) -> Kind:
        """As the file types it; or else judged from cells spread over the column."""
        values = self.values
        if values.null_count == len(values):
            return "empty"
        if is_number(values.type):
            return "numbers"
        if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
            return "dates"
        if len(sample := self._present(spread(values))) < SAMPLED / 10:
            sample = spread(self._present(values))
        if not len(sample):
            return "empty"
        if matches(sample, NUMBER_LIKE).mean() >= TELLING_SHARE:
            return "numbers"
        if among(sample, TRUE + FALSE).mean() > 1 - TELLING_SHARE:  # `no` is also a word and a country
            return "booleans"
        if matches(sample, DATE).mean() >= TELLING_SHARE:
            return "dates"
        return "categories" if 2 * len(sample.unique()) <= len(sample) else "text"

    @lazy
    def whole_numbers(self) -> Ints | None:
        """Every cell, if each is a whole number."""
        if self.kind == "numbers":
            values = self.values
            with suppress(pa.ArrowInvalid):
                values = values if is_number(values.type) else self.text(values)
                values[:100].cast(pa.int64())  # fail early, since Arrow goes on past a bad cell
                return None if values.null_count else np.asarray(values.cast(pa.int64()))
        return None

    @lazy
    def is_row_number(self) -> bool:
        """Counting up from 0 or 1 at the left edge; or distinct whole numbers under a name that says so."""
        name = spelling.key_of(self.table.header[self.place]) if self.table.header else None
        is_so_named = name is not None and re.fullmatch(spelling.ROW_NUMBER_NAME, name)
        if not (self.place == 0 or (is_so_named and name)) or (values := self.whole_numbers) is None:
            return False
        if is_so_named:
            return len(np.unique(values)) == len(values)
        return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())

    def labels(self, most_bytes: int) -> tuple[Ints, Cells]:
        """Each row's place among the distinct labels, or -1 if it is missing; and those labels."""
        text = self.text().combine_chunks()
        if (is_long := flags(pc.greater(pc.binary_length(text), min(most_bytes, 2**62)))).any():
            raise self.fault(is_long, f"is over the limit of {most_bytes:,} bytes.")
        coded = text.dictionary_encode()
        codes, distinct = np.asarray(coded.indices.fill_null(-1), np.int64), coded.dictionary
        if not pc.all(pc.string_is_ascii(distinct), min_count=0).as_py():
            merged = pa.array(map(spelling.as_typed, distinct.to_pylist())).dictionary_encode()
            codes, distinct = np.append(np.asarray(merged.indices, np.int64), -1)[codes], merged.dictionary
        return codes, distinct

    def fault(self, is_bad: Flags, advice: str) -> InputError:
        """An error about the first of these cells."""
        row = int(is_bad.argmax())
        cell = quoted((as_text(self.values[row : row + 1])[0].as_py() or "").strip())
        where = f"{self.table.place_of(row)}, column {quoted(self.name)}"
        return InputError(self.table.pointer(row, self.place), f"{where}: {cell} {advice}")
