"""The playground: one static page that shows the service's own pictures."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")
ONLY_THIS_HOST = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'"


def add_playground(app: FastAPI) -> None:
    """The page links by relative paths alone, so it works behind any root path."""

    @app.get("/", include_in_schema=False)
    async def playground() -> FileResponse:
        return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": ONLY_THIS_HOST})

    app.mount("/static", StaticFiles(directory=STATIC))
