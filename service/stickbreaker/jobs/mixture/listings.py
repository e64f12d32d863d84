"""The long lists of a mixture's replies. They are held as arrays, and are written as JSON in bulk."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.imputation import Imputed
from stickbreaker.core.mixture.queries.reasons import Reasons
from stickbreaker.core.mixture.segments.wording import level_text
from stickbreaker.formats.json_out import BulkList, Part, Previewed, dumps, pieces
from stickbreaker.formats.tables import json_text
from stickbreaker.formats.tables.cells import Cells
from stickbreaker.formats.tables.decoding import Decoder, Words, json_of_cells
from stickbreaker.formats.tables.spelling import listed, quoted
from stickbreaker.formats.tables.writing import distinct, runs_by_size
from stickbreaker.jobs.mixture.decoders import decoders_of
from stickbreaker.jobs.mixture.gaps import Gapped
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.schemas.cells import FilledCell, Reason
from stickbreaker.schemas.results import LazyList


def _entry_bytes(decoder: Decoder) -> int:
    """About what an object about one cell of this column takes in JSON, with a probability for each level."""
    return 80 + len(dumps([decoder.name, decoder.levels])) + 3 * decoder.most_bytes + 26 * len(decoder.levels)


def _names(decoders: list[Decoder]) -> Words:
    return Words(dumps(each.name).decode() for each in decoders)


@dataclass(frozen=True, repr=False, eq=False)
class CellList(LazyList[FilledCell], Previewed):
    found: Imputed
    decoders: list[Decoder]

    def __len__(self) -> int:
        return len(self.found.rows)

    def item_at(self, index: int) -> FilledCell:
        found, column = self.found, self.found.columns[index]
        decoder, keys = self.decoders[column], self._keys[column]
        return FilledCell(
            row=int(found.rows[index]),
            column=decoder.name,
            value=decoder.value(found.values[index]),
            lower=None if keys else decoder.value(found.lower[index]),
            upper=None if keys else decoder.value(found.upper[index]),
            probabilities=dict(zip(keys, found.probabilities[index].tolist(), strict=True)) or None,
        )

    def to_table(self, column: str) -> pa.Table:
        """One column's cells in Arrow: `row`, `value`, and `lower` and `upper` or each probability."""
        if column not in (names := [each.name for each in self.decoders]):
            raise InputError(
                "column", f"No column is named {quoted(column)}. The columns are {listed(names)}."
            )
        found, place = self.found, names.index(column)
        decoder, cells = self.decoders[place], np.flatnonzero(found.columns == place)
        if keys := self._keys[place]:
            starts = found.probabilities.offsets[cells]
            more = [found.probabilities.values[starts + level] for level in range(len(keys))]
        else:
            keys, more = (
                ["lower", "upper"],
                [decoder.array(each[cells]) for each in (found.lower, found.upper)],
            )
        columns = [found.rows[cells], decoder.array(found.values[cells]), *more]
        return pa.table(columns, distinct(["row", "value", *keys], key=str))

    def preview(self, count: int) -> list[dict[str, Any]]:
        """A category has the probability of its value, in place of an interval."""
        return [
            {
                "row": str(cell.row),
                "column": cell.column,
                "value": cell.value,
                "lower": cell.lower,
                "upper": cell.upper,
            }
            | {"probability": cell.probabilities and max(cell.probabilities.values())}
            for cell in self[:count]
        ]

    @lazy
    def _keys(self) -> list[list[str]]:
        return [list(map(level_text, each.levels)) for each in self.decoders]

    def runs(self) -> Iterator[Part]:
        if len(self):
            yield self._json()

    def _json(self) -> Part:
        found, names = self.found, _names(self.decoders)
        keys = Words(map(json_text.key, chain(*self._keys)))
        firsts = np.cumsum([0, *map(len, self._keys)])
        sizes = np.array([*map(_entry_bytes, self.decoders)])
        for run in runs_by_size(sizes[found.columns]):
            columns = found.columns[run]
            fields = [
                json_text.of_numbers(found.rows[run]),
                names.at(columns),
                *(
                    json_of_cells(self.decoders, columns, each[run])
                    for each in (found.values, found.lower, found.upper)
                ),
                self._probabilities(run, keys, firsts[columns]),
            ]
            yield from json_text.listed(json_text.objects(FilledCell.names(), fields, ","), run.start)

    def _probabilities(self, run: slice, keys: Words, firsts: Ints) -> Cells:
        """`firsts` has the place among `keys` of each cell's first level."""
        lists = self.found.probabilities
        start, offsets = lists.offsets[run.start], lists.offsets[run.start : run.stop + 1]
        counts, numbers = np.diff(offsets), lists.values[start : offsets[-1]]
        places = np.arange(start, offsets[-1]) + np.repeat(firsts - offsets[:-1], counts)
        items = json_text.joined(keys.at(places), json_text.of_numbers(numbers))
        return pc.if_else(
            counts > 0, json_text.joined("{", json_text.in_lists(items, offsets - start), "}"), "null"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Fillings(LazyList[pa.Table], BulkList):
    """The caller's table, once for each row of `values`."""

    gapped: Gapped
    values: Matrix

    def __len__(self) -> int:
        return len(self.values)

    def item_at(self, index: int) -> pa.Table:
        return self.gapped.filled(self.values[index]).as_arrow()

    def runs(self) -> Iterator[Part]:
        return map(self._json, self.values)

    def _json(self, values: Floats) -> Part:
        work.check()
        yield from pieces(self.gapped.filled(values))


@dataclass(frozen=True, repr=False, eq=False)
class ReasonList(LazyList[list[Reason]], Previewed):
    """Each array has an entry for each row that was given. A blank row has no reasons."""

    found: Reasons
    decoders: list[Decoder]
    row_tails: Floats

    @classmethod
    def of(cls, model: Model, found: Reasons, given: Given, row_tails: Floats) -> Self:
        spread = Reasons(
            columns=given.among_blanks(found.columns, -1),
            tail_probabilities=given.among_blanks(found.tail_probabilities, 1),
            expected=given.among_blanks(found.expected, 0),
        )
        return cls(spread, decoders_of(model), row_tails)

    def __len__(self) -> int:
        return len(self.found.columns)

    def item_at(self, index: int) -> list[Reason]:
        found = self.found
        return [
            Reason(
                column=self.decoders[column].name,
                tail_probability=float(found.tail_probabilities[index, rank]),
                expected=self.decoders[column].value(found.expected[index, rank]),
            )
            for rank, column in enumerate(found.columns[index].tolist())
            if column >= 0
        ]

    def preview(self, count: int) -> list[dict[str, Any]]:
        """The first reason of each of the oddest rows."""
        return [
            {"row": str(row), "row's tail probability": self.row_tails.item(row), "oddest cell": first.column}
            | {"its tail probability": first.tail_probability, "expected": first.expected}
            for row in np.argsort(self.row_tails, kind="stable")[:count].tolist()
            for first in self[row][:1]
        ]

    def runs(self) -> Iterator[Part]:
        if len(self):
            yield self._json()

    def _json(self) -> Part:
        found, names = self.found, _names(self.decoders)
        sizes = np.array([*(80 + names.longest + each.most_bytes for each in self.decoders), 1])
        for run in runs_by_size(sizes[found.columns].sum(axis=1)):
            is_there = found.columns[run] >= 0
            columns = found.columns[run][is_there]
            fields = [
                names.at(columns),
                json_text.of_numbers(found.tail_probabilities[run][is_there]),
                json_of_cells(self.decoders, columns, found.expected[run][is_there]),
            ]
            lists = json_text.in_lists(
                json_text.objects(Reason.names(), fields), np.append(0, is_there.sum(axis=1).cumsum())
            )
            yield from json_text.listed(json_text.joined("[", lists, "],"), run.start)
