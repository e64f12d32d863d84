"""Declaring a job: from a function that plans it to a documented FastAPI route."""

import inspect
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_type_hints

from fastapi import Body, FastAPI
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from stickbreaker.formats import json_in
from stickbreaker.formats.replies import ARROW, EVENTS, JSON, NDJSON, PNG, SVG
from stickbreaker.settings import Limits
from stickbreaker.web.bodies import validate
from stickbreaker.web.exchange import Exchange, Operation
from stickbreaker.web.plan import Plan

Route = TypeVar("Route", bound=Callable[..., Plan])


@dataclass(frozen=True)
class Job:
    """`route` takes the validated request and, if it has a second parameter, the limits in force."""

    path: str
    route: Callable[..., Plan]
    reply: type[BaseModel]
    formats: tuple[str, ...]
    tag: str

    def add_to(self, app: FastAPI) -> None:
        request_type, *wants_limits = list(get_type_hints(self.route).values())[:-1]

        def plan(body: bytes, content_type: str, limits: Limits) -> tuple[Plan, int | None]:
            request = validate(request_type, json_in.parse(body), limits)
            return self.route(request, *[limits for _ in wants_limits]), getattr(request, "seed", None)

        self._add_route(app, Operation(plan, json_in.memory_to_parse, self.formats), request_type, Body())

    def _add_route(self, app: FastAPI, operation: Operation, request_type: Any, body: Any) -> None:
        """FastAPI routes and documents the operation; the exchange reads, validates and answers it."""

        def documented(request: Any) -> None: ...

        documented.__annotations__["request"] = Annotated[request_type, body]

        class JobRoute(APIRoute):
            def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
                async def handle(request: Request) -> Response:
                    return Exchange(operation)

                return handle

        summary, _, description = inspect.cleandoc(self.route.__doc__ or "").partition("\n\n")
        binary = {"schema": {"type": "string", "format": "binary"}}
        app.router.add_api_route(
            self.path,
            documented,
            methods=["POST"],
            name=self.route.__name__,
            summary=summary.removesuffix("."),
            description=description or summary,
            tags=[self.tag],
            response_model=self.reply,
            response_description="The answer, in the format that `Accept` asks for.",
            responses={200: {"content": dict.fromkeys(self.formats[1:], binary)}},
            route_class_override=JobRoute,
        )


class Jobs:
    """The jobs of one file in `routes/`, listed in the reference under `tag`."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.jobs: list[Job] = []

    def post(
        self, path: str, reply: type[BaseModel], *, progress: bool = False, tag: str = ""
    ) -> Callable[[Route], Route]:
        """Declare a job. With `progress`, it can also answer with events from `work.report`."""
        formats = (JSON, *[NDJSON, ARROW] * ("draws" in reply.model_fields), PNG, SVG, *[EVENTS] * progress)

        def declare(route: Route) -> Route:
            self.jobs.append(Job(path, route, reply, formats, tag or self.tag))
            return route

        return declare
