"""An Arrow stream or file (Feather) as a table.

Arrow unpacks each buffer into as many bytes as the buffer's own first eight say, and offers no limit on it.
So these are added up first. The layout is that of Message.fbs, as FlatBuffers.
"""

import struct
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from stickbreaker.core.arrays import Ints
from stickbreaker.formats.tables.batches import gather, refusing_damage
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.table import Table

FILE_START = b"ARROW1\0\0"
MESSAGE_OVERHEAD = 1024  # bytes that a message counts for, so that millions of empty ones are refused too
_HEADER = 2  # a field of a Message
_DATA = 1  # of a DictionaryBatch
_NODES, _BUFFERS, _COMPRESSION = 1, 2, 3  # of a RecordBatch
_OLD_COMPRESSION = b"ARROW:experimental_compression"  # before Arrow 1, a key of the metadata said so


def read_arrow(content: bytes, room: Room) -> Table:
    with refusing_damage("Arrow", struct.error, EOFError):
        options, is_file = pa.ipc.IpcReadOptions(use_threads=False), content.startswith(FILE_START)
        _measure(_listed_messages(content) if is_file else pa.ipc.MessageReader.open_stream(content), room)
        if not is_file:
            stream = pa.ipc.open_stream(content, options=options)
            return gather(stream.schema, stream, room)
        file = pa.ipc.open_file(content, options=options)
        return gather(file.schema, map(file.get_batch, range(file.num_record_batches)), room)


def _listed_messages(content: bytes) -> Iterator[pa.Message]:
    """A file's footer lists where its dictionaries and its batches are, in blocks of three numbers."""
    footer = content[-10 - _number("<i", content, len(content) - 10) : -10]
    for field in (2, 3):
        for start in _rows(footer, _follow(footer, 0), field, 3)[:, 0].tolist():
            yield pa.ipc.read_message(pa.py_buffer(content).slice(start))


def _measure(messages: Iterable[pa.Message], room: Room) -> None:
    n_bytes = n_cells = n_entries = n_rows = 0
    for message in messages:
        if message.type == "schema":
            continue
        meta, body = message.metadata.to_pybytes(), message.body or b""
        batch, is_dictionary = (
            _follow(meta, _field(meta, _follow(meta, 0), _HEADER)),
            message.type == "dictionary",
        )
        batch = _follow(meta, _field(meta, batch, _DATA)) if is_dictionary else batch
        is_packed = _field(meta, batch, _COMPRESSION) or _OLD_COMPRESSION in meta
        for start, size in _rows(meta, batch, _BUFFERS, 2).tolist():
            n_bytes += max(0, size, _number("<q", body, start) if is_packed and size else 0)
        lengths = [max(0, each) for each in _rows(meta, batch, _NODES, 2)[:, 0].tolist()]
        if is_dictionary:
            n_entries += sum(lengths)
        else:
            n_cells, n_rows = n_cells + sum(lengths), n_rows + sum(lengths[:1])
        n_bytes += MESSAGE_OVERHEAD + len(meta)
        room.check_shape(n_rows, 0)
        room.hold_binary(n_bytes, max(n_cells, n_entries), n_rows)


def _number(form: str, data: bytes, at: int) -> int:
    if at < 0:
        raise ValueError("a negative offset")
    return int(struct.unpack_from(form, data, at)[0])


def _follow(data: bytes, at: int) -> int:
    return at + _number("<I", data, at)


def _field(data: bytes, table: int, field: int) -> int:
    """Where a table's field is, or 0 if it is absent."""
    offsets = table - _number("<i", data, table)
    if 4 + 2 * field >= _number("<H", data, offsets):
        return 0
    return (offset := _number("<H", data, offsets + 4 + 2 * field)) and table + offset


def _rows(data: bytes, table: int, field: int, width: int) -> Ints:
    """A field that lists structures of `width` numbers of 64 bits."""
    if not (at := _field(data, table, field)):
        return np.zeros((0, width), np.int64)
    start = _follow(data, at)
    return np.frombuffer(data, "<i8", width * _number("<I", data, start), start + 4).reshape(-1, width)
