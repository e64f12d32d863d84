"""What the core says when it cannot answer, or can answer only with a caveat."""

from dataclasses import dataclass


class InputError(ValueError):
    """The input has no answer. `field` is a path in the request, such as `base/covariance`."""

    def __init__(self, field: str, advice: str) -> None:
        super().__init__(advice)
        self.field = field
        self.advice = advice


class OverLimitError(InputError):
    """The input is valid, but larger than this server takes."""


@dataclass(frozen=True)
class Caveat:
    """Something that the data cannot support: one entry of a reply's `warnings`."""

    code: str
    message: str
