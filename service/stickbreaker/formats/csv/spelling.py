"""How numbers, missing cells and column names are spelled. Python and Arrow read these patterns alike."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = ("", "NA")
MARKS = {"point": ".", "comma": ","}
SPACERS = "[ '\u00a0\u202f\u2009\u2019]"  # these group thousands in any locale
# 1,234 and 1.234 are both just over one, and both over a thousand.
TWO_WAY = "^[-+\u2212]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# Whatever was plainly meant as a number, whether or not it can be read as one.
_DIGITS = f"(?:[0-9]+(?:,[0-9]{{2}})*(?:(?:[.,]|{SPACERS})[0-9]{{3}})*(?:[.,][0-9]*)?|[.,][0-9]+)"
NUMBER_LIKE = f"^[-+\u2212(<>$€£¥ ]*{_DIGITS}(?:[eE][-+]?[0-9]+)?[ %$€£¥)]*$"

_USUAL = (
    "action category city class client code column country customer data domain error event exception gene "
    "group host id ip item key kind label message name otu page path product query sample sequence "
    "signature species status string tag taxon term text token type url user value variant word x"
)
USUAL_NAMES = frozenset(_USUAL.split())


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def plain(mark: str) -> str:
    """A number with this decimal mark."""
    return f"^[-+\u2212]?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


def grouped(mark: str) -> str:
    """A number with this decimal mark and grouped thousands."""
    return (
        f"^[-+\u2212]?[1-9][0-9]{{0,2}}(?:(?:[{other_mark(mark)}]|{SPACERS})[0-9]{{3}})+(?:[{mark}][0-9]*)?$"
    )


def is_number_like(cell: str) -> bool:
    return re.match(NUMBER_LIKE, cell) is not None


def is_whole(cell: str) -> bool:
    return re.fullmatch("[0-9]{1,15}", cell) is not None


def as_typed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def key_of(name: str) -> str:
    """Names match whatever their case and spacing."""
    return " ".join(as_typed(name).casefold().split())


def has_usual_name(cell: str) -> bool:
    """Whether it ends in a word that columns are often named by, as `error_type` and `Words` do."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", cell).lower())
    return bool(words) and not {words[-1], words[-1].removesuffix("s")}.isdisjoint(USUAL_NAMES)


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:39] + "…")


def listed(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown[:20]) + ", …" * (len(shown) > 20)
