"""What a base distribution H must offer. `families`, `vectors` and `composite` have the usual ones."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats
from stickbreaker.core.values import NOTHING, NUMBERS, Values


class Distribution(ABC):
    """A law on numbers, strings or vectors. `cdf`, `sf` and `moments` are asked only of laws on numbers."""

    type: ClassVar[str]

    @abstractmethod
    def sample(self, rng: Generator, size: int) -> Values:
        """Independent values. The first k are the same whatever `size` is, which the seed promise needs."""

    def cdf(self, points: Floats) -> Floats:
        """P(X <= x)."""
        raise NotImplementedError

    def sf(self, points: Floats) -> Floats:
        """P(X > x), with full relative precision in the upper tail."""
        raise NotImplementedError

    def pmf(self, points: Values) -> Floats:
        """P(X = x)."""
        return np.zeros(len(points))

    @property
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation, which are not finite where they do not exist."""
        raise NotImplementedError

    @property
    def kind(self) -> str | None:
        """What its values are; None if they could be anything."""
        return NUMBERS

    @property
    def has_atoms(self) -> bool:
        return False

    @property
    def has_values(self) -> bool:
        """False if some of its mass lies on values with no name, so that it cannot be sampled."""
        return True

    @property
    def width(self) -> float:
        """How many numbers take the room of one value."""
        return 1

    @property
    def cdf_effort(self) -> float:
        """About the most that one value of the CDF takes, in values of an ordinary special function."""
        return 1

    @property
    def strings(self) -> Values:
        """The strings that it can give."""
        return NOTHING.values

    @property
    def tail_index(self) -> float:
        """E|X|^k is finite for every k below this."""
        return math.inf

    @property
    def reach(self) -> float:
        """A bound on every number met while sampling. A law whose reach is not finite is refused."""
        return 1.0

    def between(self, lower: Floats, upper: Floats) -> Floats:
        """P(lower < X <= upper), taken from the nearer tail."""
        with np.errstate(over="ignore"):  # a point too far to standardise is at infinity
            below = self.cdf(upper)
            masses = np.where(below <= 0.5, below - self.cdf(lower), self.sf(lower) - self.sf(upper))
        return np.maximum(masses, 0.0)


@dataclass(frozen=True)
class Unseen(Distribution):
    """Values that have no name yet and never repeat."""

    type = "unseen"

    def sample(self, rng: Generator, size: int) -> Values:
        raise NotImplementedError

    @property
    def kind(self) -> str | None:
        return None

    @property
    def has_values(self) -> bool:
        return False
