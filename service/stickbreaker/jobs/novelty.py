"""The number of tables: a priori, and as a forecast of unseen kinds."""

from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from stickbreaker.core import arrays, count_laws
from stickbreaker.core.abundances import Abundances, abundances_of
from stickbreaker.core.cluster_counts import Room, alpha_for, mean_new, room_after, variance_new
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.novelty.discovery import Method, learn
from stickbreaker.core.values import frequencies
from stickbreaker.jobs.job import job
from stickbreaker.jobs.tables import CountColumn, FileForm, FileReply, Upload
from stickbreaker.plots import novelty as plots
from stickbreaker.schemas.arrays import AS_LIST, LARGEST_EXACT, Counts, to_counts
from stickbreaker.schemas.fields import (
    LARGEST_ALPHA,
    WHOLE,
    Alpha,
    Discount,
    Level,
    Long,
    Name,
    ObservationCount,
    check_alpha,
    whole,
)
from stickbreaker.schemas.parts import Observed
from stickbreaker.schemas.requests import Request, example, limited
from stickbreaker.schemas.results import (
    FloatArray,
    IntArray,
    Reply,
    Result,
    Warnings,
    warnings_of,
)

LONGEST_HORIZON = 10**12
EXACT_UP_TO = 100_000  # customers, for the law of the table count


class ClustersRequest(Request):
    model_config = example({"n": 50, "expected_clusters": 5})

    n: Annotated[int, whole(ge=1, le=LONGEST_HORIZON, description="How many customers are seated."), WHOLE]
    alpha: Alpha | None = None
    expected_clusters: float | None = Field(
        default=None,
        description="In place of `alpha`: the mean number of clusters that is wanted. The reply has "
        "the alpha that gives it.",
    )
    discount: Discount = 0.0
    level: Level = 0.95

    @model_validator(mode="after")
    def _one_way_to_alpha(self) -> Self:
        self.at_most_one("alpha", "expected_clusters")
        if self.alpha is not None:
            check_alpha(self.alpha, self.discount)
        elif self.expected_clusters is None:
            raise InputError("alpha", "Give `alpha` or `expected_clusters`.")
        return self

    @lazy
    def chosen_alpha(self) -> float:
        if self.alpha is not None:
            return self.alpha
        return alpha_for(self.n, self.expected_clusters or 0, self.discount, LARGEST_ALPHA)

    @lazy
    def room(self) -> Room:
        """After the first customer is seated."""
        return room_after(1, 1, self.chosen_alpha, self.discount)


class ClustersReply(Reply):
    alpha: float = Field(description="The concentration: as given, or as found from `expected_clusters`.")
    discount: float = Field(description="The discount, as given.")
    mean: float = Field(description="The exact mean number of clusters.")
    variance: float = Field(description="The exact variance of the number of clusters.")
    lower: Long = Field(description="The low end of the `level` interval for the number of clusters.")
    upper: Long = Field(description="The high end of the `level` interval for the number of clusters.")
    support: IntArray | None = Field(
        description="Each number of clusters, but for negligible tails. Null for n above 100,000."
    )
    probabilities: FloatArray | None = Field(
        description="The probability of each number in `support`. Null for n above 100,000."
    )


@job("/prior/clusters", "prior", ClustersRequest, ClustersReply)
def prior_clusters(request: ClustersRequest) -> ClustersReply:
    """Give the law of the number of clusters, or the alpha that has a wanted mean.

    The law is listed exactly for n up to 100,000. Above that the interval is approximate, and the mean
    and variance stay exact.
    """
    n, room, listed = request.n, request.room, None
    if n <= EXACT_UP_TO:
        law = count_laws.exact_law(room, n - 1)
        ends, listed = law.interval(request.level), law.trimmed()
    else:
        ends = count_laws.interval([room], np.ones(1), n - 1, request.level)
    reply = ClustersReply(
        alpha=request.chosen_alpha,
        discount=request.discount,
        mean=1 + mean_new(room, n - 1.0),
        variance=variance_new(room, n - 1.0),
        lower=1 + ends[0],
        upper=1 + ends[1],
        support=None if listed is None else 1 + listed.support,
        probabilities=None if listed is None else listed.probabilities,
    )
    return reply.drawn_by(partial(plots.table_count, n, room, reply.fields(), request.level))


