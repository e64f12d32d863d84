"""Fitting a mixture, and scoring rows against it."""

from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.core.mixture.queries.reasons import reasons
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.core.mixture.sampler.diagnostics import FEWEST_SWEEPS
from stickbreaker.core.summary import Summary
from stickbreaker.core.values import Values
from stickbreaker.formats.tables import File
from stickbreaker.jobs.job import job
from stickbreaker.jobs.tables import BINARY, FileForm, FileReply, RowAnswer, Upload
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.arrays import Numbers, Rows
from stickbreaker.schemas.fields import (
    FRESH_SEED,
    WHOLE,
    Alpha,
    Discount,
    Level,
    Long,
    Seed,
    check_alpha,
    whole,
)
from stickbreaker.schemas.mixture import Columns, MixtureModel, Table, check_names
from stickbreaker.schemas.requests import Request, example
from stickbreaker.schemas.results import (
    DataWarning,
    FloatArray,
    FloatMatrix,
    IntArray,
    Reply,
    Result,
    warnings_of,
)

MOST_CHAINS, MOST_SWEEPS = 64, 10**9
EXAMPLE_CONTENT = (  # one draw from the fit that /docs shows
    "U0JEUEdNTTEBAAAAAQAAAAEAAAADAAAABQAAAB+F61G4HhJAGoOfuI4fDEAAAAAAAAAAAAAAAAAAAPA/AAAAAAAA8L9H+sAiNo7c"
    "P1pY/tcAjds/e7UCFSSTvz/9SLHuMebwv0iMwNZ3dvA/AAAAAAAAAABWF2kBSaYhQJAVP5Zq+hlA1P3DOPXEDEDCudvmOxavPzNY"
    "DCQ0PQ1A7A3TnBZvKMD3s7GoMuoHwENxm9ZfpwTA5CvhPlacnL9lbx9OIKjdPyAA/h8A/i8/FLh+FLh+lD8aZL4ZZL65PxD/DhD/"
    "DuA/IAD+HwD+7z+cd2Q1"
)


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
        check_names(self.columns, self.data.shape[1])
        if self.alpha is not None:
            check_alpha(self.alpha, self.discount)
        return self

    @lazy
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


class Cluster(Result):
    """The moments of all the components that make up one cluster, in the data's units."""

    size: int = Field(description="The rows with this label.")
    weight: float = Field(description="Its posterior share; the clusters' shares sum to 1.")
    mean: FloatArray
    covariance: FloatMatrix


class ClusterCount(Result):
    """The posterior of the number of occupied components. One cluster may take several."""

    support: IntArray
    probabilities: FloatArray


class MixtureDiagnostics(Result):
    """`r_hat` and `ess` are the worst over the log likelihood and the component count."""

    chains: int
    sweeps: int
    r_hat: float
    ess: float
    ess_clusters: float | None = Field(description="For the component count alone; null if it is constant.")
    converged: bool


class MixtureFitReply(Reply):
    seed: Long
    labels: IntArray = Field(description="Each row's cluster. Clusters are numbered by falling size.")
    label_probabilities: FloatArray = Field(description="The posterior probability of each row's label.")
    clusters: list[Cluster]
    cluster_count: ClusterCount
    alpha_posterior: Summary
    diagnostics: MixtureDiagnostics
    model: MixtureModel
    warnings: list[DataWarning]


def _clustered(request: MixtureFitRequest, reply: MixtureFitReply) -> RowAnswer:
    added = {"cluster": reply.labels, "cluster_probability": reply.label_probabilities}
    return RowAnswer(request.data, request.columns, added)


@job("/mixture/fit", "clustering", MixtureFitRequest, MixtureFitReply, has_progress=True, per_row=_clustered)
def mixture_fit(request: MixtureFitRequest) -> MixtureFitReply:
    """Cluster rows without being told how many clusters there are.

    Fits a Dirichlet-process mixture of Gaussians by MCMC. Only `data` is required, in any units.
    Keep the reply's `model` to score new rows with /mixture/predict.
    """
    fit = request.mixture.fit(request.seed, request.level)
    return MixtureFitReply(
        seed=request.seed,
        labels=fit.labels,
        label_probabilities=fit.label_probabilities,
        clusters=[Cluster(**vars(cluster)) for cluster in fit.clusters],
        cluster_count=ClusterCount(**vars(fit.cluster_count)),
        alpha_posterior=fit.alpha_posterior,
        diagnostics=MixtureDiagnostics(**vars(fit.diagnostics)),
        model=MixtureModel.of(fit.model, request.columns),
        warnings=warnings_of(fit.warnings),
    ).drawn_by(partial(plots.fitted, request.data, request.columns, fit, request.level))


