"""What a connection needs that ASGI gives an application no way to do.

It drops stalled clients, declines offers of another protocol, bounds the headers, and stays open after an
early refusal until the client has finished sending.
"""

import asyncio
from array import array
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from stickbreaker.web.problems import KINDS, ProblemError

CHECKS = 4  # in each `stall_seconds`
MOST_HEAD_BYTES = 2**16


class _Lingering:
    """The transport as a reply sees it.

    Closing a socket that has unread bytes resets it, and the client then loses the reply (RFC 9112,
    section 9.6). So a reply that ends before its request does leaves the closing to the request's end.
    """

    def __init__(self, connection: "Connection") -> None:
        self.write, self.is_closing = connection.transport.write, connection.transport.is_closing
        self.close: Callable[[], None] = connection.close_after_request


class Connection(HttpToolsProtocol):
    stall_seconds = 30.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._moves = self._head_bytes = 0
        self._is_in_body = self._is_lingering = False
        self._lingering = _Lingering(self)
        self._check(None, 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._lingering.close = self.transport.close  # or the two would keep each other, and a body, alive
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)  # until the parser shows that it has moved on
        try:
            self._parse(data)
        except httptools.HttpParserError as error:  # its context is what a callback raised
            self._refuse(getattr(error.__context__, "kind", "malformed"))
        else:
            if self._head_bytes > MOST_HEAD_BYTES:
                self._refuse("headers-too-large")

    def _parse(self, data: bytes) -> None:
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as offer:
                if self.scope["method"] == "CONNECT":
                    raise httptools.HttpParserError from None
                data = self._start_again_without_upgrade() + data[offer.args[0] :]

    def _should_upgrade(self) -> bool:
        """So the base class passes over a request that offers an upgrade, whose body the parser skips."""
        return True

    def _start_again_without_upgrade(self) -> bytes:
        """The request's head, for a new parser. A server may ignore the offer (RFC 9110, section 7.8)."""
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as the base class does
        start = f"{self.scope['method']} %s HTTP/{self.scope['http_version']}".encode() % self.url
        lines = [name + b": " + value for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([start, *lines, b"", b""])

    def _refuse(self, kind: str) -> None:
        if self.cycle is None or self.cycle.response_complete or not self.cycle.response_started:
            response = ProblemError(kind, KINDS[kind].remedy, headers={"connection": "close"}).response
            lines = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            self.transport.write(STATUS_LINE[response.status_code] + lines + b"\r\n" + response.body)
        self.transport.close()

    def on_headers_complete(self) -> None:
        if self._head_bytes > MOST_HEAD_BYTES:  # or some of those were the body's
            size = len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers)
            if size > MOST_HEAD_BYTES:
                raise ProblemError("headers-too-large", "")
        super().on_headers_complete()
        if not self.parser.should_upgrade():
            self._head_bytes, self._is_in_body = 0, True
            # If it is refused unread, the client may or may not send the body, so nothing can follow it.
            self.cycle.keep_alive &= not self.expect_100_continue
            self.cycle.transport = self._lingering  # type: ignore[assignment]

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._moves += not self.cycle.response_complete  # a refused body gets one `stall_seconds` in all
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes, self._is_in_body = 0, False
        super().on_message_complete()
        if self._is_lingering:
            self.transport.close()

    def close_after_request(self) -> None:
        self._is_lingering = self._is_in_body and self.cycle.response_complete
        if not self._is_lingering:
            self.transport.close()

    def resume_writing(self) -> None:
        self._moves += 1
        super().resume_writing()

    def _unread_bytes(self) -> int:
        """Ours and the kernel's, since a slow reader can spend minutes on the kernel's megabytes alone."""
        queued = array("i", [0])
        with suppress(ImportError, OSError, ValueError):  # Windows, a system that does not tell, or closed
            import fcntl
            import termios

            fcntl.ioctl(self.transport.get_extra_info("socket"), termios.TIOCOUTQ, queued)
        return self.transport.get_write_buffer_size() + queued[0]

    def _check(self, before: Any, idle_checks: int) -> None:
        """Abort a connection that neither finishes its request nor reads its reply."""
        cycle = self.cycle
        now = (cycle, self._moves, self._unread_bytes())
        is_clients_turn = (
            self.flow.write_paused or cycle is None or cycle.more_body or cycle.response_complete
        )
        idle_checks = idle_checks + 1 if is_clients_turn and now == before else 0
        self._timer = self.loop.call_later(self.stall_seconds / CHECKS, self._check, now, idle_checks)
        if idle_checks == CHECKS:
            self.transport.abort()  # `close` would wait for the client to read what is buffered