class HistogramBar(Request):
    """`kinds` kinds were each seen `times` times."""

    times: Annotated[int, whole(ge=0)] = Field(description="How many times each of these kinds was seen.")
    kinds: Annotated[int, whole(ge=0)] = Field(description="How many kinds were seen exactly that often.")


def _to_histogram(bars: Any) -> arrays.Matrix:
    """In bulk, since a model for each of a million bars would take seconds."""
    advice = 'Use objects with exactly these two fields: {"times": 1, "kinds": 40}.'
    if not isinstance(bars, list):
        raise InputError("", advice)
    for index, bar in enumerate(bars):
        if not isinstance(bar, dict) or bar.keys() != HistogramBar.names:
            raise InputError(str(index), advice)
    columns = []
    for name in ("times", "kinds"):
        try:
            columns.append(to_counts([bar[name] for bar in bars]))
        except InputError as error:
            raise InputError(error.field and f"{error.field}/{name}", error.advice) from None
    if (columns[0] * columns[1]).sum() >= LARGEST_EXACT:
        raise InputError("", "The observations must total less than 2^53.")
    return np.array(columns)


Histogram = Annotated[
    arrays.Matrix,
    PlainValidator(_to_histogram, json_schema_input_type=list[HistogramBar]),
    limited("max_observations"),
]
Horizons = Annotated[
    list[Annotated[int, whole(ge=0, le=LONGEST_HORIZON), WHOLE]],
    Field(fail_fast=True),
    limited("max_items"),
    AS_LIST,
]


class NoveltyOptions(Request):
    method: Method | None = Field(
        default=None,
        description="How to forecast. `flexible` lets the data bend the power law, so that it can see a "
        "population running out. `pitman_yor` keeps to the power law. If omitted: `pitman_yor` "
        "when `alpha` or `discount` is given, and otherwise `flexible`.",
    )
    alpha: Alpha | None = Field(
        default=None, description="The concentration. Giving it selects `pitman_yor`. Fitted if omitted."
    )
    discount: Discount | None = Field(
        default=None,
        description="The Pitman-Yor discount. Giving it selects `pitman_yor`. Fitted if omitted.",
    )
    future: Horizons | None = Field(
        default=None,
        description="The horizons, each a number of further observations. If omitted, as many again as were "
        "seen.",
    )
    level: Level = 0.95

    @model_validator(mode="after")
    def _proper(self) -> Self:
        if self.method == "flexible" and self._has_parameter():
            raise InputError(
                "method", "`flexible` takes no `alpha` or `discount`. Leave them out, or use `pitman_yor`."
            )
        if self.alpha is not None:
            check_alpha(self.alpha, 1 - 1e-9 if self.discount is None else self.discount)
        return self

    def _has_parameter(self) -> bool:
        return self.alpha is not None or self.discount is not None

    def chosen_method(self) -> Method:
        return self.method or ("pitman_yor" if self._has_parameter() else "flexible")


class NoveltyRequest(NoveltyOptions, Observed):
    """The data is `observations`, or `counts` alone with one count for each kind, or `histogram`."""

    model_config = example({"counts": [40, 12, 7, 3, 2, 2, 1, 1, 1, 1, 1], "future": [100, 1000]})

    counts: Counts | None = Field(
        default=None,
        description="How often each observation occurred; or with no `observations`, how often each "
        "kind did.",
    )
    histogram: Histogram | None = Field(
        default=None,
        description="In place of `observations` and `counts`: how many kinds were seen once, twice "
        "and so on.",
    )

    @property
    def horizons(self) -> list[int]:
        return [min(self.abundances.n, LONGEST_HORIZON)] if self.future is None else self.future

    @lazy
    def abundances(self) -> Abundances:
        self.at_most_one("observations", "histogram")
        self.at_most_one("counts", "histogram")
        if self.histogram is not None:
            field, data = "histogram", abundances_of(*self.histogram)
        elif self.observations is None and self.counts is not None:
            field, data = "counts", abundances_of(self.counts)
        else:
            field, data = "observations", abundances_of(frequencies(*self.paired()))
        if data.n == 0:
            raise InputError(field, "Give at least one observation, as observations, counts or histogram.")
        return data


