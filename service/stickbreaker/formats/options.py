"""Reading an option from text, as a form or a command line gives it, by what its schema says it is."""

from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json

from stickbreaker.core.errors import InputError


@cache
def shapes(form: type[BaseModel]) -> dict[str, tuple[bool, str]]:
    """For each field: whether it repeats, and the JSON type (or `binary`) of one value."""
    shapes = {}
    for name, schema in form.model_json_schema()["properties"].items():
        given = schema.get("anyOf", [schema])[0]
        one = given.get("items", given)
        shapes[name] = (
            "items" in given,
            "binary" if one.get("format") == "binary" else one.get("type", "object"),
        )
    return shapes


def option(name: str, raw: bytes, kind: str) -> Any:
    if kind != "string":
        with suppress(ValueError):  # what is not JSON stays text, for the schema to refuse
            return float(raw) if kind == "number" else from_json(raw.lower() if kind == "boolean" else raw)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise InputError(name[:80], "Send this field as UTF-8.") from None
