"""Reading a column as a category, whose levels depend on neither the file's format nor its order of rows."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Level
from stickbreaker.formats.tables.cells import is_text, matches
from stickbreaker.formats.tables.coding import Coded, as_category, has_number_levels, number_level
from stickbreaker.formats.tables.numbers import numbers
from stickbreaker.formats.tables.spelling import FALSE, NO_NUMBER, PADDED, TRUE, UNIT
from stickbreaker.formats.tables.table import Column

_BOOLEANS = {"true": True, "false": False}


def category(column: Column, most_bytes: int) -> Coded:
    """The levels are numbers if every cell is one and nothing is lost by it; otherwise booleans and text."""
    if (values := _exact_numbers(column)) is not None:
        return as_category(values)
    codes, distinct = column.labels(most_bytes)
    words = distinct.to_pylist()
    has_no_words = column.kind == "numbers" or _are_answers(words)
    return _coded(codes, words, _value_level if has_no_words else _word_level)


def category_like(column: Column, levels: tuple[Level, ...], most_bytes: int) -> Coded:
    """Cells are read as those were that gave these levels, so that a few rows read as the whole table did."""
    has_numbers = has_number_levels(levels)
    if has_numbers and (values := _exact_numbers(column)) is not None:
        return as_category(values)
    codes, distinct = column.labels(most_bytes)
    known = {level for level in levels if isinstance(level, str)}
    has_no_words = _are_answers([str(level) for level in levels]) or all(map(str.isdigit, known))
    read = _number_level if has_numbers else _value_level if has_no_words else _word_level
    return _coded(codes, distinct.to_pylist(), lambda word: word if word in known else read(word))


def _exact_numbers(column: Column) -> Floats | None:
    """None if a cell is text, has a unit or leading zeros, or has more digits than a float holds."""
    if column.kind != "numbers":
        return None
    if is_text(column.values.type) and matches(column.text(), f"{PADDED}|{UNIT}").any():
        return None
    with suppress(InputError):
        return None if (abs(values := numbers(column)) >= 2**53).any() else values
    return None


def _are_answers(words: list[str]) -> bool:
    """Whether these are yes and no, or true and false, perhaps among words for a missing cell."""
    others = (word for word in map(str.lower, words) if word not in NO_NUMBER)
    return next(others, None) in TRUE + FALSE and all(word in TRUE + FALSE for word in others)


def _word_level(word: str) -> Level:
    return _BOOLEANS.get(word.lower(), word)


def _value_level(word: str) -> Level | None:
    """Among numbers and booleans, `NULL` and the like are missing cells. Among words they are words."""
    return None if word.lower() in NO_NUMBER else _word_level(word)


def _number_level(word: str) -> Level | None:
    with suppress(ValueError):
        if math.isfinite(value := float(word)):
            return number_level(value)
    return _value_level(word)


def _coded(codes: Ints, words: list[str], level_of: Callable[[str], Level | None]) -> Coded:
    """Booleans come first, then numbers, then text by code point."""
    keys = [(type(level) is not bool, type(level) is str, level) for level in map(level_of, words)]
    ordered = sorted({key for key in keys if key[2] is not None})
    places = dict(zip(ordered, range(len(ordered)), strict=True))
    cells = np.array([*(places.get(key, np.nan) for key in keys), np.nan])[codes]
    return Coded("category", cells, tuple(level for *_, level in ordered if level is not None))
