"""What every request is built on: strictness, null as omitted, and settable limits."""

import difflib
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from stickbreaker.core.draws import Draws
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.formats.json_in import pointer_step
from stickbreaker.limits import Limits, check_limit

if TYPE_CHECKING:
    from stickbreaker.formats.tables.simulated import SimulatedRows

Model = TypeVar("Model", bound=BaseModel)

MOST_ERRORS = 20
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


class Request(BaseModel):
    """A request or a part of one. What a job and its cost both need of it is a lazy attribute."""

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        ignored_types=(lazy,),
    )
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

    @property
    def sampled(self) -> Draws | None:
        """The draws that it asks for, if its job has any."""
        return None

    @property
    def streamed(self) -> "SimulatedRows | None":
        """The simulated rows that it asks for, if its job has any."""
        return None

    def at_most_one(self, *names: str) -> None:
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(given[1], f"Give `{given[0]}` or `{given[1]}`, not both.")


def limits_of(info: ValidationInfo) -> Limits:
    assert isinstance(info.context, Limits)
    return info.context


def limited(name: str) -> BeforeValidator:
    """Hold a number, or a list's length, to the limit `name`, before any item is looked at."""

    def check(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list | np.ndarray):
            check_limit(limits_of(info), name, len(value), unit=" items")
        elif isinstance(value, int | float):
            check_limit(limits_of(info), name, value)
        return value

    return BeforeValidator(check)


def example(*requests: dict[str, Any]) -> ConfigDict:
    """Working requests for /docs. A test sends each of them."""
    return ConfigDict(json_schema_extra={"examples": list(requests)})


def validate(model: type[Model], document: Any, limits: Limits) -> Model:
    try:
        return model.model_validate(document, context=limits)
    except ValidationError as error:
        first, *others = (_fault(each, document) for each in error.errors(include_url=False)[:MOST_ERRORS])
    first.others = others
    raise first  # outside the handler, so that it keeps no hold on the document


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
