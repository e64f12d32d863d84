"""Sending a reply no faster than its client reads it."""

import asyncio
from collections import deque
from collections.abc import Iterator
from itertools import islice

from starlette.types import Send

from stickbreaker.core import work
from stickbreaker.formats.replies import Part
from stickbreaker.limits import Limits
from stickbreaker.web.meter import passed
from stickbreaker.web.scheduler import Ticket

CHUNK_BYTES = 2**21  # holds a usual block
LONE_CHUNK_BYTES = 2**19  # with one part at a time, short chunks let sending overlap encoding


class Outlet:
    """A response that starts only with its first bytes, so that a refusal can still come before them."""

    def __init__(self, send: Send, headers: list[tuple[bytes, bytes]], limits: Limits) -> None:
        self._send = send
        self._limits = limits
        self._size = 0
        self.headers = headers
        self.started = False

    async def write(self, chunk: bytes, *, is_last: bool = False) -> None:
        self._size += len(chunk)
        if self._size > self._limits.max_reply_bytes:
            advice = "Ask for less, and fetch the rest with first_draw or first_row."
            raise passed("max_reply_bytes", self._limits, advice)
        if not self.started:
            self.started = True
            if is_last:
                self.headers.append((b"content-length", b"%d" % len(chunk)))
            await self._send({"type": "http.response.start", "status": 200, "headers": self.headers})
        await self._send({"type": "http.response.body", "body": chunk, "more_body": not is_last})

    async def break_off(self, last_words: bytes) -> None:
        """Send these and leave the reply unfinished, so that it cannot pass for a whole one."""
        await self._send({"type": "http.response.body", "body": last_words, "more_body": True})


def _take(part: Part, enough: int) -> tuple[bytes, bool]:
    """The next chunk of a part, and whether the part has ended."""
    pieces, size = [], 0
    for piece in part:
        work.check()
        pieces.append(piece)
        size += len(piece)
        if size >= enough:
            return b"".join(pieces), False
    return b"".join(pieces), True


async def stream(parts: Iterator[Part], ahead: int, ticket: Ticket, outlet: Outlet) -> None:
    """Send the parts in order, computing `ahead` of them at once. Each holds at most one chunk in waiting."""
    window: deque[tuple[Part, asyncio.Future[tuple[bytes, bool]]]] = deque()
    enough = CHUNK_BYTES if ahead > 1 else LONE_CHUNK_BYTES

    def refill() -> None:
        window.extend(
            (part, ticket.submit(_take, part, enough)) for part in islice(parts, ahead - len(window))
        )

    refill()
    if not window:
        await outlet.write(b"", is_last=True)
    while window:
        part, future = window.popleft()
        chunk, has_ended = await ticket.result(future)
        if has_ended:
            refill()
        else:
            window.appendleft((part, ticket.submit(_take, part, enough)))
        await outlet.write(chunk, is_last=not window)
