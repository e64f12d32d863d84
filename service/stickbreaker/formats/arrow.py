"""Draws as an Arrow IPC stream: a schema, a record batch for each block, and an end marker."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stickbreaker.core.draws import Block, Lists
from stickbreaker.core.values import Values

END_OF_STREAM = b"\xff\xff\xff\xff\x00\x00\x00\x00"
PIECE_BYTES = 2**20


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


def encode(block: Block, *, with_schema: bool) -> Iterator[bytes]:
    batch = pa.RecordBatch.from_arrays([_column(column) for column in block.values()], list(block))
    if with_schema:
        yield batch.schema.serialize().to_pybytes()
    message = batch.serialize()
    del batch, block
    for start in range(0, message.size, PIECE_BYTES):
        yield message[start : start + PIECE_BYTES].to_pybytes()
