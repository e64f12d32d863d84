"""The number of tables: a priori, and as a forecast of unseen kinds."""

import math
from functools import partial

import numpy as np

from stickbreaker.core import count_laws
from stickbreaker.core.abundances import Abundances
from stickbreaker.core.cluster_counts import alpha_for, mean_new, room_after, variance_new
from stickbreaker.core.novelty.discovery import learn
from stickbreaker.core.work import Operation
from stickbreaker.plots import novelty as plots
from stickbreaker.schemas.fields import LARGEST_ALPHA
from stickbreaker.schemas.novelty import (
    LONGEST_HORIZON,
    ClustersReply,
    ClustersRequest,
    NoveltyFileReply,
    NoveltyForm,
    NoveltyReply,
    NoveltyRequest,
)
from stickbreaker.web.cost import PRICES, Cost
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan
from stickbreaker.web.uploads import Upload

jobs = Jobs("learning")

EXACT_UP_TO = 100_000


@jobs.post("/prior/clusters", ClustersReply, tag="prior")
def prior_clusters(request: ClustersRequest) -> Plan:
    """Give the law of the number of clusters, or the alpha that has a wanted mean.

    The law is listed exactly for n up to 100,000. Above that the interval is approximate, and the mean
    and variance stay exact.
    """
    n, discount, alpha = request.n, request.discount, request.alpha
    if alpha is None:
        alpha = alpha_for(n, request.expected_clusters or 0, discount, LARGEST_ALPHA)
    room, is_exact = room_after(1, 1, alpha, discount), n <= EXACT_UP_TO  # the first customer is seated

    def answer() -> Answer:
        if is_exact:
            law = count_laws.exact_law(room, n - 1)
            ends, listed = law.interval(request.level), law.trimmed()
        else:
            ends, listed = count_laws.interval([room], np.ones(1), n - 1, request.level), None
        fields = {
            "alpha": alpha,
            "discount": discount,
            "mean": 1 + mean_new(room, n - 1.0),
            "variance": variance_new(room, n - 1.0),
            "lower": 1 + ends[0],
            "upper": 1 + ends[1],
            "support": listed and 1 + listed.support,
            "probabilities": listed and listed.probabilities,
        }
        return Answer(fields, partial(plots.table_count, n, room, fields, request.level))

    return Plan(
        answer,
        Cost(
            seconds=PRICES[Operation.TABLE_CELL] * count_laws.exact_cells(room, n - 1) if is_exact else 0.04
        ),
    )


def _seconds_for_flexible(horizons: list[int], n: int) -> float:
    """Once the shapes are fitted, a horizon costs its interval and its stages, which grow as its log."""
    return sum(1e-3 + 2e-4 * math.log1p(future / n) for future in horizons)


def _seconds_for_pitman_yor(data: Abundances, horizons: list[int], *, is_fitted: bool) -> float:
    """With known parameters, a short horizon costs only its exact law."""
    most = count_laws.EXACT_CELLS
    cells = sum(most if is_fitted else min(most, future * future / 2) for future in horizons)
    fitting = 0.01 + 4e-5 * len(data.times) if is_fitted else 2e-7 * len(data.times)
    return fitting + 1e-4 * len(horizons) + PRICES[Operation.TABLE_CELL] * cells


@jobs.post("/predict/novelty", NoveltyReply)
def predict_novelty(request: NoveltyRequest) -> Plan:
    """Forecast how many kinds not yet seen the next observations will bring.

    The default method averages over power laws, finite populations and the shapes between them. With
    `pitman_yor`, an omitted `alpha` or `discount` is fitted by maximum likelihood, and the intervals carry
    its uncertainty. There is no seed: the reply is fixed.
    """
    data, method = request.abundances(), request.chosen_method()
    horizons = [min(data.n, LONGEST_HORIZON)] if request.future is None else request.future

    def answer() -> Answer:
        discovery = learn(data, method, request.alpha, request.discount)
        forecasts = [discovery.forecaster.forecast(future, request.level) for future in horizons]
        fields = {
            "n": data.n,
            "kinds": data.k,
            "method": method,
            "alpha": discovery.alpha,
            "discount": discovery.discount,
            "log_likelihood": data.log_likelihood(discovery.alpha, discovery.discount),
            "new_probability": discovery.forecaster.new_probability(),
            "forecasts": forecasts,
            "warnings": discovery.caveats(horizons),
        }
        return Answer(fields, partial(plots.discovery_curve, discovery, forecasts, request.level))

    drawn = [LONGEST_HORIZON] * plots.FUTURE_POINTS
    if method == "flexible":
        seconds = 0.01 + 1e-6 * len(data.times) + _seconds_for_flexible(horizons, data.n)
        drawing = _seconds_for_flexible(drawn, data.n)
    else:
        seconds = _seconds_for_pitman_yor(data, horizons, is_fitted=None in (request.alpha, request.discount))
        drawing = _seconds_for_pitman_yor(data, drawn, is_fitted=False)
    drawing += 3 * PRICES[Operation.LOG_BETA] * plots.PAST_POINTS * len(data.times)
    return Plan(answer, Cost(seconds, memory=64 * len(data.times)), picture_seconds=drawing)


@jobs.post_file("/predict/novelty/csv", NoveltyFileReply)
def predict_novelty_csv(form: NoveltyForm, upload: Upload) -> Plan:
    """Forecast the unseen kinds of a file's column.

    Kinds are text, exactly as typed but for outer spaces and Unicode normalisation.
    """
    file = upload.read(form.column, form.count_column)
    codes, _ = file.labels("column", form.column)
    counts = file.counts("count_column", form.count_column)
    kept = file.skip((codes < 0) | np.isnan(counts))
    return predict_novelty(upload.request(NoveltyRequest, counts=np.bincount(codes[kept], counts[kept])))
