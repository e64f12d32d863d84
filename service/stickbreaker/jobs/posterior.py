"""The posterior and the prediction."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, ValidationInfo, model_validator

from stickbreaker.core.arrays import Floats
from stickbreaker.core.composite import require_numbers, require_values
from stickbreaker.core.dirichlet import beta_laws
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.lazy import lazy
from stickbreaker.core.marginal import Marginal
from stickbreaker.core.posterior import Posterior, PosteriorMeasures, update
from stickbreaker.core.predictive import Futures, next_value
from stickbreaker.core.sticks import DEFAULT_TOLERANCE
from stickbreaker.core.values import Tally
from stickbreaker.formats.json_out import Records
from stickbreaker.jobs.job import job
from stickbreaker.jobs.sample import Measure
from stickbreaker.plots import posterior as plots
from stickbreaker.schemas.bases import Base, MixtureBase, describe
from stickbreaker.schemas.fields import (
    LARGEST_ALPHA,
    WHOLE,
    AlphaOrZero,
    Discount,
    DrawCount,
    Level,
    Lower,
    ObservationCount,
    Tolerance,
    Upper,
    UsedSeed,
    check_alpha,
    whole,
)
from stickbreaker.schemas.parts import (
    Cell,
    Drawing,
    Observed,
    Partitioned,
    Points,
    base_or_unseen,
    cells_of,
    check_tolerance,
)
from stickbreaker.schemas.requests import example, limited, limits_of
from stickbreaker.schemas.results import (
    DrawList,
    FloatArray,
    Reply,
    Result,
    ValueArray,
    Warnings,
    sent_as,
)


class Learning(Drawing, Observed):
    base: Base | None = Field(
        default=None,
        description='The prior\'s base distribution, such as {"type": "normal"}. If omitted it is `unseen`: '
        "new values that have no name yet.",
    )
    at: Points | None = Field(default=None, description="The points at which to report the CDF.")

    @lazy
    def tallied(self) -> Tally:
        return self.tally()

    @property
    @abstractmethod
    def learned(self) -> Posterior:
        """The process after the observations."""

    @lazy
    def points(self) -> Floats:
        if self.at is None or not len(self.at):
            return np.empty(0)
        require_numbers(self.learned.base, "at")
        return self.at


class PosteriorRequest(Partitioned, Learning):
    model_config = example(
        {"alpha": 2, "base": {"type": "normal"}, "observations": [0.4, 1.1, 1.1], "edges": [0, 1], "at": [1]}
    )

    alpha: AlphaOrZero
    level: Level = 0.95
    tolerance: Tolerance = DEFAULT_TOLERANCE
    draws: DrawCount = Field(default=0, description="How many random measures to draw from the posterior.")

    @model_validator(mode="after")
    def _can_be_drawn(self, info: ValidationInfo) -> Self:
        if self.draws and self.learned.rest:
            require_values(self.learned.rest, "A draw")
            check_tolerance(self.learned.rest_alpha, 0, self.tolerance, limits_of(info), "lower alpha")
        return self

    @lazy
    def prior(self) -> Distribution:
        return base_or_unseen(self.alpha, self.base)

    @lazy
    def learned(self) -> Posterior:
        return update(self.alpha, self.prior, self.tallied)

    @lazy
    def cells(self) -> Marginal | None:
        return self.partition(self.learned.alpha, self.learned.base, self.tallied)

    @lazy
    def sampler(self) -> PosteriorMeasures:
        return PosteriorMeasures(self.learned, self.tolerance)


class CdfPoint(Result):
    """The exact Beta law of G((-inf, at])."""

    at: float = Field(description="The point, from the request's `at`.")
    mean: float = Field(description="The posterior mean of the mass at or below the point.")
    variance: float = Field(description="The posterior variance of that mass.")
    lower: Lower
    upper: Upper


class PosteriorReply(Reply):
    """`alpha` and `base` are a prior: send them back with new observations only."""

    alpha: float = Field(description="The posterior's concentration: the prior's, plus `n`.")
    base: Annotated[dict[str, Any], sent_as(MixtureBase)] = Field(
        description="The posterior's base, which is also its mean: a mixture of the prior's base and the "
        "observations."
    )
    n: ObservationCount
    prior_weight: float = Field(
        description="The prior's share of the posterior mean: its alpha over the posterior's."
    )
    cells: Sequence[Cell] = Field(
        description="The exact law of each cell's mass. Empty without `edges` or `groups`."
    )
    cdf: Sequence[CdfPoint] = Field(description="The exact law of the CDF at each point of `at`.")
    seed: UsedSeed
    warnings: Warnings
    draws: Sequence[Measure] = Field(
        description="Random measures from the posterior, each with the known values first."
    )


@job("/posterior", "learning", PosteriorRequest, PosteriorReply)
def posterior(request: PosteriorRequest) -> PosteriorReply:
    """Update a Dirichlet process with observations.

    The reply's `alpha` and `base` are a prior: send them, with only new observations and no discount,
    wherever `base` is accepted.
    """
    learned, at, level = request.learned, request.points, request.level
    return PosteriorReply(
        alpha=learned.alpha,
        base=describe(learned.base),
        n=request.tallied.n,
        prior_weight=request.alpha / learned.alpha,
        cells=cells_of(request.cells, level),
        cdf=Records({"at": at, **vars(beta_laws(learned.alpha, *learned.tails(at), level))}, CdfPoint),
        seed=request.seed,
        warnings=[],
        draws=DrawList(request.sampled, Measure),
    ).drawn_by(partial(plots.band, learned, request.prior, request.tallied, level))


class PredictRequest(Learning):
    model_config = example({"alpha": 1, "observations": ["timeout", "timeout", "refused"]})

    alpha: float = Field(
        gt=-1,
        le=LARGEST_ALPHA,
        description="The prior's concentration: above -discount, or 0 for the Bayesian bootstrap.",
    )
    discount: Discount = 0.0
    steps: Annotated[int, whole(ge=0), WHOLE, limited("max_draw_size")] = Field(
        default=0, description="How many values each draw looks ahead. With 0 there are no draws."
    )

    @model_validator(mode="after")
    def _proper(self) -> Self:
        if self.alpha != 0:
            check_alpha(self.alpha, self.discount)
        if not self.steps:
            self.draws = 0
        if self.draws and self.learned.rest:
            require_values(self.learned.rest, "A draw")
        return self

    @lazy
    def learned(self) -> Posterior:
        prior = base_or_unseen(self.alpha, self.base, self.discount)
        return update(self.alpha, prior, self.tallied, self.discount)

    @lazy
    def sampler(self) -> Futures:
        return Futures(self.learned, self.steps)


class Future(Result):
    """One way in which the observations may go on."""

    values: ValueArray = Field(description="The next `steps` values, in order.")


class PredictReply(Reply):
    values: ValueArray = Field(
        description="The known values: those that were observed, and those of a categorical base."
    )
    probabilities: FloatArray = Field(description="The probability that each of `values` comes next.")
    new_probability: float = Field(description="The probability that the next value is none of `values`.")
    cdf: FloatArray = Field(
        description="The probability that the next value is at or below each point of `at`."
    )
    seed: UsedSeed
    warnings: Warnings
    draws: Sequence[Future] = Field(description="Random futures. Empty unless `steps` is above 0.")


@job("/predict", "learning", PredictRequest, PredictReply)
def predict(request: PredictRequest) -> PredictReply:
    """Give the probability of each value coming next, and draw whole futures.

    A draw is the next `steps` values, each conditioned on those before it.
    """
    learned = request.learned
    probabilities, new_probability = next_value(learned)
    return PredictReply(
        values=learned.atoms.values,
        probabilities=probabilities,
        new_probability=new_probability,
        cdf=learned.tails(request.points)[0],
        seed=request.seed,
        warnings=[],
        draws=DrawList(request.sampled, Future),
    ).drawn_by(partial(plots.next_value, learned, probabilities, new_probability))
