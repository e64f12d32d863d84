"""Reading an option from text, as a form or a command line gives it, by what its schema says it is."""

import re
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import from_json

from stickbreaker.core.errors import InputError
from stickbreaker.formats.json_in import pointer_step


class Shape(NamedTuple):
    """`kind` is the JSON type of one value; or `binary` for a file, `any` for a number or a string,
    `pairs` for an object from names to words, and `cells` for one from names to any values.
    """

    repeats: bool
    kind: str
    description: str


def _kind_of(schema: dict[str, Any]) -> str:
    if isinstance(schema.get("additionalProperties"), dict):
        return "pairs"
    return "binary" if schema.get("format") == "binary" else str(schema.get("type", "object"))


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
        kinds = set(map(_kind_of, values))
        if given[0].get("additionalProperties") is True:
            kinds = {"cells"}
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


_PAIRS = {"pairs": r"(?s)(.+)[=:]\s*(\w+)\s*", "cells": r"(?s)(.+?)=(.*)"}


def add_pairs(name: str, raw: bytes, pairs: dict[str, Any], kind: str = "pairs") -> None:
    """Add a JSON object, or one `key=word` or `key:word`. Only the key may hold those signs itself.

    Among `cells` it is the value that may, and that stays text, since only its column knows its type.
    """
    found = option(name, raw, "object")
    if not isinstance(found, dict):
        if not (pair := re.fullmatch(_PAIRS[kind], option(name, raw, "string"))):
            raise InputError(name, "Write `name=value` once for each name, or one JSON object.")
        found = {pair[1].strip(): pair[2]}
    for key, word in found.items():
        if pairs.setdefault(key, word) != word:
            raise InputError(f"{name}/{pointer_step(key)}", "This is given twice. Keep one.")
