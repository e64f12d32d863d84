"""Every error in one shape: RFC 9457 problem details, with what to change."""

from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.formats.json_in import UnreadableError, pointer_step
from stickbreaker.formats.json_out import dumps
from stickbreaker.schemas.model import MOST_ERRORS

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
_ADVICE = {  # in place of Pydantic's words, where those speak of Python
    "missing": "This field is required.",
    "finite_number": "Use a finite number, not NaN or infinity.",
    "float_type": "Use a number.",
    "int_type": "Use a whole number.",
    "string_type": "Use a string.",
    "bool_type": "Use true or false.",
    "list_type": "Use a list.",
    "model_type": "Use a JSON object.",
    "model_attributes_type": 'Use a JSON object, such as {{"type": "normal"}}.',
    "union_tag_not_found": 'Give a `type`, such as {{"type": "normal"}}.',
    "union_tag_invalid": "Use one of these as `type`: {expected_tags}.",
    "greater_than": "Use a number above {gt:.16g}.",
    "greater_than_equal": "Use {ge:.16g} or more.",
    "less_than": "Use a number below {lt:.16g}.",
    "less_than_equal": "Use {le:.16g} or less.",
    "too_short": "Give at least {min_length}.",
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


def _about_fields(faults: list[InputError]) -> ProblemError:
    first = faults[0]
    detail = f"{first.field}: {first.advice}" if first.field else first.advice
    if len(faults) > 1:
        detail += " More is listed in `errors`."
    errors = [{"pointer": _fragment(fault.field), "detail": fault.advice} for fault in faults]
    return ProblemError("over-limit" if isinstance(first, OverLimitError) else "invalid", detail, errors)


def _fault(error: ErrorDetails, document: Any) -> InputError:
    """Pydantic's error with our advice, and a path without the tags of the unions that it passed through."""
    path, node = [], document
    for key in error["loc"]:
        if isinstance(node, dict) and key not in node and key == node.get("type"):
            continue
        path.append(pointer_step(key))
        node = node.get(key) if isinstance(node, dict) else node[key] if isinstance(node, list) else None  # type: ignore[index]
    context = error.get("ctx", {})
    if isinstance(cause := context.get("error"), InputError):
        return type(cause)("/".join(filter(None, [*path, cause.field])), cause.advice)
    if error["type"] == "extra_forbidden" and isinstance(error["input"], str):
        return InputError("/".join(path), error["input"])
    if error["type"] in _ADVICE:
        return InputError("/".join(path), _ADVICE[error["type"]].format_map(context))
    return InputError("/".join(path), error["msg"].removeprefix("Value error, ").rstrip(".") + ".")


def invalid(error: ValidationError, document: Any) -> ProblemError:
    return _about_fields([_fault(each, document) for each in error.errors(include_url=False)[:MOST_ERRORS]])


def problem_of(error: Exception) -> ProblemError | None:
    """The problem that an exception stands for; None if it is the server's own fault."""
    if isinstance(error, InputError):
        return _about_fields([error])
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
