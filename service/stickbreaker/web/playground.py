"""The playground: one static page that shows the service's own pictures."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from stickbreaker.core.errors import InputError
from stickbreaker.jobs.job import job
from stickbreaker.jobs.tables import FileForm, FileReply, Upload
from stickbreaker.plots.canvas import Canvas
from stickbreaker.schemas.requests import Request
from stickbreaker.schemas.results import Reply
from stickbreaker.web.routes import add_job

STATIC = Path(__file__).with_name("static")
ONLY_THIS_HOST = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'"


class _Columns(Request):
    columns: list[dict[str, Any]]


class ColumnsReply(Reply):
    columns: list[dict[str, Any]]


class ColumnsFileReply(FileReply, ColumnsReply):
    pass


def _no_picture(canvas: Canvas) -> None:
    raise InputError("", "A list of columns has no picture. Ask for JSON.")


@job("/playground/columns", "playground", _Columns, ColumnsReply)
def list_columns(request: _Columns) -> ColumnsReply:
    return ColumnsReply(columns=request.columns).drawn_by(_no_picture)


@list_columns.from_table(FileForm, ColumnsFileReply)
def read_columns(form: FileForm, upload: Upload) -> _Columns:
    """List a file's columns, so that the page needs no reader of its own."""
    from stickbreaker.jobs.mixture.choosing import by_default  # Arrow is slow to import

    reader = upload.read()
    fitted = {choice.column.name for choice in by_default(reader, {})}
    return _Columns(columns=[each | {"is_fitted": each["name"] in fitted} for each in reader.overview()])


def add_playground(app: FastAPI) -> None:
    """The page links by relative paths alone, so it works behind any root path."""

    @app.get("/", include_in_schema=False)
    async def playground() -> FileResponse:
        return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": ONLY_THIS_HOST})

    add_job(app, list_columns, takes_table=True, is_listed=False)
    app.mount("/static", StaticFiles(directory=STATIC))
