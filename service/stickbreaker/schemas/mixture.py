"""Fitting a mixture, and scoring rows against it."""

from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import orjson
from pydantic import AfterValidator, Field, PlainValidator, ValidationInfo, model_validator
from typing_extensions import TypeAliasType

from stickbreaker.core.arrays import Matrix
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture import storage
from stickbreaker.core.mixture.diagnostics import FEWEST_SWEEPS
from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.core.mixture.fixed_base import FixedBase
from stickbreaker.core.mixture.model import Model
from stickbreaker.schemas.arrays import Numbers, Rows, to_numbers, to_rows
from stickbreaker.schemas.fields import (
    FRESH_SEED,
    WHOLE,
    Alpha,
    DataWarning,
    Discount,
    Level,
    Long,
    Name,
    Seed,
    Summary,
    check_alpha,
    whole,
)
from stickbreaker.schemas.files import FileForm, FileReply, Upload
from stickbreaker.schemas.model import Reply, Request, example, limited, limits_of
from stickbreaker.settings import MIB

MOST_CHAINS, MOST_SWEEPS = 64, 10**9
NAMES_BYTES, CONTENT_BYTES = MIB, 7 * MIB - 100  # so that a model is at most 8 MiB
EXAMPLE_CONTENT = (  # one draw from the fit that /docs shows
    "U0JEUEdNTTEBAAAAAQAAAAEAAAADAAAABQAAAB+F61G4HhJAGoOfuI4fDEAAAAAAAAAAAAAAAAAAAPA/AAAAAAAA8L9H+sAiNo7c"
    "P1pY/tcAjds/e7UCFSSTvz/9SLHuMebwv0iMwNZ3dvA/AAAAAAAAAABWF2kBSaYhQJAVP5Zq+hlA1P3DOPXEDEDCudvmOxavPzNY"
    "DCQ0PQ1A7A3TnBZvKMD3s7GoMuoHwENxm9ZfpwTA5CvhPlacnL9lbx9OIKjdPyAA/h8A/i8/FLh+FLh+lD8aZL4ZZL65PxD/DhD/"
    "DuA/IAD+HwD+7z+cd2Q1"
)


def _to_table(items: Any, info: ValidationInfo) -> Matrix:
    """Rows, or numbers as one column, with NaN for null."""
    if isinstance(items, np.ndarray):  # from a CSV file, which its reader has checked
        return np.ascontiguousarray(items, np.float64).reshape(len(items), -1)
    if not isinstance(items, list) or not items:
        raise InputError("", "Give a list of numbers, or a list of rows of numbers.")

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


def _distinct_and_short(names: list[str]) -> list[str]:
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
Table = Annotated[
    Matrix, PlainValidator(_to_table, json_schema_input_type=DataTable), limited("max_observations")
]
Columns = Annotated[
    list[Name], Field(fail_fast=True), AfterValidator(_distinct_and_short), limited("max_columns")
]
CovarianceType = Annotated[
    Literal["auto", "full", "diagonal"],
    Field(description="auto is full for up to 64 columns, given three rows for each; otherwise diagonal."),
]
Chains = Annotated[int, whole(ge=1, le=MOST_CHAINS, description="How many independent chains."), WHOLE]
Sweeps = Annotated[int, whole(ge=FEWEST_SWEEPS, le=MOST_SWEEPS, description="Sweeps kept, per chain."), WHOLE]
BurnIn = Annotated[int, whole(ge=0, le=MOST_SWEEPS, description="Sweeps discarded, per chain."), WHOLE]


class MixturePrior(Request):
    """A Normal-inverse-Wishart base, in the data's own units."""

    mean: Numbers
    mean_precision: float = Field(ge=1e-30, le=1e12, description="How many rows `mean` is worth.")
    df: float = Field(
        ge=1e-6, le=1e9, description="Degrees of freedom: above the number of columns less one."
    )
    scale: Rows


class MixtureModel(Request):
    """A fitted mixture, to keep and send back unchanged."""

    format: int = Field(description="Every release reads the formats of all earlier ones.")
    columns: Annotated[list[str], Field(fail_fast=True), AfterValidator(_distinct_and_short)] | None = Field(
        default=None, description="The columns' names, if the fit had them."
    )
    content: str = Field(max_length=CONTENT_BYTES, description="Opaque.")

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        """Checked first, since another format may have other fields."""
        if isinstance(given, dict) and (number := given.get("format")) != storage.FORMAT:
            if isinstance(number, int) and number > storage.FORMAT:
                raise InputError(
                    "format", "This model is from a newer release. Upgrade, or fit it again here."
                )
            raise InputError("format", "This is not a model. Send the `model` field of a /mixture/fit reply.")
        return given

    @model_validator(mode="after")
    def _intact(self) -> Self:
        _check_names(self.columns, self.fitted.n_columns)
        return self

    @cached_property
    def fitted(self) -> Model:
        return storage.decode(self.content)

    @staticmethod
    def describe(model: Model, columns: list[str] | None) -> dict[str, Any]:
        return {"format": storage.FORMAT, "columns": columns, "content": storage.encode(model)}


