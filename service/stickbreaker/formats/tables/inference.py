"""What a mixture makes of a column when the caller does not say: its type, and whether to leave it out."""

import re
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stickbreaker.formats.tables import spelling
from stickbreaker.formats.tables.cells import Cells, among, is_text, matches, without
from stickbreaker.formats.tables.table import Column, spread

NEARLY_ALL = 0.9  # with this share of distinct values, a column tells rows apart and not groups
FEW_LEVELS = 5  # so few may all be distinct by chance, in a small table
SENTENCE = r"^(?:\S+\s+){3}\S"
EMAIL = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"
FRACTION = "[.,][0-9]*[1-9]0*(?:[eE]-[0-9]+)?$"
OTHER_DATES = "dates not in ISO 8601"

_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "key"})
_JOINED_ID = (
    "(?:account|client|cust|customer|employee|item|member|order|patient|product|session|store|user)id"
)
_CODE_WORDS = frozenset({"code", "fips", "isbn", "plz", "postal", "postcode", "sku", "zip", "zipcode"})
_SERIAL = "(?:.* )?(?:no|nr|number)|phone|serial|ssn|telephone"
_MEASURE_WORDS = frozenset({"by", "in", "of", "per"})  # as in `lines_of_code`


class Guess(NamedTuple):
    """`type` is `number` for whole numbers too. With a `reason`, the column is used only if it is named."""

    type: Literal["number", "category", "date"]
    reason: str | None = None


def guess(column: Column) -> Guess:
    if column.place in column.table.indexes:
        return Guess(_by_values(column).type, "index")
    return _by_values(column)


def guess_among_numbers(column: Column) -> Guess:
    """Where only numbers can be used, codes are numbers too."""
    if column.kind not in ("numbers", "empty"):
        return Guess("date" if column.kind == "dates" else "category", column.kind)
    if column.place in column.table.indexes:
        return Guess("number", "index")
    return Guess(
        "number", "empty" if column.kind == "empty" else "row numbers" if column.is_row_number else None
    )


def is_plain_count(column: Column) -> bool:
    """Whether it counts up as row numbers do, under no name that says so. It may then be a measurement."""
    if column.place in column.table.indexes or not column.is_row_number:
        return False
    if not column.is_named:
        return column.table.header is None
    return not re.fullmatch(spelling.ROW_NUMBER_NAME, spelling.key_of(column.name)) and not _naming(column)


def _by_values(column: Column) -> Guess:
    stored = column.table.cells[column.place].type
    if column.kind == "empty":
        return Guess("number", "empty")
    if pa.types.is_dictionary(stored) or pa.types.is_boolean(stored):
        return Guess("category")
    if pa.types.is_duration(stored):
        return Guess("number", "durations")
    if column.kind == "dates":
        return Guess("date")
    if column.is_row_number:
        return Guess("number", "row numbers")
    return (
        _of_numbers(column) if column.kind == "numbers" and not _has_few_words(column) else _of_text(column)
    )


def _has_few_words(column: Column) -> bool:
    """Whether it has a few values, and several words fill most cells: f, r and 4, for a drive."""
    if not is_text(column.values.type):
        return False
    sample = spread(column.text(column.values).drop_null())
    sample = without(sample, among(sample, spelling.NO_NUMBER)).drop_null()
    words = sample.filter(~matches(sample, spelling.NUMBER_LIKE))
    return len(sample.unique()) <= FEW_LEVELS and len(words.unique()) > 1 and 2 * len(words) > len(sample)


def _naming(column: Column) -> Literal["id", "code", "serial"] | None:
    """What the name says of whole numbers: that they stand for something, or may, if they are distinct."""
    words = spelling.words_of(column.name) if column.is_named else []
    if not words or not _MEASURE_WORDS.isdisjoint(words):
        return None
    if words[-1] in _ID_WORDS or words[0] == "id" or re.fullmatch(_JOINED_ID, words[-1]):
        return "id"
    if words[-1] in _CODE_WORDS:
        return "code"
    if len(words) == 1 and words[0] in spelling.CODE_WORDS:
        return "id"
    is_formula = column.name[-1].isdigit()  # such as NO2
    return "serial" if re.fullmatch(_SERIAL, " ".join(words)) and not is_formula else None


def _of_numbers(column: Column) -> Guess:
    """Only a name or leading zeros can show that numbers measure nothing. Being distinct never does."""
    naming, values = _naming(column), column.values
    is_padded = is_text(values.type) and matches(column.text(values), spelling.PADDED).any()
    if not (naming or is_padded):
        return Guess("number")
    text = column.text(values)
    text = without(text, among(text, spelling.NO_NUMBER)).drop_null()
    if not len(text) or matches(text, FRACTION).any():
        return Guess("number")
    is_code = is_padded or naming != "serial" or not matches(text, spelling.NUMBER_LIKE).all()
    is_distinct = _is_distinct(len(text.unique()), len(text), is_so_named=naming in ("id", "serial"))
    return Guess("category" if is_code else "number", "identifiers" if is_distinct else None)


def _of_text(column: Column) -> Guess:
    text = column.text().drop_null()
    tally = pc.value_counts(text)
    counts, sample = np.asarray(tally.field("counts")), spread(tally.field("values"))
    naming = _naming(column)
    is_mostly_single = 2 * np.count_nonzero(counts == 1) > len(counts) > FEW_LEVELS
    if _mostly(sample, EMAIL):
        return Guess("category", "emails")
    if _mostly(sample, spelling.OTHER_DATE) and not naming:
        return Guess("date", OTHER_DATES)
    if _mostly(sample, SENTENCE) and (is_mostly_single or len(counts) == len(text) > 1):
        return Guess("category", "free text")
    is_so_named = naming in ("id", "serial") or spelling.last_word(column.name) == "name"
    if _is_distinct(len(counts), len(text), is_so_named=is_so_named or not column.is_named):
        return Guess("category", "identifiers")
    # A word such as `unknown` may fill most cells of a column whose other values are numbers or dates.
    if len(counts) > FEW_LEVELS and not naming:
        if _mostly(sample, spelling.NUMBER_LIKE):
            return Guess("number")
        if _mostly(sample, spelling.DATE):
            return Guess("date")
    return Guess("category")


def _mostly(cells: Cells, pattern: str) -> bool:
    return bool(2 * matches(cells, pattern).sum() > len(cells))


def _is_distinct(n_distinct: int, n_cells: int, *, is_so_named: bool) -> bool:
    return n_distinct >= NEARLY_ALL * n_cells and n_distinct > (1 if is_so_named else FEW_LEVELS)