class _Given(Request):
    model: MixtureModel


class MixturePredictRequest(_Given):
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

    log_density: FloatArray
    log_density_lower: FloatArray
    log_density_upper: FloatArray
    tail_probability: FloatArray = Field(description="The chance of a lower density: small for an anomaly.")
    labels: IntArray = Field(description="The likeliest cluster, or -1 where that is a new one.")
    probabilities: FloatMatrix
    new_cluster_probability: FloatArray
    warnings: list[DataWarning]


def _scored(request: MixturePredictRequest, reply: MixturePredictReply) -> RowAnswer:
    """A row has a reason if its tail probability is under 1 - `level`."""
    data, names = request.data, request.model.columns
    odd, why = np.flatnonzero(reply.tail_probability < 1 - request.level), np.full(len(data), "", object)
    if len(odd):
        for row, column, expected in zip(
            odd, *reasons(request.model.fitted, data[odd], reply.probabilities[odd]), strict=True
        ):
            name, way = (
                names[column] if names else f"x{column + 1}",
                "high" if data[row, column] > expected else "low",
            )
            why[row] = f"{name} is {way}: about {expected:.4g} was expected"
    added: dict[str, Values] = {
        "cluster": reply.labels,
        "cluster_probability": np.maximum(reply.probabilities.max(axis=1), reply.new_cluster_probability),
        "tail_probability": reply.tail_probability,
        "reason": why,
    }
    return RowAnswer(data, names, added)


@job("/mixture/predict", "clustering", MixturePredictRequest, MixturePredictReply, per_row=_scored)
def mixture_predict(request: MixturePredictRequest) -> MixturePredictReply:
    """Score rows against a fitted mixture: their density, how unusual they are, and their cluster."""
    model, data, level = request.model.fitted, request.data, request.level
    scores = score(model, data, level)
    picture = partial(plots.scored, data, request.model.columns, model, scores, level)
    return MixturePredictReply(**vars(scores), warnings=[]).drawn_by(picture)


class MixtureFitForm(MixtureOptions, FileForm):
    columns: Columns | None = Field(default=None, description="Every column of numbers if omitted.")


class MixtureFitFileReply(FileReply, MixtureFitReply):
    pass


class MixturePredictForm(FileForm):
    model: Annotated[Any, BINARY] = Field(description="A JSON file: a saved `model`, or a whole fit reply.")
    columns: Columns | None = Field(default=None, description="In the model's order, if their names differ.")
    level: Level = 0.95


class MixturePredictFileReply(FileReply, MixturePredictReply):
    pass


@mixture_fit.from_table(MixtureFitForm, MixtureFitFileReply)
def read_mixture_fit(form: MixtureFitForm, upload: Upload) -> MixtureFitRequest:
    """Cluster the rows of a file.

    By default, on every column of numbers that is not a row number. A row with missing cells is kept. A
    blank row takes no part, and gets the label -1.
    """
    file = upload.read(*form.columns or ())
    data = file.matrix("columns", form.columns)
    names = file.source.columns if file.has_header else None
    upload.answer_blank_rows(labels=-1, label_probabilities=0)
    return upload.request(MixtureFitRequest, data=data, columns=names)


@mixture_predict.from_table(MixturePredictForm, MixturePredictFileReply)
def read_mixture_predict(form: MixturePredictForm, upload: Upload) -> MixturePredictRequest:
    """Score the rows of a file against a fitted mixture.

    Columns are matched by name. A model that was fitted without names takes the columns of numbers in order.
    A blank row gets the label -1, a tail probability of 1, and 0 for the rest.
    """
    if isinstance(form.model, File):
        model = MixtureModel.read(form.model.content, upload.limits)
    else:  # from Python
        model = upload.request(_Given).model
    names = form.columns or model.columns
    data = upload.read(*names or ()).matrix("columns" if form.columns else "file", names)
    zeros = {name: 0 for name in MixturePredictReply.names() if name != "warnings"}
    upload.answer_blank_rows(**zeros | {"labels": -1, "tail_probability": 1})
    return upload.request(MixturePredictRequest, model=model, data=data)
