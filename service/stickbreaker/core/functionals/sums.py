"""A mean, a ratio, a share or a spread, as a ratio of sums over units.

With a Dirichlet weight W_u for each unit, and the unit's size n_u and residual r_u,

    T = centre + sum_u W_u r_u / sum_u W_u n_u.

That one form covers clustered rows, pairs, survey weights, ratios and covariates.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.functionals import pooling
from stickbreaker.core.functionals.estimate import require_finite
from stickbreaker.core.functionals.samples import Sample, Support, quantile_of
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.lazy import lazy
from stickbreaker.core.linear import dot
from stickbreaker.core.summary import binary_scale
from stickbreaker.core.values import Tally, tally

SIZE, RESIDUAL, DEVIATION = range(3)  # the rows of `terms`; only a spread has the last
LARGE_UNIT = 1 / 64  # a unit with more than this share of the sample's size is never pooled


@dataclass(frozen=True)
class Sums:
    """`terms` has a column for each unit. All is in multiples of `scale`, so that nothing overflows.

    For a spread the ratio is a variance, and `support` is that of the ratio.
    """

    concentrations: Floats
    terms: Matrix
    centre: float
    scale: float
    support: Support
    is_rate: bool = False  # of 0s and 1s, even if covariates have since adjusted them

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.terms[SIZE])

    @lazy
    def residuals(self) -> Floats:
        return np.asarray(self.terms[RESIDUAL])

    @property
    def is_spread(self) -> bool:
        return len(self.terms) > DEVIATION

    @lazy
    def size(self) -> float:
        return self.total(self.sizes)

    @lazy
    def effective_units(self) -> float:
        """As many equal units as would be worth these (Kish 1965)."""
        return self.size**2 / self.total(self.sizes**2)

    @lazy
    def variance(self) -> float:
        """The ratio's, by the delta method."""
        return self.total(self.residuals**2) / self.size / self.size

    @property
    def error(self) -> float:
        """Its standard error, with Bessel's correction."""
        return math.sqrt(self.variance * max(self.effective_units, 2) / max(self.effective_units - 1, 1))

    @lazy
    def skewness(self) -> float:
        """That of the residuals, if they vary."""
        cubes = self.residuals / (self.size * math.sqrt(self.variance))
        cubes *= cubes * cubes
        return self.total(cubes) * math.sqrt(self.concentrations.sum())

    @lazy
    def tallied(self) -> Tally:
        return tally(self.residuals, self.concentrations)

    @property
    def value(self) -> float:
        """The statistic of the sample itself."""
        return self.in_units(self.centre)

    def unbiased(self) -> "Sums":
        """Undo a spread's shrinking, by its own mean and by the bootstrap's: (n + 1) / (n - 1) for rows."""
        of_mean = self.total(self.terms[DEVIATION] ** 2) / self.size**2 if self.is_spread else 0
        if not 0 < 1.5 * of_mean < self.centre:
            return self
        return replace(self, scale=self.scale * math.sqrt((self.centre + of_mean) / (self.centre - of_mean)))

    def total(self, per_unit: Floats) -> float:
        return dot(self.concentrations, per_unit)

    def in_units(self, ratio: float) -> float:
        ratio = min(max(ratio, self.support.low), self.support.high)
        return self.scale * (math.sqrt(ratio) if self.is_spread else ratio)

    def statistic(self, totals: Matrix) -> Floats:
        """T for each column of weighted sums of the terms."""
        ratios = self.centre + totals[RESIDUAL] / totals[SIZE]
        if self.is_spread:
            ratios -= (totals[DEVIATION] / totals[SIZE]) ** 2
        ratios = ratios.clip(self.support.low, self.support.high)
        return np.asarray(self.scale * (np.sqrt(ratios) if self.is_spread else ratios))

    @property
    def large_units(self) -> Ints:
        return np.flatnonzero(self.sizes > LARGE_UNIT * self.size)

    def blocks(self) -> pooling.Blocks:
        units = np.arange(len(self.concentrations))
        if not pooling.is_pooled(self.concentrations):
            numbers = np.argsort(np.lexsort((self.concentrations, *self.terms)))  # whatever the rows' order
        else:
            numbers, large = pooling.block_numbers(self.residuals, self.tallied), self.large_units
            if len(large):
                numbers[large[np.argsort(self.sizes[large])]] = numbers.max() + 1 + np.arange(len(large))
        return pooling.pool(self.concentrations, numbers, [(units, self.terms)])


