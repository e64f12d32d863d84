"""A reply as a sequence of parts, each a lazy run of bytes that any thread may compute."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from stickbreaker.core.draws import Draws
from stickbreaker.formats import draws_text, json_out

JSON = "application/json"
NDJSON = "application/x-ndjson"
ARROW = "application/vnd.apache.arrow.stream"
PNG = "image/png"
SVG = "image/svg+xml"
CSV = "text/csv"
EVENTS = "text/event-stream"
PICTURES = (PNG, SVG)

Part = Iterator[bytes]


def as_json(fields: dict[str, Any], draws: Draws | None) -> Iterator[Part]:
    """One object: the fields, then the draws."""
    if draws is None:
        yield json_out.pieces(fields)
        return
    numbers = draws.block_numbers

    def head() -> Part:
        last = b""
        for piece in json_out.pieces(fields):
            yield last
            last = piece
        yield last.removesuffix(b"}") + (b',"draws":[' if numbers else b',"draws":[]}')

    blocks = (_text(draws, number, b",", b"]}" if number == numbers[-1] else b",") for number in numbers)
    yield chain(head(), next(blocks, ()))
    yield from blocks


def as_ndjson(draws: Draws) -> Iterator[Part]:
    return (_text(draws, number, b"\n", b"\n") for number in draws.block_numbers)


def as_arrow(draws: Draws) -> Iterator[Part]:
    numbers = draws.block_numbers

    def part(number: int | None) -> Part:
        from stickbreaker.formats import arrow  # slow to import, so left until it is needed

        is_first, is_last = number is None or number == numbers[0], number is None or number == numbers[-1]
        yield from arrow.encode({} if number is None else draws.block(number), with_schema=is_first)
        if is_last:
            yield arrow.END_OF_STREAM

    return map(part, numbers or [None])


def as_event(name: str, data: Any) -> Part:
    """A server-sent event. JSON escapes its newlines, so the data is one line."""
    yield f"event: {name}\ndata: ".encode()
    yield from json_out.pieces(data)
    yield b"\n\n"


def as_last_words(problem: dict[str, Any], media_type: str) -> bytes:
    """Why a reply is being broken off, on a line of its own. A table has no place for it."""
    if media_type == EVENTS:
        return b"".join([b"\n\n", *as_event("error", problem)])
    return b"" if media_type in (ARROW, CSV) else b"\n" + json_out.dumps(problem) + b"\n"


def _text(draws: Draws, number: int, separator: bytes, ending: bytes) -> Part:
    yield from draws_text.encode(draws.block(number), separator)
    yield ending
