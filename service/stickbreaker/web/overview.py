"""What the playground shows of a file before any question, so that the page needs no reader of its own."""

from functools import partial
from typing import Any

from stickbreaker.core.errors import InputError
from stickbreaker.formats.replies import JSON
from stickbreaker.jobs.job import Call, Job
from stickbreaker.jobs.tables import FileForm, Upload
from stickbreaker.limits import Limits
from stickbreaker.schemas.requests import Request, validate
from stickbreaker.schemas.results import Reply
from stickbreaker.web.exchange import Exchange
from stickbreaker.web.problems import problem_of


class OverviewReply(Reply):
    """A workbook whose sheet cannot be read has a `problem` and no table, since another sheet may do."""

    sheets: list[str]
    problem: dict[str, Any] | None
    columns: list[dict[str, Any]]
    table: dict[str, Any] | None
    most_groups: int


class _Read(Request):
    reply: Any


def overview(request: _Read) -> OverviewReply:
    """Reading the file was all the work."""
    reply: OverviewReply = request.reply
    return reply


def _read(form: FileForm, upload: Upload) -> _Read:
    from stickbreaker.formats.tables.room import Room  # Arrow is slow to import
    from stickbreaker.formats.tables.workbook import sheet_names
    from stickbreaker.web.previews import column_summaries, first_rows

    is_workbook = form.file.name.lower().endswith((".xlsx", ".xlsm"))
    sheets = sheet_names(form.file.content, Room(upload.limits)) if is_workbook else []
    reply = partial(OverviewReply, sheets=sheets, most_groups=upload.limits.max_items)
    try:
        reader = upload.read()
    except InputError as error:
        if len(sheets) < 2 or (problem := problem_of(error)) is None:
            raise
        return _Read(reply=reply(problem=problem.fields, columns=[], table=None))
    return _Read(reply=reply(problem=None, columns=column_summaries(reader), table=first_rows(reader)))


class Overview(Exchange):
    def __init__(self) -> None:
        job: Job[Any, Any] = Job("/playground/columns", "playground", _Read, OverviewReply, overview)
        job.from_table(FileForm, OverviewReply)(_read)
        super().__init__(job, job.table)
        self.formats = (JSON,)

    def call_on_table(self, document: dict[str, Any], limits: Limits) -> Call:
        """With no `source`, which a sheet that cannot be read would not have."""
        form = validate(FileForm, document, limits)
        return Call(self.job, _read(form, Upload(form, document, limits)))
