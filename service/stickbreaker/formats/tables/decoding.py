"""A mixture's cells, which are all floats, as the values that a caller knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.table import Level
from stickbreaker.formats.json_out import dumps
from stickbreaker.formats.tables import json_text
from stickbreaker.formats.tables.cells import Cells, spelled
from stickbreaker.formats.tables.coding import ValueType, as_moments, has_number_levels
from stickbreaker.formats.tables.writing import written
from stickbreaker.formats.text import STRIDE, spell_words

LARGEST_INTEGER = 2.0**63 - 1024  # the last float that fits in 64 bits
NUMBER_BYTES = 24  # the most that a number or a date takes as text


class Words:
    """A text for each level of a category."""

    def __init__(self, words: Iterable[str]) -> None:
        encoded = [word.encode() for word in words]
        self._starts = np.cumsum([0, *map(len, encoded)])
        self._text = np.frombuffer(b"".join([*encoded, bytes(STRIDE)]), np.uint8)
        self.longest = max(map(len, encoded), default=0)

    def at(self, places: Floats | Ints) -> Cells:
        step = 2**30 // (self.longest + 1)  # a chunk's offsets have 32 bits
        chunks = [self._chunk(places[start : start + step]) for start in range(0, len(places), step)]
        return pa.chunked_array(chunks, pa.string())

    def _chunk(self, places: Floats | Ints) -> pa.Array:
        ends = np.empty(len(places) + 1, np.int32)
        text = spell_words(self._text, self._starts, np.ascontiguousarray(places, np.float64), ends)
        return pa.StringArray.from_buffers(len(places), pa.py_buffer(ends), pa.py_buffer(text))


@dataclass(frozen=True)
class Decoder:
    """One column. No cell that it is given may be missing."""

    name: str
    type: ValueType
    levels: tuple[Level, ...] = ()

    @property
    def is_date(self) -> bool:
        return self.type in ("date", "timestamp")

    @lazy
    def is_words(self) -> bool:
        """Whether it is a category that Arrow holds as text, since its levels share no other type."""
        is_plain = has_number_levels(self.levels) or {type(level) for level in self.levels} == {bool}
        return self.type == "category" and not is_plain

    @property
    def most_bytes(self) -> int:
        """Of a cell, in any format."""
        return self._json_levels.longest + 4 if self.is_words else NUMBER_BYTES

    def value(self, cell: float) -> Level:
        """One cell, as JSON has it."""
        if self.type == "category":
            return self.levels[int(cell)]
        (value,) = self._plain(np.array([cell]))
        found: Level = str(value).removesuffix(".000") if self.is_date else value.item()
        return found

    def array(self, cells: Floats) -> Cells:
        if self.is_words:
            return self._text_levels.at(cells)
        return pa.chunked_array([pa.array(self._plain(cells))])

    def text(self, cells: Floats) -> Cells:
        if self.type == "category":
            return self._text_levels.at(cells)
        if not self.is_date:
            return json_text.of_numbers(self._plain(cells))
        text = self.array(cells).cast(pa.string())
        return (
            text
            if self.type == "date"
            else pc.replace_substring(pc.replace_substring(text, " ", "T"), ".000", "")
        )

    def json(self, cells: Floats) -> Cells:
        if self.type == "category":
            return self._json_levels.at(cells)
        return json_text.joined('"', self.text(cells), '"') if self.is_date else self.text(cells)

    def csv(self, cells: Floats) -> Cells:
        """As it stands between commas."""
        return self._csv_levels.at(cells) if self.is_words else self.text(cells)

    def _plain(self, cells: Floats) -> NDArray[Any]:
        if self.type == "category":
            return self._plain_levels[cells.astype(np.intp)]
        if self.type == "integer":
            return np.rint(cells).clip(-LARGEST_INTEGER, LARGEST_INTEGER).astype(np.int64)
        return as_moments(cells, "D" if self.type == "date" else "ms") if self.is_date else cells

    @lazy
    def _plain_levels(self) -> NDArray[Any]:
        return np.array(self.levels)

    @lazy
    def _text_levels(self) -> Words:
        return Words(map(spelled, self.levels))

    @lazy
    def _json_levels(self) -> Words:
        return Words(dumps(level).decode() for level in self.levels)

    @lazy
    def _csv_levels(self) -> Words:
        return Words(written(self.text(np.arange(float(len(self.levels)))), ",", ".").to_pylist())


def grouped(columns: Ints) -> dict[int, Ints]:
    """For each column that occurs, where it does."""
    order = np.argsort(columns.astype(np.min_scalar_type(columns.max(initial=0))), kind="stable")
    counts = np.bincount(columns)
    return {column: own for column, own in enumerate(np.split(order, counts.cumsum()[:-1])) if len(own)}


def json_of_cells(decoders: list[Decoder], columns: Ints, cells: Floats) -> Cells:
    """Cells of several columns, in their order. NaN is null."""
    present = np.flatnonzero(~np.isnan(cells))
    places, chunks, n_spelled = np.zeros(len(cells), np.int64), [pa.array(["null"])], 1
    for column, own in grouped(columns[present]).items():
        chunks += decoders[column].json(cells[present[own]]).chunks
        places[present[own]] = np.arange(n_spelled, n_spelled + len(own))
        n_spelled += len(own)
    return pa.chunked_array(chunks).take(places)
