"""New cells for a column of text, spelled as the column's own are."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.core.arrays import Floats
from stickbreaker.formats.tables.cells import Cells, among, spelled, without
from stickbreaker.formats.tables.coding import as_moments
from stickbreaker.formats.tables.decoding import Decoder, Words
from stickbreaker.formats.tables.json_text import joined
from stickbreaker.formats.tables.spelling import FALSE, NO_NUMBER, SIGN, SPACERS, TRUE, UNIT
from stickbreaker.formats.tables.table import Column

MINUTES_A_DAY = 1440
_TIME = re.compile(r".{10}([T ])\d\d(:\d\d)?(:\d\d)?[.\d]*(Z|([-+])(\d\d):?(\d\d)?)?")


def spelled_like(column: Column, decoder: Decoder, cells: Floats, mark: str) -> Cells:
    """With the column's words for true and false, its unit or its style of date, and this decimal mark."""
    text = column.text()
    text = without(text, among(text, NO_NUMBER)).drop_null()
    if decoder.type == "category":
        booleans = _booleans(text, ("true",), ("false",))
        return Words(
            each
            if isinstance(each, str)
            else booleans[each]
            if isinstance(each, bool)
            else spelled(each).replace(".", mark)
            for each in decoder.levels
        ).at(cells)
    example = text[0].as_py() if len(text) else ""
    if decoder.is_date:
        return _dates(example, decoder, cells)
    if column.kind == "booleans" and np.isin(cells, (0, 1)).all():
        return Words(_booleans(text, TRUE, FALSE)).at(cells)
    return _with_unit(example, pc.replace_substring(decoder.array(cells).cast(pa.string()), ".", mark))


def _booleans(text: Cells, true: tuple[str, ...], false: tuple[str, ...]) -> tuple[str, str]:
    """The words for false and for true: the pair that the first such cell is of, in its letter case."""
    found = text.filter(among(text, true + false))
    first = found[0].as_py() if len(found) else true[0]
    case = str.upper if first.isupper() else str.title if first.istitle() else str.lower
    no, yes = next(pair for pair in zip(false, true, strict=True) if first.lower() in pair)
    return case(no), case(yes)


def _with_unit(example: str, numbers: Cells) -> Cells:
    if found := re.match(f"{SIGN}?({UNIT}{SPACERS}?)", example):
        return pc.replace_substring_regex(numbers, "^(-?)(.)", rf"\1{found[1]}\2")
    found = re.search(f"{SPACERS}?{UNIT}$", example)
    return joined(numbers, found[0]) if found else numbers


def _dates(example: str, decoder: Decoder, cells: Floats) -> Cells:
    """In the example's zone, and with its letter before the time. Seconds are left out where it has none."""
    if not (found := _TIME.fullmatch(example)):
        return decoder.text(cells)
    letter, _, seconds, zone, sign, hours, minutes = found.groups(default="")
    ahead = int(f"{sign}1") * (60 * int(hours or 0) + int(minutes or 0))
    local = (np.rint(cells) if decoder.type == "date" else cells) + ahead / MINUTES_A_DAY
    text = pc.replace_substring(Decoder("", "timestamp").text(local), "T", letter)
    if not seconds and not (as_moments(local, "ms").astype(np.int64) % 60_000).any():
        text = pc.utf8_slice_codeunits(text, 0, len("2027-01-31T09:30"))
    return joined(text, zone)
