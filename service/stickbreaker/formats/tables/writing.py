"""The caller's own rows and columns with an answer added, as CSV or as Arrow."""

import codecs
import io
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.formats.tables.cells import Cells, as_text, decoded, is_number, is_text, matches, may_have
from stickbreaker.formats.tables.numbers import decimal_mark
from stickbreaker.formats.tables.reader import Reader
from stickbreaker.formats.tables.separators import NO_SEPARATOR, escaped, given_separator
from stickbreaker.formats.tables.source import Dialect, Options
from stickbreaker.formats.tables.spelling import NUMBER_LIKE, key_of
from stickbreaker.formats.tables.table import Column, Table
from stickbreaker.formats.tables.text import BOM, codec_of
from stickbreaker.formats.tables.typed import typed

PIECE_BYTES = 2**20
CELL_BYTES = 12  # about what a number takes
_FORMULA = "^(?:[\t\r]|[\\s\u00a0\u3000]*[-+=@\uff0d\uff0b\uff1d\uff20])"
_HARMLESS = f"^[-+]$|^ *{NUMBER_LIKE[1:]}"


@dataclass(frozen=True)
class AnswerTable:
    """`added` has an entry for each row of the table, blank ones too. NaN and None are empty cells."""

    table: Table
    added: Mapping[str, NDArray[Any] | Cells]
    options: Options
    used: Sequence[str] = ()  # the columns that were read as numbers or dates

    @classmethod
    def of_file(cls, file: Reader, added: Mapping[str, NDArray[Any]]) -> "AnswerTable":
        used = [name for name in file.source.columns if name not in file.categories]
        return cls(file.table, added, file.options, used)

    @classmethod
    def of_matrix(cls, data: Floats, names: list[str], added: Mapping[str, NDArray[Any]]) -> "AnswerTable":
        return cls(Table(names, [_cells(column) for column in data.T], Dialect()), added, Options())

    @property
    def names(self) -> list[str]:
        """Distinct names for the caller's columns, and then for the added ones."""
        table = self.table
        given = table.header or [""] * len(table.cells)
        names = distinct(
            [name if name.strip() else made for name, made in zip(given, table.names, strict=True)], key=str
        )
        return [*names, *self._added_names(names)]

    def as_arrow(self) -> pa.Table:
        """Text is untouched. The numbers, booleans and dates of a CSV file have their types."""
        own = map(self._typed, range(len(self.table.cells)))
        return pa.table([*own, *map(_cells, self.added.values())], self.names)

    def as_arrow_stream(self) -> Iterator[bytes]:
        """An Arrow IPC stream."""
        table, sink = self.as_arrow(), io.BytesIO()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            for rows in runs_of(table.columns):
                writer.write_table(table[rows])
                yield from _drained(sink)
        yield from _drained(sink)

    def as_csv(self) -> Iterator[bytes]:
        """In the file's own dialect. For other formats, the caller's options choose one."""
        table, mark = self.table, decimal_mark(self.table)
        separator = given_separator(Options(table.dialect.separator or self.options.separator))
        if separator is None or separator == NO_SEPARATOR:
            separator = ";" if mark == "," else ","
        if self.options.decimal is None and table.dialect.separator is None:
            mark = "," if separator == ";" else mark
        codec = codec_of(self.options.encoding)
        has_own_mark = bool(codecs.encode("", codec)) or not codec.startswith("utf")
        encoder = codecs.getincrementalencoder(codec)("replace")
        head = table.preamble.removeprefix(BOM) if has_own_mark else table.preamble
        if table.header is not None:
            names = pa.chunked_array([[*table.header, *self._added_names(table.names)]], pa.string())
            head += separator.join(written(names, separator, mark).to_pylist()) + "\r\n"
        yield encoder.encode(head)
        own = [self._as_written(place, mark) for place in range(len(table.cells))]
        columns = [*own, *map(_cells, self.added.values())]
        for rows in runs_of(columns):
            cells = [written(each[rows], separator, mark).cast(pa.string()) for each in columns]
            lines = pc.binary_join_element_wise(*cells, separator).to_pylist()
            yield encoder.encode("\r\n".join(lines) + "\r\n")

    def _typed(self, place: int) -> Cells:
        """On a copy of the table, so that no column settles the decimal mark for another."""
        return typed(Column(copy(self.table), place), is_used=self.table.names[place] in self.used)

    def _as_written(self, place: int, mark: str) -> Cells:
        """The typed numbers among a column's text were spelled with a point."""
        cells, known = self.table.cells[place], self.table.known_numbers.get(place)
        if known is None or mark == ".":
            return cells
        return pc.if_else(np.isnan(known[: len(cells)]), cells, pc.replace_substring(cells, ".", mark))

    def _added_names(self, own: list[str]) -> list[str]:
        return distinct([*own, *self.added], key=key_of)[len(own) :]


