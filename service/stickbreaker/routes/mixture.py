"""Clustering with the Dirichlet-process Gaussian mixture."""

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.scoring import score, scoring_seconds
from stickbreaker.core.work import Work
from stickbreaker.plots.canvas import Canvas
from stickbreaker.schemas.mixture import (
    MixtureFitReply,
    MixtureFitRequest,
    MixtureModel,
    MixturePredictReply,
    MixturePredictRequest,
)
from stickbreaker.settings import MIB
from stickbreaker.web.cost import Cost
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan

jobs = Jobs("clustering")


def _no_picture(canvas: Canvas) -> None:
    raise InputError("", "This job has no picture. Ask for JSON.")


@jobs.post("/mixture/fit", MixtureFitReply, progress=True)
def fit_mixture(request: MixtureFitRequest) -> Plan:
    """Cluster rows without being told how many clusters there are.

    Fits a Dirichlet-process mixture of Gaussians by MCMC. Only `data` is required, in any units.
    Keep the reply's `model` to score new rows with /mixture/predict.
    """
    mixture = request.mixture()

    def answer(work: Work) -> Answer:
        fit = mixture.fit(request.seed, request.level, work)
        fields = {
            "seed": request.seed,
            **vars(fit),
            "model": MixtureModel.describe(fit.model, request.columns),
        }
        return Answer(fields, _no_picture)

    rows = len(request.data)
    chosen = {"sweeps": request.sweeps or 0, "burn_in": request.burn_in or 0}
    field, size = max(chosen.items(), key=lambda item: item[1]) if any(chosen.values()) else ("data", rows)
    return Plan(answer, Cost(mixture.seconds(), mixture.memory(), 8 * MIB + 12 * rows, field, size))


@jobs.post("/mixture/predict", MixturePredictReply)
def predict_mixture(request: MixturePredictRequest) -> Plan:
    """Score rows against a fitted mixture: their density, how unusual they are, and their cluster."""
    model, data = request.model.fitted, request.data

    def answer(work: Work) -> Answer:
        return Answer(vars(score(model, data, request.level, work)), _no_picture)

    numbers = len(data) * (model.n_clusters + 6)
    memory = 24 * numbers + 4 * data.nbytes + 4 * model.terms.whiteners.nbytes
    seconds = scoring_seconds(model, data) + 3e-8 * numbers
    return Plan(answer, Cost(seconds, memory, 20 * numbers, "data", len(data)))
