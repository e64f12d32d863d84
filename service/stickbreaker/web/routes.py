"""A job as a documented FastAPI route."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from stickbreaker.jobs.job import Job, described
from stickbreaker.web.exchange import Exchange

BINARY = {"schema": {"type": "string", "format": "binary"}}


class JobRoute(APIRoute):
    """FastAPI routes and documents the operation. Its exchange reads, validates and answers it."""

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self.endpoint if scope["method"] == "POST" else super().handle)(scope, receive, send)


def add_job(app: FastAPI, job: Job[Any, Any], *, takes_table: bool = False) -> None:
    table = job.table if takes_table else None
    summary, description = described(table.read if table else job.run)
    app.router.add_api_route(
        job.path + "/csv" * takes_table,
        Exchange(job, table),
        methods=["POST"],
        name=job.name + "_csv" * takes_table,
        summary=summary.removesuffix("."),
        description=description or summary,
        tags=["files" if table else job.tag],
        response_model=(table or job).reply,
        response_description="The answer, in the format that `Accept` asks for.",
        responses={200: {"content": dict.fromkeys(job.formats[1:], BINARY)}},
        route_class_override=JobRoute,
    )
