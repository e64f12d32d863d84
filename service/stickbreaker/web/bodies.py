"""Receiving a body within the limits."""

import io
from typing import Any

from starlette.types import Receive

from stickbreaker.core.work import StoppedError
from stickbreaker.formats.json_in import UnreadableError
from stickbreaker.limits import Limits
from stickbreaker.web.problems import ProblemError
from stickbreaker.web.scheduler import Ticket

GZIP_STEP = 2**22


async def receive_body(receive: Receive, declared: int, ticket: Ticket, limits: Limits) -> bytes:
    """Memory is held as bytes arrive, so a client cannot take any by declaring a length."""
    _require_within(declared, limits)
    ticket.require_room(2 * declared)
    body, more = io.BytesIO(), True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise StoppedError
        body.write(message.get("body", b""))
        more = message.get("more_body", False)
        _require_within(body.tell(), limits)
        ticket.hold(2 * body.tell())  # with room to grow, and a start on what parsing will take
    return body.getvalue()


def is_gzip(content_encoding: bytes) -> bool:
    codings = content_encoding.lower().replace(b",", b" ").replace(b"identity", b"").split()
    if codings not in ([], [b"gzip"], [b"x-gzip"]):
        detail = "Send the body as it is, or with `Content-Encoding: gzip`."
        raise ProblemError("unsupported-encoding", detail, headers={"Accept-Encoding": "gzip"})
    return bool(codings)


async def gunzip(packed: bytes, ticket: Ticket, limits: Limits) -> bytes:
    """The limit is on what the body expands to, and is checked while it does."""
    stream, body = await ticket.run(_open_gzip, packed), io.BytesIO()
    try:
        while body.write(await ticket.run(stream.read, GZIP_STEP)):
            _require_within(body.tell(), limits)
            ticket.hold(len(packed) + 2 * body.tell())
    except OSError:
        raise UnreadableError("This body is not whole gzip, as its `Content-Encoding` says it is.") from None
    return body.getvalue()


def _open_gzip(packed: bytes) -> Any:
    import pyarrow as pa  # slow to import

    return pa.input_stream(pa.py_buffer(packed), compression="gzip")


def _require_within(size: int, limits: Limits) -> None:
    if size > limits.max_body_bytes:
        detail = f"Send at most {limits.max_body_bytes:,} bytes. `counts` can stand for repeated values."
        raise ProblemError("body-too-large", detail)
