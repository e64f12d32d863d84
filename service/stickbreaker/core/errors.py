"""What the core says when it cannot answer, or can answer only with a caveat."""

from dataclasses import dataclass


class InputError(ValueError):
    """The input has no answer. `field` is a path in the request, such as `base/covariance`."""

    def __init__(self, field: str, advice: str) -> None:
        super().__init__(field, advice)
        self.field = field
        self.advice = advice
        self.others: list[InputError] = []

    @property
    def errors(self) -> "list[InputError]":
        """This fault, and any others that were found with it."""
        return [self, *self.others]

    def __str__(self) -> str:
        message = f"{self.field}: {self.advice}" if self.field else self.advice
        return message + " More is listed in `errors`." * bool(self.others)


class OverLimitError(InputError):
    """The input is valid, but larger than this server takes."""


class StickbreakerWarning(UserWarning):
    """One of a reply's `warnings`, as Python raises it."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Caveat:
    """Something that the data cannot support: one entry of a reply's `warnings`."""

    code: str
    message: str
    rows: tuple[int, ...] = ()  # of the table, if it is about some. The job lists them after the message.
