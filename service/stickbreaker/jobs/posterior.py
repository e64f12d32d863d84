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
    Long,
    Tolerance,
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
    DataWarning,
    DrawList,
    FloatArray,
    Reply,
    Result,
    ValueArray,
    sent_as,
)


class Learning(Drawing, Observed):
    base: Base | None = Field(default=None, description="The base distribution; unseen if omitted.")
    at: Points | None = Field(default=None, description="Points at which to report the CDF.")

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
    draws: DrawCount = 0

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

    at: float
    mean: float
    variance: float
    lower: float
    upper: float


class PosteriorReply(Reply):
    """`alpha` and `base` are a prior: send them back with new observations only."""

    alpha: float
    base: Annotated[dict[str, Any], sent_as(MixtureBase)]
    n: Long
    prior_weight: float
    cells: Sequence[Cell]
    cdf: Sequence[CdfPoint]
    seed: Long
    warnings: list[DataWarning]
    draws: Sequence[Measure]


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
        description="Concentration: above -discount, or 0 for the Bayesian bootstrap.",
    )
    discount: Discount = 0.0
    steps: Annotated[int, whole(ge=0), WHOLE, limited("max_draw_size")] = Field(
        default=0, description="How many values each draw looks ahead."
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
    values: ValueArray


class PredictReply(Reply):
    values: ValueArray
    probabilities: FloatArray
    new_probability: float
    cdf: FloatArray
    seed: Long
    warnings: list[DataWarning]
    draws: Sequence[Future]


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
