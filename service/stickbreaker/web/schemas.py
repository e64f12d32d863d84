"""Replies about the service itself."""

from typing import Literal

from pydantic import BaseModel, Field


class Health(BaseModel):
    """The service is ready."""

    status: Literal["ok"] = Field(description="Always `ok`: a server that is not ready does not answer.")
    version: str = Field(description="The service's release.")


class FieldError(BaseModel):
    """A field at fault."""

    pointer: str = Field(description="A JSON pointer into the request, such as #/base/std.")
    detail: str = Field(description="What to change.")


class Problem(BaseModel):
    """An error, after RFC 9457."""

    type: str = Field(
        description="The kind of problem, as a path such as /problems/invalid. GET it to read what it means."
    )
    title: str = Field(description="The kind of problem, in words.")
    status: int = Field(description="The HTTP status code.")
    detail: str = Field(description="What went wrong with this request, and what to change.")
    errors: list[FieldError] = Field(
        description="The fields at fault, up to 20. Empty if the fault is in no field."
    )
