"""Wiring: from settings to an application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from stickbreaker import __version__
from stickbreaker.core.compiled import compile_all
from stickbreaker.jobs import JOBS, load
from stickbreaker.web import openapi
from stickbreaker.web.api_page import ASSETS, add_api_page
from stickbreaker.web.metrics import Metrics
from stickbreaker.web.observer import Observer
from stickbreaker.web.playground import add_playground
from stickbreaker.web.problems import on_http_error
from stickbreaker.web.routes import add_job
from stickbreaker.web.scheduler import Scheduler
from stickbreaker.web.settings import Settings
from stickbreaker.web.status import add_status_routes

DESCRIPTION = """\
The Dirichlet process as a stateless service. Every job is a pure function of its request, and a `seed`
reproduces it. Set `Accept` to get NDJSON, Arrow or a picture in place of JSON.

Open an operation and press Execute: each has an example that runs as it is. Under **files**, choose your
file first. A field that is left blank is omitted."""
TAGS = {
    "prior": "Drawing from the prior.",
    "learning": "Learning from data.",
    "clustering": "The Dirichlet-process mixture.",
    "files": "The same jobs, on CSV, Parquet, Arrow, xlsx or JSON Lines files.",
    "service": "The service itself.",
}


def compile_everything() -> None:
    """Import every job, and compile its kernels or load them."""
    for name in JOBS:
        load(name)
    compile_all()


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.metrics.close()


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="stickbreaker",
        version=__version__,
        description=DESCRIPTION,
        openapi_tags=[{"name": name, "description": text} for name, text in TAGS.items()],
        docs_url=None,
        redoc_url=None,
        static_url=ASSETS,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        exception_handlers={HTTPException: on_http_error},
        lifespan=_lifespan,
        telemetry={
            "tracing": False,
            "metrics": False,
            "logs": False,
        },  # its logs would quote the caller's data
    )
    app.state.metrics = Metrics()
    app.state.scheduler = Scheduler(settings.limits, app.state.metrics)
    app.state.api_key = settings.api_key.get_secret_value().encode() if settings.api_key else None

    compile_everything()
    for job in map(load, JOBS):
        add_job(app, job)
    for job in sorted(map(load, JOBS), key=lambda job: job.path):
        if job.table:
            add_job(app, job, takes_table=True)
    add_status_routes(app)
    add_api_page(app)
    add_playground(app)

    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID", "X-Seed"],
        )
    app.add_middleware(Observer, metrics=app.state.metrics)
    generated = app.openapi
    app.openapi = cache(lambda: openapi.complete(generated(), map(load, JOBS)))  # type: ignore[method-assign]
    return app
