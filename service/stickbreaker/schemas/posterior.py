"""The posterior and the prediction."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from stickbreaker.core.arrays import Floats
from stickbreaker.core.composite import require_numbers
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.sticks import DEFAULT_TOLERANCE
from stickbreaker.schemas.arrays import ValueList
from stickbreaker.schemas.bases import Base, MixtureBase
from stickbreaker.schemas.fields import (
    LARGEST_ALPHA,
    WHOLE,
    AlphaOrZero,
    DataWarning,
    Discount,
    DrawCount,
    Level,
    Long,
    Tolerance,
    check_alpha,
    whole,
)
from stickbreaker.schemas.model import Reply, example, limited
from stickbreaker.schemas.parts import Cell, Drawing, Observed, Partitioned, Points
from stickbreaker.schemas.sample import Measure


class Learning(Drawing, Observed):
    base: Base | None = Field(default=None, description="The base distribution; unseen if omitted.")
    at: Points | None = Field(default=None, description="Points at which to report the CDF.")

    def points_of(self, base: Distribution) -> Floats:
        if self.at is None or not len(self.at):
            return np.empty(0)
        require_numbers(base, "at")
        return self.at


class PosteriorRequest(Partitioned, Learning):
    model_config = example(
        {"alpha": 2, "base": {"type": "normal"}, "observations": [0.4, 1.1, 1.1], "edges": [0, 1], "at": [1]}
    )

    alpha: AlphaOrZero
    level: Level = 0.95
    tolerance: Tolerance = DEFAULT_TOLERANCE
    draws: DrawCount = 0


class CdfPoint(Reply):
    """The exact Beta law of G((-inf, at])."""

    at: float
    mean: float
    variance: float
    lower: float
    upper: float


class PosteriorReply(Reply):
    """`alpha` and `base` are a prior: send them back with new observations only."""

    alpha: float
    base: MixtureBase
    n: Long
    prior_weight: float
    cells: list[Cell]
    cdf: list[CdfPoint]
    seed: Long
    warnings: list[DataWarning]
    draws: list[Measure]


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
        return self


class Future(Reply):
    values: ValueList


class PredictReply(Reply):
    values: ValueList
    probabilities: list[float]
    new_probability: float
    cdf: list[float]
    seed: Long
    warnings: list[DataWarning]
    draws: list[Future]
