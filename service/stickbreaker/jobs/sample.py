"""Drawing from the prior."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import Field, ValidationInfo, model_validator

from stickbreaker.core import marginal
from stickbreaker.core.composite import require_values
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.families import Normal
from stickbreaker.core.lazy import lazy
from stickbreaker.core.restaurant import Restaurant
from stickbreaker.core.sticks import DEFAULT_TOLERANCE, Sticks, default_tolerance
from stickbreaker.core.urn import Urn
from stickbreaker.jobs.job import job
from stickbreaker.plots import sample as plots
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
from stickbreaker.schemas.parts import Cell, Drawing, Partitioned, cells_of, check_tolerance
from stickbreaker.schemas.requests import Request, example, limits_of
from stickbreaker.schemas.results import (
    DrawList,
    FloatArray,
    IntArray,
    Reply,
    Result,
    ValueArray,
)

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

    @lazy
    def sampler(self) -> Sticks:
        tolerance = self.tolerance or DEFAULT_TOLERANCE
        return Sticks(self.alpha, self.discount, self.base_to_draw_from, tolerance, self.truncation)


class Measure(Result):
    """A discrete probability measure."""

    atoms: ValueArray
    weights: FloatArray
    residual: float = Field(description="The unbroken mass that the last atom took; 0 if nothing was cut.")


class StickReply(Reply):
    seed: Long
    draws: Sequence[Measure]


@job("/sample/stick", "prior", StickRequest, StickReply)
def sample_stick(request: StickRequest) -> StickReply:
    """Draw random measures by stick-breaking.

    Atoms come in stick order. Breaking stops at `tolerance` or `truncation`, and one last atom takes the
    mass left, so the weights sum to 1. With neither field the tolerance is 1e-8, or with a discount the
    finest power of ten that needs about 10,000 atoms or fewer.
    """
    reply = StickReply(seed=request.seed, draws=DrawList(request.sampled, Measure))
    return reply.drawn_by(partial(plots.sticks, request.sampler))


class CrpRequest(Drawing, Process):
    model_config = example({"n": 10, "alpha": 2, "seed": 1})

    n: Customers

    @lazy
    def sampler(self) -> Restaurant:
        return Restaurant(self.n, self.alpha, self.discount)


class Seating(Result):
    assignments: IntArray = Field(description="Tables are numbered from 0 in order of first appearance.")
    sizes: IntArray


class CrpReply(Reply):
    seed: Long
    expected_clusters: float
    draws: Sequence[Seating]


@job("/sample/crp", "prior", CrpRequest, CrpReply)
def sample_crp(request: CrpRequest) -> CrpReply:
    """Draw random partitions from the Chinese restaurant process."""
    restaurant, draws = request.sampler, DrawList(request.sampled, Seating)
    reply = CrpReply(seed=request.seed, expected_clusters=restaurant.expected_clusters, draws=draws)
    return reply.drawn_by(partial(plots.tables, restaurant))


class UrnRequest(Drawing, WithBase, Process):
    model_config = example({"n": 10, "alpha": 2, "base": {"type": "uniform"}, "seed": 1})

    n: Customers

    @lazy
    def sampler(self) -> Urn:
        return Urn(self.n, self.alpha, self.discount, self.base_to_draw_from)


class UrnPath(Result):
    values: ValueArray
    assignments: IntArray


class UrnReply(Reply):
    seed: Long
    draws: Sequence[UrnPath]


@job("/sample/urn", "prior", UrnRequest, UrnReply)
def sample_urn(request: UrnRequest) -> UrnReply:
    """Draw sequences from the Polya urn.

    This is the restaurant, with a value from the base on each table.
    """
    reply = UrnReply(seed=request.seed, draws=DrawList(request.sampled, UrnPath))
    return reply.drawn_by(partial(plots.urn_path, request.sampler))


class MarginalRequest(Drawing, Partitioned, WithBase):
    model_config = example({"alpha": 5, "edges": [-1, 1], "draws": 3, "seed": 1})

    alpha: float = Field(gt=0, le=LARGEST_ALPHA, description="The total concentration, over all cells.")
    level: Level = 0.95

    @lazy
    def sampler(self) -> marginal.Marginal:
        base = self.base or Normal()
        return self.partition(self.alpha, base) or marginal.by_values(self.alpha, base)


class Masses(Result):
    masses: FloatArray


class MarginalReply(Reply):
    seed: Long
    cells: Sequence[Cell]
    draws: Sequence[Masses]


@job("/sample/marginal", "prior", MarginalRequest, MarginalReply)
def sample_marginal(request: MarginalRequest) -> MarginalReply:
    """Draw the masses that the process gives to the cells of a partition.

    They are Dirichlet, with concentration alpha H(A) for a cell A. A categorical base needs neither
    `edges` nor `groups`: it gets a cell for each value, in the order given.
    """
    cells = cells_of(request.sampler, request.level)
    reply = MarginalReply(seed=request.seed, cells=cells, draws=DrawList(request.sampled, Masses))
    return reply.drawn_by(partial(plots.masses, request.alpha, cells.columns, request.level))
