"""Numbered draws, cut into blocks.

Block b holds a fixed run of draws and reads stream b. Its length depends on the law alone, and it is
filled in draw order, so draw i is the same in whatever batch it is asked for. Blocks are also the
unit of streaming, threading and cancelling.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.lazy import lazy
from stickbreaker.core.streams import stream
from stickbreaker.core.values import Values, width_of
from stickbreaker.core.work import Operation

BLOCK_NUMBERS = 2**16  # about a millisecond of work; changing it changes what every seed gives


@dataclass(frozen=True)
class Lists:
    """One list for each draw, end to end: list i is `values[offsets[i] : offsets[i + 1]]`."""

    values: Values
    offsets: Ints

    @classmethod
    def of_length(cls, length: int, values: Values) -> "Lists":
        return cls(values, np.arange(0, len(values) + 1, length))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, draw: int) -> Values:
        return self.values[self.offsets[draw] : self.offsets[draw + 1]]

    def skip(self, n_draws: int) -> "Lists":
        start = self.offsets[n_draws]
        return Lists(self.values[start:], self.offsets[n_draws:] - start)


Block = dict[str, Lists | Floats]  # a column for each field of a draw


class Strings(NamedTuple):
    """A draw has `number` values. `among` has those that they may be, if they are strings."""

    number: float
    among: Values


@dataclass(frozen=True)
class DrawSize:
    """What a typical draw holds: floats (or values that take the room of so many), and table labels.

    Those two fix the blocks, and so what a seed gives. The rest only tell the size of a reply.
    """

    numbers: float = 0
    labels: float = 0
    tables: float = 1  # about the largest label
    strings: Strings | None = None

    @lazy
    def held(self) -> float:
        """`numbers` as they are held in memory, where a string of any length is one pointer."""
        if self.strings is None or not len(self.strings.among):
            return self.numbers
        return self.numbers - self.strings.number * (width_of(self.strings.among) - 1)


class Sampler(Protocol):
    @property
    def size(self) -> DrawSize: ...

    def sample(self, rng: Generator, n_draws: int) -> Block:
        """Independent draws. The first k are the same whatever `n_draws` is."""


@dataclass(frozen=True)
class Draws:
    """The draws numbered `first` to `first + count - 1`."""

    sampler: Sampler
    seed: int
    first: int
    count: int

    @lazy
    def per_block(self) -> int:
        size = self.sampler.size
        return max(1, int(BLOCK_NUMBERS / (1 + size.numbers + size.labels)))

    @property
    def block_numbers(self) -> range:
        if self.count == 0:
            return range(0)
        return range(self.first // self.per_block, (self.first + self.count - 1) // self.per_block + 1)

    @lazy
    def _kept(self) -> dict[int, Block]:
        return {}

    def keep(self) -> None:
        """Compute every block now, and hold them all."""
        self._kept.update(zip(self.block_numbers, work.map(self.block, self.block_numbers), strict=True))

    def draw(self, index: int) -> dict[str, Any]:
        """The fields of one draw, counted from `first`."""
        number = (self.first + index) // self.per_block
        within = self.first + index - max(self.first, number * self.per_block)
        return {
            name: column[within] if isinstance(column, Lists) else column.item(within)
            for name, column in self.block(number).items()
        }

    def block(self, number: int) -> Block:
        """The draws that fall in block `number`."""
        if number in self._kept:
            return self._kept[number]
        start = number * self.per_block
        n_draws = min(self.per_block, self.first + self.count - start)
        block = self.sampler.sample(stream(self.seed, number), n_draws)
        _count(block)
        if (skipped := self.first - start) <= 0:
            return block
        return {
            name: column.skip(skipped) if isinstance(column, Lists) else column[skipped:]
            for name, column in block.items()
        }


def _count(block: Block) -> None:
    for column in block.values():
        values = column.values if isinstance(column, Lists) else column
        work.count(Operation.LABEL if values.dtype.kind == "i" else Operation.NUMBER, values.size)
