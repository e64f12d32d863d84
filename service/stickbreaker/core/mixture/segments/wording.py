"""Names, numbers and dates as a person would write them."""

import math
from decimal import Decimal

import numpy as np

from stickbreaker.core.mixture.columns.table import ColumnType, Level, level_key

MOSTLY = 0.7  # the least share that earns the word
LONGEST_NAME = 32


def short(text: str) -> str:
    """A name or a level on one short line, without control characters. It keeps both ends of a long one."""
    if len(text) > LONGEST_NAME:
        text = f"{text[: LONGEST_NAME - 11]}…{text[-10:]}"
    return "".join(letter if letter.isprintable() else " " for letter in text).strip() or "(blank)"


def level_text(level: Level) -> str:
    return level if isinstance(level, str) else level_key(level)


def percent(share: float) -> str:
    """A share that is not quite none or all is not rounded to either."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def iso_dates(*days: float) -> list[str]:
    """ISO 8601, with the time of day if any of them has one."""
    moments = np.round(np.array(days) * 86_400_000).astype("datetime64[ms]")
    coarser = (moments.astype(f"datetime64[{unit}]") for unit in ("D", "s", "ms"))
    return [str(moment) for moment in next(each for each in coarser if (each == moments).all())]


def span_text(kind: ColumnType, lower: float, upper: float) -> str:
    """A range, such as 310 to 520, rounded to two digits of its width. Equal ends are one value, in full."""
    if kind == "date":
        is_long = upper - lower > 7
        ends = iso_dates(*(math.floor(end) if is_long else end for end in (lower, upper)))
    elif kind == "integer" and 1900 <= lower <= upper <= 2100:  # they may be years
        ends = [f"{lower:.0f}", f"{upper:.0f}"]
    elif lower == upper:
        ends = [_rounded(lower, min(_exponent(lower) - 5, 0) if abs(lower) < 1e15 else _exponent(lower) - 5)]
    else:  # the small end of a skewed range keeps digits of its own
        place = _exponent(upper - lower) - 1
        ends = [
            _rounded(end, place if lower < 0 < upper else min(place, _exponent(end) - 1))
            for end in (lower, upper)
        ]
    return " to ".join(dict.fromkeys(ends))


def _exponent(number: float) -> int:
    return Decimal(repr(number)).adjusted()


def _rounded(number: float, place: int) -> str:
    """To a multiple of 10^place, with an exponent only for the very large and the very small."""
    rounded = Decimal(repr(round(number, -place) + 0.0)).normalize()
    return f"{rounded:,f}" if -7 < rounded.adjusted() < 15 else f"{rounded:e}"
