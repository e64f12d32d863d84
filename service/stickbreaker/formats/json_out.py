"""JSON straight from arrays, in pieces small enough that no call holds the GIL for long."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from stickbreaker.core.values import Values, width_of
from stickbreaker.formats.text import spell_labels

PIECE_NUMBERS = 2**16


@dataclass(frozen=True)
class Records:
    """A list of objects, held as one array for each key."""

    columns: dict[str, Values]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, rows: slice) -> "Records":
        return Records({name: column[rows] for name, column in self.columns.items()})


def _plain(value: Any) -> Any:
    """What orjson does not take as it is."""
    if isinstance(value, Records):
        rows = zip(*(column.tolist() for column in value.columns.values()), strict=True)
        return [dict(zip(value.columns, row, strict=False)) for row in rows]
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype == object else np.ascontiguousarray(value)
    return vars(value)  # a dataclass


def dumps(value: Any) -> bytes:
    return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS)


def _size(value: Any) -> float:
    """Roughly how many numbers a value is worth."""
    if isinstance(value, int | float | str):
        return 1
    if isinstance(value, np.ndarray):
        return len(value) * width_of(value[:: 1 + len(value) // 64]) if value.dtype == object else value.size
    if isinstance(value, Records):
        return 4 * len(value) * len(value.columns)
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, list) and value:
        return sum(map(_size, value)) if isinstance(value[0], dict) else len(value) * _size(value[0])
    return 1


def _items(some: Any) -> bytes:
    """A list without its brackets."""
    is_labels = isinstance(some, np.ndarray) and some.dtype == np.int32 and some.ndim == 1
    return (spell_labels(some).tobytes() if is_labels else b"") or dumps(some)[1:-1]


def pieces(value: Any) -> Iterator[bytes]:
    """The same bytes as `dumps`, a little at a time."""
    size = _size(value)
    if size <= PIECE_NUMBERS:
        yield dumps(value)
    elif isinstance(value, dict):
        for index, (key, item) in enumerate(value.items()):
            yield (b"," if index else b"{") + dumps(key) + b":"
            yield from pieces(item)
        yield b"}"
    elif isinstance(value, list) and isinstance(value[0], dict):
        for index, item in enumerate(value):
            yield b"," if index else b"["
            yield from pieces(item)
        yield b"]"
    else:
        length = max(1, int(len(value) * PIECE_NUMBERS / size))
        for start in range(0, len(value), length):
            yield b"," if start else b"["
            yield _items(value[start : start + length])
        yield b"]"
