"""The middleware that gives each request an id, a log line and its metrics."""

import os
import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stickbreaker.web.logs import log_failure, log_request, request_id
from stickbreaker.web.metrics import Metrics
from stickbreaker.web.problems import INTERNAL

_PLAIN_ID = re.compile(rb"[\w.:-]{1,128}")
CLIENT_LEFT = 499  # nginx's status for a reply that its client did not wait for


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        identifier = given.decode() if _PLAIN_ID.fullmatch(given) else os.urandom(8).hex()
        request_id.set(identifier)
        began, started, status, size = time.perf_counter(), 0, CLIENT_LEFT, 0

        async def observed(message: Message) -> None:
            nonlocal started, status, size
            if message["type"] == "http.response.start":
                started = message["status"]
                own = [(b"x-request-id", identifier.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *own]
            else:
                size += len(message.get("body", b""))
                status = status if message.get("more_body") else started
            await send(message)

        self.metrics.in_flight.inc()
        try:
            await self.app(scope, receive, observed)
        except Exception as error:
            status = 500
            if started:
                raise  # the server logs it, and breaks the transfer
            log_failure(error)
            await INTERNAL.response(scope, receive, observed)
        finally:
            self.metrics.in_flight.dec()
            route = getattr(scope.get("route"), "path", "other")  # never the path as it was sent
            self._record(route, scope.get("broken_off", status), time.perf_counter() - began, size)

    def _record(self, route: str, status: int, seconds: float, size: int) -> None:
        self.metrics.requests(route, status).inc()
        self.metrics.seconds(route).observe(seconds)
        log_request(route=route, status=status, seconds=round(seconds, 6), reply_bytes=size)
