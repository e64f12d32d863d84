"""A model as text, in the present format or any earlier one."""

from dataclasses import replace

from stickbreaker.core.mixture.model import format_1, format_2
from stickbreaker.core.mixture.model.fitted import Model

FORMAT = 2
DECODERS = {1: format_1.decode, 2: format_2.decode}
encode = format_2.encode


def decode(text: str, number: int = FORMAT) -> Model:
    return DECODERS[number](text)


def named(model: Model, names: list[str]) -> Model:
    headings = tuple(replace(each, name=name) for each, name in zip(model.headings, names, strict=True))
    return replace(model, coding=replace(model.coding, headings=headings))