def _check_names(columns: list[str] | None, n_columns: int) -> None:
    if columns is not None and len(columns) != n_columns:
        raise InputError("columns", f"Give one name for each of the {n_columns} columns.")


class MixtureOptions(Request):
    alpha: Alpha | None = Field(default=None, description="Concentration; learned if omitted.")
    discount: Discount = 0
    covariance_type: CovarianceType = "auto"
    prior: MixturePrior | None = Field(default=None, description="The base; learned if omitted.")
    chains: Chains | None = None
    sweeps: Sweeps | None = None
    burn_in: BurnIn | None = None
    level: Level = 0.95
    seed: Seed = FRESH_SEED


class MixtureFitRequest(MixtureOptions):
    model_config = example({"data": [1.1, 0.8, 1.3, 0.9, 1.0, 7.9, 8.2, 8.1, 7.7, 8.3], "seed": 1})

    data: Table
    columns: Columns | None = Field(default=None, description="Names, which are kept in the model.")

    @model_validator(mode="after")
    def _proper(self) -> Self:
        _check_names(self.columns, self.data.shape[1])
        if self.alpha is not None:
            check_alpha(self.alpha, self.discount)
        return self

    def mixture(self) -> Mixture:
        return Mixture(
            self.data,
            names=self.columns,
            alpha=self.alpha,
            discount=self.discount,
            covariance_type=self.covariance_type,
            base=FixedBase(**dict(self.prior)) if self.prior else None,
            chains=self.chains,
            sweeps=self.sweeps,
            burn_in=self.burn_in,
        )


class Cluster(Reply):
    """The moments of all the components that make up one cluster, in the data's units."""

    size: int = Field(description="The rows with this label.")
    weight: float = Field(description="Its posterior share; the clusters' shares sum to 1.")
    mean: list[float]
    covariance: list[list[float]]


class ClusterCount(Reply):
    """The posterior of the number of occupied components. One cluster may take several."""

    support: list[int]
    probabilities: list[float]


class MixtureDiagnostics(Reply):
    """`r_hat` and `ess` are the worst over the log likelihood and the component count."""

    chains: int
    sweeps: int
    r_hat: float
    ess: float
    ess_clusters: float | None = Field(description="For the component count alone; null if it is constant.")
    converged: bool


class MixtureFitReply(Reply):
    seed: Long
    labels: list[int] = Field(description="Each row's cluster. Clusters are numbered by falling size.")
    label_probabilities: list[float] = Field(description="The posterior probability of each row's label.")
    clusters: list[Cluster]
    cluster_count: ClusterCount
    alpha_posterior: Summary
    diagnostics: MixtureDiagnostics
    model: MixtureModel
    warnings: list[DataWarning]


class SavedModel(Request):
    model: MixtureModel


class MixturePredictRequest(SavedModel):
    model_config = example({"model": {"format": 1, "content": EXAMPLE_CONTENT}, "data": [1.2, 8.0, 25]})

    data: Table
    level: Level = 0.95

    @model_validator(mode="after")
    def _same_columns(self) -> Self:
        if self.data.shape[1] != (wanted := self.model.fitted.n_columns):
            advice = f"The model has {wanted} columns, and these rows have {self.data.shape[1]}."
            raise InputError("data", f"{advice} Give a list of rows like those that were fitted.")
        return self


class MixturePredictReply(Reply):
    """One entry for each row. A row with missing cells is scored on its other columns."""

    log_density: list[float]
    log_density_lower: list[float]
    log_density_upper: list[float]
    tail_probability: list[float] = Field(description="The chance of a lower density: small for an anomaly.")
    labels: list[int] = Field(description="The likeliest cluster, or -1 where that is a new one.")
    probabilities: list[list[float]]
    new_cluster_probability: list[float]


class MixtureFitForm(MixtureOptions, FileForm):
    columns: Columns | None = Field(default=None, description="Every column of numbers if omitted.")


class MixtureFitFileReply(FileReply, MixtureFitReply):
    pass


class MixturePredictForm(FileForm):
    model: Upload = Field(description="A JSON file: a saved `model`, or a whole fit reply.")
    columns: Columns | None = Field(default=None, description="In the model's order, if their names differ.")
    level: Level = 0.95


class MixturePredictFileReply(FileReply, MixturePredictReply):
    pass