def sums_of(statistic: Statistic, samples: list[Sample], support: Support) -> list[Sums]:
    """Each sample's sums, on one scale. A quantile's are those of the share beyond it."""
    if statistic.kind in ("mean", "std"):
        scale = max(binary_scale(sample.values) for sample in samples)
        if statistic.kind == "std":
            return [_spread(sample, sample.values / scale, scale) for sample in samples]
        per = max(1.0 if each.denominators is None else binary_scale(each.denominators) for each in samples)
        scaled = Support(support.low / scale, support.high / scale, support.is_binary)
        return [_ratio(sample, sample.values / scale, per, scale / per, scaled) for sample in samples]
    return [_share(statistic, sample) for sample in samples]


def indicator(statistic: Statistic, sample: Sample) -> Floats:
    """Whether each row counts towards a share. Rows that tie with a quantile count half."""
    if statistic.kind == "quantile":
        return np.asarray(0.5 + np.sign(sample.values - quantile_of(sample.atoms, statistic.at)) / 2)
    return np.asarray(((sample.values > statistic.at) == (statistic.kind == "above")).astype(float))


def _share(statistic: Statistic, sample: Sample) -> Sums:
    values = indicator(statistic, sample)
    if sample.is_plain:
        inside = sample.total(values)
        sample = Sample.of(tally(np.array([0.0, 1.0]), np.array([sample.total(1 - values), inside])))
        values = sample.values
    return _ratio(sample, values, 1.0, 1.0, Support(0.0, 1.0, is_binary=True))


def _ratio(sample: Sample, values: Floats, per: float, scale: float, support: Support) -> Sums:
    denominators = None if sample.denominators is None else sample.denominators / per
    centre, residuals = _centred(sample, values, denominators)
    sizes = sample.sizes if denominators is None else sample.by_unit(denominators)
    terms = np.array([sizes, sample.by_unit(residuals)])
    require_finite(np.array([centre * centre, scale]))
    return Sums(sample.concentrations, terms, centre, scale, support, support.is_binary)


def _spread(sample: Sample, values: Floats, scale: float) -> Sums:
    _, deviations = _centred(sample, values)
    variance, residuals = _centred(sample, deviations**2)
    terms = np.array([sample.sizes, sample.by_unit(residuals), sample.by_unit(deviations)])
    return Sums(sample.concentrations, terms, variance, scale, Support(low=0.0))


def _centred(sample: Sample, values: Floats, denominators: Floats | None = None) -> tuple[float, Floats]:
    """The ratio of the totals, and each row's residual."""
    if denominators is None:
        centre = float(np.clip(sample.total(values) / sample.masses.sum(), values.min(), values.max()))
        return centre, values - centre
    centre = float(sample.total(values) / np.float64(sample.total(denominators)))
    return centre, values - centre * denominators


def adjusted(sums: list[Sums], samples: list[Sample]) -> tuple[list[Sums], float]:
    """Take out what the covariates foretell: T - theta (x - the pooled x). CUPED, of Deng and others 2013.

    Theta is the least-squares slope within samples, so a true difference between them does not tilt it. Also
    gives the standard error that the pooled x puts in every sample alike, which a ratio does not cancel.
    """
    means = sums_of(
        Statistic("", "mean"),
        [replace(each, values=each.covariates, denominators=None) for each in samples],  # type: ignore[arg-type]
        Support(),
    )
    pooled = math.fsum(x.centre * x.size for x in means) / math.fsum(x.size for x in means)
    foretold = [x.residuals * (y.size / x.size) for x, y in zip(means, sums, strict=True)]
    pairs = list(zip(sums, foretold, strict=True))
    squares = math.fsum(y.total(x * x) for y, x in pairs)
    theta = math.fsum(y.total(x * y.residuals) for y, x in pairs) / squares if squares else 0.0
    variance = math.fsum(x.variance * x.size**2 for x in means) / math.fsum(x.size for x in means) ** 2
    found = [
        Sums(
            y.concentrations,
            np.array([y.sizes, y.residuals - theta * x]),
            y.centre - theta * (mean.centre - pooled),
            y.scale,
            Support(),
            y.is_rate,
        )
        for (y, x), mean in zip(pairs, means, strict=True)
    ]
    return found, abs(theta) * math.sqrt(variance) * sums[0].scale
