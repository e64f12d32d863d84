"""A sample of numbers on the wire: its rows and what goes with each, or its buckets."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainValidator, ValidationInfo, model_validator
from typing_extensions import TypeAliasType

from stickbreaker.core import values
from stickbreaker.core.errors import InputError
from stickbreaker.core.functionals.buckets import Buckets
from stickbreaker.core.functionals.samples import Rows
from stickbreaker.schemas.arrays import Counts, Numbers, Weights, to_values
from stickbreaker.schemas.parts import Edges
from stickbreaker.schemas.requests import Request, limited

PER_ROW = ("units", "weights", "denominators", "covariates")

UnitList = TypeAliasType(
    "UnitList", Annotated[list[float] | list[str], Field(description="All numbers, or all strings.")]
)


def _to_units(items: Any, info: ValidationInfo) -> values.Values:
    if (units := to_values(items, info)).ndim > 1:
        raise InputError("0", "This is a list. Use only numbers, or only strings, here.")
    return units


Units = Annotated[
    values.Values, PlainValidator(_to_units, json_schema_input_type=UnitList), limited("max_observations")
]
Column = Annotated[Numbers, limited("max_observations")]
Cumulative = Annotated[
    bool, Field(description="Whether the buckets' counts are running totals, as Prometheus gives them.")
]


class Measurements(Request):
    observations: Column | None = Field(
        default=None,
        description="The measured numbers, in any order. Optional only with `edges`, or alpha above 0.",
    )
    counts: Counts | None = Field(
        default=None, description="How often each observation occurred; or with `edges`, each cell's count."
    )
    units: Units | None = Field(
        default=None,
        description="Whose each row is, such as a user. A unit's rows share one weight, in every sample.",
    )
    weights: Weights | None = Field(
        default=None,
        description="A survey or importance weight for each observation. Their scale never matters.",
    )
    denominators: Weights | None = Field(
        default=None,
        description="A denominator for each observation, which makes `mean` a ratio of sums, such as clicks "
        "per view.",
    )
    covariates: Column | None = Field(
        default=None,
        description="For each observation, a value from before the experiment, which adjusts a comparison "
        "(CUPED).",
    )
    edges: Edges | None = Field(
        default=None,
        description="In place of `observations`: buckets (-inf, e1], ..., (ek, inf), with k + 1 `counts`.",
    )
    cumulative: Cumulative = False

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.edges is not None:
            self._check_buckets(len(self.edges))
            return self
        if self.cumulative:
            raise InputError("cumulative", "Only buckets can be cumulative. Give `edges`, or remove this.")
        n_rows = 0 if self.observations is None else len(self.observations)
        for name in ("counts", *PER_ROW):
            if (column := getattr(self, name)) is not None and len(column) != n_rows:
                raise InputError(name, f"Give one {name[:-1]} for each of the {n_rows:,} observations.")
        if self.weights is not None and n_rows and not self.weights.any():
            raise InputError("weights", "At least one weight must be above 0.")
        return self

    def _check_buckets(self, n_edges: int) -> None:
        for name in ("observations", *PER_ROW):
            if getattr(self, name) is not None:
                raise InputError(name, f"Buckets have no rows, so `{name}` has no meaning with `edges`.")
        if n_edges == 0:
            raise InputError("edges", "Give at least one edge.")
        if self.counts is None or len(self.counts) != n_edges + 1:
            advice = f"Give {n_edges + 1:,} counts: one up to each edge, and a last one for the rest (+Inf)."
            raise InputError("counts", advice)
        if self.cumulative and (falls := self.counts[1:] < self.counts[:-1]).any():
            advice = "A cumulative count cannot fall. If these are each cell's own, remove `cumulative`."
            raise InputError(f"counts/{falls.argmax() + 1}", advice)
        if not self.counts.any():
            raise InputError("counts", "At least one count must be above 0.")

    def as_given(self) -> Rows | Buckets:
        if self.edges is not None and self.counts is not None:
            return Buckets(self.edges, np.diff(self.counts, prepend=0.0) if self.cumulative else self.counts)
        observations = np.empty(0) if self.observations is None else self.observations
        return Rows(observations, self.counts, *(getattr(self, name) for name in PER_ROW))
