"""A file's columns as the lists of a sample."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.summary import mean_and_std

if TYPE_CHECKING:
    from stickbreaker.formats.tables.reader import Reader
    from stickbreaker.jobs.statistics import StatisticsForm

_PER_ROW = ("unit_column", "weight_column", "denominator_column", "covariate_column")


def named_columns(form: "StatisticsForm") -> list[str | None]:
    return [getattr(form, field) for field in ("column", "count_column", "edge_column", *_PER_ROW)]


@dataclass(frozen=True)
class SampleColumns:
    """`lists` has a column for each field of a sample, with NaN for a missing cell."""

    file: "Reader"
    lists: dict[str, Floats]
    cumulative: bool

    @classmethod
    def read(cls, file: "Reader", form: "StatisticsForm") -> "SampleColumns":
        if form.edge_column is not None:
            for field in ("column", *_PER_ROW):
                if getattr(form, field) is not None:
                    raise InputError(
                        field, "Buckets have no rows, so this has no meaning with `edge_column`."
                    )
            edges = file.edges("edge_column", form.edge_column)
            counts = file.counts("count_column", form.count_column, is_needed=True)
            return cls(file, {"edges": edges, "counts": counts}, form.cumulative)
        if form.cumulative:
            raise InputError(
                "cumulative", "Only buckets can be cumulative. Give `edge_column`, or remove this."
            )
        lists = {"observations": file.numbers("column", form.column)}
        if form.count_column:
            lists["counts"] = file.counts("count_column", form.count_column)
        if form.unit_column:
            codes, _ = file.labels("unit_column", form.unit_column)
            lists["units"] = np.where(codes < 0, np.nan, codes)
        if form.weight_column:
            lists["weights"] = file.amounts("weight_column", form.weight_column)
        if form.denominator_column:
            lists["denominators"] = file.amounts("denominator_column", form.denominator_column)
        if form.covariate_column:
            lists["covariates"] = _filled(file, file.numbers("covariate_column", form.covariate_column))
        return cls(file, lists, cumulative=False)

    @property
    def is_missing(self) -> Flags:
        return np.logical_or.reduce([np.isnan(column) for column in self.lists.values()])  # type: ignore[no-any-return]

    def sample(self, rows: Ints) -> dict[str, Any]:
        if "edges" not in self.lists:
            return {field: column[rows] for field, column in self.lists.items()}
        rows = rows[np.argsort(self.lists["edges"][rows], kind="stable")]
        edges, counts = self.lists["edges"][rows], self.lists["counts"][rows]
        for is_bad, field, advice in (
            (edges[1:] == edges[:-1], "edge_column", "repeats an edge. Add its series up first."),
            (
                self.cumulative & (counts[1:] < counts[:-1]),
                "count_column",
                "has a cumulative count that falls.",
            ),
        ):
            if is_bad.any():
                raise InputError(
                    field, f"{self.file.table.place_of(int(rows[is_bad.argmax() + 1]))} {advice}"
                )
        if np.isfinite(edges[-1]):  # nothing lies beyond the last edge
            counts = np.append(counts, counts[-1] * self.cumulative)
        return {"edges": edges[np.isfinite(edges)], "counts": counts, "cumulative": self.cumulative}


def _filled(file: "Reader", covariates: Floats) -> Floats:
    """A newcomer has no past. Leaving such rows out would change who is being compared."""
    is_missing = np.isnan(covariates)
    if is_missing.all():
        raise InputError("covariate_column", "No row has a value in this column.")
    if is_missing.any():
        message = f"Rows with no covariate were kept, and given the mean one: {is_missing.sum():,}."
        file.caveats.append(Caveat("covariate_filled", message))
    return np.where(is_missing, mean_and_std(covariates[~is_missing])[0], covariates)
