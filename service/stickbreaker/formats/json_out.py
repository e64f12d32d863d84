"""JSON straight from arrays, in pieces small enough that no call holds the GIL for long."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar, overload

import numpy as np
import orjson

from stickbreaker.core.values import Values
from stickbreaker.formats.text import spell_labels

Item = TypeVar("Item")
Part = Iterator[bytes]  # a lazy run of bytes that any thread may compute

PIECE_NUMBERS = 2**16
_NUMBERS = int | float | np.generic


@dataclass(frozen=True, repr=False)
class Records(Sequence[Item]):
    """A list of objects, held as one array for each of their fields."""

    columns: dict[str, Values]
    item: type[Item]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @overload
    def __getitem__(self, rows: int) -> Item: ...
    @overload
    def __getitem__(self, rows: slice) -> "Records[Item]": ...
    def __getitem__(self, rows: int | slice) -> "Item | Records[Item]":
        if isinstance(rows, slice):
            return Records({name: column[rows] for name, column in self.columns.items()}, self.item)
        row = range(len(self))[rows]
        return self.item(**{name: column.item(row) for name, column in self.columns.items()})

    def __repr__(self) -> str:
        return f"<{len(self):,} of {self.item.__name__}>"


class BulkList(ABC):
    """A list that writes its own JSON, many items at a time."""

    @abstractmethod
    def runs(self) -> Iterator[Part]:
        """Each is some items, at least one, with commas between. Only reading a run does any work."""

    def parts(self) -> Iterator[Part]:
        """The whole list."""
        runs = self.runs()
        last = chain([b"["], next(runs, ()))
        for run in runs:
            yield last
            last = chain([b","], run)
        yield chain(last, [b"]"])


class Previewed(BulkList):
    """A long list that chooses what a person is shown of it."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def preview(self, count: int) -> list[dict[str, Any]]:
        """Up to `count` lines of a table, each from heading to plain value. The first cell names its line."""


class Deferred(Previewed):
    """A reply's field that is written out a run at a time, and is made whole only for Python."""

    @property
    @abstractmethod
    def whole(self) -> Any:
        """What Python gets."""


def _plain(value: Any) -> Any:
    """What orjson does not take as it is."""
    if isinstance(value, BulkList):
        return orjson.Fragment(b"".join(pieces(value)))
    if isinstance(value, Records):
        rows = zip(*(column.tolist() for column in value.columns.values()), strict=True)
        return [dict(zip(value.columns, row, strict=False)) for row in rows]
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype == object else np.ascontiguousarray(value)
    return _fields(value)


def dumps(value: Any) -> bytes:
    return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS)


def _size(value: Any) -> float:
    """Roughly how many numbers a value is worth; or, for one that is plainly over a piece, at least that."""
    if value is None or isinstance(value, _NUMBERS):
        return 1
    if isinstance(value, np.ndarray):
        if value.dtype != object:
            return value.size
        return 4 * len(value) if len(value) > PIECE_NUMBERS / 4 else len(value) + sum(map(len, value)) / 16
    if isinstance(value, str):
        return 1 + len(value) / 16
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    if isinstance(value, BulkList):
        return math.inf
    if isinstance(value, Records):
        return 4 * _size(value.columns)
    return sum(map(_size, _fields(value).values()))


def _fields(value: Any) -> dict[str, Any]:
    """Of a mapping, a dataclass or a Pydantic model; without what either of those has cached."""
    if isinstance(value, dict):
        return value
    names = getattr(value, "__dataclass_fields__", None) or type(value).model_fields
    return {name: getattr(value, name) for name in names}


def _items(items: Values | Records[Any]) -> Iterator[bytes]:
    """A list without its brackets. Each part is measured again, since its strings may be the long ones."""
    if (size := _size(items)) > PIECE_NUMBERS and len(items) > 1:
        length = max(1, int(len(items) * PIECE_NUMBERS / size))
        for start in range(0, len(items), length):
            yield b"," * (start > 0)
            yield from _items(items[start : start + length])
    elif isinstance(items, np.ndarray) and items.dtype == np.int32 and items.ndim == 1:
        yield spell_labels(items).tobytes() or dumps(items)[1:-1]
    else:
        yield dumps(items)[1:-1]


def pieces(value: Any) -> Iterator[bytes]:
    """The same bytes as `dumps`, a little at a time."""
    if isinstance(value, str) or _size(value) <= PIECE_NUMBERS:
        yield dumps(value)
    elif isinstance(value, BulkList):
        yield from chain.from_iterable(value.parts())
    elif isinstance(value, np.ndarray | Records):
        yield b"["
        yield from _items(value)
        yield b"]"
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield b"," if index else b"["
            yield from pieces(item)
        yield b"]"
    else:
        for index, (key, item) in enumerate(_fields(value).items()):
            yield (b"," if index else b"{") + dumps(key) + b":"
            yield from pieces(item)
        yield b"}"
