"""Reading a multipart form into the document that the same options would make in JSON."""

from typing import Any

from pydantic import BaseModel
from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from stickbreaker.core.errors import InputError
from stickbreaker.formats.json_in import UnreadableError
from stickbreaker.formats.options import add_pairs, option, shapes
from stickbreaker.formats.tables import File

MOST_FIELDS = 2000
_ADVICE = "Send a multipart form with the file in `file`, as `curl -F file=@data.csv` does."


def _parts(body: bytes, content_type: str) -> list[tuple[str, File]]:
    media_type, options = parse_options_header(content_type)
    if media_type.lower() != b"multipart/form-data" or b"boundary" not in options:
        raise UnreadableError(_ADVICE)
    parts, ended = [], []

    def add(name: bytes | None, value: bytes, file_name: bytes | None = None) -> None:
        parts.append(
            ((name or b"").decode(errors="replace"), File((file_name or b"").decode(errors="replace"), value))
        )
        if len(parts) > MOST_FIELDS:
            raise InputError("", f"The form has too many fields. Send at most {MOST_FIELDS:,}.")

    try:
        parser = FormParser(
            "multipart/form-data",
            lambda field: add(field.field_name, field.value or b""),
            lambda file: add(file.field_name, file.file_object.getvalue(), file.file_name),  # type: ignore[union-attr]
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


def parse(body: bytes, content_type: str, form: type[BaseModel]) -> dict[str, Any]:
    """An empty field is omitted, as a browser sends one that was left blank. A separator may be a tab."""
    document: dict[str, Any] = {}
    for name, part in _parts(body, content_type):
        repeats, kind, _ = shapes(form).get(name, (False, "string", ""))
        is_blank = not part.content.strip(b"\r\n" if name == "separator" else None)
        if is_blank and not (kind == "binary" and part.name):  # a file that was chosen has a name
            continue
        if kind == "pairs":
            add_pairs(name, part.content, document.setdefault(name, {}))
            continue
        value = part if kind == "binary" else option(name, part.content, kind)
        if repeats:
            document.setdefault(name, []).append(value)
        elif document.setdefault(name, value) is not value and name in shapes(form):
            raise InputError(name, "Give this field once.")
    return document
