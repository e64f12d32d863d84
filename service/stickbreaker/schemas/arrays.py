"""Long JSON lists, checked in bulk and delivered as NumPy arrays.

Only the first bad item is reported, so a million of them cost no more than one.
"""

import struct
import sys
from collections.abc import Callable
from decimal import Decimal
from itertools import chain
from operator import countOf
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo
from typing_extensions import TypeAliasType

from stickbreaker.core import arrays, values
from stickbreaker.core.errors import InputError
from stickbreaker.limits import Limits, check_limit
from stickbreaker.schemas.requests import limited, limits_of

LARGEST_EXACT = 2**53
_JSON_NAMES = {
    bool: "true or false",
    dict: "an object",
    float: "a number",
    int: "a number",
    list: "a list",
    str: "a string",
    type(None): "null",
}


def _refuse_first(items: list[Any], is_bad: Callable[[Any], bool], advice: str) -> None:
    for index, item in enumerate(items):
        if is_bad(item):
            raise InputError(
                str(index), advice.replace("{}", _JSON_NAMES.get(type(item), f"a {type(item).__name__}"))
            )


def _require_types(items: Any, allowed: tuple[type, ...], wanted: str) -> None:
    if not isinstance(items, list):
        raise InputError("", f"Use a list of {wanted}.")
    if items and countOf(map(type, items), allowed[0]) < len(items) and set(map(type, items)) - set(allowed):
        _refuse_first(items, lambda item: type(item) not in allowed, f"This is {{}}. Use only {wanted} here.")


def _spells_a_float(integer: int) -> bool:
    """Whether these are a float's shortest digits, which is how JavaScript writes 1.7e18. Nothing is lost."""
    return abs(integer) <= sys.float_info.max and Decimal(repr(float(integer))) == integer


def to_numbers(items: Any) -> arrays.Floats:
    if isinstance(items, np.ndarray):  # of floats, from a table or from Python
        if items.ndim > 1:
            raise InputError("0", "This is a list. Use only numbers here.")
        return _finite(items)
    _require_types(items, (float, int), "numbers")
    numbers = np.empty(len(items))
    try:
        struct.pack_into(f"{len(items)}d", numbers.data, 0, *items)  # twice as fast as np.array
    except struct.error:  # an integer too large for a float
        numbers[:] = np.inf
    if len(items) and not -LARGEST_EXACT < numbers.min() <= numbers.max() < LARGEST_EXACT:
        _refuse_first(
            items,
            lambda item: type(item) is int and abs(item) > LARGEST_EXACT and not _spells_a_float(item),
            "An integer beyond 2^53 would be rounded. Send an identifier as a string, "
            "or a quantity with an exponent, such as 1e20.",
        )
        _finite(numbers)
    return numbers


def _finite(numbers: arrays.Floats) -> arrays.Floats:
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(str(finite.argmin()), "Use a finite number, not NaN or infinity.")
    return numbers


def to_rows(items: Any, limits: Limits) -> arrays.Matrix:
    is_matrix = isinstance(items, np.ndarray) and items.ndim == 2
    if not is_matrix:
        _require_types(items, (list,), "lists of numbers")
    length = len(items[0]) if len(items) else 0
    if length == 0:
        raise InputError("0" if len(items) else "", "Give at least one number.")
    check_limit(limits, "max_columns", length, "0", " numbers")
    if not is_matrix and countOf(map(len, items), length) < len(items):
        _refuse_first(items, lambda row: len(row) != length, f"Give {length} numbers, like the first list.")
    try:
        return to_numbers(items.ravel() if is_matrix else list(chain.from_iterable(items))).reshape(
            -1, length
        )
    except InputError as error:
        raise InputError("{}/{}".format(*divmod(int(error.field), length)), error.advice) from None


def to_values(items: Any, info: ValidationInfo) -> values.Values:
    """The first item decides the kind."""
    limits = limits_of(info)
    first = items[0] if isinstance(items, list) and items else None
    if isinstance(first, list) or (isinstance(items, np.ndarray) and items.ndim > 1):
        return to_rows(items, limits)
    if not isinstance(first, str):
        return to_numbers(items)
    _require_types(items, (str,), "strings")
    if 4 * max(map(len, items)) > limits.max_string_bytes:  # a character takes at most 4 bytes
        sizes = [len(item.encode()) for item in items]
        check_limit(limits, "max_string_bytes", max(sizes), str(np.argmax(sizes)), " bytes")
    return np.fromiter(items, object, len(items))


def to_weights(items: Any) -> arrays.Floats:
    weights = to_numbers(items)
    if (negative := weights < 0).any():
        raise InputError(str(negative.argmax()), "Use 0 or more.")
    return weights


def to_counts(items: Any) -> arrays.Floats:
    counts = to_weights(items)
    if (broken := counts != np.floor(counts)).any():
        raise InputError(str(broken.argmax()), "Use a whole number.")
    if np.minimum(counts, LARGEST_EXACT).sum() >= LARGEST_EXACT:
        raise InputError("", "The counts must total less than 2^53.")
    return counts


def _as_list(items: Any) -> Any:
    return items.tolist() if isinstance(items, np.ndarray) else items


AS_LIST = BeforeValidator(_as_list)  # for a short list that Python may give as an array


def _array(convert: Callable[..., Any], shape: Any) -> PlainValidator:
    return PlainValidator(convert, json_schema_input_type=shape)


ValueList = TypeAliasType(
    "ValueList",
    Annotated[
        list[float] | list[str] | list[list[float]],
        Field(description="All numbers, all strings, or all vectors of one length."),
    ],
)

Numbers = Annotated[arrays.Floats, _array(to_numbers, list[float])]
Rows = Annotated[
    arrays.Matrix, _array(lambda items, info: to_rows(items, limits_of(info)), list[list[float]])
]
Values = Annotated[values.Values, _array(to_values, ValueList), limited("max_observations")]
Weights = Annotated[
    arrays.Floats, _array(to_weights, list[Annotated[float, Field(ge=0)]]), limited("max_observations")
]
Counts = Annotated[
    arrays.Floats,
    _array(to_counts, list[Annotated[int, Field(ge=0, json_schema_extra={"format": "int64"})]]),
    limited("max_observations"),
]
