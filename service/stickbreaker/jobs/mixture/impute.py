"""Filling in the missing cells of a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from stickbreaker.core.arrays import Ints
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.imputation import impute
from stickbreaker.formats.tables.spelling import listed
from stickbreaker.jobs.job import job
from stickbreaker.jobs.mixture import examples
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.jobs.mixture.reading import check_matching, to_fit, to_score
from stickbreaker.jobs.mixture.saved import ModelFile, uploaded_model
from stickbreaker.jobs.tables import FileForm, FileReply, Upload
from stickbreaker.plots import mixture as plots
from stickbreaker.schemas.cells import FilledCell, RowTable
from stickbreaker.schemas.fields import FRESH_SEED, WHOLE, Level, Seed, UsedSeed, whole
from stickbreaker.schemas.mixture import Columns, MixtureModel, Types, WithRows, check_names
from stickbreaker.schemas.requests import Request, example
from stickbreaker.schemas.results import TableReply, Warnings, warnings_of

if TYPE_CHECKING:
    from stickbreaker.formats.tables.filling import FilledTable

MOST_IMPUTATIONS, FEW_VALUES = 1000, 20
_UNLIKE = (
    "These rows are unlike all that were fitted, so their cells got values typical of each column. Look for "
    "a wrong cell in them, with `explain` on /mixture/predict"
)
_FEW = f"Under {FEW_VALUES} values were seen in {{names}}, so the filled cells are less sure than they look."
_NOT_CONVERGED = (
    "The chains of the fit disagree, so another seed may fill the cells otherwise. Fit with more `chains` "
    "and `sweeps`, and send that `model`."
)

Imputations = Annotated[
    int,
    whole(ge=0, le=MOST_IMPUTATIONS, description="How many random fillings to add, for multiple imputation."),
    WHOLE,
]


class ImputeOptions(Request):
    columns: Columns | None = Field(
        default=None,
        description="With a model, your names for its columns, in its order. With none, the columns to fit "
        "and fill, or names for those of `data`.",
    )
    types: Types | None = Field(
        default=None,
        description="With no model: from a column's name to its type, which is number, integer, category, "
        "date or ignore. The rest are inferred. In a form or a flag, also `name=type`, repeated.",
    )
    level: Level = 0.95
    imputations: Imputations = 0
    seed: Seed = FRESH_SEED


class MixtureImputeRequest(ImputeOptions, WithRows):
    model_config = example({"seed": 1, "rows": examples.WITH_GAPS})

    model: MixtureModel | None = Field(
        default=None,
        description="The `model` of a /mixture/fit reply. If omitted, the rows are fitted first.",
    )

    @model_validator(mode="after")
    def _proper(self) -> Self:
        if self.model:
            check_matching(self, self.columns)
            if self.types:
                raise InputError(
                    "types", "A model has its own types. Remove `types`, or `model` to fit anew."
                )
        elif self.data is not None:
            check_names(self.columns, self.data.shape[1])
        elif self.rows:
            self.rows = self.rows.to_fit()
            if not len(self.rows.table):
                raise InputError("rows", "No row has a value, so nothing can be fitted. Send a `model`.")
        return self

    @lazy
    def given(self) -> Given:
        if self.model:
            given = to_score(self, self.model, self.columns, is_to_fill=True)
        else:
            given = to_fit(self, self.columns, self.types or {})
        if self.rows and not self.rows.table.is_from_rows:
            self.rows.report_rows_to_fill()
        return given

    @lazy
    def places(self) -> Ints:
        """Of the rows to fill, among those that were given. A blank one is filled unless it is a spacer."""
        is_blank = self.given.is_blank
        return np.flatnonzero(~is_blank) if self.rows and self.rows.has_spacers else np.arange(len(is_blank))

    @lazy
    def table(self) -> Table:
        if len(self.places) == len(self.given.table):
            return self.given.table
        return replace(self.given.table, cells=self.given.among_blanks(self.given.table.cells, np.nan))

    @lazy
    def mixture(self) -> Mixture:
        """What is fitted, if there is no model."""
        with self.given.pointing_back():
            return Mixture(self.given.table)


class MixtureImputeReply(TableReply):
    seed: UsedSeed
    rows: RowTable = Field(
        description="Your rows, with each missing cell filled with its median, or its likeliest category."
    )
    cells: Sequence[FilledCell] = Field(description="Each cell that was filled, row by row.")
    imputations: Sequence[RowTable] = Field(
        description="Copies of `rows`, in each of which the missing cells are one independent draw."
    )
    warnings: Warnings


def _filled(request: MixtureImputeRequest, reply: MixtureImputeReply) -> "FilledTable":
    table: FilledTable = reply.fields()["rows"]
    return table


@job("/mixture/impute", "clustering", MixtureImputeRequest, MixtureImputeReply, per_row=_filled)
def mixture_impute(request: MixtureImputeRequest) -> MixtureImputeReply:
    """Fill in missing cells, each with an interval or with the probability of every category.

    With no `model`, the rows are fitted first. To predict one of a model's columns, leave it out of the
    rows. Your own cells and your other columns come back as they were.
    """
    from stickbreaker.jobs.mixture.gaps import Gapped  # Arrow is slow to import
    from stickbreaker.jobs.mixture.listings import CellList, Fillings

    given = request.given
    with given.pointing_back():
        model, caveats = (request.model.fitted, []) if request.model else _fitted(request)
        found = impute(model, request.table, request.level, request.imputations, request.seed)
    placed = found._replace(rows=request.places[found.rows])
    if novel := tuple(found.novel_rows.tolist()):
        caveats.append(given.with_rows_listed(Caveat("unlike_rows", _UNLIKE, novel), request.places))
    gapped = Gapped.of(given, model, placed, request.columns if request.model else None)
    return MixtureImputeReply(
        seed=request.seed,
        rows=gapped.filled(found.values),
        cells=CellList(placed, gapped.decoders),
        imputations=Fillings(gapped, found.fillings),
        warnings=warnings_of([*given.caveats, *caveats]),
    ).drawn_by(partial(plots.imputed, request.table, model, found, request.level))


def _fitted(request: MixtureImputeRequest) -> tuple[Model, list[Caveat]]:
    """The model as /mixture/fit would send it, so that one call gives what two would; and warnings."""
    fit = request.mixture.fit(request.seed, request.level)
    caveats = [
        Caveat(each.code, _NOT_CONVERGED) if each.code == "not_converged" else each
        for each in map(request.given.with_rows_listed, fit.warnings)
    ]
    table = request.given.table
    is_missing = np.isnan(table.cells)
    is_scarce = is_missing.any(axis=0) & ((~is_missing).sum(axis=0) < FEW_VALUES)
    if scarce := [each.name for each, is_so in zip(table.headings, is_scarce, strict=True) if is_so]:
        caveats.append(Caveat("few_values", _FEW.format(names=listed(scarce))))
    return MixtureModel.of(fit.model, request.given.names).fitted, caveats


class MixtureImputeForm(ImputeOptions, FileForm):
    model: ModelFile | None = Field(
        default=None,
        description="A fitted mixture, as a JSON file: a whole reply of a fit, or its `model`. If omitted, "
        "the rows are fitted first.",
    )


class MixtureImputeFileReply(FileReply, MixtureImputeReply):
    pass


@mixture_impute.from_table(MixtureImputeForm, MixtureImputeFileReply)
def read_mixture_impute(form: MixtureImputeForm, upload: Upload) -> MixtureImputeRequest:
    """Fill in the missing cells of a file.

    `Accept: text/csv` gives the file back in its own dialect, with the gaps filled. Columns are matched to
    a model's by name, and those that the file lacks are predicted and added.
    """
    model = None if form.model is None else uploaded_model(form.model, upload)
    reader = upload.read(*form.columns or (model and model.columns) or (), *form.types or ())
    return upload.request(MixtureImputeRequest, model=model, rows=reader)
