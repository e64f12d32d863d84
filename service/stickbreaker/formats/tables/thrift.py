"""As much of Thrift's compact protocol as it takes to find the sizes in a Parquet file."""

from collections.abc import Mapping
from typing import Any

from stickbreaker.core import work

Path = tuple[int, ...]  # the numbers of the fields that lead to a value

INTEGER, BYTES, STRUCT = 6, 8, 12
_BOOLEANS, _INTEGERS, _LISTS = (1, 2), (4, 5, 6), (9, 10)
_WIDTHS = {3: 1, 7: 8}  # of a byte and of a double
_DEEPEST = 16


class Thrift:
    """A structure becomes a dictionary by field number. Only integers, lists and structures keep a value.

    Arrow reads a list's items as the type that it expects, whatever the list declares, and passes over a
    field of another type. `lists` and `types` have what it expects, so that no bytes can mean one thing here
    and another there.
    """

    def __init__(
        self, content: bytes, at: int, most_values: int, lists: Mapping[Path, int], types: Mapping[Path, int]
    ) -> None:
        self._content, self.at, self._n_left, self._lists = content, at, most_values, lists
        self._types = types

    def struct(self, path: Path = ()) -> dict[int, Any]:
        work.check()
        fields, number = dict[int, Any](), 0
        while byte := self._byte():
            number = number + (byte >> 4) if byte >> 4 else self._signed()
            if number in fields or not 0 < number < 2**15:
                raise ValueError("a field that is repeated or out of range")
            if self._types.get((*path, number), byte & 15) != byte & 15:
                raise ValueError("a field of the wrong type")
            fields[number] = None if byte & 15 in _BOOLEANS else self._value(byte & 15, (*path, number))
        return fields

    def _value(self, kind: int, path: Path) -> Any:
        self._n_left -= 1
        if self._n_left < 0 or len(path) > _DEEPEST:
            raise ValueError("too many values")
        if kind in _INTEGERS:
            return self._signed()
        if kind == STRUCT:
            return self.struct(path)
        if kind in _LISTS:
            length, kind = divmod(self._byte(), 16)
            length, kind = (
                self._unsigned() if length == 15 else length,
                INTEGER if kind in _INTEGERS else kind,
            )
            if length and self._lists.get(path, kind) != kind:
                raise ValueError("a list of the wrong type")
            return [self._value(kind, path) for _ in range(length)]
        width = self._unsigned() if kind == BYTES else 1 if kind in _BOOLEANS else _WIDTHS[kind]
        self.at += width
        return None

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
