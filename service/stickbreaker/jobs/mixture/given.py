"""The rows that a mixture job was given, and the way from an answer back to them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.values import Values

if TYPE_CHECKING:
    from stickbreaker.formats.tables.reader import Reader
    from stickbreaker.formats.tables.writing import AnswerTable

MOST_LISTED = 10


@dataclass(frozen=True)
class Numbers:
    """A request's `data`, with a name for each column."""

    cells: Matrix
    names: list[str]


@dataclass(frozen=True)
class Given:
    """`table` and `weights` have an entry for each row of `source` that is not blank.

    `places` says where in `source` each column of `table` is, if it is there.
    """

    table: Table
    source: "Numbers | Reader"
    places: Sequence[int | None]
    weights: Floats | None = None
    is_named: bool = True  # whether the caller named the columns

    @property
    def field(self) -> str:
        """The field that held the rows: `data`, `rows` or `file`."""
        return "data" if isinstance(self.source, Numbers) else self.source.table.field

    @property
    def names(self) -> list[str] | None:
        return [heading.name for heading in self.table.headings] if self.is_named else None

    @property
    def is_blank(self) -> Flags:
        return np.zeros(len(self.table), bool) if isinstance(self.source, Numbers) else self.source.is_blank

    @property
    def caveats(self) -> list[Caveat]:
        """What reading `rows` found. A file's own are added to the reply with its `source`."""
        return [] if isinstance(self.source, Numbers) or self.field == "file" else self.source.caveats

    def among_blanks(self, values: Values, for_blank: Any) -> Values:
        """From an entry for each row of the table, one for each row that was given."""
        if not (is_blank := self.is_blank).any():
            return values
        spread = np.full((len(is_blank), *values.shape[1:]), for_blank, values.dtype)
        spread[~is_blank] = values
        return spread

    def with_rows_listed(self, caveat: Caveat, positions: Ints | None = None) -> Caveat:
        """As the caller knows them: a file's lines, or places in a list. `positions` has each row's place."""
        if not caveat.rows:
            return caveat
        positions = np.flatnonzero(~self.is_blank) if positions is None else positions
        shown, more = positions[list(caveat.rows[:MOST_LISTED])].tolist(), len(caveat.rows) - MOST_LISTED
        names = map(str, shown) if isinstance(self.source, Numbers) else map(self.source.table.place, shown)
        return Caveat(
            caveat.code, f"{caveat.message}: {', '.join(names).lower()}{f' and {more:,} more' * (more > 0)}."
        )

    def with_answer(self, added: Mapping[str, Values]) -> "AnswerTable":
        """`added` has an entry for each row of the table. A blank row gets -1, and empty cells beside it."""
        from stickbreaker.formats.tables.writing import AnswerTable  # Arrow is slow to import

        if isinstance(self.source, Numbers):
            return AnswerTable.of_matrix(self.source.cells, self.source.names, added)
        blanks = {"i": -1, "f": np.nan}
        spread = {
            name: self.among_blanks(each, blanks.get(each.dtype.kind, "")) for name, each in added.items()
        }
        return AnswerTable.of_file(self.source, spread)

    @contextmanager
    def pointing_back(self) -> Iterator[None]:
        """The core speaks of `data` and its rows. Have its errors point at what the caller sent."""
        try:
            yield
        except InputError as error:
            field, _, within = error.field.partition("/")
            if field != "data" or isinstance(self.source, Numbers):
                raise
            if not within:
                raise type(error)(self.field, error.advice) from None
            table, row = self.source.table, int(within.partition("/")[0])
            raise type(error)(table.pointer(row), f"{table.place_of(row)}: {error.advice}") from None
