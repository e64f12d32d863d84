"""Comparing one statistic across samples."""

import math
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.functionals.estimate import Estimate, require_finite, summary_of
from stickbreaker.core.summary import Summary, mean_and_std


@dataclass(frozen=True)
class Comparison:
    """The middle four fields are against the baseline, and None for the baseline itself."""

    value: Summary
    difference: Summary | None
    ratio: Summary | None
    probability_greater: float | None
    probability_less: float | None
    probability_highest: float
    probability_lowest: float
    expected_loss: float | None


def compare(estimates: list[Estimate], baseline: int, level: float) -> list[Comparison]:
    rows = [estimate.simulations for estimate in estimates]
    best, worst = reduce(np.maximum, rows), reduce(np.minimum, rows)
    highest, lowest = _shares_of(rows, best), _shares_of(rows, worst)
    has_loss = all(estimate.summary.mean is not None for estimate in estimates)

    def one(index: int) -> Comparison:
        own = estimates[index]
        with np.errstate(over="ignore"):
            loss = mean_and_std(require_finite(best - own.simulations))[0] if has_loss else None
        ranks = highest[index], lowest[index], loss
        if index == baseline:
            return Comparison(own.summary, None, None, None, None, *ranks)
        base = estimates[baseline]
        if own.baseline is not None:
            base = replace(base, simulations=own.baseline)
        greater, less = (
            (own.simulations > base.simulations).mean(),
            (own.simulations < base.simulations).mean(),
        )
        against = _difference(own, base, level), _ratio(own, base, level), float(greater), float(less)
        return Comparison(own.summary, *against, *ranks)

    return work.map(one, range(len(estimates)), worth_threads=len(best) > 50_000)


def _shares_of(rows: list[Floats], best: Floats) -> list[float]:
    """How often each row is the best. Ties share equally."""
    share = 1 / sum((row == best for row in rows), np.zeros(len(best)))
    return [float(((row == best) * share).mean()) for row in rows]


def _difference(own: Estimate, base: Estimate, level: float) -> Summary:
    with np.errstate(over="ignore"):
        summary = summary_of(own.simulations - base.simulations, level, math.inf)
    first, second = own.summary, base.summary
    mean = None if first.mean is None or second.mean is None else first.mean - second.mean
    if own.centre is not None and base.centre is not None:
        mean = own.centre - base.centre
    std = summary.std
    if own.is_exact:
        std = None if first.std is None or second.std is None else math.hypot(first.std, second.std)
    elif mean is not None:  # the shared prior can draw a handful of observations past their own difference
        summary = replace(summary, lower=min(summary.lower, mean), upper=max(summary.upper, mean))
    require_finite(np.array([mean or 0, std or 0]))
    return replace(summary, mean=mean, std=std)


def _ratio(own: Estimate, base: Estimate, level: float) -> Summary | None:
    if base.simulations.min() <= 0:
        return None
    with np.errstate(over="ignore"):
        ratios = own.simulations / base.simulations
    own_index = 1 if own.summary.mean is None else 2 if own.summary.std is None else math.inf
    return (
        summary_of(ratios, level, min(own_index, base.reciprocal_index))
        if np.isfinite(ratios).all()
        else None
    )
