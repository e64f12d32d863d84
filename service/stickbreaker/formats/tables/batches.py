"""Arrow's record batches as a table: those of a data frame, and those that binary files are read into."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.cells import decoded, is_text
from stickbreaker.formats.tables.room import WIDEST_CELL, Room
from stickbreaker.formats.tables.source import Dialect, Frame
from stickbreaker.formats.tables.table import Table

_ONE_TYPE = "Give each column one type: make a mixed one text, with `astype(str)`, or put None for its words."


@contextmanager
def refusing_damage(form: str, *errors: type[BaseException]) -> Iterator[None]:
    """Whatever a library makes of a corrupt file becomes one plain refusal."""
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, OverflowError, RecursionError, *errors):
        raise InputError(
            "file", f"This cannot be read as {form}: it is damaged, cut short, or in another format."
        ) from None


def read_frame(frame: Frame, room: Room) -> Table:
    try:
        if len(getattr(frame, "shape", ())) == 1 or isinstance(frame, pa.ChunkedArray):  # a series
            name = getattr(frame, "name", None)
            table = pa.table([pa.chunked_array(frame)], [name if isinstance(name, str) else ""])
        else:
            table = pa.RecordBatchReader.from_stream(frame).read_all()
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InputError("file", f"This table has no Arrow form: {error}. {_ONE_TYPE}") from None
    return gather(table.schema, table.to_batches(), room)


def gather(schema: pa.Schema, batches: Iterable[pa.RecordBatch], room: Room) -> Table:
    """Hold the batches, as long as they would fit with every repeated value written out."""
    kept, n_rows, text_bytes, held_bytes = list[pa.RecordBatch](), 0, 0, 0
    room.check_shape(0, len(schema))
    for batch in batches:
        n_rows += len(batch)
        room.check_shape(n_rows, len(schema))
        room.hold_cells(text_bytes, n_rows * len(schema), n_rows)
        batch.validate(full=True)
        text_bytes += sum(map(_text_bytes, batch.columns))
        held_bytes += sum(map(_dictionary_bytes, batch.columns, kept[-1].columns)) if kept else 0
        room.hold_cells(text_bytes, n_rows * len(schema), n_rows)
        room.hold_binary(held_bytes, n_rows * len(schema), n_rows)
        kept.append(batch)
    columns = [_plain(each) for each in pa.Table.from_batches(kept, schema).columns]
    for cells in columns:  # a type that Arrow holds but cannot compute with is found out here
        decoded(cells[:1])
    index = "" if "index" in schema.names else "index"  # for one that pandas has not named
    names = [index if name.startswith("__index_level_") else name for name in schema.names]
    return Table(names, columns, Dialect(), indexes=_indexes(schema))


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without an extension's wrapping, and without views, which few of Arrow's functions take."""
    if cells.type in (pa.string_view(), pa.binary_view()):
        return decoded(cells)
    if not isinstance(cells.type, pa.BaseExtensionType):
        return cells
    if cells.type.extension_name == "arrow.uuid":
        return pa.chunked_array([[each and str(each) for each in cells.to_pylist()]], pa.string())
    return pa.chunked_array([each.storage for each in cells.chunks], cells.type.storage_type)


def _indexes(schema: pa.Schema) -> frozenset[int]:
    with suppress(ValueError, LookupError, TypeError):
        listed = list(json.loads((schema.metadata or {})[b"pandas"])["index_columns"])
        return frozenset(place for place, name in enumerate(schema.names) if name in listed)
    return frozenset()


def _dictionary_bytes(cells: pa.Array, before: pa.Array) -> int:
    """The size of a column's dictionary, unless it shares the one of the batch before."""
    if pa.types.is_dictionary(cells.type):
        now, then = (
            [part and part.address for part in each.dictionary.buffers()] for each in (cells, before)
        )
        return int(cells.dictionary.nbytes * (now != then))
    if pa.types.is_struct(cells.type):
        return sum(map(_dictionary_bytes, cells.flatten(), before.flatten()))
    return _dictionary_bytes(cells.values, before.values) if hasattr(cells, "values") else 0


def _text_bytes(cells: pa.Array) -> int:
    """At least the text in these cells once decoded, with a byte for each item of a list or object."""
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return _text_bytes(cells.storage)
    if pa.types.is_dictionary(kind) and _is_bytes(kind.value_type):
        return int(pc.sum(_lengths(cells.dictionary).take(cells.indices)).as_py() or 0)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        values = cells.dictionary if pa.types.is_dictionary(kind) else cells.values
        longest = pc.max(_lengths(values)).as_py() if _is_bytes(values.type) else _text_bytes(values)
        return len(cells) * (longest or 0)
    if _is_bytes(kind):
        return int(pc.sum(_lengths(cells)).as_py() or 0)
    if pa.types.is_fixed_size_binary(kind):
        return len(cells) * int(kind.byte_width if kind.byte_width > WIDEST_CELL else 0)
    if pa.types.is_struct(kind) or pa.types.is_union(kind):
        fields = [(kind.field(place).name, cells.field(place)) for place in range(kind.num_fields)]
        times = len(cells) if pa.types.is_union(kind) else 1  # its rows may all point at one value
        return sum(len(cells) * (1 + len(name)) + times * _text_bytes(each) for name, each in fields)
    if pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind):  # and so may these
        return len(cells) * (len(cells.values) + _text_bytes(cells.values))
    if pa.types.is_nested(kind):
        return len(cells.values) + _text_bytes(cells.values)
    return 0


def _is_bytes(kind: pa.DataType) -> bool:
    return is_text(kind) or kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _lengths(cells: pa.Array) -> pa.Array:
    if cells.type not in (pa.string_view(), pa.binary_view()):
        return pc.binary_length(cells)
    # A view is four numbers of 32 bits, and the first is its length.
    views = pa.Array.from_buffers(pa.int32(), 4 * (cells.offset + len(cells)), [None, cells.buffers()[1]])
    return pc.if_else(cells.is_valid(), views[4 * cells.offset :: 4], 0)
