"""Clustering with the Dirichlet-process Gaussian mixture."""

from functools import partial

from stickbreaker.core.mixture.scoring import score, scoring_seconds
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.mixture import (
    MixtureFitFileReply,
    MixtureFitForm,
    MixtureFitReply,
    MixtureFitRequest,
    MixtureModel,
    MixturePredictFileReply,
    MixturePredictForm,
    MixturePredictReply,
    MixturePredictRequest,
    SavedModel,
)
from stickbreaker.settings import MIB
from stickbreaker.web.cost import Cost
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan
from stickbreaker.web.uploads import Upload

jobs = Jobs("clustering")


@jobs.post("/mixture/fit", MixtureFitReply, progress=True)
def mixture_fit(request: MixtureFitRequest) -> Plan:
    """Cluster rows without being told how many clusters there are.

    Fits a Dirichlet-process mixture of Gaussians by MCMC. Only `data` is required, in any units.
    Keep the reply's `model` to score new rows with /mixture/predict.
    """
    mixture = request.mixture()

    def answer() -> Answer:
        fit = mixture.fit(request.seed, request.level)
        fields = {
            "seed": request.seed,
            **vars(fit),
            "model": MixtureModel.describe(fit.model, request.columns),
        }
        return Answer(fields, partial(plots.fitted, request.data, request.columns, fit, request.level))

    rows = len(request.data)
    chosen = {"sweeps": request.sweeps or 0, "burn_in": request.burn_in or 0}
    field, size = max(chosen.items(), key=lambda item: item[1]) if any(chosen.values()) else ("data", rows)
    return Plan(answer, Cost(mixture.seconds(), mixture.memory(), 8 * MIB + 12 * rows, field, size))


@jobs.post("/mixture/predict", MixturePredictReply)
def mixture_predict(request: MixturePredictRequest) -> Plan:
    """Score rows against a fitted mixture: their density, how unusual they are, and their cluster."""
    model, data = request.model.fitted, request.data

    def answer() -> Answer:
        scores = score(model, data, request.level)
        picture = partial(plots.scored, data, request.model.columns, model, scores, request.level)
        return Answer(vars(scores), picture)

    numbers = len(data) * (model.n_clusters + 6)
    memory = 24 * numbers + 4 * data.nbytes + 4 * model.terms.whiteners.nbytes
    seconds = scoring_seconds(model, data) + 3e-8 * numbers
    return Plan(answer, Cost(seconds, memory, 20 * numbers, "data", len(data)))


@jobs.post_file("/mixture/fit/csv", MixtureFitFileReply, progress=True)
def mixture_fit_csv(form: MixtureFitForm, upload: Upload) -> Plan:
    """Cluster the rows of a file.

    By default, on every column of numbers that is not a row number. A blank or NA cell is missing, and
    its row is kept.
    """
    file = upload.read(*form.columns or ())
    data = file.matrix("columns", form.columns)
    names = file.source["columns"] if file.table.layout.header else None
    return mixture_fit(upload.request(MixtureFitRequest, data=data, columns=names))


@jobs.post_file("/mixture/predict/csv", MixturePredictFileReply)
def mixture_predict_csv(form: MixturePredictForm, upload: Upload) -> Plan:
    """Score the rows of a file against a fitted mixture.

    Columns are matched by name. A model that was fitted without names takes the columns of numbers in order.
    """
    saved = upload.json_file("model")
    if isinstance(saved, dict):
        saved = saved.get("model", saved)  # a whole fit reply, or the model alone
    model = upload.request(SavedModel, model=saved).model
    names = form.columns or model.columns
    data = upload.read(*names or ()).matrix("columns" if form.columns else "file", names)
    return mixture_predict(upload.request(MixturePredictRequest, model=model, data=data))
