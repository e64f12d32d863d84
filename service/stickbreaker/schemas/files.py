"""What the forms and replies of the CSV operations share."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from stickbreaker.schemas.fields import Name
from stickbreaker.schemas.model import Reply, Request

Upload = Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})]
CountColumn = Annotated[Name | None, Field(description="A column that says how often each row occurred.")]


class FileForm(Request):
    file: Upload = Field(description="A CSV file in UTF-8, separated by commas, semicolons or tabs.")
    header: bool | None = Field(default=None, description="Whether it has a header. Found out if omitted.")
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark. Found out if omitted."
    )


class Source(Reply):
    """What was read from the file."""

    columns: list[str]
    rows: int = Field(description="Rows that were used.")
    skipped_rows: int = Field(description="Rows left out for a missing cell. Empty rows count as neither.")


class FileReply(Reply):
    source: Source
