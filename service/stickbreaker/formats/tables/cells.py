"""Operations on a whole column of cells, which are Arrow arrays."""

import base64
import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stickbreaker.core.arrays import Flags

Cells = Any  # a `pa.ChunkedArray`; Arrow has no type hints


def flags(booleans: Cells) -> Flags:
    return np.asarray(booleans.fill_null(False), bool)


def matches(cells: Cells, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(cells, pattern))


def among(cells: Cells, words: tuple[str, ...]) -> Flags:
    """Which cells are one of these lower-case words, in any case."""
    lower = pc.ascii_lower if all(map(str.isascii, words)) else pc.utf8_lower
    return flags(pc.is_in(lower(cells), pa.array(words, cells.type)))


def without(cells: Cells, is_missing: Flags) -> Cells:
    return pc.if_else(is_missing, None, cells) if is_missing.any() else cells


def bytes_of(cells: Cells) -> list[NDArray[np.int8]]:
    """A column's text, to be searched at once, which is far quicker than cell by cell."""
    found, offset = [], np.int64 if cells.type == pa.large_string() else np.int32
    for chunk in filter(len, cells.chunks):
        _, ends, text = chunk.buffers()
        start, stop = np.frombuffer(ends, offset, chunk.offset + len(chunk) + 1)[[chunk.offset, -1]]
        if stop > start:
            found.append(np.frombuffer(text, np.int8)[start:stop])
    return found


def may_have(cells: Cells, characters: str) -> bool:
    """False only if no cell has any of these ASCII characters."""
    return any((text == ord(each)).any() for text in bytes_of(cells) for each in characters)


def trimmed(cells: Cells) -> Cells:
    is_bare = all(text.min() > ord(" ") for text in bytes_of(cells))  # no space, and nothing beyond ASCII
    return cells if is_bare else pc.utf8_trim_whitespace(cells)


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def decoded(cells: Cells) -> Cells:
    """The values themselves, whatever encoding held them, with null for NaN."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        chunks = [decoded(pa.chunked_array([each.dictionary])).take(each.indices) for each in cells.chunks]
        return pa.chunked_array([part for each in chunks for part in each.chunks] or [pa.nulls(0)])
    if pa.types.is_run_end_encoded(kind):
        return decoded(pc.run_end_decode(cells))
    if pa.types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if pa.types.is_binary_view(kind):
        return cells.cast(pa.large_binary())
    if pa.types.is_floating(kind):
        cells = cells.cast(pa.float32()) if kind == pa.float16() else cells
        return without(cells, flags(pc.is_nan(cells)))
    return cells


def spelled(value: Any) -> str:
    """One value as a CSV file would have it."""
    if isinstance(value, bool | list | dict | tuple):
        return json.dumps(value, ensure_ascii=False, default=spelled)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return "" if value is None else repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_text(cells: Cells) -> Cells:
    """Decoded cells of any type as a CSV file would have them."""
    kind = cells.type
    if is_text(kind):
        return cells
    if pa.types.is_duration(kind):  # bare digits would pass for a number in no known unit
        return pc.binary_join_element_wise(cells.cast(pa.int64()).cast(pa.string()), kind.unit, " ")
    try:
        text = cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, objects, or bytes that are not text
        return pa.chunked_array([[_spelled_scalar(each) for each in cells]], pa.string())
    is_timed = pa.types.is_timestamp(kind) or pa.types.is_time(kind)
    return pc.replace_substring_regex(text, r"\.0+($|[-+Z])", r"\1") if is_timed else text


def _spelled_scalar(cell: pa.Scalar) -> str | None:
    try:
        return spelled(cell.as_py()) if cell.is_valid else None
    except (ValueError, OverflowError, KeyError, pa.ArrowException):  # such as a date after the year 9999
        return "#VALUE!"
