"""Reading a multipart form into the document that the same options would make in JSON."""

from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json
from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from stickbreaker.core.errors import InputError
from stickbreaker.formats.json_in import UnreadableError
from stickbreaker.formats.text import count_each

MOST_FIELDS = 2000
_ADVICE = "Send a multipart form with the file in `file`, as `curl -F file=@data.csv` does."


def memory_to_parse(body: bytes) -> int:
    """The file's copies as bytes, text and columns, and a few numbers for each cell."""
    feeds, returns, *separators = count_each(body, b"\n\r,;\t|")
    return 7 * len(body) + 20 * max(separators) + 60 * max(feeds, returns)


def _parts(body: bytes, content_type: str) -> list[tuple[str, bytes]]:
    media_type, options = parse_options_header(content_type)
    if media_type.lower() != b"multipart/form-data" or b"boundary" not in options:
        raise UnreadableError(_ADVICE)
    parts, ended = [], []

    def add(name: bytes | None, value: bytes) -> None:
        parts.append(((name or b"").decode(errors="replace"), value))
        if len(parts) > MOST_FIELDS:
            raise InputError("", f"The form has too many fields. Send at most {MOST_FIELDS:,}.")

    try:
        parser = FormParser(
            "multipart/form-data",
            lambda field: add(field.field_name, field.value or b""),
            lambda file: add(file.field_name, file.file_object.getvalue()),  # type: ignore[union-attr]
            lambda: ended.append(True),
            options[b"boundary"],
            config={"MAX_MEMORY_FILE_SIZE": len(body), "MAX_FIELD_SIZE": len(body)},
        )
        parser.write(body)
    except FormParserError:
        raise UnreadableError(f"The form is malformed. {_ADVICE}") from None
    if not ended:
        raise UnreadableError(f"The form ends too soon. {_ADVICE}")
    return parts


@cache
def _shapes(form: type[BaseModel]) -> dict[str, tuple[bool, str]]:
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


def parse(body: bytes, content_type: str, form: type[BaseModel]) -> dict[str, Any]:
    """An empty field is omitted, as a browser sends one that was left blank."""
    document: dict[str, Any] = {}
    for name, raw in _parts(body, content_type):
        repeats, kind = _shapes(form).get(name, (False, "string"))
        if kind != "binary" and not raw.strip():
            continue
        value = raw if kind == "binary" else _option(name, raw, kind)
        if repeats:
            document.setdefault(name, []).append(value)
        elif document.setdefault(name, value) is not value and name in _shapes(form):
            raise InputError(name, "Give this field once.")
    return document


def _option(name: str, raw: bytes, kind: str) -> Any:
    if kind != "string":
        with suppress(ValueError):  # what is not JSON stays text, for the schema to refuse
            return float(raw) if kind == "number" else from_json(raw.lower() if kind == "boolean" else raw)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise InputError(name[:80], "Send this field as UTF-8.") from None
