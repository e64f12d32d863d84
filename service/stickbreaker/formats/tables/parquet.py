"""A Parquet file as a table.

Arrow unpacks each page into a buffer of the size in that page's own header, whatever the file's footer says,
and offers no limit on it. So the headers are added up first. The layout is that of parquet.thrift, in
Thrift's compact protocol.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stickbreaker.formats.tables.batches import gather, refusing_damage
from stickbreaker.formats.tables.room import WIDEST_CELL, Room
from stickbreaker.formats.tables.table import Table

BATCH_ROWS = 2**18
BATCH_BYTES = 2**25
PAGE_OVERHEAD = 256  # bytes that a page counts for, so that millions of empty ones are refused too
FOOTER_CELLS_PER_BYTE = 8  # three bytes of a footer can stand for a whole column's description
# The fields of a PageHeader.
_TYPE, _UNPACKED_SIZE, _PACKED_SIZE = 1, 2, 3
_DICTIONARY_PAGE = 2
_DETAILS = {0: (5, 2), _DICTIONARY_PAGE: (7, 2), 3: (8, 4)}  # by type: its own header, and the encoding in it
_DELTA_LENGTH, _DELTA = 6, 7  # encodings of text that Arrow cannot read as a dictionary


@dataclass
class _Text:
    """What the pages say of a column of text or bytes."""

    n_values: int = 0
    longest: int = 0  # a bound on any value that a page can repeat
    is_in_deltas: bool = False


def read_parquet(content: bytes, room: Room) -> Table:
    with refusing_damage("Parquet", TypeError, AttributeError):
        footer_bytes = int.from_bytes(content[-8:-4], "little")
        if not content.endswith(b"PAR1") or footer_bytes > len(content):
            raise ValueError("no footer")
        room.hold_cells(0, FOOTER_CELLS_PER_BYTE * footer_bytes, 0)
        plain = pq.ParquetFile(pa.BufferReader(content), thrift_container_size_limit=footer_bytes)
        footer = plain.metadata
        room.check_shape(footer.num_rows, footer.num_columns)
        texts = _measure_pages(content, footer, room)
        # Text stays a dictionary until it is measured. Where it cannot, few rows are read at a time.
        coded = [place for place, text in texts.items() if not text.is_in_deltas]
        file = pq.ParquetFile(
            pa.BufferReader(content), metadata=footer, read_dictionary=coded, pre_buffer=False
        )
        leaves = [leaf for field in file.schema_arrow for leaf in _leaves(field.type)]
        row_bytes = 1
        for place, text in texts.items():
            if text.is_in_deltas or not pa.types.is_dictionary(leaves[place]):
                is_in_lists = footer.schema.column(place).max_repetition_level  # one row may hold every value
                row_bytes += text.longest * (text.n_values if is_in_lists else 1)
        room.hold_text(row_bytes)
        step = max(1, min(BATCH_ROWS, BATCH_BYTES // row_bytes))
        batches = (
            batch
            for group in range(footer.num_row_groups)
            for batch in file.iter_batches(step, [group], use_threads=False)
        )
        table = gather(file.schema_arrow, batches, room)
        table.cells = list(map(_as_written, table.cells, plain.schema_arrow.types))
        return table


def _leaves(kind: pa.DataType) -> list[pa.DataType]:
    """The types of the Parquet columns that hold this one."""
    kind = getattr(kind, "storage_type", kind)
    return [leaf for place in range(kind.num_fields) for leaf in _leaves(kind.field(place).type)] or [kind]


def _as_written(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    is_plain = pa.types.is_dictionary(cells.type) and not pa.types.is_dictionary(kind)
    return cells.cast(cells.type.value_type) if is_plain else cells


def _measure_pages(content: bytes, footer: pq.FileMetaData, room: Room) -> dict[int, _Text]:
    """Refuse pages that would not fit, and describe each column of text."""
    n_bytes, n_values, n_entries, texts = 0, 0, 0, {}
    for place in range(footer.num_columns):
        column, text = footer.schema.column(place), _Text()
        if column.physical_type == "BYTE_ARRAY":
            texts[place] = text
        for group in map(footer.row_group, range(footer.num_row_groups)):
            for is_dictionary, size, count, encoding in _pages(content, group.column(place)):
                n_entries += count * is_dictionary
                n_values += count * (not is_dictionary)
                n_bytes += PAGE_OVERHEAD + max(size, count * column.length * (column.length > WIDEST_CELL))
                room.hold_binary(n_bytes, max(n_values, n_entries), 0)
                text.n_values += count
                text.is_in_deltas |= encoding in (_DELTA_LENGTH, _DELTA)
                text.longest = max(text.longest, size * (is_dictionary or encoding == _DELTA))
    return texts


def _pages(content: bytes, chunk: pq.ColumnChunkMetaData) -> Iterator[tuple[bool, int, int, int]]:
    """For each page that Arrow would read: whether it is a dictionary, its bytes, values and encoding."""
    start, n_seen = chunk.data_page_offset, 0
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < start:
        start = chunk.dictionary_page_offset
    while n_seen < chunk.num_values:
        thrift = _Thrift(content, start)
        header = thrift.struct()
        field, encoding_field = _DETAILS.get(header[_TYPE], (0, 0))
        details = header.get(field, {})
        count, size, packed_size = details.get(1, 0), header[_UNPACKED_SIZE], header[_PACKED_SIZE]
        if min(start, count, size, packed_size) < 0:
            raise ValueError("a negative size")
        is_dictionary = header[_TYPE] == _DICTIONARY_PAGE
        yield is_dictionary, max(size, packed_size), count, details.get(encoding_field, 0)
        start, n_seen = thrift.at + packed_size, n_seen + count * (not is_dictionary)


class _Thrift:
    """As much of the compact protocol as a page's header uses."""

    MOST_FIELDS = 64

    def __init__(self, content: bytes, at: int) -> None:
        self._content, self.at, self._n_fields = content, at, 0

    def struct(self) -> dict[int, Any]:
        fields, number = dict[int, Any](), 0
        while byte := self._byte():
            number = number + (byte >> 4) if byte >> 4 else self._signed()
            self._n_fields += 1
            if number in fields or not 0 < number < 2**15 or self._n_fields > self.MOST_FIELDS:
                raise ValueError("not a page's header")
            fields[number] = self._value(byte & 15)
        return fields

    def _value(self, kind: int) -> Any:
        if kind in (1, 2):  # a boolean, whose value is its type
            return None
        if kind in (5, 6):  # integers of 32 and 64 bits
            return self._signed()
        if kind == 8:  # bytes
            length = self._unsigned()
            self.at += length
            return None
        if kind == 12:
            return self.struct()
        raise ValueError("not a page's header")

    def _byte(self) -> int:
        self.at += 1
        return self._content[self.at - 1]

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            value |= ((byte := self._byte()) & 127) << shift
            if byte < 128:
                return value
        raise ValueError("a number that never ends")

    def _signed(self) -> int:
        value = self._unsigned()
        return (value >> 1) ^ -(value & 1)
