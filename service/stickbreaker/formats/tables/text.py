"""A file's bytes as text, in the encoding that the caller named."""

import codecs
from dataclasses import dataclass
from typing import Any

import numpy as np

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.spelling import quoted

BOM = "\ufeff"
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "utf-7")
_ADVICE = 'Set encoding to the file\'s own, such as windows-1252 or utf-16, or save it as "CSV UTF-8".'


@dataclass(frozen=True)
class Text:
    """Valid UTF-8 with no NUL, and how the file had it."""

    utf8: bytes
    encoding: str
    byte_order_mark: str


def codec_of(encoding: str | None) -> str:
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        if codec not in _NOT_FOR_FILES:
            "a".encode(codec)  # refuses those that are not for text, such as zlib
            return codec
    except (LookupError, ValueError):
        pass
    raise InputError(
        "encoding", f"{quoted(encoding or '')} is not an encoding. Use one such as windows-1252."
    )


def charset_of(encoding: str | None) -> str:
    """The encoding's name in HTTP."""
    name = (
        codec_of(encoding).removesuffix("-sig").replace("iso8859", "iso-8859").replace("cp125", "windows-125")
    )
    return name.replace("-le", "le").replace("-be", "be")


def read_text(content: bytes, encoding: str | None) -> Text:
    codec, name = codec_of(encoding), encoding or "UTF-8"
    try:
        text = content.decode(codec)
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(codec, "replace")
        line = 1 + (before.count("\n") or before.count("\r"))
        raise InputError("encoding", f"Line {line} is not {name}. {_ADVICE}") from None
    if "\0" in text:
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise InputError("encoding", f"Line {line} has a NUL, so it is not {name} text. {_ADVICE}")
    utf8 = content if codec == "utf-8" else text.encode(errors="replace")
    return Text(utf8.removeprefix(BOM.encode()), encoding or "utf-8", BOM * text.startswith(BOM))


def count_bytes(data: Any, character: str) -> int:
    """How often an ASCII character is in a buffer. Several times as fast as `bytes.count`."""
    codes, step = np.frombuffer(data, np.uint8), 2**18
    return sum(
        int(np.count_nonzero(codes[at : at + step] == ord(character))) for at in range(0, len(codes), step)
    )
