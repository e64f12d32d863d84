"""How numbers, missing cells and column names are spelled. Python and Arrow read these patterns alike."""

import re
import unicodedata
from collections.abc import Iterable

NO_LABEL = "NA"  # `null` and `nan` can be kinds or names
NO_NUMBER = ("", "na", "n/a", "nan", "null", "#n/a", "\\n")
TRUE, FALSE = ("true", "yes"), ("false", "no")
MARKS = {"point": ".", "comma": ","}
SPACERS = "[ '\u00a0\u202f\u2009\u2019]"  # these group thousands in any locale
SIGN = "[-+\u2212]"
UNIT = "(?:[A-Z]{0,2}[$]|[%¢£¥\u20a0-\u20bf])"
# 1,234 and 1.234 are both just over one, and both over a thousand.
TWO_WAY = f"^{SIGN}?[1-9][0-9]{{0,2}}[.,][0-9]{{3}}$"
# Whatever was plainly meant as a number, whether or not it can be read as one.
_DIGITS = f"(?:[0-9]+(?:,[0-9]{{2}})*(?:(?:[.,]|{SPACERS})[0-9]{{3}})*(?:[.,][0-9]*)?|[.,][0-9]+)"
NUMBER_LIKE = f"^(?:{SIGN}|[(<>]|{UNIT}|{SPACERS})*{_DIGITS}(?:[eE][-+]?[0-9]+)?(?:[)]|{UNIT}|{SPACERS})*$"
DATE = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?$"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
# Dates that are not ISO 8601, whose day and month cannot always be told apart, and times of day.
OTHER_DATE = (
    r"^(?:\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    rf"|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:$|[T, ])"
)
PADDED = "^0[0-9]+$"  # a code such as 01234, which no number is written as
LONGEST_NUMBER = 400

ROW_NUMBER_NAME = r"unnamed: \d+|#|id|idx|index|no\.?|nr\.?|row.?(n[a-z]*|id)?|"
# Whole numbers under a name that ends in one of these words stand for something, and measure nothing.
CODE_WORDS = frozenset(
    "account arm bucket code cohort customer group id key subject treatment uid user userid variant".split()  # noqa: SIM905
)
USUAL_NAMES = frozenset(
    "action category city class client code column country customer data domain error event exception gene "  # noqa: SIM905
    "group host id ip item key kind label message name otu page path product query sample sequence "
    "signature species status string tag taxon term text token type url user value variant word x".split()
)


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def number(mark: str) -> str:
    """A number with this decimal mark, and perhaps grouped thousands."""
    plain = f"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{other_mark(mark)}]|{SPACERS})[0-9]{{3}})+(?:[{mark}][0-9]*)?"
    return f"^{SIGN}?(?:{plain}|{grouped})$"


def is_number_like(cell: str) -> bool:
    return len(cell) <= LONGEST_NUMBER and re.match(NUMBER_LIKE, cell) is not None


def is_whole(cell: str) -> bool:
    return re.fullmatch("[0-9]{1,15}", cell) is not None


def counts_up(cells: list[str], starts: tuple[int, ...] = (0, 1)) -> bool:
    return len(cells) > 1 and any(cells == [str(start + n) for n in range(len(cells))] for start in starts)


def as_typed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def key_of(name: str) -> str:
    """Names match whatever their case, spacing and width of letters."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words_of(name: str) -> list[str]:
    """`error` and `type`, for `error_type` and for `errorType`."""
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def last_word(name: str) -> str:
    return ["", *words_of(name)][-1]


def alike(names: Iterable[str]) -> list[str]:
    """The names that differ from another only in case, spacing, width of letters or a full stop."""
    groups: dict[str, list[str]] = {}
    for name in names:
        visible = "".join(each for each in key_of(name) if unicodedata.category(each) != "Cf")
        groups.setdefault(visible.strip(".").replace(" ", ""), []).append(name)
    return [name for group in groups.values() if len(group) > 1 for name in group]


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:39] + "…")


def listed(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown[:20]) + ", …" * (len(shown) > 20)
