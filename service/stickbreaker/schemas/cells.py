"""Rows and single cells in a mixture's replies."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypeAliasType

from stickbreaker.schemas.results import Result, sent_as

CellValue = TypeAliasType(
    "CellValue",
    Annotated[
        float | str | bool,
        Field(description="A number, an ISO 8601 date or timestamp, or a level of a category."),
    ],
)
RowTable = Annotated[Any, sent_as(list[dict[str, Any]])]  # in Python, an Arrow table


class FilledCell(Result):
    """A cell that was missing, and its law given the rest of its row."""

    row: int = Field(description="The cell's row, counted from 0.")
    column: str = Field(description="The cell's column, as its key in `rows`.")
    value: CellValue = Field(description="The median, or the likeliest level of a category.")
    lower: CellValue | None = Field(description="The low end of the `level` interval. Null for a category.")
    upper: CellValue | None = Field(description="The high end of the `level` interval. Null for a category.")
    probabilities: Mapping[str, float] | None = Field(
        description="From each level of a category to its probability. Null for other columns."
    )


class Reason(Result):
    """One cell of a row, judged given the rest of that row."""

    column: str = Field(description="The model's name for the cell's column.")
    tail_probability: float = Field(
        description="The chance of a cell at least as odd: small for one to blame."
    )
    expected: CellValue = Field(
        description="The median there given the rest of the row, or the likeliest level of a category."
    )
