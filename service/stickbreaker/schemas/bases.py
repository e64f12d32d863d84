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
_TAG = "The distribution's family, which decides its other fields."


class Family(Request):
    family: ClassVar[Callable[..., Distribution]]

    def build(self) -> Distribution:
        return type(self).family(**{name: value for name, value in self if name != "type"})


class NormalBase(Family):
    """The normal distribution."""

    family = families.Normal
    type: Literal["normal"] = Field(description=_TAG)
    mean: float = Field(default=0.0, description="The mean.")
    std: PositiveFloat = Field(default=1.0, description="The standard deviation.")


class UniformBase(Family):
    """The uniform distribution on an interval."""

    family = families.Uniform
    type: Literal["uniform"] = Field(description=_TAG)
    low: float = Field(default=0.0, description="The low end of the interval.")
    high: float = Field(default=1.0, description="The high end of the interval, above `low`.")


class ExponentialBase(Family):
    """The exponential distribution."""

    family = families.Exponential
    type: Literal["exponential"] = Field(description=_TAG)
    rate: PositiveFloat = Field(default=1.0, description="The rate: the mean is 1 / rate.")


class GammaBase(Family):
    """The gamma distribution."""

    family = families.Gamma
    type: Literal["gamma"] = Field(description=_TAG)
    shape: Shape = Field(description="The shape: the mean is shape / rate.")
    rate: PositiveFloat = Field(default=1.0, description="The rate, which is 1 / scale.")


class BetaBase(Family):
    """The beta distribution, between 0 and 1."""

    family = families.Beta
    type: Literal["beta"] = Field(description=_TAG)
    a: Shape = Field(description="The first shape: the mean is a / (a + b).")
    b: Shape = Field(description="The second shape: a larger one moves the mass towards 0.")


class LognormalBase(Family):
    """The distribution of a value whose logarithm is normal."""

    family = families.Lognormal
    type: Literal["lognormal"] = Field(description=_TAG)
    log_mean: float = Field(default=0.0, description="The mean of the natural logarithm of a value.")
    log_std: PositiveFloat = Field(
        default=1.0, description="The standard deviation of the natural logarithm of a value."
    )


class StudentTBase(Family):
    """Student's t distribution, shifted and scaled."""

    family = families.StudentT
    type: Literal["student_t"] = Field(description=_TAG)
    df: Shape = Field(description="The degrees of freedom: fewer give heavier tails.")
    loc: float = Field(default=0.0, description="The centre, which is the median.")
    scale: PositiveFloat = Field(default=1.0, description="The factor by which the standard t is stretched.")


class PoissonBase(Family):
    """The Poisson distribution, on 0, 1, 2 and so on."""

    family = families.Poisson
    type: Literal["poisson"] = Field(description=_TAG)
    rate: Shape = Field(description="The mean count.")


class MultivariateNormalBase(Family):
    """The normal distribution on vectors."""

    family = vectors.MultivariateNormal
    type: Literal["multivariate_normal"] = Field(description=_TAG)
    mean: Annotated[Numbers, limited("max_columns")] = Field(description="The mean of each coordinate.")
    covariance: Annotated[Rows, limited("max_columns")] = Field(
        description="The covariance matrix, with a row for each coordinate."
    )


class UnseenBase(Family):
    """Values that have no name yet and never repeat: for open-ended categories."""

    family = Unseen
    type: Literal["unseen"] = Field(description=_TAG)


class CategoricalBase(Family):
    """A distribution on listed values."""

    type: Literal["categorical"] = Field(description=_TAG)
    values: Values = Field(
        description="The values that can occur: all numbers, all strings, or all vectors of one length."
    )
    weights: Weights | None = Field(
        default=None, description="A relative weight for each value. Equal if omitted."
    )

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
    """One part of a mixture of bases."""

    weight: float = Field(ge=0, description="This part's weight, relative to the others.")
    distribution: Annotated[Distribution, ValidateAs(SimpleBase, _build)] = Field(
        description="This part's distribution, which cannot be a mixture."
    )


class MixtureBase(Family):
    """A mixture of other bases, none of them a mixture. Weights are normalised."""

    type: Literal["mixture"] = Field(description=_TAG)
    components: Annotated[
        list[BaseComponent], Field(min_length=1, fail_fast=True), BeforeValidator(_limit_components)
    ] = Field(description="The distributions that are mixed, each with its weight.")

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
