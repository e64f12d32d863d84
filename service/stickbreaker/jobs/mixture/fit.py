"""Fitting a mixture."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.fit import Mixture, Samples
from stickbreaker.core.mixture.sampler.diagnostics import FEWEST_SWEEPS
from stickbreaker.core.mixture.sampler.sweep import ALPHA, COUNT, LOG_LIKELIHOOD
from stickbreaker.formats.tables.spelling import listed
from stickbreaker.jobs.job import job
from stickbreaker.jobs.mixture import examples
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.jobs.mixture.reading import to_fit
from stickbreaker.jobs.tables import FileForm, FileReply, Upload
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.arrays import Numbers, Rows, Weights
from stickbreaker.schemas.fields import (
    FRESH_SEED,
    WHOLE,
    Alpha,
    Discount,
    Level,
    Name,
    Seed,
    UsedSeed,
    check_alpha,
    whole,
)
from stickbreaker.schemas.mixture import (
    Columns,
    MixtureModel,
    RowsToFit,
    Types,
    WithRows,
    check_names,
)
from stickbreaker.schemas.requests import Request, example
from stickbreaker.schemas.results import (
    FloatArray,
    FloatMatrix,
    IntArray,
    Reply,
    Result,
    Warnings,
    sent_as,
    warnings_of,
)
from stickbreaker.schemas.segments import Cluster, FittedColumn
from stickbreaker.schemas.summary import Summarised

if TYPE_CHECKING:
    from stickbreaker.formats.tables.writing import AnswerTable

MOST_CHAINS, MOST_SWEEPS, MOST_CLUSTERS = 64, 10**9, 250

CovarianceType = Annotated[
    Literal["auto", "full", "diagonal"],
    Field(
        description="Whether a component's numbers may be correlated (`full`) or not (`diagonal`). `auto` is "
        "`full` for up to 64 columns of numbers, given a `prior` or three rows for each."
    ),
]
Chains = Annotated[
    int,
    whole(
        ge=1,
        le=MOST_CHAINS,
        description="How many independent chains to run. If omitted, 4, or 2 for a large table.",
    ),
    WHOLE,
]
Sweeps = Annotated[
    int,
    whole(
        ge=FEWEST_SWEEPS,
        le=MOST_SWEEPS,
        description="How many sweeps each chain keeps. Chosen for the table if omitted.",
    ),
    WHOLE,
]
BurnIn = Annotated[
    int,
    whole(
        ge=0,
        le=MOST_SWEEPS,
        description="How many sweeps each chain first discards. Chosen for the table if omitted.",
    ),
    WHOLE,
]
ClusterTarget = Annotated[
    int,
    whole(
        ge=1,
        le=MOST_CLUSTERS,
        description="How many clusters to report. Found out if omitted. It changes labels, never the "
        "density.",
    ),
    WHOLE,
]


class MixturePrior(Request):
    """A Normal-inverse-Wishart base, in the data's own units."""

    mean: Numbers = Field(description="The prior mean of a component's centre, for each column.")
    mean_precision: float = Field(ge=1e-30, le=1e12, description="How many rows `mean` is worth.")
    df: float = Field(
        ge=1e-6,
        le=1e9,
        description="The inverse-Wishart's degrees of freedom: above the number of columns less one.",
    )
    scale: Rows = Field(description="The inverse-Wishart's scale matrix, with a row for each column.")


class MixtureOptions(Request):
    types: Types | None = Field(
        default=None,
        description="From a column's name to its type: number, integer, category, date or ignore. The rest "
        "are inferred. In a form or a flag, also `name=type`, repeated.",
    )
    weights: Weights | None = Field(default=None, description="A relative weight for each row, 0 or more.")
    weight_column: Name | None = Field(default=None, description="The column that holds the rows' weights.")
    n_clusters: ClusterTarget | None = None
    keep_samples: bool = Field(
        default=False, description="Whether to add `samples`: the raw partitions and traces."
    )
    alpha: Alpha | None = Field(
        default=None,
        description="The concentration: a larger one favours more components. Learned if omitted.",
    )
    discount: Discount = 0
    covariance_type: CovarianceType = "auto"
    prior: MixturePrior | None = Field(
        default=None,
        description="A fixed Normal-inverse-Wishart base, for a table of numbers. Learned if omitted.",
    )
    chains: Chains | None = None
    sweeps: Sweeps | None = None
    burn_in: BurnIn | None = None
    level: Level = 0.95
    seed: Seed = FRESH_SEED


