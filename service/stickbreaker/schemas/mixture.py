"""A mixture's data and its saved model, on the wire."""

from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import orjson
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)
from typing_extensions import TypeAliasType

from stickbreaker.core import work
from stickbreaker.core.arrays import Matrix
from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.model import format_2, storage
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.formats import json_in
from stickbreaker.formats.json_out import dumps
from stickbreaker.formats.tables import Options
from stickbreaker.formats.tables.coding import DeclaredType
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.spelling import listed
from stickbreaker.limits import MIB, Limits
from stickbreaker.schemas.arrays import to_numbers, to_rows
from stickbreaker.schemas.fields import (
    Name,
)
from stickbreaker.schemas.requests import Request, limited, limits_of, validate

if TYPE_CHECKING:
    from stickbreaker.formats.tables.reader import Reader

NAMES_BYTES = MIB


def _to_table(items: Any, info: ValidationInfo) -> Matrix:
    """Rows, or numbers as one column, with NaN for null."""
    if isinstance(items, np.ndarray) and items.size and items.ndim < 3:  # from a table or from Python
        table = np.ascontiguousarray(items, np.float64).reshape(len(items), -1)
        if np.isinf(table).any():
            place = "/".join(map(str, np.argwhere(np.isinf(items))[0]))
            raise InputError(place, "Use a finite number, or NaN for a missing cell.")
        return table
    if not isinstance(items, list) or not items:
        raise InputError("", "Give a list of numbers, or a list of rows of numbers.")
    if isinstance(items[0], dict):
        raise InputError("0", "This is an object. Send a list of objects as `rows`, in place of `data`.")

    def convert(cells: list[Any]) -> Matrix:
        return to_rows(cells, limits_of(info)) if isinstance(items[0], list) else to_numbers(cells)[:, None]

    with suppress(InputError):
        return convert(items)  # the quick way, for a table with no null
    convert([_zero_for_null(item) for item in items])
    return np.array(items, np.float64).reshape(len(items), -1)


def _zero_for_null(item: Any) -> Any:
    if isinstance(item, list):
        return [0.0 if cell is None else cell for cell in item]
    return 0.0 if item is None else item


def _to_reader(items: Any, info: ValidationInfo, *, keeps_blank_rows: bool) -> "Reader":
    """A list of objects is read as a file is, and a file's form gives its reader in the list's place."""
    from stickbreaker.formats.tables.reader import Reader  # Arrow is slow to import
    from stickbreaker.formats.tables.records import read_records

    if isinstance(items, Reader):
        return items
    table = read_records(items, limits_of(info))
    table.keeps_blank_rows = keeps_blank_rows
    if not len(table):
        raise InputError("", f"No row has a value in {listed(table.names)}.")
    try:
        return Reader(table, Options(), [], limits_of(info))
    except InputError as error:  # its path starts from the request
        raise InputError(error.field.removeprefix("rows/"), error.advice) from None


def _few_enough(types: Any, info: ValidationInfo) -> Any:
    if isinstance(types, dict) and len(types) > (most := Room(limits_of(info)).most_columns):
        raise OverLimitError("", f"No table has so many columns. Give at most {most:,}.")
    return types


def distinct_and_short(names: list[str]) -> list[str]:
    last = {name: number for number, name in enumerate(names)}
    for number, name in enumerate(names):
        if last[name] != number:
            raise InputError(str(number), "Two columns have this name. Rename one.")
    if len(orjson.dumps(names)) > NAMES_BYTES:
        raise InputError("", "Together these names pass 1 MiB. Use shorter ones.")
    return names


