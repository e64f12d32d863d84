"""Draws as an Arrow IPC stream: a schema, a record batch for each block, and an end marker."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stickbreaker.core.draws import Block, Lists
from stickbreaker.core.values import Values

END_OF_STREAM = b"\xff\xff\xff\xff\x00\x00\x00\x00"
PIECE_BYTES = 2**19


def _array(values: Values) -> pa.Array:
    if values.dtype == object:
        return pa.array(values, pa.string())
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    flat = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, buffer])
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _column(column: Lists | Values) -> pa.Array:
    if isinstance(column, Lists):
        return pa.ListArray.from_arrays(_array(column.offsets.astype(np.int32)), _array(column.values))
    return _array(column)


class _Pieces(list[pa.Buffer | bytes]):
    """A file that keeps what is written to it, so that no array is copied on the way."""

    closed = False
    write = list.append


def encode(block: Block, *, with_schema: bool) -> Iterator[bytes]:
    batch = pa.RecordBatch.from_arrays([_column(column) for column in block.values()], list(block))
    writer = pa.ipc.new_stream(written := _Pieces(), batch.schema)
    writer.write_batch(batch)
    skipped = 0 if with_schema else batch.schema.serialize().size  # every writer starts with the schema
    for piece in (memoryview(buffer) for buffer in written):
        for start in range(min(skipped, len(piece)), len(piece), PIECE_BYTES):
            yield piece[start : start + PIECE_BYTES]  # type: ignore[misc]
        skipped = max(0, skipped - len(piece))
