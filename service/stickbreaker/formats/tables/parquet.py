"""A Parquet file as a table.

Arrow unpacks each page into a buffer of the size in that page's own header, whatever the file's footer says,
and offers no limit on it. So the headers are added up first. The layout is that of parquet.thrift, in
Thrift's compact protocol.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stickbreaker.formats.tables.batches import gather, refusing_damage
from stickbreaker.formats.tables.room import WIDEST_CELL, Room
from stickbreaker.formats.tables.table import Table

BATCH_ROWS = 2**18
BATCH_BYTES = 2**25
PAGE_OVERHEAD = 256  # bytes that a page counts for, so that millions of empty ones are refused too
# The fields of a PageHeader.
_TYPE, _UNPACKED_SIZE, _PACKED_SIZE = 1, 2, 3
_DICTIONARY_PAGE = 2
_DETAILS = {0: (5, 2), _DICTIONARY_PAGE: (7, 2), 3: (8, 4)}  # by type: its own header, and the encoding in it
_DELTA_LENGTH, _DELTA = 6, 7  # encodings of text that Arrow cannot read as a dictionary


def read_parquet(content: bytes, room: Room) -> Table:
    with refusing_damage("Parquet", TypeError):
        footer = pq.read_metadata(pa.BufferReader(content))
        room.check_shape(footer.num_rows, footer.num_columns)
        longest_deltas = _measure_pages(content, footer, room)
        columns = [footer.schema.column(place) for place in range(footer.num_columns)]
        # Text stays a dictionary until it is measured. Where it cannot, few rows are read at a time.
        coded = [
            place
            for place, column in enumerate(columns)
            if column.physical_type == "BYTE_ARRAY" and place not in longest_deltas
        ]
        file = pq.ParquetFile(
            pa.BufferReader(content),
            metadata=footer,
            read_dictionary=coded,
            pre_buffer=False,
            arrow_extensions_enabled=False,
        )
        step = max(1, min(BATCH_ROWS, BATCH_BYTES // (1 + sum(longest_deltas.values()))))
        batches = (
            batch
            for group in range(footer.num_row_groups)
            for batch in file.iter_batches(step, [group], use_threads=False)
        )
        table = gather(file.schema_arrow, batches, room)
        own = pq.ParquetFile(pa.BufferReader(content), metadata=footer).schema_arrow
        table.cells = [_as_written(cells, field.type) for cells, field in zip(table.cells, own, strict=True)]
        return table


def _as_written(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if kind == pa.uuid():
        return pa.chunked_array([[each and str(each) for each in cells.cast(kind).to_pylist()]], pa.string())
    is_plain = pa.types.is_dictionary(cells.type) and not pa.types.is_dictionary(kind)
    return cells.cast(cells.type.value_type) if is_plain else cells


def _measure_pages(content: bytes, footer: pq.FileMetaData, room: Room) -> dict[int, int]:
    """Refuse pages that would not fit. Gives a bound on one row of each column whose text is in deltas."""
    n_bytes, n_values, n_entries, longest_deltas = 0, 0, 0, dict[int, int]()
    for place in range(footer.num_columns):
        column, values_before, longest, is_in_deltas = footer.schema.column(place), n_values, 0, False
        for group in range(footer.num_row_groups):
            for is_dictionary, size, count, encoding in _pages(
                content, footer.row_group(group).column(place)
            ):
                n_entries, n_values = (
                    n_entries + count * is_dictionary,
                    n_values + count * (not is_dictionary),
                )
                n_bytes += PAGE_OVERHEAD + max(size, count * column.length * (column.length > WIDEST_CELL))
                room.hold_binary(n_bytes, max(n_values, n_entries), 0)
                is_in_deltas |= encoding in (_DELTA_LENGTH, _DELTA)
                if is_dictionary or encoding == _DELTA:  # each of its values may be as long as the page
                    longest = max(longest, size)
        if is_in_deltas and column.physical_type == "BYTE_ARRAY":
            longest_deltas[place] = longest
            if column.max_repetition_level:  # one row may be a list of every value
                n_bytes += (n_values - values_before) * longest
                room.hold_binary(n_bytes, max(n_values, n_entries), 0)
    return longest_deltas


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
