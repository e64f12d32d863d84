"""Replies about the service itself."""

from typing import Literal

from pydantic import BaseModel, Field


class Health(BaseModel):
    status: Literal["ok"]
    version: str


class FieldError(BaseModel):
    pointer: str = Field(description="A JSON pointer into the request, such as #/base/std.")
    detail: str = Field(description="What to change.")


class Problem(BaseModel):
    """An error, after RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError]
