"""Simulated rows in each format, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core import work
from stickbreaker.core.arrays import Ints, Matrix
from stickbreaker.core.draws import Draws
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.queries.simulation import Simulator
from stickbreaker.formats.arrow import END_OF_STREAM
from stickbreaker.formats.json_out import Deferred, Part, dumps
from stickbreaker.formats.replies import ARROW, CSV, NDJSON
from stickbreaker.formats.tables import json_text
from stickbreaker.formats.tables.decoding import Decoder
from stickbreaker.formats.tables.spelling import key_of
from stickbreaker.formats.tables.writing import distinct, written

RUN_BYTES = 2**22  # a usual block is one run, and one with long names or levels is several


@dataclass(frozen=True)
class SimulatedRows(Deferred):
    """Each block of `draws` has `cells` and `labels`. None is kept, unless the whole table is asked for."""

    draws: Draws
    decoders: list[Decoder]

    def __len__(self) -> int:
        return self.draws.count

    @property
    def simulator(self) -> Simulator:
        assert isinstance(self.draws.sampler, Simulator)
        return self.draws.sampler

    @lazy
    def names(self) -> list[str]:
        """The model's own, and then that of the labels."""
        own = [each.name for each in self.decoders]
        return [*own, distinct([*own, "cluster"], key=key_of)[-1]]

    @lazy
    def cell_bytes(self) -> int:
        """The most that the cells of one row take, with its label."""
        return 8 + sum(each.most_bytes + 1 for each in self.decoders)

    @lazy
    def key_bytes(self) -> int:
        """What the keys of one row take in JSON."""
        return len(dumps(self.names))

    @lazy
    def labelled(self) -> pa.Table:
        """All the rows, with their labels as the last column."""
        blocks = work.map(lambda number: self._table(*self.block(number)), self.draws.block_numbers)
        return pa.concat_tables(blocks or [self._empty])

    @lazy
    def whole(self) -> pa.Table:
        return self.labelled.remove_column(len(self.decoders))

    def as_arrow(self) -> pa.Table:
        return self.labelled

    def first(self, count: int) -> "SimulatedRows":
        return replace(self, draws=replace(self.draws, count=min(count, len(self))))

    def preview(self, count: int) -> list[dict[str, Any]]:
        return json_text.preview(self.first(count).labelled, self.draws.first)

    def block(self, number: int) -> tuple[Matrix, Ints]:
        block = self.draws.block(number)
        return np.asarray(block["cells"]), np.asarray(block["labels"])

    def runs(self) -> Iterator[Part]:
        return map(self._json, self.draws.block_numbers)

    def streamed(self, media_type: str) -> Iterator[Part]:
        """As NDJSON, Arrow or CSV: a part for each block."""
        write = {NDJSON: self._ndjson, ARROW: self._arrow, CSV: self._csv}[media_type]
        parts = map(write, self.draws.block_numbers)
        yield chain(self._opening(media_type), next(parts, ()))
        yield from parts
        if media_type == ARROW:
            yield iter([END_OF_STREAM])

    @property
    def _empty(self) -> pa.Table:
        return self._table(np.zeros((0, len(self.decoders))), np.zeros(0, np.int64))

    def _opening(self, media_type: str) -> Part:
        if media_type == ARROW:
            yield self._empty.schema.serialize()
        elif media_type == CSV:
            names = written(pa.chunked_array([self.names], pa.string()), ",", ".").to_pylist()
            yield f"{','.join(names)}\r\n".encode()

    def _table(self, cells: Matrix, labels: Ints) -> pa.Table:
        return pa.Table.from_arrays([*map(Decoder.array, self.decoders, cells.T), labels], self.names)

    def _cut(self, number: int, row_bytes: int) -> Iterator[tuple[Matrix, Ints]]:
        (cells, labels), step = self.block(number), max(1, RUN_BYTES // row_bytes)
        for start in range(0, len(labels), step):
            work.check()
            yield cells[start : start + step], labels[start : start + step]

    def _arrow(self, number: int) -> Part:
        for run in self._cut(number, self.cell_bytes):
            yield from (batch.serialize() for batch in self._table(*run).to_batches())

    def _json(self, number: int) -> Part:
        for index, (cells, _) in enumerate(self._cut(number, self.cell_bytes + self.key_bytes)):
            columns = map(Decoder.json, self.decoders, cells.T)
            yield from json_text.listed(json_text.objects(self.names[:-1], columns, ","), index)

    def _ndjson(self, number: int) -> Part:
        for cells, labels in self._cut(number, self.cell_bytes + self.key_bytes):
            columns = [*map(Decoder.json, self.decoders, cells.T), json_text.of_numbers(labels)]
            yield from json_text.end_to_end(json_text.objects(self.names, columns, "\n"))

    def _csv(self, number: int) -> Part:
        for cells, labels in self._cut(number, self.cell_bytes):
            last = json_text.joined(json_text.of_numbers(labels), "\r\n")
            columns = map(Decoder.csv, self.decoders, cells.T)
            yield from json_text.end_to_end(pc.binary_join_element_wise(*columns, last, ","))


@dataclass(frozen=True)
class SimulatedLabels(Deferred):
    """In JSON they follow all the rows. Each block is drawn again for them, so that none has to be held."""

    rows: SimulatedRows

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def whole(self) -> Ints:
        return np.asarray(self.rows.labelled.columns[-1].to_numpy())

    def preview(self, count: int) -> list[dict[str, Any]]:
        """They are shown beside the rows."""
        return []

    def runs(self) -> Iterator[Part]:
        return map(self._json, self.rows.draws.block_numbers)

    def _json(self, number: int) -> Part:
        yield dumps(self.rows.block(number)[1])[1:-1]
