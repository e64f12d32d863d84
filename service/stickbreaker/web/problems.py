"""Every error in one shape: RFC 9457 problem details, with what to change."""

from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.formats.json_in import UnreadableError
from stickbreaker.formats.json_out import dumps

PROBLEM_JSON = "application/problem+json"


class Kind(NamedTuple):
    status: int
    title: str
    remedy: str


KINDS = {
    "unreadable": Kind(
        400, "The body cannot be read", "Send one JSON object, or to a /csv path a multipart form."
    ),
    "malformed": Kind(400, "The request is not HTTP/1.1", "Check the scheme, the port and the headers."),
    "unauthorized": Kind(401, "The API key is missing or wrong", "Send `Authorization: Bearer <key>`."),
    "not-found": Kind(404, "There is nothing at this path", "The paths are listed at /docs."),
    "method-not-allowed": Kind(
        405, "This path does not take this method", "Use one from the `Allow` header."
    ),
    "not-acceptable": Kind(406, "There is no such reply format", "Set `Accept` to one that `detail` lists."),
    "body-too-large": Kind(
        413, "The body is too large", "Send less than `max_body_bytes`, which /limits shows."
    ),
    "unsupported-encoding": Kind(415, "The body's encoding is unknown", "Send it as it is, or as gzip."),
    "invalid": Kind(422, "The request is not valid", "Change the fields that `errors` points to."),
    "over-limit": Kind(422, "The request is too large", "Ask for less. /limits shows the limits in force."),
    "headers-too-large": Kind(431, "The headers are too large", "Send at most 64 KiB of path and headers."),
    "internal": Kind(500, "The server failed", "Report it, with the reply's `X-Request-ID` header."),
    "busy": Kind(503, "The server is busy", "Try again after the seconds in `Retry-After`."),
}


@dataclass
class ProblemError(Exception):
    kind: str
    detail: str
    errors: list[dict[str, str]] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def fields(self) -> dict[str, Any]:
        status, title, _ = KINDS[self.kind]
        kind = f"/problems/{self.kind}"
        return {"type": kind, "title": title, "status": status, "detail": self.detail, "errors": self.errors}

    @property
    def response(self) -> Response:
        return Response(dumps(self.fields), KINDS[self.kind].status, self.headers, PROBLEM_JSON)


def _fragment(field: str) -> str:
    """A JSON pointer as the fragment of a URI (RFC 6901, section 6)."""
    return "#" + quote(f"/{field}".removesuffix("/"), safe="/?:@!$&'()*+,;=")


def problem_of(error: Exception) -> ProblemError | None:
    """The problem that an exception stands for; None if it is the server's own fault."""
    if isinstance(error, InputError):
        errors = [{"pointer": _fragment(fault.field), "detail": fault.advice} for fault in error.errors]
        return ProblemError(
            "over-limit" if isinstance(error, OverLimitError) else "invalid", str(error), errors
        )
    if isinstance(error, UnreadableError):
        return ProblemError("unreadable", str(error))
    return error if isinstance(error, ProblemError) else None


INTERNAL = ProblemError("internal", "This is a fault of the server. Report it with the X-Request-ID header.")


async def on_http_error(request: Request, error: Exception) -> Response:
    """The router's own refusals."""
    assert isinstance(error, HTTPException)
    headers = dict(error.headers or {})
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        return ProblemError("method-not-allowed", f"Use {headers.get('Allow', 'GET')}.", [], headers).response
    return ProblemError("not-found", KINDS["not-found"].remedy).response
