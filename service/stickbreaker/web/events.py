"""Answering with server-sent events: `progress` while a job runs, then `result` or `error`."""

from collections.abc import Callable

from stickbreaker.core.work import StoppedError
from stickbreaker.formats import replies
from stickbreaker.formats.replies import Part
from stickbreaker.jobs.job import Call
from stickbreaker.schemas.results import Reply
from stickbreaker.web.logs import log_failure
from stickbreaker.web.problems import INTERNAL, problem_of
from stickbreaker.web.scheduler import Ticket
from stickbreaker.web.streaming import Outlet

PROGRESS_SECONDS = 0.1


def _result(reply: Reply) -> Part:
    return replies.as_event("result", reply.fields())


async def report_progress(
    call: Call, ticket: Ticket, outlet: Outlet, as_events: Callable[[Reply], Part] = _result
) -> Part:
    """Send `progress` events while the answer is computed, and return the events that follow them."""
    outlet.headers += [(b"cache-control", b"no-cache"), (b"x-accel-buffering", b"no")]
    latest: dict[str, int] | None = None

    def report(done: int, total: int) -> None:
        nonlocal latest
        latest = {"done": done, "total": total}

    ticket.work.report = report
    future, sent, has_ended = ticket.submit(call.answer), None, False
    while not has_ended:
        await ticket.wait(future, PROGRESS_SECONDS)
        has_ended = future.done()
        if latest != sent:
            sent = latest
            await outlet.write(b"".join(replies.as_event("progress", sent)))
    try:
        return as_events(await ticket.result(future))
    except StoppedError:
        raise
    except Exception as error:
        if not outlet.started:
            raise
        if (problem := problem_of(error)) is None:
            log_failure(error)
        return replies.as_event("error", (problem or INTERNAL).fields)