def distinct(names: list[str], key: Any) -> list[str]:
    """A name that was used already becomes `name_2`, or the next such that is free."""
    taken, reserved, found = dict[str, int](), set(map(key, names)), []
    for name in names:
        free = name
        while key(free) in taken or (free != name and key(free) in reserved):
            taken[key(name)] += 1
            free = f"{name}_{taken[key(name)]}"
        taken[key(free)] = 1
        found.append(free)
    return found


def _cells(values: NDArray[Any] | Cells) -> Cells:
    if isinstance(values, np.ndarray):
        return pa.chunked_array([pa.array(values, from_pandas=True)])  # which makes NaN null
    return values


def runs_of(columns: list[Cells], more_bytes: int = 0) -> Iterator[slice]:
    """Runs of rows of about `PIECE_BYTES` each, if a row takes `more_bytes` besides its cells."""
    sizes = np.full(len(columns[0]), CELL_BYTES * len(columns) + more_bytes)
    for cells in columns:
        work.check()
        if is_text((values := decoded(cells)).type):
            sizes += np.asarray(pc.binary_length(values).fill_null(0))
        elif pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
            sizes += values.nbytes // len(sizes)
    return runs_by_size(sizes)


def runs_by_size(sizes: Ints) -> Iterator[slice]:
    """Runs of about `PIECE_BYTES` each, of items that have these sizes."""
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // PIECE_BYTES, prepend=-1)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(sizes)], strict=True):
        work.check()
        yield slice(start, stop)


def _drained(sink: io.BytesIO) -> Iterator[bytes]:
    content = sink.getvalue()
    sink.seek(0)
    sink.truncate()
    return (content[start : start + PIECE_BYTES] for start in range(0, len(content), PIECE_BYTES))


def written(cells: Cells, separator: str, mark: str) -> Cells:
    """Cells as they stand between separators."""
    values = decoded(cells)
    text = as_text(values).fill_null("")
    if is_number(values.type):
        text = text if mark == "." else pc.replace_substring(text, ".", mark)
        if separator != mark:
            return text
    else:
        text = _inert(text, separator)
    # Any usual separator is quoted, since a spreadsheet may be set to split at several.
    others = "" if mark == "," != separator else ","
    if not (is_quoted := matches(text, f'["\r\n\t;{others}{escaped(separator)}]')).any():
        return text
    doubled = pc.replace_substring(text, '"', '""').cast(pa.string())
    return pc.if_else(is_quoted, pc.binary_join_element_wise('"', doubled, '"', ""), text)


def _inert(text: Cells, separator: str) -> Cells:
    """An apostrophe goes before what a spreadsheet would run, as OWASP advises against CSV injection."""
    if (is_formula := matches(text, _FORMULA)).any():
        is_formula = is_formula & ~matches(text, _HARMLESS)
        text = pc.if_else(is_formula, pc.binary_replace_slice(text, 0, 0, "'"), text)
    # In another locale a spreadsheet splits at another separator, and may not see the quotes as quotes.
    breaks = ",;\t\r\n".replace(separator, "")
    if may_have(text, breaks):
        text = pc.replace_substring_regex(text, f'([{breaks}][ "]*)(=|[-+@][^ {breaks}]*[(|!])', r"\1'\2")
    return text
