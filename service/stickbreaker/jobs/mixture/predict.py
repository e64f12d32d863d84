"""Scoring rows against a fitted mixture."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.queries.reasons import reasons
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.core.values import Values
from stickbreaker.jobs.job import job
from stickbreaker.jobs.mixture import examples
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.jobs.mixture.reading import check_matching, to_score
from stickbreaker.jobs.mixture.saved import ModelFile, WithModel, uploaded_model
from stickbreaker.jobs.mixture.wording import worded_reasons
from stickbreaker.jobs.tables import FileForm, FileReply, Upload
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.cells import Reason
from stickbreaker.schemas.fields import (
    Level,
)
from stickbreaker.schemas.mixture import (
    Columns,
    WithRows,
)
from stickbreaker.schemas.requests import example
from stickbreaker.schemas.results import (
    FloatArray,
    FloatMatrix,
    IntArray,
    Reply,
    Warnings,
    warnings_of,
)

if TYPE_CHECKING:
    from stickbreaker.formats.tables.writing import AnswerTable

Explain = Annotated[bool, Field(description="Whether to add `reasons`: the cells that make each row odd.")]


class MixturePredictRequest(WithRows, WithModel):
    model_config = example(
        {
            "rows": examples.customers(("free", 3, 12.0), ("pro", 22, 85.5), ("free", 2, 87.0)),
            "explain": True,
            "model": examples.MODEL_OF_CUSTOMERS,
        },
        {"data": [1.2, 8.0, 25], "model": examples.MODEL_OF_NUMBERS},
    )

    columns: Columns | None = Field(
        default=None,
        description="Your names for the model's columns, in its order, if the keys of `rows` differ from "
        "them.",
    )
    level: Level = 0.95
    explain: Explain = False

    @model_validator(mode="after")
    def _proper(self) -> Self:
        check_matching(self, self.columns)
        return self

    @lazy
    def given(self) -> Given:
        given = to_score(self, self.model, self.columns)
        if self.rows:
            self.rows.report_blank_rows()
        return given


class MixturePredictReply(Reply):
    """One entry for each row. A row with missing cells is scored on its other columns."""

    log_density: FloatArray = Field(
        description="The log of each row's predictive density, in your units. A rounded value counts as its "
        "probability over its step, and a category as its probability."
    )
    log_density_lower: FloatArray = Field(
        description="The low end of the `level` band of each row's log density."
    )
    log_density_upper: FloatArray = Field(
        description="The high end of the `level` band of each row's log density."
    )
    tail_probability: FloatArray = Field(
        description="For each row, the chance that one from the model has a lower density: small for an "
        "anomaly."
    )
    labels: IntArray = Field(
        description="Each row's likeliest cluster, or -1 where that is a new one or the row is blank."
    )
    probabilities: FloatMatrix = Field(
        description="For each row, the probability of each fitted cluster. With `new_cluster_probability` "
        "they sum to 1, or to 0 for a blank row."
    )
    new_cluster_probability: FloatArray = Field(
        description="For each row, the probability that it belongs to none of the fitted clusters."
    )
    reasons: Sequence[Sequence[Reason]] | None = Field(
        description="With `explain`, up to three cells of each row: the oddest given the rest of it first."
    )
    warnings: Warnings


def _scored(request: MixturePredictRequest, reply: MixturePredictReply) -> "AnswerTable":
    """A row has a reason if its tail probability is under 1 - `level`."""
    table, used = request.given.table, ~request.given.is_blank
    tails, probabilities = reply.tail_probability[used], reply.probabilities[used]
    odd, why = np.flatnonzero(tails < 1 - request.level), np.full(len(table), "", object)
    if len(odd):
        model, own = request.model.fitted, Table(table.headings, table.cells[odd])
        why[odd] = worded_reasons(model, own, reasons(model, own), np.arange(len(odd)))
    added: dict[str, Values] = {
        "cluster": reply.labels[used],
        "cluster_probability": np.maximum(probabilities.max(axis=1), reply.new_cluster_probability[used]),
        "tail_probability": tails,
        "reason": why,
    }
    return request.given.with_answer(added)


@job("/mixture/predict", "clustering", MixturePredictRequest, MixturePredictReply, per_row=_scored)
def mixture_predict(request: MixturePredictRequest) -> MixturePredictReply:
    """Score rows against a fitted mixture: their density, how unusual they are, and their cluster."""
    model, given, level = request.model.fitted, request.given, request.level
    with given.pointing_back():
        scores = score(model, given.table, level)
    for_blank = {"labels": -1, "tail_probability": 1}
    answer = {name: given.among_blanks(each, for_blank.get(name, 0)) for name, each in vars(scores).items()}
    picture, listed = partial(plots.scored, given.table, model, scores, level), None
    if request.explain:
        from stickbreaker.jobs.mixture.listings import ReasonList  # Arrow is slow to import

        with given.pointing_back():
            found = reasons(model, given.table)
        listed = ReasonList.of(model, found, given, answer["tail_probability"])
        words, numbers = partial(worded_reasons, model, given.table, found), np.flatnonzero(~given.is_blank)
        own = Table(model.headings, model.coding.cells_of(given.table))
        explained = plots.Explained(own, found, scores.tail_probability, numbers, words)
        picture = partial(plots.blamed, explained, level)
    reply = MixturePredictReply(**answer, reasons=listed, warnings=warnings_of(given.caveats))
    return reply.drawn_by(picture)


class MixturePredictForm(FileForm):
    model: ModelFile = Field(
        description="The fitted mixture, as a JSON file: a whole reply of a fit, or its `model`."
    )
    columns: Columns | None = Field(
        default=None, description="Your names for the model's columns, in its order, if they differ."
    )
    level: Level = 0.95
    explain: Explain = False


class MixturePredictFileReply(FileReply, MixturePredictReply):
    pass


@mixture_predict.from_table(MixturePredictForm, MixturePredictFileReply)
def read_mixture_predict(form: MixturePredictForm, upload: Upload) -> MixturePredictRequest:
    """Score the rows of a file against a fitted mixture.

    This takes two files. For `model`, run /mixture/fit/csv and save its reply: on /docs, press Download
    under the reply. Columns are matched by name. A model that was fitted without names takes the columns of
    numbers in order. A blank row gets the label -1, a tail probability of 1, and 0 for the rest.
    """
    model = uploaded_model(form.model, upload)
    reader = upload.read(*form.columns or model.columns or ())
    return upload.request(MixturePredictRequest, model=model, rows=reader)