class MixtureFitRequest(MixtureOptions, WithRows):
    model_config = example({"seed": 1, "rows": examples.CUSTOMERS}, {"data": examples.NUMBERS, "seed": 1})

    rows: RowsToFit | None = None
    columns: Columns | None = Field(
        default=None,
        description="With `rows`, the keys to fit: all but identifiers and free text if omitted. "
        "With `data`, a name for each column.",
    )

    @model_validator(mode="after")
    def _proper(self) -> Self:
        self.at_most_one("weights", "weight_column")
        if self.data is not None:
            check_names(self.columns, self.data.shape[1])
            if self.weight_column is not None:
                raise InputError(
                    "weight_column", "This goes with `rows` or a file. With `data`, give `weights`."
                )
        if self.alpha is not None:
            check_alpha(self.alpha, self.discount)
        return self

    @lazy
    def given(self) -> Given:
        weights = self.weights if self.weight_column is None else self.weight_column
        given = to_fit(self, self.columns, self.types or {}, weights, is_numbers_only=self.prior is not None)
        if self.rows:
            self.rows.report_blank_rows()
        return given

    @lazy
    def mixture(self) -> Mixture:
        given = self.given
        others = [each.name for each in given.table.headings if each.type in ("category", "date")]
        if self.prior and others:
            advice = f"A prior covers only numbers, not the categories or dates in {listed(others)}."
            raise InputError("prior", f"{advice} Leave those out, or remove the prior.")
        with given.pointing_back():
            return Mixture(
                given.table,
                weights=given.weights,
                n_clusters=self.n_clusters,
                keep_samples=self.keep_samples,
                alpha=self.alpha,
                discount=self.discount,
                covariance_type=self.covariance_type,
                base=FixedBase(**dict(self.prior)) if self.prior else None,
                chains=self.chains,
                sweeps=self.sweeps,
                burn_in=self.burn_in,
            )


class ClusterCount(Result):
    """The posterior of the number of occupied components. One cluster may take several."""

    support: IntArray = Field(description="Each number of occupied components that the chains visited.")
    probabilities: FloatArray = Field(description="The posterior probability of each number in `support`.")


class MixtureDiagnostics(Result):
    """`r_hat` and `ess` are the worst over the log likelihood and the component count."""

    chains: int = Field(description="How many chains were run.")
    sweeps: int = Field(description="How many sweeps each chain kept.")
    r_hat: float = Field(
        description="Rank-normalised split R-hat, the worse of the log likelihood's and the component "
        "count's: near 1 where the chains agree."
    )
    ess: float = Field(
        description="The bulk effective sample size, the smaller of the log likelihood's and the component "
        "count's."
    )
    ess_clusters: float | None = Field(
        description="The effective sample size of the component count alone. Null if that never changed."
    )
    agreement: float = Field(
        description="How well the labels from two halves of the chains agree, as an adjusted Rand index."
    )
    converged: bool = Field(description="False where another seed may well give other labels or scores.")


class MixtureTraces(Result):
    """Each has a row for each chain and an entry for each kept sweep, as `arviz.from_dict` takes them."""

    alpha: FloatMatrix = Field(description="The concentration.")
    components: FloatMatrix = Field(description="How many components have rows.")
    log_predictive: FloatMatrix = Field(
        description="The log density of each row given the seats of the others, summed over the rows."
    )


