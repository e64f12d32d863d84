"""Draws as an Arrow IPC stream: a schema, a record batch for each block, and an end marker."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stickbreaker.core import work
from stickbreaker.core.draws import Block, Lists
from stickbreaker.core.errors import OverLimitError
from stickbreaker.core.values import Values

END_OF_STREAM = b"\xff\xff\xff\xff\x00\x00\x00\x00"
PIECE_BYTES = 2**19
MOST_TEXT_BYTES = 2**31 - 1  # a string array's offsets have 32 bits


class _Text:
    """Strings that are turned into UTF-8 a run at a time, since one draw can repeat a long one to gigabytes.

    The writer is handed `array`, whose bytes are zeros that nothing ever touches, so they take no memory.
    """

    def __init__(self, strings: Values) -> None:
        self._runs = list(_runs(strings))
        self._first = _utf8(self._runs[0])
        offsets, size = [np.zeros(1, np.int32)], 0
        for run in self._encoded():
            ends = np.frombuffer(run.buffers()[1], np.int32)[1 : len(run) + 1]
            if size + int(ends[-1]) > MOST_TEXT_BYTES:
                raise OverLimitError("", "Arrow holds at most 2 GiB of text in one draw. Ask for NDJSON.")
            offsets.append(size + ends)
            size += int(ends[-1])
        self.stand_in = pa.py_buffer(np.zeros(size, np.uint8))
        self.array = pa.StringArray.from_buffers(
            len(strings), pa.py_buffer(np.concatenate(offsets)), self.stand_in
        )

    def _encoded(self) -> Iterator[pa.Array]:
        yield self._first
        yield from map(_utf8, self._runs[1:])

    def __iter__(self) -> Iterator[pa.Buffer]:
        return (run.buffers()[2] for run in self._encoded())


def _runs(strings: Values) -> Iterator[Values]:
    """Runs of at most a million characters or so."""
    if len(strings) > 1 and (len(strings) > 2**16 or sum(map(len, strings)) > 2**20):
        for half in np.array_split(strings, 2):
            yield from _runs(half)
    else:
        work.check()
        yield strings


def _utf8(strings: Values) -> pa.Array:
    work.check()
    return pa.array(strings, pa.string())


def _numbers(values: Values) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    flat = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, buffer])
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


class _Pieces(list[pa.Buffer | bytes]):
    """A file that keeps what is written to it, so that no array is copied on the way."""

    closed = False
    write = list.append


def encode(block: Block, *, with_schema: bool) -> Iterator[bytes]:
    texts: dict[int, _Text] = {}  # by the address of what stands in for each

    def array(column: Lists | Values) -> pa.Array:
        if isinstance(column, Lists):
            return pa.ListArray.from_arrays(_numbers(column.offsets.astype(np.int32)), array(column.values))
        if column.dtype != object:
            return _numbers(column)
        text = _Text(column)
        texts[text.stand_in.address] = text
        return text.array

    batch = pa.RecordBatch.from_arrays([array(column) for column in block.values()], list(block))
    writer = pa.ipc.new_stream(written := _Pieces(), batch.schema)
    writer.write_batch(batch)
    skipped = 0 if with_schema else batch.schema.serialize().size  # every writer starts with the schema
    for buffer in written:
        for run in texts.pop(getattr(buffer, "address", 0), [buffer]):
            piece = memoryview(run)
            for start in range(min(skipped, len(piece)), len(piece), PIECE_BYTES):
                yield piece[start : start + PIECE_BYTES]  # type: ignore[misc]
            skipped = max(0, skipped - len(piece))
    assert not any(text.stand_in.size for text in texts.values()), "the writer copied a buffer"
