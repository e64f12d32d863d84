"""The families of base distributions on the real line. Their fields are named as on the wire.

CDFs use `scipy.special` alone, whose functions are scalar loops: NumPy's own `exp` and `log` differ in the
last bit from CPU to CPU, and masses feed draws.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from stickbreaker.core import portable
from stickbreaker.core.arrays import Floats
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import InputError
from stickbreaker.core.values import Values

# The ziggurat methods are fed 53-bit uniforms, so their variates never pass these bounds.
LARGEST_NORMAL = 14.0
LARGEST_EXPONENTIAL = 45.0


@dataclass(frozen=True)
class Normal(Distribution):
    type = "normal"
    mean: float = 0.0
    std: float = 1.0

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.standard_normal(size) * self.std + self.mean

    def cdf(self, points: Floats) -> Floats:
        return special.ndtr((points - self.mean) / self.std)

    def sf(self, points: Floats) -> Floats:
        return special.ndtr((self.mean - points) / self.std)

    @property
    def reach(self) -> float:
        return abs(self.mean) + LARGEST_NORMAL * self.std

    @property
    def moments(self) -> tuple[float, float]:
        return self.mean, self.std


@dataclass(frozen=True)
class Uniform(Distribution):
    type = "uniform"
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        if self.high <= self.low:
            raise InputError("high", f"Use a number above low, which is {self.low:g}.")

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.random(size) * (self.high - self.low) + self.low

    def cdf(self, points: Floats) -> Floats:
        return np.clip((points - self.low) / (self.high - self.low), 0, 1)

    def sf(self, points: Floats) -> Floats:
        return np.clip((self.high - points) / (self.high - self.low), 0, 1)

    @property
    def reach(self) -> float:
        return max(self.high - self.low, abs(self.low), abs(self.high))

    @property
    def moments(self) -> tuple[float, float]:
        return self.low / 2 + self.high / 2, (self.high - self.low) / math.sqrt(12)


@dataclass(frozen=True)
class Exponential(Distribution):
    type = "exponential"
    rate: float = 1.0

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.standard_exponential(size) / self.rate

    def cdf(self, points: Floats) -> Floats:
        return 0.0 - special.expm1(-self.rate * np.maximum(points, 0))

    def sf(self, points: Floats) -> Floats:
        return special.gammaincc(1.0, self.rate * np.maximum(points, 0))

    @property
    def reach(self) -> float:
        return LARGEST_EXPONENTIAL / self.rate

    @property
    def moments(self) -> tuple[float, float]:
        return 1 / self.rate, 1 / self.rate


@dataclass(frozen=True)
class Gamma(Distribution):
    type = "gamma"
    shape: float
    rate: float = 1.0

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.standard_gamma(self.shape, size) / self.rate

    def cdf(self, points: Floats) -> Floats:
        return _gamma_cdf(self.shape, self.rate * np.maximum(points, 0))

    def sf(self, points: Floats) -> Floats:
        return special.gammaincc(self.shape, self.rate * np.maximum(points, 0))

    @property
    def reach(self) -> float:
        return (2 * self.shape + LARGEST_NORMAL**2) / self.rate

    @property
    def moments(self) -> tuple[float, float]:
        return self.shape / self.rate, math.sqrt(self.shape) / self.rate


@dataclass(frozen=True)
class Beta(Distribution):
    type = "beta"
    a: float
    b: float

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.beta(self.a, self.b, size)

    def cdf(self, points: Floats) -> Floats:
        return special.betainc(self.a, self.b, np.clip(points, 0, 1))

    def sf(self, points: Floats) -> Floats:
        return special.betaincc(self.a, self.b, np.clip(points, 0, 1))

    @property
    def cdf_effort(self) -> float:
        return 1 + math.cbrt(min(self.a, self.b)) / 10

    @property
    def moments(self) -> tuple[float, float]:
        total = self.a + self.b
        return self.a / total, math.sqrt(self.a / total * self.b / total / (total + 1))


@dataclass(frozen=True)
class Lognormal(Distribution):
    type = "lognormal"
    log_mean: float = 0.0
    log_std: float = 1.0

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.lognormal(self.log_mean, self.log_std, size)

    def cdf(self, points: Floats) -> Floats:
        return Normal(self.log_mean, self.log_std).cdf(special.xlogy(1.0, np.maximum(points, 0)))

    def sf(self, points: Floats) -> Floats:
        return Normal(self.log_mean, self.log_std).sf(special.xlogy(1.0, np.maximum(points, 0)))

    @property
    def reach(self) -> float:
        return float(portable.exp(self.log_mean + LARGEST_NORMAL * self.log_std))

    @property
    def moments(self) -> tuple[float, float]:
        variance = self.log_std * self.log_std
        mean = float(portable.exp(self.log_mean + variance / 2))
        return mean, mean * math.sqrt(special.expm1(variance))


@dataclass(frozen=True)
class StudentT(Distribution):
    type = "student_t"
    df: float
    loc: float = 0.0
    scale: float = 1.0

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.standard_t(self.df, size) * self.scale + self.loc

    def cdf(self, points: Floats) -> Floats:
        return special.stdtr(self.df, (points - self.loc) / self.scale)

    def sf(self, points: Floats) -> Floats:
        return special.stdtr(self.df, (self.loc - points) / self.scale)

    @property
    def tail_index(self) -> float:
        return self.df

    @property
    def reach(self) -> float:
        # A normal is divided by the root of a gamma variate, which can be as small as (2^-53)^(2 / df).
        return abs(self.loc) + self.scale * LARGEST_NORMAL * math.sqrt(special.exp2(106 / self.df))

    @property
    def moments(self) -> tuple[float, float]:
        std = self.scale * math.sqrt(self.df / (self.df - 2)) if self.df > 2 else math.inf
        return self.loc if self.df > 1 else math.nan, std


@dataclass(frozen=True)
class Poisson(Distribution):
    type = "poisson"
    rate: float

    def sample(self, rng: Generator, size: int) -> Values:
        return rng.poisson(self.rate, size).astype(float)

    def cdf(self, points: Floats) -> Floats:
        return np.where(points < 0, 0.0, special.pdtr(np.floor(np.clip(points, 0, 1e18)), self.rate))

    def sf(self, points: Floats) -> Floats:
        return np.where(points < 0, 1.0, _gamma_cdf(np.floor(np.clip(points, 0, 1e18)) + 1, self.rate))

    def pmf(self, points: Values) -> Floats:
        masses = np.zeros(len(points))
        whole = points == np.floor(points)
        masses[whole] = self.between(points[whole] - 1, points[whole])
        return masses

    @property
    def has_atoms(self) -> bool:
        return True

    @property
    def reach(self) -> float:
        return 2 * self.rate + LARGEST_NORMAL**2

    @property
    def moments(self) -> tuple[float, float]:
        return self.rate, math.sqrt(self.rate)


def _gamma_cdf(shapes: Floats | float, points: Floats | float) -> Floats:
    """Beyond 4.5 standard deviations below a large shape, SciPy's series stops too soon.

    There, the first term of Temme's (1979) expansion has a relative error of about 1 / shape.
    """
    shapes, points = np.broadcast_arrays(shapes, points)
    below: Floats = special.gammainc(shapes, points)
    far = (shapes > 3e5) & (points > 0) & (points < shapes - 4 * np.sqrt(shapes))
    shape, gap = shapes[far], (points[far] - shapes[far]) / shapes[far]
    with np.errstate(divide="ignore"):
        eta = -np.sqrt(2 * (gap - special.log1p(gap)))
    density = special.exp2(-shape * eta**2 / math.log(4)) / np.sqrt(2 * math.pi * shape)
    below[far] = special.ndtr(eta * np.sqrt(shape)) - density * (1 / gap - 1 / eta)
    return below
