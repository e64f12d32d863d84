"""The playground: one static page, and the unlisted paths that only it calls."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from stickbreaker.jobs import JOBS, load
from stickbreaker.web.bundle import Bundle
from stickbreaker.web.exchange import Exchange
from stickbreaker.web.overview import Overview
from stickbreaker.web.routes import JobRoute

STATIC = Path(__file__).with_name("static")
ONLY_THIS_HOST = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'"
ALWAYS_CHECKED = {"Cache-Control": "no-cache"}  # or a browser could mix the modules of two releases


class _Static(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(ALWAYS_CHECKED)
        return response


def add_playground(app: FastAPI) -> None:
    """The page links by relative paths alone, so it works behind any root path."""

    @app.get("/", include_in_schema=False)
    async def playground() -> FileResponse:
        headers = {"Content-Security-Policy": ONLY_THIS_HOST, **ALWAYS_CHECKED}
        return FileResponse(STATIC / "index.html", headers=headers)

    def add(path: str, exchange: Exchange) -> None:
        app.router.add_api_route(
            f"/playground{path}",
            exchange,
            methods=["POST"],
            name=path,
            include_in_schema=False,
            route_class_override=JobRoute,
        )

    add("/columns", Overview())
    for job in map(load, JOBS):
        if job.table or job.per_row:
            add(job.path + "/csv" * bool(job.table), Bundle(job))
    app.mount("/static", _Static(directory=STATIC))
