"""Drawing from the prior."""

from collections.abc import Sequence
from functools import partial
from typing import Self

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
    Tolerance,
    UsedSeed,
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


class Process(Request):
    alpha: Alpha
    discount: Discount = 0.0

    @model_validator(mode="after")
    def _proper(self) -> Self:
        check_alpha(self.alpha, self.discount)
        return self


class WithBase(Request):
    base: Base | None = Field(
        default=None,
        description='The base distribution, such as {"type": "uniform"}. The standard normal if omitted.',
    )

    @property
    def base_to_draw_from(self) -> Distribution:
        require_values(base := self.base or Normal(), "A draw")
        return base


class StickRequest(Drawing, WithBase, Process):
    model_config = example({"alpha": 2, "tolerance": 0.01, "seed": 1})

    tolerance: Tolerance | None = None
    truncation: DrawLength | None = Field(
        default=None, description="The exact number of atoms in each draw, in place of `tolerance`."
    )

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

    atoms: ValueArray = Field(
        description="The values that have mass. A discrete base can give one value several times."
    )
    weights: FloatArray = Field(description="The mass of each atom. They sum to 1.")
    residual: float = Field(description="The unbroken mass that the last atom took; 0 if nothing was cut.")


class StickReply(Reply):
    seed: UsedSeed
    draws: Sequence[Measure] = Field(description="The random measures, each with its atoms in stick order.")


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

    n: DrawLength = Field(description="How many customers each draw seats.")

    @lazy
    def sampler(self) -> Restaurant:
        return Restaurant(self.n, self.alpha, self.discount)


class Seating(Result):
    """One partition of the customers."""

    assignments: IntArray = Field(
        description="Each customer's table. Tables are numbered from 0 in order of first appearance."
    )
    sizes: IntArray = Field(description="How many customers are at each table.")


class CrpReply(Reply):
    seed: UsedSeed
    expected_clusters: float = Field(description="The exact mean number of tables.")
    draws: Sequence[Seating] = Field(description="The random partitions.")


@job("/sample/crp", "prior", CrpRequest, CrpReply)
def sample_crp(request: CrpRequest) -> CrpReply:
    """Draw random partitions from the Chinese restaurant process."""
    restaurant, draws = request.sampler, DrawList(request.sampled, Seating)
    reply = CrpReply(seed=request.seed, expected_clusters=restaurant.expected_clusters, draws=draws)
    return reply.drawn_by(partial(plots.tables, restaurant))


class UrnRequest(Drawing, WithBase, Process):
    model_config = example({"n": 10, "alpha": 2, "base": {"type": "uniform"}, "seed": 1})

    n: DrawLength = Field(description="How many values each draw has.")

    @lazy
    def sampler(self) -> Urn:
        return Urn(self.n, self.alpha, self.discount, self.base_to_draw_from)


class UrnPath(Result):
    """One sequence from the urn."""

    values: ValueArray = Field(description="The values, in the order in which they were drawn.")
    assignments: IntArray = Field(
        description="Each value's table. Tables are numbered from 0 in order of first appearance."
    )


class UrnReply(Reply):
    seed: UsedSeed
    draws: Sequence[UrnPath] = Field(description="The random sequences.")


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
    """One draw of the cells' masses."""

    masses: FloatArray = Field(description="The mass of each of `cells`. They sum to 1.")


class MarginalReply(Reply):
    seed: UsedSeed
    cells: Sequence[Cell] = Field(description="The exact law of each cell's mass.")
    draws: Sequence[Masses] = Field(description="Random masses for all the cells together.")


@job("/sample/marginal", "prior", MarginalRequest, MarginalReply)
def sample_marginal(request: MarginalRequest) -> MarginalReply:
    """Draw the masses that the process gives to the cells of a partition.

    They are Dirichlet, with concentration alpha H(A) for a cell A. A categorical base needs neither
    `edges` nor `groups`: it gets a cell for each value, in the order given.
    """
    cells = cells_of(request.sampler, request.level)
    reply = MarginalReply(seed=request.seed, cells=cells, draws=DrawList(request.sampled, Masses))
    return reply.drawn_by(partial(plots.masses, request.alpha, cells.columns, request.level))
