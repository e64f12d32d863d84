"""Base distributions on the wire. Each names the core class that has the same fields."""

import dataclasses
import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, ValidateAs, ValidationInfo
from typing_extensions import TypeAliasType

from stickbreaker.core import composite, families, vectors
from stickbreaker.core.distributions import Distribution, Unseen
from stickbreaker.core.errors import InputError
from stickbreaker.limits import check_limit
from stickbreaker.schemas.arrays import Numbers, Rows, Values, Weights
from stickbreaker.schemas.requests import Request, limited, limits_of

Shape = Annotated[float, Field(ge=1e-300, le=1e12)]  # beyond this, variates and CDFs lose their accuracy


class Family(Request):
    family: ClassVar[Callable[..., Distribution]]

    def build(self) -> Distribution:
        return type(self).family(**{name: value for name, value in self if name != "type"})


class NormalBase(Family):
    family = families.Normal
    type: Literal["normal"]
    mean: float = 0.0
    std: PositiveFloat = 1.0


class UniformBase(Family):
    family = families.Uniform
    type: Literal["uniform"]
    low: float = 0.0
    high: float = 1.0


class ExponentialBase(Family):
    family = families.Exponential
    type: Literal["exponential"]
    rate: PositiveFloat = 1.0


class GammaBase(Family):
    family = families.Gamma
    type: Literal["gamma"]
    shape: Shape
    rate: PositiveFloat = 1.0


class BetaBase(Family):
    family = families.Beta
    type: Literal["beta"]
    a: Shape
    b: Shape


class LognormalBase(Family):
    family = families.Lognormal
    type: Literal["lognormal"]
    log_mean: float = 0.0
    log_std: PositiveFloat = 1.0


class StudentTBase(Family):
    family = families.StudentT
    type: Literal["student_t"]
    df: Shape
    loc: float = 0.0
    scale: PositiveFloat = 1.0


class PoissonBase(Family):
    family = families.Poisson
    type: Literal["poisson"]
    rate: Shape


class MultivariateNormalBase(Family):
    family = vectors.MultivariateNormal
    type: Literal["multivariate_normal"]
    mean: Annotated[Numbers, limited("max_columns")]
    covariance: Annotated[Rows, limited("max_columns")]


class UnseenBase(Family):
    """Values that have no name yet and never repeat: for open-ended categories."""

    family = Unseen
    type: Literal["unseen"]


class CategoricalBase(Family):
    type: Literal["categorical"]
    values: Values
    weights: Weights | None = Field(default=None, description="Equal if omitted; normalised.")

    def build(self) -> Distribution:
        if not len(self.values):
            raise InputError("values", "Give at least one value.")
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        if len(weights) != len(self.values):
            raise InputError("weights", f"Give one weight for each of the {len(self.values):,} values.")
        return composite.Categorical(self.values, composite.normalised(weights, "weights"))


_Simple = (
    NormalBase
    | UniformBase
    | ExponentialBase
    | GammaBase
    | BetaBase
    | LognormalBase
    | StudentTBase
    | PoissonBase
    | MultivariateNormalBase
    | CategoricalBase
    | UnseenBase
)


def _build(base: Family) -> Distribution:
    distribution = base.build()
    if not math.isfinite(distribution.reach):
        raise InputError("", "Its values could overflow a float. Use a smaller scale or lighter tails.")
    return distribution


def _limit_components(components: Any, info: ValidationInfo) -> Any:
    """A posterior gathers its observations in one categorical, which may stand beyond the limit."""
    if isinstance(components, list):
        match components[-2:]:
            case [{"distribution": {"type": before}}, {"distribution": {"type": "categorical"}}]:
                spare = before != "categorical"
            case _:
                spare = False
        check_limit(limits_of(info), "max_items", len(components) - spare, unit=" items")
    return components


SimpleBase = TypeAliasType("SimpleBase", Annotated[_Simple, Field(discriminator="type")])


class BaseComponent(Request):
    weight: float = Field(ge=0)
    distribution: Annotated[Distribution, ValidateAs(SimpleBase, _build)]


class MixtureBase(Family):
    """A mixture of other bases, none of them a mixture. Weights are normalised."""

    type: Literal["mixture"]
    components: Annotated[
        list[BaseComponent], Field(min_length=1, fail_fast=True), BeforeValidator(_limit_components)
    ]

    def build(self) -> Distribution:
        return composite.mix(
            [composite.Component(part.weight, part.distribution) for part in self.components]
        )


BaseDistribution = TypeAliasType(
    "BaseDistribution", Annotated[_Simple | MixtureBase, Field(discriminator="type")]
)
Base = Annotated[Distribution, ValidateAs(BaseDistribution, _build)]


def describe(base: Distribution) -> dict[str, Any]:
    """The wire form of a core distribution."""
    fields = {field.name: getattr(base, field.name) for field in dataclasses.fields(base)}  # type: ignore[arg-type]
    if isinstance(base, composite.Mixture):
        fields["components"] = [
            {"weight": part.weight, "distribution": describe(part.distribution)} for part in base.components
        ]
    return {"type": base.type, **fields}
