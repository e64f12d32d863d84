"""What a caller says about a table, and what a reply says was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol, runtime_checkable

from pydantic import Field

Decimal = Literal["point", "comma"]


@dataclass(frozen=True)
class File:
    """A file's bytes. The extension of its name gives its format."""

    name: str
    content: bytes = field(repr=False)


@runtime_checkable
class Frame(Protocol):
    """A pandas or Polars frame, an Arrow table, or anything else with Arrow's C stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


@dataclass(frozen=True)
class Options:
    """How to read a table. What is None is found from the file, but for the encoding, which is UTF-8."""

    separator: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    decimal: Decimal | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: Sequence[str] | None = None


@dataclass(frozen=True)
class Dialect:
    """How the file was read. Sent back as fields, these give the same result. Null does not apply."""

    separator: Annotated[
        str | None, Field(description="The character between cells, or `none` for a lone column.")
    ] = None
    skip_rows: Annotated[int | None, Field(description="The lines above the table.")] = None
    header: Annotated[bool | None, Field(description="Whether the first row names the columns.")] = None
    decimal: Annotated[Decimal | None, Field(description="The decimal mark of numbers in text.")] = None
    encoding: Annotated[str | None, Field(description="The encoding of a file of text.")] = None
    sheet: Annotated[str | None, Field(description="The workbook's sheet.")] = None


@dataclass(frozen=True)
class IgnoredColumn:
    """A column that took no part in the answer."""

    name: Annotated[str, Field(description="Its name, or `column 3` if the third has none.")]
    reason: Annotated[
        str,
        Field(
            description="`not chosen`; or why it was not taken by default: `empty`, `row numbers`, `index`, "
            "`identifiers`, `emails`, `free text`, `durations` or `dates not in ISO 8601`; or where only "
            "numbers are wanted, `text`, `categories`, `dates` or `booleans`."
        ),
    ]


@dataclass(frozen=True)
class Source:
    """What was read from the file."""

    columns: Annotated[list[str], Field(description="The columns that were used.")]
    rows: Annotated[int, Field(description="The rows that were used.")]
    skipped_rows: Annotated[
        int,
        Field(description="Rows left out for a missing cell. Blank rows count only where they get a label."),
    ]
    dialect: Annotated[Dialect, Field(description="How the file was read.")]
    ignored_columns: Annotated[list[IgnoredColumn], Field(description="Every other column.")]
