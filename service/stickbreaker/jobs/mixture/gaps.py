"""Where in the caller's own table the imputed cells belong."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.imputation import Imputed
from stickbreaker.formats.tables.decoding import Decoder, grouped
from stickbreaker.formats.tables.filling import FilledTable, Gaps
from stickbreaker.formats.tables.writing import AnswerTable
from stickbreaker.jobs.mixture.decoders import decoders_of
from stickbreaker.jobs.mixture.given import Given


@dataclass(frozen=True)
class Gapped:
    """Each list has an entry for each column of the model. The decoders have the answer's names."""

    own: AnswerTable
    decoders: list[Decoder]
    places: list[int | None]
    rows: Ints  # of each imputed cell
    cells: dict[int, Ints]  # which of those are in each column

    @classmethod
    def of(cls, given: Given, model: Model, found: Imputed, names: list[str] | None) -> Self:
        """`names` are the caller's own for the model's columns."""
        own, decoders = given.with_answer({}), decoders_of(model)
        wanted = names or [each.name for each in decoders]
        lacked = [name for name, place in zip(wanted, given.places, strict=True) if place is None]
        every = replace(own, added=dict.fromkeys(lacked)).names
        added = iter(every[len(own.table.cells) :])
        named = [
            replace(decoder, name=next(added) if place is None else every[place])
            for decoder, place in zip(decoders, given.places, strict=True)
        ]
        return cls(own, named, list(given.places), found.rows, grouped(found.columns))

    def filled(self, values: Floats) -> FilledTable:
        """`values` has one for each imputed cell."""
        gaps, added = {}, {}
        for column, (decoder, place) in enumerate(zip(self.decoders, self.places, strict=True)):
            cells = self.cells.get(column, np.zeros(0, np.int64))
            is_missing = np.zeros(len(self.own.table.is_blank), bool)
            is_missing[self.rows[cells]] = True
            if place is None:
                added[decoder.name] = decoder.array(values[cells])
                if not is_missing.all():  # a spacer row stays blank
                    added[decoder.name] = added[decoder.name].take(
                        pa.array(np.cumsum(is_missing) - 1, mask=~is_missing)
                    )
            else:
                gaps[place] = Gaps(decoder, is_missing, values[cells])
        return FilledTable(self.own.table, added, self.own.options, self.own.used, gaps)
