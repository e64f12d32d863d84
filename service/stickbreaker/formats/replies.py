"""A reply as a sequence of parts, each a lazy run of bytes that any thread may compute."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from stickbreaker.core.draws import Draws
from stickbreaker.formats import draws_text, json_out
from stickbreaker.formats.json_out import BulkList
from stickbreaker.formats.json_out import Part as Part

JSON = "application/json"
NDJSON = "application/x-ndjson"
ARROW = "application/vnd.apache.arrow.stream"
PNG = "image/png"
SVG = "image/svg+xml"
CSV = "text/csv"
EVENTS = "text/event-stream"
PICTURES = (PNG, SVG)


@dataclass(frozen=True)
class _Drawn(BulkList):
    draws: Draws

    def runs(self) -> Iterator[Part]:
        return (_text(self.draws, number, b",") for number in self.draws.block_numbers)


def as_json(fields: dict[str, Any], draws: Draws | None) -> Iterator[Part]:
    """One object: the fields, then the draws. Each run of a bulk list is a part of its own."""
    fields = fields if draws is None else fields | {"draws": _Drawn(draws)}
    if not any(isinstance(value, BulkList) for value in fields.values()):
        yield json_out.pieces(fields)
        return
    waiting: list[Iterable[bytes]] = []
    for index, (name, value) in enumerate(fields.items()):
        waiting.append([(b"," if index else b"{") + json_out.dumps(name) + b":"])
        parts = value.parts() if isinstance(value, BulkList) else iter([json_out.pieces(value)])
        waiting.append(next(parts))
        for part in parts:
            yield chain(*waiting)
            waiting = [part]
    yield chain(*waiting, [b"}"])


def as_ndjson(draws: Draws) -> Iterator[Part]:
    return (chain(_text(draws, number, b"\n"), [b"\n"]) for number in draws.block_numbers)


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


def _text(draws: Draws, number: int, separator: bytes) -> Part:
    yield from draws_text.encode(draws.block(number), separator)
