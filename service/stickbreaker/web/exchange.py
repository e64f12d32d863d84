"""One request to a job, from bytes to bytes: body, schema, cost, core, encoder."""

import hmac
from collections.abc import Iterator
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Body, Form
from starlette.types import Receive, Scope, Send

from stickbreaker import costs
from stickbreaker.core.work import StoppedError
from stickbreaker.costs import reading
from stickbreaker.costs.cost import Cost
from stickbreaker.costs.draws import blocks_ahead
from stickbreaker.formats import form_in, json_in, replies
from stickbreaker.formats.replies import EVENTS, JSON, PICTURES, SVG, Part
from stickbreaker.jobs.job import Call, Job, TableJob
from stickbreaker.limits import Limits
from stickbreaker.plots import canvas
from stickbreaker.web import negotiation
from stickbreaker.web.bodies import gunzip, is_gzip, receive_body
from stickbreaker.web.events import report_progress
from stickbreaker.web.negotiation import Wanted
from stickbreaker.web.problems import ProblemError, problem_of
from stickbreaker.web.scheduler import Scheduler, Ticket
from stickbreaker.web.streaming import Outlet, stream

LISTS = (b"accept", b"content-encoding")


class Exchange:
    """An operation's ASGI application. It holds a request's ticket from the first byte to the last."""

    def __init__(self, job: Job[Any, Any], table: TableJob | None) -> None:
        self.job, self.table, self.formats = job, table, job.formats
        body: Any = (
            Annotated[table.form, Form(media_type="multipart/form-data")]
            if table
            else Annotated[job.request, Body()]
        )
        # What FastAPI documents.
        self.__signature__ = Signature([Parameter("request", Parameter.KEYWORD_ONLY, annotation=body)])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        state = scope["app"].state
        scheduler: Scheduler = state.scheduler
        ticket, outlet = Ticket(scheduler, receive), Outlet(send, [(b"vary", b"Accept")], scheduler.limits)
        headers, media_type = _combined(scope["headers"]), JSON
        try:
            _authorize(headers.get(b"authorization", b""), state.api_key)
            wanted = negotiation.choose(headers.get(b"accept", b"").decode("latin-1"), self.formats)
            media_type = wanted.media_type
            call, cost = await self._read(headers, media_type, receive, ticket, scheduler)
            ticket.hold(ticket.memory / 2 + cost.memory)  # parsing has given back much of what it took
            ticket.enter(scheduler.job_lanes, cost.seconds + costs.PICTURE_SECONDS * (media_type in PICTURES))
            outlet.headers.append((b"content-type", call.content_type(media_type).encode()))
            if (seed := getattr(call.request, "seed", None)) is not None:
                outlet.headers.append((b"x-seed", b"%d" % seed))
            await self.reply(call, wanted, ticket, outlet)
        except StoppedError:
            pass  # the client has left
        except Exception as error:
            if (problem := problem_of(error)) is None:
                raise  # the server's own fault
            if not outlet.started:
                await problem.response(scope, receive, send)
            else:
                scope["broken_off"] = problem.fields["status"]
                await outlet.break_off(replies.as_last_words(problem.fields, media_type))
        finally:
            await ticket.close()

    def call_on_table(self, document: dict[str, Any], limits: Limits) -> Call:
        return self.job.call_on_table(document, limits)

    def estimate(self, call: Call, media_type: str, threads: int) -> Cost:
        return costs.estimate(call, media_type, threads)

    async def reply(self, call: Call, wanted: Wanted, ticket: Ticket, outlet: Outlet) -> None:
        if wanted.media_type == EVENTS:
            parts: Iterator[Part] = iter([await report_progress(call, ticket, outlet)])
        else:
            parts = await ticket.run(_parts, call, wanted)
        await stream(parts, blocks_ahead(call.blocks, ticket.work.threads), ticket, outlet)

    async def _read(
        self,
        headers: dict[bytes, bytes],
        media_type: str,
        receive: Receive,
        ticket: Ticket,
        scheduler: Scheduler,
    ) -> tuple[Call, Cost]:
        """The call and its cost, if it is within the limits."""
        limits, is_form = scheduler.limits, self.table is not None
        is_gzipped = is_gzip(headers.get(b"content-encoding", b""))
        body = await receive_body(receive, int(headers.get(b"content-length", 0)), ticket, limits)
        if is_gzipped:
            ticket.enter(scheduler.body_lanes, reading.seconds_to_inflate(body))
            body = await gunzip(body, ticket, limits)

        def read() -> tuple[Call, Cost]:
            memory = (reading.memory_for_form if is_form else reading.memory_for_json)(body)
            Cost(memory=memory).check(limits)
            ticket.hold(memory)
            if self.table:
                document = form_in.parse(
                    body, headers.get(b"content-type", b"").decode("latin-1"), self.table.form
                )
                call = self.call_on_table(document, limits)
            else:
                call = self.job.call(json_in.parse(body), limits)
            cost = self.estimate(call, media_type, limits.threads)
            cost.check(limits)
            return call, cost

        ticket.enter(scheduler.body_lanes, reading.seconds_to_read(body, is_form=is_form))
        return await ticket.run(read)


def _combined(lines: list[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """Lines of one name are one list (RFC 9110, section 5.3)."""
    headers = dict(lines)
    if len(headers) < len(lines):
        headers |= {name: b",".join(value for each, value in lines if each == name) for name in LISTS}
    return headers


def _authorize(header: bytes, api_key: bytes | None) -> None:
    if api_key is None:
        return
    scheme, _, token = header.partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(token.strip(), api_key):
        detail = "Send the header `Authorization: Bearer <key>`."
        raise ProblemError("unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})


def _parts(call: Call, wanted: Wanted) -> Iterator[Part]:
    if not (wanted.is_narrow and wanted.media_type in PICTURES):
        return call.parts(wanted.media_type)
    is_svg = wanted.media_type == SVG
    return iter([canvas.render(call.answer().paint, call.request.sampled, is_svg=is_svg, is_narrow=True)])
