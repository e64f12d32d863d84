"""What every request and reply is built on: strictness, null as omitted, and settable limits."""

import difflib
from itertools import islice
from typing import Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.settings import Limits

MOST_ERRORS = 20


class Request(BaseModel):
    """A request or a part of one. Validate it with the `Limits` in force as its context."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)
    names: ClassVar[frozenset[str]]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        cls.names = frozenset(cls.model_fields)

    @model_validator(mode="before")
    @classmethod
    def _null_is_omitted(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {name: value for name in cls.names if (value := given.get(name)) is not None}
        if len(fields) < len(given):
            # Each unknown field stays for Pydantic to refuse, with its advice in place of its value.
            for name in islice((name for name in given if name not in cls.names), MOST_ERRORS):
                fields[name] = cls._advice_on(name)
        return fields

    @classmethod
    def _advice_on(cls, unknown: str) -> str:
        if close := difflib.get_close_matches(unknown[:80].lower(), cls.names, n=1):
            return f"There is no such field. Did you mean `{close[0]}`?"
        return f"There is no such field. The fields are {', '.join(cls.model_fields)}."

    def at_most_one(self, *names: str) -> None:
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(given[1], f"Give `{given[0]}` or `{given[1]}`, not both.")


class Reply(BaseModel):
    """Describes a reply in OpenAPI. Real replies are encoded from arrays, and tests hold them to this."""


def limits_of(info: ValidationInfo) -> Limits:
    assert isinstance(info.context, Limits)
    return info.context


def check_limit(limits: Limits, name: str, size: float, field: str = "", unit: str = "") -> None:
    if size > (limit := getattr(limits, name)):
        raise OverLimitError(field, f"This is over the limit `{name}`. Use at most {limit:,}{unit}.")


def limited(name: str) -> BeforeValidator:
    """Hold a number, or a list's length, to the limit `name`, before any item is looked at."""

    def check(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list):
            check_limit(limits_of(info), name, len(value), unit=" items")
        elif isinstance(value, int | float):
            check_limit(limits_of(info), name, value)
        return value

    return BeforeValidator(check)


def example(*requests: dict[str, Any]) -> ConfigDict:
    """Working requests for /docs. A test sends each of them."""
    return ConfigDict(json_schema_extra={"examples": list(requests)})
