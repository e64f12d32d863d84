"""Base distributions built from weighted parts: the categorical and the mixture.

Together they can hold any posterior mean, which is what lets a posterior be sent back as a prior.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.choice import Ladder, choose, ladder_of
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.values import (
    NUMBERS,
    STRINGS,
    Tally,
    Values,
    join,
    kind_of,
    require_same_kind,
    tally,
    width_of,
)
from stickbreaker.core.work import Operation


def normalised(weights: Floats, field: str) -> Floats:
    if not weights.any():
        raise InputError(field, "At least one weight must be above 0.")
    scaled: Floats = np.ldexp(weights, -math.frexp(weights.max())[1])  # exact, and the sum cannot overflow
    return scaled / float(scaled.sum())


@dataclass(frozen=True)
class Categorical(Distribution):
    """`weights` sum to 1. Values are in the caller's order, and may repeat or have weight 0."""

    type = "categorical"
    values: Values
    weights: Floats

    @lazy
    def _atoms(self) -> Tally:
        return tally(self.values, self.weights)

    @lazy
    def _ladder(self) -> Ladder:
        return ladder_of(self.weights)

    def sample(self, rng: Generator, size: int) -> Values:
        return self.values.take(choose(rng, self._ladder, size), axis=0)

    def cdf(self, points: Floats) -> Floats:
        return self._atoms.up_to(points)

    def sf(self, points: Floats) -> Floats:
        return self._atoms.above(points)

    def pmf(self, points: Values) -> Floats:
        return self._atoms.at(points)

    @property
    def kind(self) -> str | None:
        return kind_of(self.values)

    @property
    def has_atoms(self) -> bool:
        return True

    @lazy
    def width(self) -> float:
        return width_of(self.values)

    @property
    def strings(self) -> Values:
        return self.values if self.kind == STRINGS else super().strings

    @property
    def reach(self) -> float:
        return float(abs(self.values).max()) if self.kind == NUMBERS else 1.0


@dataclass(frozen=True)
class Component:
    weight: float
    distribution: Distribution


@dataclass(frozen=True)
class Mixture(Distribution):
    """Weights are positive and sum to 1, and no component is a mixture. `mix` builds one."""

    type = "mixture"
    components: tuple[Component, ...]

    def sample(self, rng: Generator, size: int) -> Values:
        if len(self.components) == 1:
            return self.components[0].distribution.sample(rng, size)
        chosen = choose(rng, ladder_of(np.array([part.weight for part in self.components])), size)
        # Each component has a stream to itself, so its first values do not depend on the others' counts.
        sizes = np.bincount(chosen, minlength=len(self.components)).tolist()
        parts = zip(self.components, rng.spawn(len(sizes)), sizes, strict=True)
        grouped = np.concatenate([part.distribution.sample(own, count) for part, own, count in parts])
        values = np.empty_like(grouped)
        values[np.argsort(chosen.astype(np.min_scalar_type(len(sizes))), kind="stable")] = grouped
        return values

    def cdf(self, points: Floats) -> Floats:
        return self._average(lambda law, some: law.cdf(points[some]), len(points))

    def sf(self, points: Floats) -> Floats:
        return self._average(lambda law, some: law.sf(points[some]), len(points))

    def pmf(self, points: Values) -> Floats:
        return self._average(lambda law, some: law.pmf(points[some]), len(points), of_atoms=True)

    def between(self, lower: Floats, upper: Floats) -> Floats:
        """Component by component, so that a gap between two modes keeps its precision."""
        return self._average(lambda law, some: law.between(lower[some], upper[some]), len(lower))

    def _average(
        self, measure: Callable[[Distribution, slice], Floats], n_sets: int, *, of_atoms: bool = False
    ) -> Floats:
        """Every base is measured through here, a few sets at a time, so that a slow CDF can be stopped."""
        total = np.zeros(n_sets)
        for part in self.components:
            law = part.distribution
            if law.has_atoms or not of_atoms:
                effort = 0 if isinstance(law, Categorical) else law.cdf_effort
                for some in work.pieces(n_sets, Operation.CDF, effort):
                    total[some] += part.weight * measure(law, some)
        return total

    @property
    def kind(self) -> str | None:
        return next(filter(None, (part.distribution.kind for part in self.components)), None)

    @property
    def has_atoms(self) -> bool:
        return any(part.distribution.has_atoms for part in self.components)

    @property
    def has_values(self) -> bool:
        return all(part.distribution.has_values for part in self.components)

    @property
    def width(self) -> float:
        return max(part.distribution.width for part in self.components)

    @lazy
    def strings(self) -> Values:
        return join(*(part.distribution.strings for part in self.components))

    @property
    def moments(self) -> tuple[float, float]:
        """Of a mixture with no categorical component, by the law of total variance."""
        parts = [(part.weight, *part.distribution.moments) for part in self.components]
        mean = float(np.sum([weight * own for weight, own, _ in parts]))
        return mean, math.hypot(
            *(math.sqrt(weight) * math.hypot(std, own - mean) for weight, own, std in parts)
        )

    @property
    def cdf_effort(self) -> float:
        return math.fsum(part.distribution.cdf_effort for part in self.components)

    @property
    def tail_index(self) -> float:
        return min(part.distribution.tail_index for part in self.components)

    @property
    def reach(self) -> float:
        return max(part.distribution.reach for part in self.components)


def mix(components: list[Component]) -> Mixture:
    """The mixture with weights in these proportions."""
    kind = None
    for index, part in enumerate(components):
        own = part.distribution.kind
        require_same_kind(f"components/{index}/distribution", own, "an earlier component", kind)
        kind = kind or own
    weights = normalised(np.array([part.weight for part in components]), "components").tolist()
    weighted = zip(weights, components, strict=True)
    return Mixture(tuple(Component(weight, part.distribution) for weight, part in weighted if weight > 0))


def as_mixture(base: Distribution) -> Mixture:
    return base if isinstance(base, Mixture) else Mixture((Component(1.0, base),))


def require_values(base: Distribution, purpose: str) -> None:
    if not base.has_values:
        advice = (
            f'{purpose} needs values, and an unseen base has none. Give a base, such as {{"type": "normal"}}.'
        )
        raise InputError("base", advice)


def require_numbers(base: Distribution, field: str) -> None:
    require_values(base, f"`{field}`")
    if base.kind != NUMBERS:
        raise InputError(field, f"`{field}` needs numbers, but the values are {base.kind}.")
