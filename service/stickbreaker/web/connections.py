"""Dropping stalled clients, which ASGI gives an application no way to do."""

import asyncio
import fcntl
import termios
from array import array
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

CHECKS = 4  # in each `stall_seconds`


class WatchedConnection(HttpToolsProtocol):
    """Aborts a connection that neither finishes its request nor reads its reply."""

    stall_seconds = 30.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._moves = 0
        self._check(None, 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_body(self, body: bytes) -> None:
        self._moves += 1
        super().on_body(body)

    def resume_writing(self) -> None:
        self._moves += 1
        super().resume_writing()

    def _unread_bytes(self) -> int:
        """Ours and the kernel's, since a slow reader can spend minutes on the kernel's megabytes alone."""
        queued = array("i", [0])
        with suppress(OSError, ValueError):  # a closed socket, or a system that does not tell
            fcntl.ioctl(self.transport.get_extra_info("socket"), termios.TIOCOUTQ, queued)
        return self.transport.get_write_buffer_size() + queued[0]

    def _check(self, before: Any, idle_checks: int) -> None:
        cycle = self.cycle
        now = (cycle, self._moves, self._unread_bytes())
        is_clients_turn = (
            self.flow.write_paused or cycle is None or cycle.more_body or cycle.response_complete
        )
        idle_checks = idle_checks + 1 if is_clients_turn and now == before else 0
        self._timer = self.loop.call_later(self.stall_seconds / CHECKS, self._check, now, idle_checks)
        if idle_checks == CHECKS:
            self.transport.abort()  # `close` would wait for the client to read what is buffered
