"""The table that a mixture is fitted to, or asked about."""

from dataclasses import dataclass
from typing import Literal, Self

from stickbreaker.core.arrays import Matrix

ColumnType = Literal["number", "integer", "category", "date"]
Level = str | bool | int | float


@dataclass(frozen=True)
class Heading:
    name: str
    type: ColumnType = "number"
    levels: tuple[Level, ...] = ()  # of a category
    is_declared: bool = False  # whether the caller gave the type


@dataclass(frozen=True)
class Table:
    """A missing cell is NaN, a category is its place among the levels, and a date is days since 1970."""

    headings: tuple[Heading, ...]
    cells: Matrix

    @classmethod
    def of_numbers(cls, cells: Matrix, names: list[str] | None = None) -> Self:
        names = names or [f"x{number}" for number in range(1, cells.shape[1] + 1)]
        return cls(tuple(map(Heading, names)), cells)

    def __len__(self) -> int:
        return len(self.cells)


def level_key(level: Level) -> str:
    """What two spellings of one level share: 7, 7.0 and "7" are the same, and so are true and "TRUE"."""
    text = str(int(level) if isinstance(level, float) and level.is_integer() else level).strip()
    return text.lower() if text.lower() in ("true", "false") else text
