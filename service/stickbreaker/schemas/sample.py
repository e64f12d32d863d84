"""Drawing from the prior."""

from typing import Annotated, Self

from pydantic import Field, ValidationInfo, model_validator

from stickbreaker.core.composite import require_values
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.families import Normal
from stickbreaker.core.sticks import default_tolerance
from stickbreaker.schemas.arrays import ValueList
from stickbreaker.schemas.bases import Base
from stickbreaker.schemas.fields import (
    LARGEST_ALPHA,
    Alpha,
    Discount,
    DrawLength,
    Level,
    Long,
    Tolerance,
    check_alpha,
)
from stickbreaker.schemas.model import Reply, Request, example, limits_of
from stickbreaker.schemas.parts import Cell, Drawing, Partitioned, check_tolerance

Customers = Annotated[DrawLength, Field(description="The number of customers.")]


class Process(Request):
    alpha: Alpha
    discount: Discount = 0.0

    @model_validator(mode="after")
    def _proper(self) -> Self:
        check_alpha(self.alpha, self.discount)
        return self


class WithBase(Request):
    base: Base | None = Field(
        default=None, description="The base distribution; the standard normal if omitted."
    )

    @property
    def base_to_draw_from(self) -> Distribution:
        require_values(base := self.base or Normal(), "A draw")
        return base


class StickRequest(Drawing, WithBase, Process):
    model_config = example({"alpha": 2, "tolerance": 0.01, "seed": 1})

    tolerance: Tolerance | None = None
    truncation: DrawLength | None = Field(default=None, description="The exact number of atoms.")

    @model_validator(mode="after")
    def _stops(self, info: ValidationInfo) -> Self:
        self.at_most_one("tolerance", "truncation")
        if self.truncation is None:
            self.tolerance = self.tolerance or default_tolerance(self.alpha, self.discount)
            check_tolerance(self.alpha, self.discount, self.tolerance, limits_of(info), "set truncation")
        return self


class Measure(Reply):
    """A discrete probability measure."""

    atoms: ValueList
    weights: list[float]
    residual: float = Field(description="The unbroken mass that the last atom took; 0 if nothing was cut.")


class StickReply(Reply):
    seed: Long
    draws: list[Measure]


class CrpRequest(Drawing, Process):
    model_config = example({"n": 10, "alpha": 2, "seed": 1})

    n: Customers


class Seating(Reply):
    assignments: list[int] = Field(description="Tables are numbered from 0 in order of first appearance.")
    sizes: list[int]


class CrpReply(Reply):
    seed: Long
    expected_clusters: float
    draws: list[Seating]


class UrnRequest(Drawing, WithBase, Process):
    model_config = example({"n": 10, "alpha": 2, "base": {"type": "uniform"}, "seed": 1})

    n: Customers


class UrnPath(Reply):
    values: ValueList
    assignments: list[int]


class UrnReply(Reply):
    seed: Long
    draws: list[UrnPath]


class MarginalRequest(Drawing, Partitioned, WithBase):
    model_config = example({"alpha": 5, "edges": [-1, 1], "draws": 3, "seed": 1})

    alpha: float = Field(gt=0, le=LARGEST_ALPHA, description="The total concentration, over all cells.")
    level: Level = 0.95


class Masses(Reply):
    masses: list[float]


class MarginalReply(Reply):
    seed: Long
    cells: list[Cell]
    draws: list[Masses]
