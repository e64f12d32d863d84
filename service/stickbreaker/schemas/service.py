"""Replies about the service itself."""

from typing import Literal

from pydantic import Field

from stickbreaker.schemas.model import Reply


class Health(Reply):
    status: Literal["ok"]
    version: str


class FieldError(Reply):
    pointer: str = Field(description="A JSON pointer into the request, such as #/base/std.")
    detail: str = Field(description="What to change.")


class Problem(Reply):
    """An error, after RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError]
