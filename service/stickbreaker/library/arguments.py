"""From Python's arguments to the document that the same request would be in JSON.

Only the containers change, so the same schemas then refuse the same things. Arrays of numbers stay arrays.
"""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables import File
from stickbreaker.jobs.job import Call, Job
from stickbreaker.limits import NO_LIMITS
from stickbreaker.schemas.arrays import LARGEST_EXACT

_PLAIN = {bool, float, int, str, type(None)}
MOST_DEPTH = 12  # no field nests nearly so deep, and a list can hold itself


def array_field(job: Job[Any, Any]) -> str | None:
    """The field that an array given by position is."""
    return next((name for name in ("data", "observations") if name in job.request.names), None)


def call_of(job: Job[Any, Any], data: Any, fields: dict[str, Any]) -> Call:
    for field in ("data", "rows") if "rows" in job.request.names else ("data",):
        if job.table and data is None and (_is_table(fields.get(field)) or _is_objects(fields.get(field))):
            data = fields.pop(field)
    document = {name: _plain(value, name) for name, value in fields.items()}
    if _is_table(data):
        table = File(Path(data).name, Path(data).read_bytes()) if isinstance(data, str | PathLike) else data
        return job.call_on_table(document | {"file": table}, NO_LIMITS)
    if data is not None:
        is_rows = "rows" in job.request.names and _is_objects(data)
        if (name := "rows" if is_rows else array_field(job)) is None:
            raise InputError("", "Give a data frame or a path here, or else keywords alone.")
        if document.get(name) is not None:
            raise InputError(name, "This was also given by position. Give it once.")
        document[name] = (
            list(data) if is_rows else _plain(data, name)
        )  # rows are converted a column at a time
    return job.call(document, NO_LIMITS)


def _is_table(value: Any) -> bool:
    """A lone column also has Arrow's stream interface, but is an array."""
    kind = type(value)
    is_column = hasattr(kind, "__array__") and not hasattr(kind, "columns")
    return isinstance(value, str | PathLike) or (hasattr(kind, "__arrow_c_stream__") and not is_column)


def _is_objects(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and isinstance(value[0], Mapping)


def _plain(value: Any, path: str, depth: int = 0, *, is_item: bool = False) -> Any:
    if depth > MOST_DEPTH:
        raise InputError(path, "This is nested far too deeply. No field needs more than a list of lists.")
    if isinstance(value, str):
        return _text(str.__str__(value), path)
    if isinstance(value, np.generic):
        return (
            float(value)
            if isinstance(value, np.floating)
            else value
            if value.dtype.kind in "mM"
            else value.item()
        )
    if isinstance(value, Mapping):
        return {str(key): _plain(item, f"{path}/{key}", depth + 1) for key, item in value.items()}
    if hasattr(type(value), "__array__"):
        array = _array(value, path)
        if array.dtype == np.float64 and array.ndim and not is_item:
            return array
        return _plain(array.tolist(), path, depth + 1)
    if isinstance(value, list | tuple | range):
        if (types := set(map(type, value))) <= _PLAIN:
            if types == {str}:
                _text("".join(value), path)  # type: ignore[arg-type]
            return list(value)
        return [_plain(item, f"{path}/{index}", depth + 1, is_item=True) for index, item in enumerate(value)]
    return value


def _text(text: str, path: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(path, "This has half of a surrogate pair. Send whole Unicode characters.") from None
    return text


def _array(value: Any, path: str) -> "np.ndarray[Any, Any]":
    """Numbers become a fresh array of floats, so that neither side can change the other's."""
    array = np.asarray(value)
    if array.dtype.kind in "cmMV":
        raise InputError(path, f"This holds {array.dtype}. Use real numbers, or strings.")
    is_exact = (
        array.dtype.kind in "iu"
        and max(-int(array.min(initial=0)), int(array.max(initial=0))) <= LARGEST_EXACT
    )
    if array.dtype.kind in "bf" or is_exact:
        with np.errstate(over="ignore"):
            array = np.array(array, np.float64, order="C")
    if np.ma.is_masked(value):
        array = np.where(value.mask, np.nan if array.dtype == np.float64 else np.array(None), array)
    return array
