"""A sample's rows, and the units into which they fall. A unit is what gets one Dirichlet weight."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.composite import normalised
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.linear import dot
from stickbreaker.core.values import Tally, Values, join, numbered, tally

SIGN_SHOWN_BY = 8  # observations: fewer often share a sign by chance


@dataclass(frozen=True)
class Rows:
    """A sample as the caller gave it. Each list that is not None has an entry for each value."""

    values: Floats
    counts: Floats | None = None
    units: Values | None = None
    weights: Floats | None = None
    denominators: Floats | None = None
    covariates: Floats | None = None

    def present(self) -> "Rows":
        """Without the rows whose count or weight is 0."""
        factors = [each > 0 for each in (self.counts, self.weights) if each is not None]
        if all(each.all() for each in factors):
            return self
        kept = np.logical_and.reduce(factors)
        return Rows(**{name: column[kept] for name, column in vars(self).items() if column is not None})


@dataclass(frozen=True)
class Sample:
    """Rows that are ready to be summed. A plain sample's values are distinct and sorted.

    `units` has each row's unit, and `unit_numbers` each unit's number among those of all the samples. Without
    them a row is a unit, or `concentrations` alike ones. `weights` is what a row counts for within its unit.
    """

    n: int
    values: Floats
    concentrations: Floats
    weights: Floats | None = None
    denominators: Floats | None = None
    covariates: Floats | None = None
    units: Ints | None = None
    unit_numbers: Ints | None = None

    @classmethod
    def of(cls, atoms: Tally) -> "Sample":
        return cls(atoms.n, atoms.values, atoms.counts)

    @property
    def is_plain(self) -> bool:
        return all(each is None for each in (self.weights, self.denominators, self.covariates, self.units))

    def by_unit(self, per_row: Floats) -> Floats:
        """Each unit's weighted sum."""
        weighted = per_row if self.weights is None else per_row * self.weights
        return weighted if self.units is None else np.bincount(self.units, weighted).astype(float, copy=False)

    def total(self, per_row: Floats) -> float:
        return dot(self.masses, per_row)

    @lazy
    def masses(self) -> Floats:
        """What each row counts for in all."""
        if self.units is None:
            return self.concentrations if self.weights is None else self.concentrations * self.weights
        return np.ones(len(self.values)) if self.weights is None else self.weights

    @lazy
    def sizes(self) -> Floats:
        """What each unit's rows count for."""
        return self.by_unit(np.ones(len(self.values)))

    @lazy
    def atoms(self) -> Tally:
        """The sample's own distribution."""
        return Tally(self.values, self.masses) if self.is_plain else tally(self.values, self.masses)

    def capped(self, cap: float) -> "Sample":
        values = np.minimum(self.values, cap)
        return Sample.of(tally(values, self.masses)) if self.is_plain else replace(self, values=values)


def number_units(samples: list[Rows]) -> list[Ints | None]:
    """Each row's unit, as a number that is the same in every sample."""
    named = [rows.units for rows in samples if rows.units is not None]
    if not named:
        return [None] * len(samples)
    parts = iter(np.split(numbered(join(*named)), np.cumsum([len(units) for units in named])[:-1]))
    return [None if rows.units is None else next(parts) for rows in samples]


def gather(rows: Rows, numbers: Ints | None, *, per_unit: bool) -> Sample:
    """With `per_unit`, each unit's total becomes one observation."""
    counts = np.ones(len(rows.values)) if rows.counts is None else rows.counts
    weights = rows.weights
    if weights is not None:
        weights = None if weights.min() == weights.max() else normalised(weights, "weights")
    if rows.denominators is not None and not rows.denominators.any():
        raise InputError("denominators", "These add up to 0, so there is no ratio.")
    if weights is not None:  # to a mean of 1, so that units can be set against those of another sample
        weights = weights * (counts.sum() / (counts * weights).sum())
    sample = Sample(int(counts.sum()), rows.values, counts, weights, rows.denominators, rows.covariates)
    if numbers is None:
        return Sample.of(tally(rows.values, rows.counts)) if sample.is_plain else sample

    is_present = np.zeros(numbers.max() + 1, bool)
    is_present[numbers] = True
    units, unit_numbers = (np.cumsum(is_present) - 1)[numbers], np.flatnonzero(is_present)
    sample = replace(
        sample, concentrations=np.ones(len(unit_numbers)), units=units, unit_numbers=unit_numbers
    )
    if per_unit:
        return _unit_totals(replace(sample, weights=rows.counts), weights)
    return sample if rows.counts is None else replace(sample, weights=counts * sample.masses)


def _unit_totals(sample: Sample, weights: Floats | None) -> Sample:
    """Values and denominators add up over a unit's rows. A covariate is the unit's own, so it is averaged."""
    n_units, columns = len(sample.concentrations), dict[str, Any]()
    if weights is not None:
        columns["weights"] = own = np.empty(n_units)
        own[sample.units] = weights
        if (own[sample.units] != weights).any():
            raise InputError(
                "weights", "With `per` set to unit, give all the rows of a unit the same weight."
            )
        own /= own.mean()
    with np.errstate(over="ignore", invalid="ignore"):
        columns["values"] = sample.by_unit(sample.values)
        if sample.denominators is not None:
            columns["denominators"] = sample.by_unit(sample.denominators)
        if sample.covariates is not None:
            columns["covariates"] = sample.by_unit(sample.covariates) / sample.sizes
    if not all(np.isfinite(column).all() for column in columns.values()):
        raise InputError("per", "A unit's total overflows a float. Use smaller units.")
    columns |= {"units": np.arange(n_units), "unit_numbers": sample.unit_numbers}
    return Sample(n_units, concentrations=sample.concentrations, **columns)


def quantile_of(atoms: Tally, q: float) -> float:
    """The least value with a share q at or below it."""
    ends = np.cumsum(atoms.counts)
    return float(atoms.values[np.searchsorted(ends[:-1], q * ends[-1] * (1 - 1e-15))])


@dataclass(frozen=True)
class Support:
    """Where values can lie, as far as the data show: none has a sign that no observation has."""

    low: float = -math.inf
    high: float = math.inf
    is_binary: bool = False

    @classmethod
    def of(cls, samples: list[Sample], cap: float) -> "Support":
        low, high = min(each.values.min() for each in samples), max(each.values.max() for each in samples)
        is_ratio = any(each.denominators is not None for each in samples)
        if not is_ratio and low >= 0 and high <= 1 and all((each.values % 1 == 0).all() for each in samples):
            return cls(0.0, 1.0, is_binary=True)
        ceiling = math.inf if is_ratio else cap
        if sum(each.n for each in samples) < SIGN_SHOWN_BY:
            return cls(high=ceiling)
        return cls(0.0 if low >= 0 else -math.inf, min(0.0, ceiling) if low < 0 >= high else ceiling)
