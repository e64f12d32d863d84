"""The summary of a posterior quantity, on the wire."""

from typing import Annotated

from pydantic import Field

from stickbreaker.core import summary
from stickbreaker.schemas.fields import Lower, Upper
from stickbreaker.schemas.results import Result, sent_as


class Summary(Result, summary.Summary):
    """A posterior quantity. `mean` and `std` are null where they do not exist."""

    mean: float | None = Field(description="The posterior mean. Null if the tails are too heavy to have one.")
    std: float | None = Field(
        description="The posterior standard deviation. Null if the tails are too heavy to have one."
    )
    median: float = Field(description="The posterior median.")
    lower: Lower
    upper: Upper


Summarised = Annotated[summary.Summary, sent_as(Summary)]  # the core's own, with its fields described