class MixtureSamples(Result):
    """The sampler's own output, before components are joined into clusters."""

    assignments: Annotated[NDArray[np.int32], sent_as(list[list[int]])] = Field(
        description="For each kept draw, chain by chain: each row's component, or -1 if the row took no part."
    )
    traces: MixtureTraces = Field(description="Each chain's course, sweep by sweep.")

    @classmethod
    def of(cls, samples: Samples, given: Given) -> Self:
        by_row = given.among_blanks(samples.assignments.T, -1)
        alpha, components, log_predictive = (
            samples.traces[..., each].copy() for each in (ALPHA, COUNT, LOG_LIKELIHOOD)
        )
        traces = MixtureTraces(alpha=alpha, components=components, log_predictive=log_predictive)
        return cls(assignments=np.ascontiguousarray(by_row.T), traces=traces)


class MixtureFitReply(Reply):
    seed: UsedSeed
    labels: IntArray = Field(
        description="Each row's cluster, numbered from 0 by falling size, or -1 for a blank row."
    )
    label_probabilities: FloatArray = Field(description="The posterior probability of each row's label.")
    clusters: list[Cluster] = Field(description="What each cluster is like, in the order of the labels.")
    columns: list[FittedColumn] = Field(
        description="The columns that were fitted, and how much each matters."
    )
    cluster_count: ClusterCount = Field(
        description="The posterior of the number of components, which can exceed that of `clusters`."
    )
    alpha_posterior: Summarised = Field(description="The posterior of the concentration.")
    diagnostics: MixtureDiagnostics = Field(
        description="How well the chains agree, and so how far to trust the fit."
    )
    model: MixtureModel = Field(description="The fitted mixture. Keep it to score, fill or simulate rows.")
    samples: MixtureSamples | None = Field(
        description="The sampler's raw partitions and traces. Null without `keep_samples`."
    )
    warnings: Warnings


def _clustered(request: MixtureFitRequest, reply: MixtureFitReply) -> "AnswerTable":
    used = ~request.given.is_blank
    added = {"cluster": reply.labels[used], "cluster_probability": reply.label_probabilities[used]}
    return request.given.with_answer(added)


@job("/mixture/fit", "clustering", MixtureFitRequest, MixtureFitReply, has_progress=True, per_row=_clustered)
def mixture_fit(request: MixtureFitRequest) -> MixtureFitReply:
    """Cluster rows without being told how many clusters there are.

    Fits a Dirichlet-process mixture to numbers, categories and dates, by MCMC. Only `rows` or `data` is
    required, in any units. Keep the reply's `model` to score new rows with /mixture/predict.
    """
    given = request.given
    with given.pointing_back():
        fit = request.mixture.fit(request.seed, request.level)
    return MixtureFitReply(
        seed=request.seed,
        labels=given.among_blanks(fit.labels, -1),
        label_probabilities=given.among_blanks(fit.label_probabilities, 0),
        clusters=[Cluster.of(cluster) for cluster in fit.clusters],
        columns=[FittedColumn.of(column) for column in fit.columns],
        cluster_count=ClusterCount(**vars(fit.cluster_count)),
        alpha_posterior=fit.alpha_posterior,
        diagnostics=MixtureDiagnostics(**vars(fit.diagnostics)),
        model=MixtureModel.of(fit.model, given.names),
        samples=MixtureSamples.of(fit.samples, given) if fit.samples else None,
        warnings=warnings_of([*given.caveats, *map(given.with_rows_listed, fit.warnings)]),
    ).drawn_by(partial(plots.fitted, given.table, fit, request.level, weights=given.weights))


class MixtureFitForm(MixtureOptions, FileForm):
    columns: Columns | None = Field(
        default=None, description="The columns to fit. All but identifiers and free text if omitted."
    )


class MixtureFitFileReply(FileReply, MixtureFitReply):
    pass


@mixture_fit.from_table(MixtureFitForm, MixtureFitFileReply)
def read_mixture_fit(form: MixtureFitForm, upload: Upload) -> MixtureFitRequest:
    """Cluster the rows of a file.

    By default, on every column but identifiers and free text. A row with missing cells is kept. A blank row
    takes no part, and gets the label -1.
    """
    reader = upload.read(*form.columns or (), *form.types or (), form.weight_column)
    return upload.request(MixtureFitRequest, rows=reader)
