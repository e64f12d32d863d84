"""Declaring a job: from a function that plans it to a documented FastAPI route."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar, cast, get_type_hints

from fastapi import Body, FastAPI, Form
from fastapi.routing import APIRoute
from pydantic import BaseModel

from stickbreaker.formats import form_in, json_in
from stickbreaker.formats.replies import ARROW, EVENTS, JSON, NDJSON, PNG, SVG
from stickbreaker.settings import Limits
from stickbreaker.web.bodies import validate
from stickbreaker.web.exchange import Exchange, Operation
from stickbreaker.web.plan import Plan
from stickbreaker.web.uploads import Upload

Route = Callable[..., Plan]
Declared = TypeVar("Declared", bound=Route)


def _from_json(
    route: Route, model: Any, wants_limits: bool
) -> Callable[[bytes, str, Limits], tuple[Plan, Any]]:
    def plan(body: bytes, content_type: str, limits: Limits) -> tuple[Plan, Any]:
        request = validate(model, json_in.parse(body), limits)
        return route(request, limits) if wants_limits else route(request), request

    return plan


def _from_form(route: Route, model: Any) -> Callable[[bytes, str, Limits], tuple[Plan, Any]]:
    def plan(body: bytes, content_type: str, limits: Limits) -> tuple[Plan, Any]:
        document = form_in.parse(body, content_type, model)
        upload = Upload(validate(model, document, limits), document, limits)
        return upload.with_source(route(upload.form, upload)), upload.form

    return plan


@dataclass(frozen=True)
class Job:
    path: str
    route: Route
    reply: type[BaseModel]
    tag: str
    has_progress: bool
    takes_file: bool

    def add_to(self, app: FastAPI) -> None:
        """FastAPI routes and documents the operation; the exchange reads, validates and answers it."""
        model, *others, _ = get_type_hints(self.route).values()
        has_draws = "draws" in self.reply.model_fields
        formats = (JSON, *[NDJSON, ARROW] * has_draws, PNG, SVG, *[EVENTS] * self.has_progress)
        if self.takes_file:
            operation = Operation(_from_form(self.route, model), form_in.memory_to_parse, formats, 0.005)
        else:
            operation = Operation(
                _from_json(self.route, model, bool(others)), json_in.memory_to_parse, formats
            )

        def documented(request: Any) -> None: ...

        body = Form(media_type="multipart/form-data") if self.takes_file else Body()
        documented.__annotations__["request"] = Annotated[model, body]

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
            include_in_schema=self.tag != "playground",
            response_model=self.reply,
            response_description="The answer, in the format that `Accept` asks for.",
            responses={200: {"content": dict.fromkeys(formats[1:], binary)}},
        )
        cast(APIRoute, app.routes[-1]).app = Exchange(operation)


class Jobs:
    """The jobs of one file in `routes/`, listed in the reference under `tag`."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.jobs: list[Job] = []

    def post(
        self, path: str, reply: type[BaseModel], *, progress: bool = False, tag: str = ""
    ) -> Callable[[Declared], Declared]:
        """Declare a function of a request and, if it has a second parameter, of the limits in force.

        With `progress`, the job can also answer with events from `work.report`.
        """
        return partial(self._declare, path, reply, tag or self.tag, progress, False)

    def post_file(
        self, path: str, reply: type[BaseModel], *, progress: bool = False, tag: str = "files"
    ) -> Callable[[Declared], Declared]:
        """Declare a function of a form and its `Upload`."""
        return partial(self._declare, path, reply, tag, progress, True)

    def _declare(
        self, path: str, reply: type[BaseModel], tag: str, progress: bool, takes_file: bool, route: Declared
    ) -> Declared:
        self.jobs.append(Job(path, route, reply, tag, progress, takes_file))
        return route
