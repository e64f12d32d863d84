"""A job's fields as flags, and from those to a call."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stickbreaker.cli.outputs import extensions_of
from stickbreaker.cli.parser import Parser
from stickbreaker.core.errors import InputError
from stickbreaker.formats import json_in
from stickbreaker.formats.options import Shape, add_pairs, option, shapes
from stickbreaker.formats.tables import File
from stickbreaker.jobs.job import Call, Job, described
from stickbreaker.limits import NO_LIMITS

_METAVARS = {
    "boolean": "true|false",
    "integer": "N",
    "number": "X",
    "string": "TEXT",
    "binary": "FILE",
    "pairs": "NAME=VALUE",
    "cells": "NAME=VALUE",
}


def parser_of(job: Job[Any, Any]) -> Parser:
    parser = Parser(
        job.name.replace("_", "-"),
        description=" ".join(described(job.run)),
        usage="%(prog)s [FILE] [flags]",
        epilog="A list is several words, or JSON. An object is JSON, or the name of a file that holds it.",
        allow_abbrev=False,
    )
    as_json = "the request as JSON, which flags add to; - is standard input"
    if job.table:
        parser.add_argument("file", nargs="?", metavar="FILE", help="a table; - is standard input")
        parser.add_argument("--request", metavar="FILE", help=as_json)
    else:
        parser.add_argument("request", nargs="?", metavar="FILE", help=as_json)
    listed = ", ".join(extensions_of(job))
    parser.add_argument(
        "-o", "--output", action="append", default=[], metavar="FILE", help=f"write {listed}; repeatable"
    )
    if "model" in job.reply.names():
        parser.add_argument("--save-model", metavar="FILE", help="write the model, for --model")
    of_table = (
        {name: shape for name, shape in shapes(job.table.form).items() if name != "file"} if job.table else {}
    )
    request: type[BaseModel] = job.request
    groups = parser.add_argument_group("fields"), parser.add_argument_group("fields that go with a table")
    for name, shape in (shapes(request) | of_table).items():
        is_several = shape.repeats or shape.kind in ("pairs", "cells")
        how: dict[str, Any] = {"nargs": "+", "action": "extend"} if is_several else {}
        groups[name not in job.request.names].add_argument(
            f"--{name.replace('_', '-')}",
            metavar=_METAVARS.get(shape.kind, "VALUE"),
            help=shape.description.replace("%", "%%"),
            **({"nargs": "?", "const": "true"} if shape.kind == "boolean" else how),
        )
    return parser


def call_of(job: Job[Any, Any], given: Namespace) -> Call:
    file = getattr(given, "file", None)
    model: type[BaseModel] = job.table.form if job.table and file else job.request
    document = _json("", _read(given.request)) if given.request else {}
    if not isinstance(document, dict):
        raise InputError("", "The request must be a JSON object.")
    for name, words in vars(given).items():
        if words is None or name in ("file", "request", "output", "save_model"):
            continue
        if name not in shapes(model):
            raise InputError(
                name,
                "A table stands in for this. Give one or the other."
                if file
                else "This needs a table: give its file first.",
            )
        document[name] = _value(name, words, shapes(model)[name])
    if file:
        return job.call_on_table(document | {"file": File(Path(file).name, _read(file))}, NO_LIMITS)
    return job.call(document, NO_LIMITS)


def _read(path: str) -> bytes:
    return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()


def _json(field: str, text: bytes) -> Any:
    try:
        return json_in.parse(text)
    except json_in.UnreadableError as error:
        raise InputError(field, str(error)) from None


def _value(name: str, words: str | list[str], shape: Shape) -> Any:
    if shape.kind in ("pairs", "cells"):
        pairs: dict[str, Any] = {}
        for word in words:
            is_file = word.endswith(".json") and not (shape.kind == "cells" and "=" in word)
            add_pairs(name, _read(word) if is_file else os.fsencode(word), pairs, shape.kind)
        return pairs
    if isinstance(words, list):
        if len(words) == 1 and words[0].startswith("[") and shape.kind != "string":
            return _json(name, os.fsencode(words[0]))
        items = [option(name, os.fsencode(word), shape.kind) for word in words]
        is_text = shape.kind == "any" and any(isinstance(item, str) for item in items)
        return [option(name, os.fsencode(word), "string") for word in words] if is_text else items
    if shape.kind not in ("binary", "object"):
        return option(name, os.fsencode(words), shape.kind)
    text = os.fsencode(words) if words.lstrip().startswith("{") else _read(words)
    if shape.kind == "binary":
        return File(name, text)
    found = _json(name, text)
    return found.get(name, found) if isinstance(found, dict) else found  # a whole reply will do for its field
