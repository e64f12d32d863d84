"""One request to a job, from bytes to bytes: body, schema, cost, core, encoder."""

import hmac
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from starlette.types import Receive, Scope, Send

from stickbreaker.core.work import StoppedError
from stickbreaker.formats import replies
from stickbreaker.formats.replies import ARROW, EVENTS, JSON, NDJSON, PNG, SVG, Part
from stickbreaker.plots import canvas
from stickbreaker.settings import MIB, Limits
from stickbreaker.web import negotiation
from stickbreaker.web.bodies import gunzip, is_gzip, receive_body
from stickbreaker.web.cost import Cost, blocks_ahead, cost_of_draws
from stickbreaker.web.events import report_progress
from stickbreaker.web.plan import Plan
from stickbreaker.web.problems import ProblemError, problem_of
from stickbreaker.web.scheduler import Scheduler, Ticket
from stickbreaker.web.streaming import Outlet, stream

PLANNING_SECONDS_A_BYTE = 2e-8
INFLATING_SECONDS_A_BYTE = 2e-6  # at gzip's best ratio, about 1,000
PICTURE_SECONDS, PICTURE_MEMORY = 0.2, 12 * MIB
PICTURES = (PNG, SVG)
LISTS = (b"accept", b"content-encoding")


@dataclass(frozen=True)
class Operation:
    """`plan` reads a body, given its content type; it returns the plan and the validated request."""

    plan: Callable[[bytes, str, Limits], tuple[Plan, Any]]
    memory_to_read: Callable[[bytes], int]
    formats: tuple[str, ...]
    least_seconds: float = 0  # to read even a short body


class Exchange:
    """An operation's ASGI application. It holds a request's ticket from the first byte to the last."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        state = scope["app"].state
        scheduler: Scheduler = state.scheduler
        ticket, outlet = Ticket(scheduler, receive), Outlet(send, [(b"vary", b"Accept")], scheduler.limits)
        headers, media_type = _combined(scope["headers"]), JSON
        try:
            _authorize(headers.get(b"authorization", b""), state.api_key)
            media_type = negotiation.choose(
                headers.get(b"accept", b"").decode("latin-1"), self.operation.formats
            )
            plan, seed, kept = await self._read(headers, receive, ticket, scheduler)
            cost = await ticket.run(_cost, plan, media_type, scheduler.limits)
            ticket.hold(kept + cost.memory)
            ticket.enter(scheduler.job_lanes, cost.seconds + PICTURE_SECONDS * (media_type in PICTURES))
            outlet.headers.append((b"content-type", media_type.encode()))
            if seed is not None:
                outlet.headers.append((b"x-seed", b"%d" % seed))
            await _reply(plan, media_type, ticket, outlet)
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

    async def _read(
        self, headers: dict[bytes, bytes], receive: Receive, ticket: Ticket, scheduler: Scheduler
    ) -> tuple[Plan, int | None, float]:
        """The plan, its seed, and the memory that it keeps of the request."""
        limits = scheduler.limits
        is_gzipped = is_gzip(headers.get(b"content-encoding", b""))
        body = await receive_body(receive, int(headers.get(b"content-length", 0)), ticket, limits)
        if is_gzipped:
            ticket.enter(scheduler.body_lanes, 0.002 + len(body) * INFLATING_SECONDS_A_BYTE)
            body = await gunzip(body, ticket, limits)
        ticket.enter(scheduler.body_lanes, self.operation.least_seconds + len(body) * PLANNING_SECONDS_A_BYTE)
        memory = await ticket.run(self.operation.memory_to_read, body)
        Cost(memory=memory).check(limits)
        ticket.hold(memory)
        content_type = headers.get(b"content-type", b"").decode("latin-1")
        plan, request = await ticket.run(self.operation.plan, body, content_type, limits)
        return plan, getattr(request, "seed", None), memory / 2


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


def _cost(plan: Plan, media_type: str, limits: Limits) -> Cost:
    """The cost of the plan in this format, if it is within the limits."""
    cost, draws, is_picture = plan.cost, plan.draws, media_type in PICTURES
    if draws:
        shown = canvas.few(draws) if is_picture else draws
        cost += cost_of_draws(shown, is_binary=media_type == ARROW, threads=limits.threads)
    if is_picture:  # it sorts and tallies what a reply would only have streamed
        cost += Cost(plan.picture_seconds, PICTURE_MEMORY + 1.35 * cost.reply_bytes)
    cost.check(limits)
    return cost


async def _reply(plan: Plan, media_type: str, ticket: Ticket, outlet: Outlet) -> None:
    parts: Iterator[Part]
    if media_type == EVENTS:
        parts = iter([await report_progress(plan, ticket, outlet)])
    elif plan.draws and media_type in (NDJSON, ARROW):
        parts = (replies.as_ndjson if media_type == NDJSON else replies.as_arrow)(plan.draws)
    elif media_type == JSON:
        answer = await ticket.run(plan.answer)
        parts = replies.as_json(answer.fields, plan.draws)
    else:
        answer = await ticket.run(plan.answer)
        parts = iter([canvas.render(answer.picture, answer.fields, plan.draws, is_svg=media_type == SVG)])
    await stream(parts, blocks_ahead(plan.draws, ticket.work.threads), ticket, outlet)