DataTable = TypeAliasType(
    "DataTable",
    Annotated[
        list[float | None] | list[list[float | None]],
        Field(description="Numbers, or rows of one length. Null is a missing cell."),
    ],
)
Data = Annotated[
    Matrix, PlainValidator(_to_table, json_schema_input_type=DataTable), limited("max_observations")
]
_OBJECTS = list[dict[str, Any]]
_ROWS = Field(
    description="The table, as an object for each row, in place of `data`. A cell is a number, text, a "
    "boolean or an ISO 8601 date. Null or an absent key is a missing cell."
)
# Each is a `Reader` once it is valid. A row with no value is left out of a fit, but can be asked about.
RowsToFit = Annotated[
    Any,
    PlainValidator(partial(_to_reader, keeps_blank_rows=False), json_schema_input_type=_OBJECTS),
    limited("max_observations"),
    _ROWS,
]
RowsToScore = Annotated[
    Any,
    PlainValidator(partial(_to_reader, keeps_blank_rows=True), json_schema_input_type=_OBJECTS),
    limited("max_observations"),
    _ROWS,
]
Types = Annotated[dict[Name, DeclaredType], BeforeValidator(_few_enough)]
Columns = Annotated[
    list[Name], Field(fail_fast=True), AfterValidator(distinct_and_short), limited("max_columns")
]


class WithRows(Request):
    data: Data | None = Field(
        default=None,
        description="The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is "
        "a missing cell.",
    )
    rows: RowsToScore | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        self.at_most_one("data", "rows")
        if self.data is None and self.rows is None:
            raise InputError("data", "Give `rows`, a list of objects, or `data`, a list of rows of numbers.")
        return self


class MixtureModel(Request):
    """A fitted mixture, to keep and send back unchanged."""

    model_config = ConfigDict(frozen=True)

    format: int = Field(
        description="The version of `content`. Every release reads those of all earlier ones."
    )
    columns: Annotated[list[str], Field(fail_fast=True), AfterValidator(distinct_and_short)] | None = Field(
        default=None, description="The columns' names, if the fit had them."
    )
    content: str = Field(
        max_length=format_2.MOST_CHARACTERS, description="The fitted mixture as opaque text, with a checksum."
    )

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        """Checked first, since another format may have other fields."""
        if isinstance(given, dict) and (number := given.get("format")) not in tuple(storage.DECODERS):
            if isinstance(number, int) and number > storage.FORMAT:
                raise InputError(
                    "format", "This model is from a newer release. Upgrade, or fit it again here."
                )
            raise InputError("format", "This is not a model. Send the `model` field of a /mixture/fit reply.")
        return given

    @model_validator(mode="after")
    def _intact(self) -> Self:
        _ = self.fitted
        return self

    @lazy
    def fitted(self) -> Model:
        model = storage.decode(self.content, self.format)
        check_names(self.columns, model.n_columns)
        return storage.named(model, self.columns) if self.columns else model

    @classmethod
    def of(cls, model: Model, columns: list[str] | None) -> Self:
        return cls.model_construct(format=storage.FORMAT, columns=columns, content=storage.encode(model))

    @classmethod
    def read(cls, saved: bytes, limits: Limits) -> Self:
        """From JSON: a saved model, or a whole fit reply."""
        work.require_table(len(saved), 3 * saved.count(b","), 4 * (saved.count(b"[") + saved.count(b"{")))
        try:
            document = json_in.parse(saved)
        except (json_in.UnreadableError, InputError):
            raise InputError("model", "This file is not JSON. Send it as it was saved.") from None
        try:
            return validate(
                cls, document.get("model", document) if isinstance(document, dict) else document, limits
            )
        except InputError as error:
            raise type(error)(f"model/{error.field}".removesuffix("/"), error.advice) from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the same JSON as over HTTP. `load_model` reads it."""
        Path(path).write_bytes(dumps(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MixtureModel) and dumps(self) == dumps(other)

    def __repr__(self) -> str:
        return f"<MixtureModel of {self.fitted.n_clusters} clusters in {self.fitted.n_columns} columns>"

    __str__ = __repr__


def check_names(columns: list[str] | None, n_columns: int) -> None:
    if columns is not None and len(columns) != n_columns:
        raise InputError("columns", f"Give one name for each of the {n_columns} columns.")
