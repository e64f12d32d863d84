"""What turns a form with a table into the request of the same job, and its answer into the table's."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables import File, Frame, Options, Source
from stickbreaker.limits import Limits
from stickbreaker.schemas.fields import WHOLE, Name, whole
from stickbreaker.schemas.requests import Model, Request, limited, validate
from stickbreaker.schemas.results import Reply, Result, warnings_of

if TYPE_CHECKING:
    from stickbreaker.formats.tables.reader import Reader

MOST_SKIPPED_ROWS = 1_000_000


def _to_table(given: Any) -> Any:
    """A file; or from Python, anything with Arrow's stream interface."""
    if isinstance(given, File | Frame):
        return given
    raise InputError("", "Give a file, or a data frame.")


BINARY = WithJsonSchema({"type": "string", "format": "binary"})
CountColumn = Annotated[Name | None, Field(description="A column that says how often each row occurred.")]
SkipRows = Annotated[
    int,
    whole(
        ge=0, le=MOST_SKIPPED_ROWS, description="How many lines are above the table. Found out if omitted."
    ),
    WHOLE,
]


class FileForm(Request):
    file: Annotated[Any, PlainValidator(_to_table), BINARY] = Field(
        description="The table: CSV; or by its name's extension Parquet, Arrow, xlsx or JSON Lines; "
        "or any of them as .gz."
    )
    separator: Name | None = Field(
        default=None,
        description="What is between cells: one character, or comma, semicolon, tab, bar, space or none. "
        "Found out if omitted.",
    )
    skip_rows: SkipRows | None = None
    header: bool | None = Field(
        default=None, description="Whether the first row names the columns. Found out if omitted."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark: point or comma. Found out if omitted."
    )
    encoding: Name | None = Field(
        default=None, description="The text's encoding, such as windows-1252. UTF-8 if omitted."
    )
    sheet: Name | None = Field(
        default=None, description="A workbook's sheet, by name or by position from 1. The first if omitted."
    )
    missing: Annotated[list[Name], limited("max_items")] | None = Field(
        default=None, description="More words that mean a missing cell."
    )


class FileReply(Result):
    source: Source = Field(description="What was read from the file, and what was left out.")


@dataclass
class Upload:
    form: FileForm
    document: dict[str, Any]  # the form's fields as they were sent
    limits: Limits
    reader: "Reader" = field(init=False)

    def read(self, *wanted: str | None) -> "Reader":
        """Open the table. `wanted` has the column names that the caller gave."""
        from stickbreaker.formats.tables.reader import Reader  # Arrow is slow to import

        options = Options(**{each.name: getattr(self.form, each.name) for each in fields(Options)})
        self.reader = Reader(self.form.file, options, wanted, self.limits)
        return self.reader

    def request(self, model: type[Model], /, **data: Any) -> Model:
        """The job's request: the form's options, with the table's data."""
        given = self.document | ({"seed": self.form.seed} if hasattr(self.form, "seed") else {})
        options = {name: value for name, value in given.items() if name in model.model_fields}
        return validate(model, options | data, self.limits)

    def with_source(self, reply: Reply, file_reply: type[Reply]) -> Reply:
        answer, source = reply.fields(), self.reader.source
        if "warnings" in answer:
            answer["warnings"] = warnings_of(self.reader.caveats) + answer["warnings"]
        return file_reply(**answer, source=source).drawn_by(reply.picture, source.columns)  # type: ignore[call-arg]
