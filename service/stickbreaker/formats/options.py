"""Reading an option from text, as a form or a command line gives it, by what its schema says it is."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import from_json

from stickbreaker.core.errors import InputError


class Shape(NamedTuple):
    """`kind` is the JSON type of one value; or `binary` for a file, and `any` for a number or a string."""

    repeats: bool
    kind: str
    description: str


@cache
def shapes(model: type[BaseModel]) -> dict[str, Shape]:
    document = model.model_json_schema()

    def options_of(schema: dict[str, Any]) -> list[dict[str, Any]]:
        if "$ref" in schema:
            return options_of(document["$defs"][schema["$ref"].rpartition("/")[2]])
        found = [option for each in schema.get("anyOf", ()) for option in options_of(each)] or [schema]
        return [option for option in found if option.get("type") != "null"]

    def shape_of(schema: dict[str, Any]) -> Shape:
        given = options_of(schema)
        values = [value for each in given for value in options_of(each.get("items", each))]
        kinds = {
            "binary" if each.get("format") == "binary" else each.get("type", "object") for each in values
        }
        description = schema.get("description") or given[0].get("description", "")
        return Shape("items" in given[0], kinds.pop() if len(kinds) == 1 else "any", description)

    return {name: shape_of(schema) for name, schema in document["properties"].items()}


def option(name: str, raw: bytes, kind: str) -> Any:
    if kind != "string":
        with suppress(ValueError):  # what is not JSON stays text, for the schema to refuse
            return float(raw) if kind == "number" else from_json(raw.lower() if kind == "boolean" else raw)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise InputError(name[:80], "Send this field as UTF-8.") from None
