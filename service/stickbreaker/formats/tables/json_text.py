"""Whole columns of cells as JSON, and those as objects."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stickbreaker.formats.json_out import dumps
from stickbreaker.formats.tables.cells import Cells, as_text, bytes_of, decoded, is_number

_ESCAPES = {code: orjson.dumps(chr(code))[1:-1].decode() for code in (*b'\\"', *range(32))}


def of_numbers(numbers: NDArray[Any]) -> Cells:
    """orjson spells numbers several times as fast as Arrow does. NaN and infinity are null."""
    if not len(numbers):
        return pa.chunked_array([], pa.string())
    return pa.chunked_array([pc.split_pattern(pa.array([dumps(numbers)[1:-1]], pa.string()), ",").values])


def of_cells(cells: Cells) -> Cells:
    """Cells of any type. One that JSON has no type for is the text that a CSV file would have."""
    values = decoded(cells)
    if pa.types.is_floating(values.type):
        return of_numbers(values.to_numpy())
    text = as_text(values).cast(pa.string())
    if pa.types.is_nested(values.type):
        text = pa.chunked_array([[each and _strict(each) for each in text.to_pylist()]], pa.string())
    elif not (is_number(values.type) or pa.types.is_boolean(values.type)):
        text = in_quotes(pc.replace_substring(text, " ", "T") if pa.types.is_timestamp(values.type) else text)
    return text.fill_null("null")


def _strict(spelled: str) -> str:
    """With null for NaN and infinity."""
    if spelled[0] not in "[{":
        return "null"
    return orjson.dumps(json.loads(spelled)).decode()


def in_quotes(text: Cells) -> Cells:
    present = set[int]()
    for each in bytes_of(text):
        codes = each.view(np.uint8)
        present.update(np.unique(codes[(codes < 32) | (codes == ord('"')) | (codes == ord("\\"))]).tolist())
    for code, escape in _ESCAPES.items():
        if code in present:
            text = pc.replace_substring(text, chr(code), escape)
    return joined('"', text, '"')


def joined(*parts: Cells | str) -> Cells:
    """Each row's parts, end to end."""
    return pc.binary_join_element_wise(*parts, "")


def key(name: str) -> str:
    return f"{dumps(name).decode()}:"


def objects(names: Sequence[str], columns: Iterable[Cells], ending: str = "") -> Cells:
    """An object for each row, from columns that are JSON already."""
    keys = [("," if place else "{") + key(name) for place, name in enumerate(names)]
    return joined(*(part for pair in zip(keys, columns, strict=True) for part in pair), "}" + ending)


def in_lists(items: Cells, offsets: NDArray[Any]) -> Cells:
    """For each i, the items from `offsets[i]` to before `offsets[i + 1]`, with commas between."""
    lists = pa.ListArray.from_arrays(offsets.astype(np.int32), items.combine_chunks())
    return pa.chunked_array([pc.binary_join(lists, ",")])


def end_to_end(text: Cells, *, less: int = 0) -> Iterator[bytes]:
    """The bytes of all the cells, but for the last `less`."""
    *pieces, last = bytes_of(text)
    yield from (piece.data for piece in (*pieces, last[: len(last) - less]))  # type: ignore[misc]


def listed(items: Cells, start: int) -> Iterator[bytes]:
    """A run of a list, from items that each end in a comma. `start` is 0 for the first run."""
    yield b"," * (start > 0)
    yield from end_to_end(items, less=1)


def preview(table: pa.Table, first: int = 0) -> list[dict[str, Any]]:
    """A few rows as plain values, each after its number."""
    columns = [map(orjson.loads, of_cells(each).to_pylist()) for each in table.columns]
    rows = enumerate(zip(*columns, strict=True), first)
    return [{"": str(number), **dict(zip(table.column_names, row, strict=True))} for number, row in rows]
