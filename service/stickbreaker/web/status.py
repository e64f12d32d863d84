"""Routes about the service itself. They need no key."""

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse

from stickbreaker import __version__
from stickbreaker.limits import Limits
from stickbreaker.web.problems import KINDS
from stickbreaker.web.schemas import Health


def add_status_routes(app: FastAPI) -> None:
    @app.get(
        "/health", tags=["service"], summary="Check readiness", response_description="The server is ready."
    )
    async def health() -> Health:
        """Answers once every kernel is loaded, however busy the server is."""
        return Health(status="ok", version=__version__)

    @app.get(
        "/limits",
        tags=["service"],
        summary="List the limits in force",
        response_description="Each limit's value.",
    )
    async def limits(request: Request) -> Limits:
        """Each is set by an environment variable, STICKBREAKER_<NAME>."""
        in_force: Limits = request.app.state.scheduler.limits
        return in_force

    @app.get("/metrics", include_in_schema=False)
    async def metrics(request: Request) -> Response:
        return Response(request.app.state.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/problems/{kind}", include_in_schema=False)
    async def problem_type(kind: str) -> Response:
        """A problem's `type` leads to what it means (RFC 9457, section 3.1.1)."""
        if kind not in KINDS:
            raise HTTPException(404)
        return PlainTextResponse("{} {}.\n{}\n".format(*KINDS[kind]))
