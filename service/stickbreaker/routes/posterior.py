"""The posterior and the prediction."""

from functools import partial

from stickbreaker.core.composite import require_values
from stickbreaker.core.dirichlet import beta_laws
from stickbreaker.core.draws import Draws
from stickbreaker.core.marginal import pmf_effort
from stickbreaker.core.posterior import PosteriorMeasures, update
from stickbreaker.core.predictive import Futures, next_value
from stickbreaker.core.work import Operation
from stickbreaker.formats.json_out import Records
from stickbreaker.plots import posterior as plots
from stickbreaker.schemas.bases import describe
from stickbreaker.schemas.parts import base_or_unseen, cell_columns, check_tolerance
from stickbreaker.schemas.posterior import PosteriorReply, PosteriorRequest, PredictReply, PredictRequest
from stickbreaker.settings import Limits
from stickbreaker.web.cost import PRICES, Cost, cost_of_cells, cost_of_values
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan

jobs = Jobs("learning")


@jobs.post("/posterior", PosteriorReply)
def posterior(request: PosteriorRequest, limits: Limits) -> Plan:
    """Update a Dirichlet process with observations.

    The reply's `alpha` and `base` are a prior: send them, with only new observations and no discount,
    wherever `base` is accepted.
    """
    data, prior = request.tally(), base_or_unseen(request.alpha, request.base)
    learned = update(request.alpha, prior, data)
    cells = request.partition(learned.alpha, learned.base, data)
    at = request.points_of(learned.base)
    if request.draws and learned.rest:
        require_values(learned.rest, "A draw")
        check_tolerance(learned.rest_alpha, 0, request.tolerance, limits, "lower alpha")

    def answer() -> Answer:
        fields = {
            "alpha": learned.alpha,
            "base": describe(learned.base),
            "n": data.n,
            "prior_weight": request.alpha / learned.alpha,
            "cells": Records(cell_columns(cells, request.level) if cells else {}),
            "cdf": Records({"at": at, **vars(beta_laws(learned.alpha, *learned.tails(at), request.level))}),
            "seed": request.seed,
            "warnings": [],
        }
        return Answer(fields, partial(plots.band, learned, prior, data, request.level))

    cost = cost_of_values(learned.atoms.values) + cost_of_cells(len(at), learned.tails_effort(at))
    drawing = cost_of_cells(plots.GRID, 6 * plots.GRID * learned.base.cdf_effort).seconds
    if cells:
        cost += cost_of_cells(len(cells.labels), cells.cdf_values)
    return Plan(answer, cost, request.draws_of(PosteriorMeasures(learned, request.tolerance)), drawing)


@jobs.post("/predict", PredictReply)
def predict(request: PredictRequest) -> Plan:
    """Give the probability of each value coming next, and draw whole futures.

    A draw is the next `steps` values, each conditioned on those before it.
    """
    prior = base_or_unseen(request.alpha, request.base, request.discount)
    learned = update(request.alpha, prior, request.tally(), request.discount)
    at = request.points_of(learned.base)
    known = learned.atoms.values
    count = request.draws if request.steps else 0
    if count and learned.rest:
        require_values(learned.rest, "A draw")

    def answer() -> Answer:
        probabilities, new_probability = next_value(learned)
        fields = {
            "values": known,
            "probabilities": probabilities,
            "new_probability": new_probability,
            "cdf": learned.tails(at)[0],
            "seed": request.seed,
            "warnings": [],
        }
        return Answer(fields, partial(plots.next_value, learned, probabilities, new_probability))

    draws = Draws(Futures(learned, request.steps), request.seed, request.first_draw, count)
    cdf_values = learned.tails_effort(at) + (pmf_effort(learned.rest, known) if learned.rest else 0)
    return Plan(answer, Cost(PRICES[Operation.CDF] * cdf_values) + cost_of_values(known), draws)
