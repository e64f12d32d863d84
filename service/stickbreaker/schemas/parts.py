"""Groups of fields that several requests share, each with the rules that tie it together."""

from abc import abstractmethod
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from stickbreaker.core import arrays, marginal, values
from stickbreaker.core.distributions import Distribution, Unseen
from stickbreaker.core.draws import Draws, Sampler
from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.sticks import finest_tolerance
from stickbreaker.core.values import NOTHING, Tally, tally
from stickbreaker.formats.json_out import Records
from stickbreaker.limits import Limits
from stickbreaker.schemas.arrays import AS_LIST, LARGEST_EXACT, Counts, Numbers, Values
from stickbreaker.schemas.fields import FRESH_SEED, DrawCount, FirstDraw, Long, Lower, Seed, Upper
from stickbreaker.schemas.requests import Request, limited
from stickbreaker.schemas.results import Result


class Drawing(Request):
    draws: DrawCount = 1
    first_draw: FirstDraw = 0
    seed: Seed = FRESH_SEED

    @model_validator(mode="after")
    def _numbered_exactly(self) -> Self:
        if self.first_draw + self.draws > LARGEST_EXACT:
            raise InputError("first_draw", "Draws are numbered below 2^53. Lower first_draw or draws.")
        return self

    @property
    @abstractmethod
    def sampler(self) -> Sampler:
        """The law of one draw."""

    @lazy
    def sampled(self) -> Draws:
        return Draws(self.sampler, self.seed, self.first_draw, self.draws)


class Observed(Request):
    observations: Values | None = Field(
        default=None,
        description="The values that were seen, in any order: all numbers, all strings, or all "
        "vectors of one length.",
    )
    counts: Counts | None = Field(
        default=None, description="How often each observation occurred. Once if omitted."
    )

    def paired(self) -> tuple[values.Values, arrays.Floats | None]:
        observations = NOTHING.values if self.observations is None else self.observations
        if self.counts is not None and len(self.counts) != len(observations):
            raise InputError("counts", f"Give one count for each of the {len(observations):,} observations.")
        return observations, self.counts

    def tally(self) -> Tally:
        observations, counts = self.paired()
        return tally(observations, counts) if len(observations) else NOTHING


def base_or_unseen(alpha: float, base: Distribution | None, discount: float = 0) -> Distribution:
    if base and alpha == 0 and discount == 0:
        raise InputError("base", "With alpha 0 the base has no weight. Remove it, or raise alpha.")
    return base or Unseen()


def check_tolerance(alpha: float, discount: float, tolerance: float, limits: Limits, otherwise: str) -> None:
    """Refuse a tolerance that has a real chance of needing more atoms than the limit."""
    finest = finest_tolerance(alpha, discount, limits.max_draw_size)
    if tolerance < finest:
        coarser = f"Use a tolerance of {1.06 * finest:.2g} or more, or " if finest < 0.9 else "You must "
        advice = f"A draw could pass the limit of {limits.max_draw_size:,} atoms. {coarser}{otherwise}."
        raise OverLimitError("tolerance", advice)


def _increasing(edges: arrays.Floats) -> arrays.Floats:
    if (unsorted := edges[1:] <= edges[:-1]).any():
        raise InputError(str(unsorted.argmax() + 1), "Edges must increase. Sort them and drop repeats.")
    return edges


Points = Annotated[Numbers, limited("max_points")]
Edges = Annotated[Points, AfterValidator(_increasing)]


class Partitioned(Request):
    edges: Edges | None = Field(
        default=None,
        description="Increasing numbers that make the cells (-inf, e1], (e1, e2], ..., (ek, inf).",
    )
    groups: (
        Annotated[list[Values], Field(min_length=1, fail_fast=True), limited("max_points"), AS_LIST] | None
    ) = Field(
        default=None,
        description="In place of `edges`: lists of values. Each makes a cell, and a last cell has everything "
        "else.",
    )

    @model_validator(mode="after")
    def _one_partition(self) -> Self:
        self.at_most_one("edges", "groups")
        for number, group in enumerate(self.groups or ()):
            if not len(group):
                raise InputError(f"groups/{number}", "Give at least one value.")
        return self

    def partition(self, alpha: float, base: Distribution, data: Tally = NOTHING) -> marginal.Marginal | None:
        if self.edges is not None:
            return marginal.by_edges(alpha, base, self.edges, data)
        return marginal.by_groups(alpha, base, self.groups, data) if self.groups else None


class Cell(Result):
    """The exact Beta law of G(A) for one cell A."""

    label: str = Field(description="The cell's range, or its values, as text.")
    count: Long = Field(description="How many of this request's observations are in the cell.")
    concentration: float = Field(
        description="The cell's parameter in the Dirichlet law of the masses: alpha times its mean mass."
    )
    mean: float = Field(description="The mean of the cell's mass.")
    variance: float = Field(description="The variance of the cell's mass.")
    lower: Lower
    upper: Upper


def cells_of(cells: marginal.Marginal | None, level: float) -> Records[Cell]:
    if cells is None:
        return Records({}, Cell)
    columns = {
        "label": np.array(cells.labels, object),
        "count": cells.counts.astype(np.int64),
        "concentration": cells.alpha * cells.masses,
        **vars(cells.laws(level)),
    }
    return Records(columns, Cell)
