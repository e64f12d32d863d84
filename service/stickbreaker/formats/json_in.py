"""Reading a JSON body."""

import re
from typing import Any

from pydantic_core import from_json

from stickbreaker.core.errors import InputError

BOM = b"\xef\xbb\xbf"
_UNREADABLE = {  # what the parser says of JSON that it cannot represent, and what we advise
    "hex escape": "This string has half of a surrogate pair. Send whole Unicode characters.",
    "recursion limit": "This is nested far too deeply. No field needs more than a list of lists.",
    "number out of range": "This number has too many digits.",
}


class UnreadableError(ValueError):
    """The body is not in the format that the operation takes."""


def parse(body: bytes) -> Any:
    """NaN and huge integers pass unchanged, so that the schema can refuse them by name."""
    body = body.removeprefix(BOM)
    try:
        return from_json(body, cache_strings="keys")
    except ValueError as error:
        reason = str(error)
    for symptom, advice in _UNREADABLE.items():
        if symptom in reason:
            raise InputError(_field_before(body, reason), advice)
    raise UnreadableError(f'Send one JSON object, such as {{"alpha": 1}}. This is not JSON: {reason}.')


def pointer_step(key: str | int) -> str:
    """A key or an index as one step of a JSON pointer (RFC 6901), cut short if it is long."""
    return str(key)[:80].replace("~", "~0").replace("/", "~1")


def _field_before(body: bytes, reason: str) -> str:
    """The path of the value that was being read where the parser stopped."""
    line, column = map(int, re.findall(r"\d+", reason)[-2:])
    stop = len(body) - len(body.split(b"\n", line - 1)[-1]) + column
    if "hex escape" in reason:  # back to before the escape, or before both if it stopped in the second
        stop = max(0, stop - 13) + body[max(0, stop - 13) : stop].lower().find(b"\\ud")
    else:
        stop -= 4000 if "number" in reason else 2
    try:
        node = from_json(body[:stop], allow_partial="trailing-strings")
    except ValueError:
        return ""
    path: list[str] = []
    while node and isinstance(node, dict | list) and len(path) < 6:
        key = next(reversed(node)) if isinstance(node, dict) else len(node) - 1
        path.append(pointer_step(key))
        node = node[key]
    return "/".join(path)
