"""A Parquet file as a table.

Arrow unpacks each page into a buffer of the size in that page's own header, whatever the file's footer says,
and offers no limit on it. So the headers are added up first. The layout is that of parquet.thrift, in
Thrift's compact protocol. The footer's chunks are read here too, since pyarrow's `RowGroupMetaData.column`
ends the process on some damaged ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stickbreaker.formats.tables.batches import gather, refusing_damage
from stickbreaker.formats.tables.room import WIDEST_CELL, Room
from stickbreaker.formats.tables.table import Table
from stickbreaker.formats.tables.thrift import BYTES, INTEGER, STRUCT, Path, Thrift

BATCH_ROWS = 2**18
BATCH_BYTES = 2**25
PAGE_OVERHEAD = 256  # bytes that a page counts for, so that millions of empty ones are refused too
FOOTER_CELLS_PER_BYTE = 8  # three bytes of a footer can stand for a whole column's description
MOST_HEADER_VALUES = 64
_ROW_GROUPS, _COLUMNS, _META = _CHUNK = 4, 1, 3  # the way from a FileMetaData to a ColumnMetaData
_N_VALUES, _DATA_START, _DICTIONARY_START = 5, 9, 11
_FOOTER_LISTS: dict[Path, int] = {
    **dict.fromkeys([(2,), (4,), (5,), (7,), (4, 1), (4, 4), (*_CHUNK, 8), (*_CHUNK, 13)], STRUCT),
    **dict.fromkeys([(*_CHUNK, 2), (*_CHUNK, 16, 2), (*_CHUNK, 16, 3), (*_CHUNK, 17, 2)], INTEGER),
    **dict.fromkeys([(*_CHUNK, 3), (4, 1, 8, 2, 1)], BYTES),
}
_FOOTER_TYPES: dict[Path, int] = {(*_CHUNK, _DICTIONARY_START): INTEGER}  # the one that may be absent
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
        if not content.endswith(b"PAR1") or footer_bytes > len(content) - 8:
            raise ValueError("no footer")
        room.hold_cells(0, FOOTER_CELLS_PER_BYTE * footer_bytes, 0)
        groups = Thrift(
            content, len(content) - 8 - footer_bytes, footer_bytes, _FOOTER_LISTS, _FOOTER_TYPES
        ).struct()[_ROW_GROUPS]
        plain = pq.ParquetFile(pa.BufferReader(content))
        footer = plain.metadata
        room.check_shape(footer.num_rows, footer.num_columns)
        texts = _measure_pages(content, footer, groups, room)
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


def _measure_pages(
    content: bytes, footer: pq.FileMetaData, groups: list[Any], room: Room
) -> dict[int, _Text]:
    """Refuse pages that would not fit, and describe each column of text."""
    n_bytes, n_values, n_entries, texts = 0, 0, 0, {}
    for place in range(footer.num_columns):
        column, text = footer.schema.column(place), _Text()
        if column.physical_type == "BYTE_ARRAY":
            texts[place] = text
        for group in groups:
            for is_dictionary, size, count, encoding in _pages(content, group[_COLUMNS][place][_META]):
                n_entries += count * is_dictionary
                n_values += count * (not is_dictionary)
                n_bytes += PAGE_OVERHEAD + max(size, count * column.length * (column.length > WIDEST_CELL))
                room.hold_binary(n_bytes, max(n_values, n_entries), 0)
                text.n_values += count
                text.is_in_deltas |= encoding in (_DELTA_LENGTH, _DELTA)
                text.longest = max(text.longest, size * (is_dictionary or encoding == _DELTA))
    return texts


def _pages(content: bytes, chunk: dict[int, Any]) -> Iterator[tuple[bool, int, int, int]]:
    """For each page that Arrow would read: whether it is a dictionary, its bytes, values and encoding."""
    start, n_seen = chunk[_DATA_START], 0
    if 0 < chunk.get(_DICTIONARY_START, 0) < start:
        start = chunk[_DICTIONARY_START]
    while n_seen < chunk[_N_VALUES]:
        thrift = Thrift(content, start, MOST_HEADER_VALUES, {}, {})
        header = thrift.struct()
        field, encoding_field = _DETAILS.get(header[_TYPE], (0, 0))
        details = header.get(field, {})
        count, size, packed_size = details.get(1, 0), header[_UNPACKED_SIZE], header[_PACKED_SIZE]
        if min(start, count, size, packed_size) < 0:
            raise ValueError("a negative size")
        is_dictionary = header[_TYPE] == _DICTIONARY_PAGE
        yield is_dictionary, max(size, packed_size), count, details.get(encoding_field, 0)
        start, n_seen = thrift.at + packed_size, n_seen + count * (not is_dictionary)
