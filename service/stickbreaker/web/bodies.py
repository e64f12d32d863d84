"""Receiving a body within the limits, and turning it into a validated request."""

import io
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.types import Receive

from stickbreaker.core.work import StoppedError
from stickbreaker.settings import Limits
from stickbreaker.web.problems import ProblemError, invalid
from stickbreaker.web.scheduler import Ticket

Model = TypeVar("Model", bound=BaseModel)


async def receive_body(receive: Receive, declared: int, ticket: Ticket, limits: Limits) -> bytes:
    """Memory is held as bytes arrive, so a client cannot take any by declaring a length."""
    _require_within(declared, limits)
    ticket.require_room(2 * declared)
    body, more = io.BytesIO(), True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise StoppedError
        body.write(message.get("body", b""))
        more = message.get("more_body", False)
        _require_within(body.tell(), limits)
        ticket.hold(2 * body.tell())  # with room to grow, and a start on what parsing will take
    return body.getvalue()


def _require_within(size: int, limits: Limits) -> None:
    if size > limits.max_body_bytes:
        detail = f"Send at most {limits.max_body_bytes:,} bytes. `counts` can stand for repeated values."
        raise ProblemError("body-too-large", detail)


def validate(model: type[Model], document: Any, limits: Limits) -> Model:
    try:
        return model.model_validate(document, context=limits)
    except ValidationError as error:
        problem = invalid(error, document)
    raise problem  # outside the handler, so that it keeps no hold on the document