class Forecast(Result):
    """The new kinds that further observations will bring."""

    future: Long = Field(description="The horizon: a number of further observations.")
    expected_new: float = Field(description="How many kinds not yet seen they are expected to bring.")
    lower: Long = Field(description="The low end of the `level` interval for the number of new kinds.")
    upper: Long = Field(description="The high end of the `level` interval for the number of new kinds.")
    new_probability: float = Field(description="The chance that the observation after `future` more is new.")


class NoveltyReply(Reply):
    n: ObservationCount
    kinds: Long = Field(description="How many distinct kinds were seen.")
    method: Method = Field(description="The method that made `new_probability` and `forecasts`.")
    alpha: float = Field(description="The concentration of the Pitman-Yor fit, whatever the method.")
    discount: float = Field(description="The discount of the Pitman-Yor fit, whatever the method.")
    log_likelihood: float = Field(
        description="The log likelihood of the Pitman-Yor fit, whatever the method."
    )
    new_probability: float = Field(description="The chance that the next observation is of a new kind.")
    forecasts: list[Forecast] = Field(description="A forecast for each horizon in `future`.")
    warnings: Warnings


@job("/predict/novelty", "learning", NoveltyRequest, NoveltyReply)
def predict_novelty(request: NoveltyRequest) -> NoveltyReply:
    """Forecast how many kinds not yet seen the next observations will bring.

    The default method averages over power laws, finite populations and the shapes between them. With
    `pitman_yor`, an omitted `alpha` or `discount` is fitted by maximum likelihood, and the intervals carry
    its uncertainty. There is no seed: the reply is fixed.
    """
    data, method = request.abundances, request.chosen_method()
    discovery = learn(data, method, request.alpha, request.discount)
    forecasts = [discovery.forecaster.forecast(future, request.level) for future in request.horizons]
    return NoveltyReply(
        n=data.n,
        kinds=data.k,
        method=method,
        alpha=discovery.alpha,
        discount=discovery.discount,
        log_likelihood=data.log_likelihood(discovery.alpha, discovery.discount),
        new_probability=discovery.forecaster.new_probability(),
        forecasts=[Forecast(**vars(forecast)) for forecast in forecasts],
        warnings=warnings_of(discovery.caveats(request.horizons)),
    ).drawn_by(partial(plots.discovery_curve, discovery, forecasts, request.level))


class NoveltyForm(NoveltyOptions, FileForm):
    column: Name | None = Field(
        default=None, description="The column that has each row's kind. Needed if there are several columns."
    )
    count_column: CountColumn = None


class NoveltyFileReply(FileReply, NoveltyReply):
    pass


@predict_novelty.from_table(NoveltyForm, NoveltyFileReply)
def read_predict_novelty(form: NoveltyForm, upload: Upload) -> NoveltyRequest:
    """Forecast the unseen kinds of a file's column.

    A file of one column needs nothing else; otherwise name the `column`. Kinds are text, exactly as typed
    but for outer spaces and Unicode normalisation. With only a `count_column`, each row is a kind.
    """
    file = upload.read(form.column, form.count_column)
    is_counts_alone = form.count_column and form.column is None and not file.has_free_column()
    codes = np.arange(len(file.table)) if is_counts_alone else file.labels("column", form.column)[0]
    counts = file.counts("count_column", form.count_column)
    kept = file.skip((codes < 0) | np.isnan(counts))
    return upload.request(NoveltyRequest, counts=np.bincount(codes[kept], counts[kept]))
