"""The `stickbreaker` command."""

import argparse
import importlib
import json
import logging
import os
import sys
import tempfile
from contextlib import ExitStack
from typing import TYPE_CHECKING

import uvicorn
from pydantic import ValidationError

from stickbreaker import __version__
from stickbreaker.settings import Settings
from stickbreaker.web.connections import WatchedConnection
from stickbreaker.web.logs import log_config

if TYPE_CHECKING:
    from fastapi import FastAPI

SECRET = {"api_key"}  # only from the environment, since other users can read a command line


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="stickbreaker", description="The Dirichlet process as a service.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("openapi", help="print the OpenAPI document")
    serve = commands.add_parser(
        "serve",
        help="serve the API",
        epilog="Each option is also an environment variable, such as STICKBREAKER_PORT. "
        "With STICKBREAKER_API_KEY set, jobs need that bearer token.",
    )
    for name, field in sorted(Settings.model_fields.items(), key=lambda item: item[0].startswith("max_")):
        if name not in SECRET:
            default = f" Default: {field.default}." if field.default and name != "threads" else ""
            serve.add_argument(
                f"--{name.replace('_', '-')}", metavar="X", help=f"{field.description}{default}"
            )
    return parser


def main() -> None:
    parser = _parser()
    options = vars(parser.parse_args())
    if options.pop("command") == "openapi":
        from stickbreaker.app import create_app

        print(json.dumps(create_app(Settings.model_construct()).openapi(), indent=1))
        return
    # Worker processes read their settings from the environment.
    os.environ.update({f"STICKBREAKER_{name.upper()}": value for name, value in options.items() if value})
    try:
        settings = Settings()
    except ValidationError as error:
        parser.error("; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()))
    serve(settings)


def serve(settings: Settings) -> None:
    # Jobs have their own threads. These libraries would each start one for every core of the host.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS=str(settings.limits.threads))
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own pool keeps what it has freed
    if sys.stderr.isatty():
        print("Loading kernels. The first start compiles them, in about half a minute.", file=sys.stderr)
    with ExitStack() as stack:
        if settings.workers > 1:
            importlib.import_module("stickbreaker.app")  # compile once, not in every worker
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        uvicorn.run(
            f"{__name__}:{worker.__name__}",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            root_path=settings.root_path,
            http=WatchedConnection,
            ws="none",
            log_config=log_config(settings.log_level),
            access_log=False,
            server_header=False,
            timeout_keep_alive=int(settings.stall_seconds) + 1,
            timeout_lame_duck=settings.lame_duck_seconds,
            timeout_graceful_shutdown=settings.shutdown_seconds,
            timeout_worker_healthcheck=60,
        )


def worker() -> "FastAPI":
    """Build one worker process's application, and tune its interpreter."""
    from stickbreaker.app import create_app
    from stickbreaker.web.memory import manage_memory

    settings = Settings()
    app = create_app(settings)
    WatchedConnection.stall_seconds = settings.stall_seconds
    logging.captureWarnings(True)
    sys.setswitchinterval(0.001)  # the event loop waits this long for the GIL, several times a request
    manage_memory(app.state.scheduler)
    return app
