"""What a job is, and one call of it: from a document to a result, and from that to bytes."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from stickbreaker.core.draws import Draws
from stickbreaker.formats import replies
from stickbreaker.formats.replies import ARROW, CSV, EVENTS, JSON, NDJSON, PICTURES, SVG, Part
from stickbreaker.formats.tables.text import charset_of
from stickbreaker.jobs.tables import FileForm, Upload
from stickbreaker.limits import Limits
from stickbreaker.plots import canvas
from stickbreaker.schemas.requests import Request, validate
from stickbreaker.schemas.results import Reply

if TYPE_CHECKING:
    from stickbreaker.formats.tables.simulated import SimulatedRows
    from stickbreaker.formats.tables.writing import AnswerTable

Asked = TypeVar("Asked", bound=Request)
Answered = TypeVar("Answered", bound=Reply)
Reading = TypeVar("Reading", bound=Callable[[Any, Upload], Request])


@dataclass(frozen=True)
class TableJob:
    """How a job takes a table: `read` turns a form into the job's request, and `reply` adds `source`."""

    form: type[FileForm]
    reply: type[Reply]
    read: Callable[[Any, Upload], Request]


@dataclass
class Job(Generic[Asked, Answered]):
    """`run` is a pure function of its request. With `has_progress` it calls `work.report`.

    `per_row` gives the caller's rows with what the answer says of each, if it does.
    """

    path: str
    tag: str
    request: type[Asked]
    reply: type[Answered]
    run: Callable[[Asked], Answered]
    has_progress: bool = False
    per_row: Callable[[Asked, Answered], "AnswerTable | SimulatedRows"] | None = None
    table: TableJob | None = field(default=None, init=False)

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def formats(self) -> tuple[str, ...]:
        has_draws, has_rows = "draws" in self.reply.names(), self.per_row is not None
        is_streamed = has_draws or "first_row" in self.request.names
        bulk = [NDJSON] * is_streamed + [CSV] * has_rows + [ARROW] * (is_streamed or has_rows)
        return (JSON, *bulk, *PICTURES, *[EVENTS] * self.has_progress)

    def from_table(self, form: type[FileForm], reply: type[Reply]) -> Callable[[Reading], Reading]:
        """Declare the function that makes this job's request from a table."""

        def declare(read: Reading) -> Reading:
            self.table = TableJob(form, reply, read)
            return read

        return declare

    def call(self, document: Any, limits: Limits) -> "Call":
        return Call(self, validate(self.request, document, limits))

    def call_on_table(self, document: dict[str, Any], limits: Limits) -> "Call":
        assert self.table
        upload = Upload(validate(self.table.form, document, limits), document, limits)
        return Call(self, self.table.read(upload.form, upload), upload)


def job(
    path: str,
    tag: str,
    request: type[Asked],
    reply: type[Answered],
    *,
    has_progress: bool = False,
    per_row: Callable[[Asked, Answered], "AnswerTable | SimulatedRows"] | None = None,
) -> Callable[[Callable[[Asked], Answered]], Job[Asked, Answered]]:
    """Declare a function as a job. Its name is the operation's, and its docstring the description."""
    return lambda run: Job(path, tag, request, reply, run, has_progress, per_row)


def described(function: Callable[..., Any]) -> tuple[str, str]:
    """The first paragraph of a docstring, and the rest."""
    summary, _, more = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
    return summary, more


@dataclass(frozen=True)
class Call:
    """A valid request. `upload` is there if it was made from a table."""

    job: Job[Any, Any]
    request: Request
    upload: Upload | None = None

    @property
    def blocks(self) -> Draws | None:
        """The draws or the simulated rows, which are sent a block at a time."""
        rows = self.request.streamed
        return self.request.sampled if rows is None else rows.draws

    def answer(self) -> Reply:
        """Its draws are computed only when they are read."""
        reply: Reply = self.job.run(self.request)
        if self.upload and self.job.table:
            return self.upload.with_source(reply, self.job.table.reply)
        return reply

    def table(self, reply: Reply) -> Any:
        """The caller's rows with the answer for each."""
        assert self.job.per_row
        return self.job.per_row(self.request, reply)

    def content_type(self, media_type: str) -> str:
        """CSV names its encoding, since clients assume Latin-1 otherwise."""
        if media_type != CSV:
            return media_type
        return f"{CSV}; charset={charset_of(self.upload.form.encoding if self.upload else None)}"

    def parts(self, media_type: str, reply: Reply | None = None) -> Iterator[Part]:
        """The reply's bytes, lazily. The answer is computed at once, if it is needed and not given."""
        draws = self.request.sampled
        if draws and media_type in (NDJSON, ARROW):
            return (replies.as_ndjson if media_type == NDJSON else replies.as_arrow)(draws)
        if (rows := self.request.streamed) is not None and media_type in (NDJSON, ARROW, CSV):
            return rows.streamed(media_type)
        reply = reply or self.answer()
        if media_type in PICTURES:
            return iter([canvas.render(reply.paint, draws, is_svg=media_type == SVG)])
        if media_type in (CSV, ARROW):
            table = self.table(reply)
            return iter([table.as_csv() if media_type == CSV else table.as_arrow_stream()])
        return replies.as_json(reply.fields(), draws)
