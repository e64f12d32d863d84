"""The caller's own table with its missing cells filled, as CSV, Arrow or JSON."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats
from stickbreaker.core.lazy import lazy
from stickbreaker.formats.json_out import Deferred, Part, dumps
from stickbreaker.formats.tables import json_text
from stickbreaker.formats.tables.cells import Cells, as_text, decoded, is_number, is_text
from stickbreaker.formats.tables.decoding import Decoder
from stickbreaker.formats.tables.styles import spelled_like
from stickbreaker.formats.tables.table import Column
from stickbreaker.formats.tables.writing import AnswerTable, runs_of


class Gaps(NamedTuple):
    """Which cells of one column are missing, and the mixture's cell for each of those."""

    decoder: Decoder
    is_missing: Flags
    cells: Floats


@dataclass(frozen=True)
class FilledTable(AnswerTable, Deferred):
    """`gaps` has each column that the model knows, by place. Those that the table lacked are in `added`."""

    gaps: Mapping[int, Gaps] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table.is_blank)

    @lazy
    def whole(self) -> pa.Table:
        return self.as_arrow()

    def preview(self, count: int) -> list[dict[str, Any]]:
        return json_text.preview(self.whole[:count])

    def runs(self) -> Iterator[Part]:
        yield self._json()

    def _typed(self, place: int) -> Cells:
        """A category of words stays text, even if they are yes and no."""
        is_words = place in self.gaps and self.gaps[place].decoder.is_words
        return self._filled(place, self.table.cells[place] if is_words else super()._typed(place), ".")

    def _as_written(self, place: int, mark: str) -> Cells:
        return self._filled(place, super()._as_written(place, mark), mark)

    def _filled(self, place: int, own: Cells, mark: str) -> Cells:
        work.check()
        if place not in self.gaps or not len(self.gaps[place].cells):
            return own
        (decoder, is_missing, cells), values = self.gaps[place], decoded(own)
        if is_missing.all():
            filled = decoder.array(cells)
        elif is_text(values.type):
            filled = _merged(
                values, is_missing, spelled_like(Column(self.table, place), decoder, cells, mark)
            )
        else:
            filled = _merged(values, is_missing, decoder.array(cells))
        return _as_dictionary(filled, own) if pa.types.is_dictionary(own.type) else filled

    def _json(self) -> Part:
        columns, literals = zip(*map(self._for_json, range(len(self.table.cells))), strict=True)
        every, names = [*columns, *self.added.values()], self.names
        for rows in runs_of(every, len(dumps(names))):
            texts = [json_text.of_cells(cells[rows]) for cells in every]
            for place, is_literal in enumerate(literals):
                if is_literal is not None:
                    texts[place] = pc.if_else(is_literal[rows], columns[place][rows], texts[place])
            yield from json_text.listed(json_text.objects(names, texts, ","), rows.start)

    def _for_json(self, place: int) -> tuple[Cells, Flags | None]:
        """A column, and which cells of its text take no quotes. Dates, and cells of `rows`, are as sent."""
        own, is_literal = self.table.cells[place], self.table.literals.get(place)
        if is_literal is None:
            is_kept = self.table.is_from_rows or (place in self.gaps and self.gaps[place].decoder.is_date)
            return self._filled(place, own, ".") if is_kept else self._typed(place), None
        if place not in self.gaps:
            return own, is_literal
        (decoder, is_missing, cells), is_literal = self.gaps[place], is_literal.copy()
        is_literal[is_missing] = True
        return _merged(own, is_missing, decoder.json(cells)), is_literal


def _merged(own: Cells, is_missing: Flags, new: Cells) -> Cells:
    own, new = _alike(own, new)
    return pa.chunked_array([pc.replace_with_mask(own.combine_chunks(), is_missing, new.combine_chunks())])


def _alike(own: Cells, new: Cells) -> tuple[Cells, Cells]:
    """Both in the column's own type, if that holds the new cells; or else in a wider one, or as text."""
    kind = own.type
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if is_text(kind):
            return own, new.cast(kind)
        if pa.types.is_timestamp(kind) and not is_text(new.type):
            moments = new.cast(pa.timestamp("ms"))
            return own, (pc.round_temporal(moments, unit="second") if kind.unit == "s" else moments).cast(
                kind
            )
        if pa.types.is_decimal(kind) and is_number(new.type):
            return own, new.cast(pa.float64()).cast(kind)
        if pa.types.is_floating(kind) and is_number(new.type):
            if pc.all(pc.is_finite(narrowed := new.cast(kind, safe=False))).as_py():
                return own, narrowed
        elif (cast := new.cast(kind)).cast(new.type).equals(new):
            return own, cast
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if pa.types.is_temporal(new.type):
            return own.cast(wider := pa.timestamp("us")), new.cast(wider)
        if is_number(new.type):
            return own.cast(pa.float64()), new.cast(pa.float64())
    return as_text(own).cast(pa.large_string()), as_text(new).cast(pa.large_string())


def _as_dictionary(filled: Cells, own: Cells) -> Cells:
    """A categorical keeps its categories and their order. New ones follow."""
    known = [decoded(pa.chunked_array([each.dictionary])) for each in own.chunks]
    chunks = [chunk for each in (*known, filled) if each.type == filled.type for chunk in each.chunks]
    levels = pc.unique(pa.chunked_array(chunks)).drop_null()
    places = pc.index_in(filled, levels).combine_chunks()
    with suppress(pa.ArrowInvalid):
        places = places.cast(own.type.index_type)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(places, levels, ordered=own.type.ordered)])
