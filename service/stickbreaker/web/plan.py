"""What a route hands back: the cost of its job, and how to compute the answer once it is admitted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from stickbreaker.core.draws import Draws
from stickbreaker.plots.canvas import Picture
from stickbreaker.web.cost import Cost


@dataclass(frozen=True)
class Answer:
    """`fields` is the JSON reply but for its draws. It may hold arrays, dataclasses and `Records`."""

    fields: dict[str, Any]
    picture: Picture


@dataclass(frozen=True)
class Plan:
    """Making a plan takes time in step with the request's length; anything slower belongs in `answer`.

    `cost` is that of `answer`. The cost of `draws` is added for the format that they are sent in, and
    `picture_seconds` for a picture that computes more than the answer did.
    """

    answer: Callable[[], Answer]
    cost: Cost = field(default_factory=Cost)
    draws: Draws | None = None
    picture_seconds: float = 0
