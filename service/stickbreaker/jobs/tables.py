"""What turns a form with a table into the request of the same job, and its answer into the table's."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import Field, PlainValidator, WithJsonSchema

from stickbreaker.core.arrays import Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.values import Values
from stickbreaker.formats.form_in import File
from stickbreaker.limits import Limits
from stickbreaker.schemas.fields import Name
from stickbreaker.schemas.requests import Model, Request, validate
from stickbreaker.schemas.results import Reply, Result, warnings_of

if TYPE_CHECKING:
    from stickbreaker.formats.csv.reader import Reader


def _to_table(given: Any) -> Any:
    """A file; or from Python, anything with Arrow's stream interface."""
    if isinstance(given, File) or hasattr(given, "__arrow_c_stream__"):
        return given
    raise InputError("", "Give a file, or a data frame.")


BINARY = WithJsonSchema({"type": "string", "format": "binary"})
CountColumn = Annotated[Name | None, Field(description="A column that says how often each row occurred.")]


class FileForm(Request):
    file: Annotated[Any, PlainValidator(_to_table), BINARY] = Field(
        description="A CSV file in UTF-8, separated by commas, semicolons or tabs."
    )
    header: bool | None = Field(default=None, description="Whether it has a header. Found out if omitted.")
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark. Found out if omitted."
    )


class Source(Result):
    """What was read from the file."""

    columns: list[str]
    rows: int = Field(description="Rows that were used.")
    skipped_rows: int = Field(description="Rows left out for a missing cell. Empty rows count as neither.")


class FileReply(Result):
    source: Source


@dataclass
class Upload:
    form: FileForm
    document: dict[str, Any]  # the form's fields as they were sent
    limits: Limits
    reader: "Reader" = field(init=False)

    def read(self, *wanted: str | None) -> "Reader":
        """Open the table. `wanted` has the column names that the caller gave."""
        from stickbreaker.formats.csv.reader import Reader  # Arrow is slow to import

        self.reader = Reader(self.form, list(wanted), self.limits)
        return self.reader

    def request(self, model: type[Model], /, **data: Any) -> Model:
        """The job's request: the form's options, with the table's data."""
        given = self.document | ({"seed": self.form.seed} if hasattr(self.form, "seed") else {})
        options = {name: value for name, value in given.items() if name in model.model_fields}
        return validate(model, options | data, self.limits)

    def with_source(self, reply: Reply, file_reply: type[Reply]) -> Reply:
        fields, source = reply.fields(), Source(**self.reader.source)
        if "warnings" in fields:
            fields["warnings"] = warnings_of(self.reader.caveats) + fields["warnings"]
        return file_reply(**fields, source=source).drawn_by(reply.picture, source.columns)  # type: ignore[call-arg]


class RowAnswer(NamedTuple):
    """The data that a job was given, its columns' names, and what the answer adds to each row."""

    data: Matrix
    names: list[str] | None
    added: dict[str, Values]


@dataclass(frozen=True)
class AnswerTable:
    table: Any

    def as_arrow(self) -> Any:
        return self.table

    def as_arrow_stream(self) -> Iterator[bytes]:
        import pyarrow as pa

        with pa.ipc.new_stream(sink := io.BytesIO(), self.table.schema) as writer:
            writer.write_table(self.table)
        yield sink.getvalue()

    def as_csv(self) -> Iterator[bytes]:
        from pyarrow import csv

        csv.write_csv(self.table, sink := io.BytesIO())
        yield sink.getvalue()


def answer_table(answer: RowAnswer, upload: Upload | None) -> AnswerTable:
    import pyarrow as pa

    names = answer.names or [f"x{number}" for number in range(1, answer.data.shape[1] + 1)]
    return AnswerTable(pa.table(dict(zip(names, answer.data.T, strict=True)) | answer.added))
