"""Scoring rows against a fitted mixture."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.core.values import Values
from stickbreaker.formats.tables import File
from stickbreaker.jobs.job import job
from stickbreaker.jobs.mixture import from_data
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.jobs.mixture.wording import worded_reasons
from stickbreaker.jobs.tables import BINARY, FileForm, FileReply, Upload
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.fields import (
    Level,
)
from stickbreaker.schemas.mixture import (
    Columns,
    MixtureModel,
    WithRows,
)
from stickbreaker.schemas.requests import Request, example
from stickbreaker.schemas.results import (
    DataWarning,
    FloatArray,
    FloatMatrix,
    IntArray,
    Reply,
    warnings_of,
)

if TYPE_CHECKING:
    from stickbreaker.formats.tables.writing import AnswerTable

EXAMPLE_CONTENT = (  # one draw from the fit that /docs shows
    "U0JEUEdNTTEBAAAAAQAAAAEAAAADAAAABQAAAB+F61G4HhJAGoOfuI4fDEAAAAAAAAAAAAAAAAAAAPA/AAAAAAAA8L9H+sAiNo7c"
    "P1pY/tcAjds/e7UCFSSTvz/9SLHuMebwv0iMwNZ3dvA/AAAAAAAAAABWF2kBSaYhQJAVP5Zq+hlA1P3DOPXEDEDCudvmOxavPzNY"
    "DCQ0PQ1A7A3TnBZvKMD3s7GoMuoHwENxm9ZfpwTA5CvhPlacnL9lbx9OIKjdPyAA/h8A/i8/FLh+FLh+lD8aZL4ZZL65PxD/DhD/"
    "DuA/IAD+HwD+7z+cd2Q1"
)


class _WithModel(Request):
    model: MixtureModel


class MixturePredictRequest(WithRows, _WithModel):
    model_config = example({"model": {"format": 1, "content": EXAMPLE_CONTENT}, "data": [1.2, 8.0, 25]})

    columns: Columns | None = Field(
        default=None, description="The keys of `rows`, in the model's order, if their names differ."
    )
    level: Level = 0.95

    @model_validator(mode="after")
    def _proper(self) -> Self:
        if self.data is not None and self.columns is not None:
            raise InputError("columns", "This goes with `rows` or a file. `data` is matched by position.")
        return self

    @lazy
    def given(self) -> Given:
        headings = self.model.fitted.headings
        if self.rows is None:
            assert self.data is not None
            return from_data.to_score(self.data, headings)
        from stickbreaker.jobs.mixture import matching  # Arrow is slow to import

        return matching.to_score(self.rows, headings, self.columns, is_named=self.model.columns is not None)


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


def _scored(request: MixturePredictRequest, reply: MixturePredictReply) -> "AnswerTable":
    """A row has a reason if its tail probability is under 1 - `level`."""
    table, used = request.given.table, ~request.given.is_blank
    tails, probabilities = reply.tail_probability[used], reply.probabilities[used]
    odd, why = np.flatnonzero(tails < 1 - request.level), np.full(len(table), "", object)
    if len(odd):
        why[odd] = worded_reasons(request.model.fitted, Table(table.headings, table.cells[odd]))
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
    picture = partial(plots.scored, given.table, model, scores, level)
    return MixturePredictReply(**answer, warnings=warnings_of(given.caveats)).drawn_by(picture)


class MixturePredictForm(FileForm):
    model: Annotated[Any, BINARY] = Field(description="A JSON file: a saved `model`, or a whole fit reply.")
    columns: Columns | None = Field(default=None, description="In the model's order, if their names differ.")
    level: Level = 0.95


class MixturePredictFileReply(FileReply, MixturePredictReply):
    pass


@mixture_predict.from_table(MixturePredictForm, MixturePredictFileReply)
def read_mixture_predict(form: MixturePredictForm, upload: Upload) -> MixturePredictRequest:
    """Score the rows of a file against a fitted mixture.

    Columns are matched by name. A model that was fitted without names takes the columns of numbers in order.
    A blank row gets the label -1, a tail probability of 1, and 0 for the rest.
    """
    if isinstance(form.model, File):
        model = MixtureModel.read(form.model.content, upload.limits)
    else:  # from Python
        model = upload.request(_WithModel).model
    reader = upload.read(*form.columns or model.columns or ())
    return upload.request(MixturePredictRequest, model=model, rows=reader)
