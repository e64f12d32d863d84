"""One run of a job, sent in every form that the playground offers.

The server keeps nothing between requests, so a second format would mean a second fit. These are the events:

progress  {done, total}, while a fit runs
result    the reply; for a job that answers row by row, other than a fit, without its long lists
rows      the rows to show, with what the answer says of each
csv       a piece of the job's reply in CSV, as base64, since it has the encoding of the caller's file
picture   the PNG as base64; or `no_picture`, with the problem
end       nothing is missing
"""

from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from stickbreaker import costs
from stickbreaker.core.errors import InputError
from stickbreaker.costs.cost import Cost
from stickbreaker.formats.replies import CSV, EVENTS, JSON, Part, as_event
from stickbreaker.jobs.job import Call, Job
from stickbreaker.plots import canvas
from stickbreaker.schemas.results import Reply
from stickbreaker.web.events import report_progress
from stickbreaker.web.exchange import Exchange
from stickbreaker.web.negotiation import Wanted
from stickbreaker.web.scheduler import Ticket
from stickbreaker.web.streaming import Outlet, stream

SHORT_FIELDS = ("seed", "warnings", "source")
ROWS_SECONDS, ROWS_MEMORY = 0.2, 24 * 2**20  # for the most rows that the page is sent


class Bundle(Exchange):
    def __init__(self, job: Job[Any, Any]) -> None:
        super().__init__(job, job.table)
        self.formats = (EVENTS,)

    def estimate(self, call: Call, media_type: str, threads: int) -> Cost:
        cost = costs.estimate(call, CSV if self.job.per_row else JSON, threads)
        rows = Cost(ROWS_SECONDS, ROWS_MEMORY) if self.job.per_row else Cost()
        return cost + rows + Cost(costs.PICTURE_SECONDS, costs.PICTURE_MEMORY)

    async def reply(self, call: Call, wanted: Wanted, ticket: Ticket, outlet: Outlet) -> None:
        events = await report_progress(call, ticket, outlet, partial(_events, call, wanted))
        await stream(iter([events]), 1, ticket, outlet)


def _events(call: Call, wanted: Wanted, reply: Reply) -> Part:
    fields = reply.fields()
    if call.job.per_row and "model" not in fields:
        fields = {name: fields[name] for name in SHORT_FIELDS if name in fields}
    yield from as_event("result", fields)
    if call.job.per_row:
        from stickbreaker.web.answered_rows import ANSWERED_ROWS  # Arrow is slow to import

        table = call.table(reply)
        yield from as_event("rows", ANSWERED_ROWS[call.job.name](reply, table))
        is_simulated = call.request.streamed is not None
        yield from _encoded(
            "csv", chain.from_iterable(table.streamed(CSV)) if is_simulated else table.as_csv()
        )
    try:
        yield from _encoded("picture", _picture(call, reply, wanted))
    except InputError as error:
        yield from as_event("no_picture", {"detail": error.advice})
    yield from as_event("end", None)


def _picture(call: Call, reply: Reply, wanted: Wanted) -> Iterator[bytes]:
    """It numbers rows as the page does."""

    def paint(surface: canvas.Canvas) -> None:
        surface.first_row = (call.upload.reader.table.first_line or 1) if call.upload else None
        reply.paint(surface)

    return canvas.render(paint, None, is_svg=False, is_narrow=wanted.is_narrow)


def _encoded(name: str, pieces: Iterator[bytes]) -> Part:
    for piece in pieces:
        yield from as_event(name, b64encode(piece).decode())
