"""Where to put the one observation that stands for what a sample has not shown.

The Bayesian bootstrap gives no mass to anything unseen, which is why it is too sure. The default prior has a
concentration of 1, and its base is at the extremes: beyond the sample's own for its interval, and as far
out as the other samples reach for a comparison.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from stickbreaker.core.arrays import Floats
from stickbreaker.core.harmonic import log_beta
from stickbreaker.core.values import Tally

SIDES = (-1, 1)
TAIL_VALUES = 5  # how many of the most extreme values show the scale of a tail
HEAVIEST_TAIL = 0.5  # the Pareto shape at which the variance ceases to exist
MOST_LENDERS = 4  # the largest other samples, whose extremes a sample may borrow
SURPRISE = 0.01  # a lack of extremes that is less likely than this starts to count against a shared tail


class Unit(NamedTuple):
    size: float
    residual: float


def mean_excess(atoms: Tally, side: int) -> float:
    """The scale of an exponential tail: how far the outermost values pass the next one, on average.

    It is 0 where many values tie at the end, as ratings do.
    """
    values, counts = (column[::-side][: 64 * TAIL_VALUES] for column in (atoms.values, atoms.counts))
    before = np.cumsum(counts) - counts
    n_outer = min(TAIL_VALUES, (before[-1] + counts[-1]) / 2)
    threshold = values[np.searchsorted(before, n_outer, "right") - 1]
    return float((np.clip(n_outer - before, 0, counts) / n_outer * abs(values - threshold)).sum())


def excesses(residuals: Tally, side: int, exponentials: Floats) -> Floats:
    """How far the unseen unit passes the extreme one, in a generalised Pareto tail.

    The tail is heavier the further its values are spread, against their distance from the centre. Its scale
    grows outwards, so at the extreme it is about 1 + shape times the mean excess.
    """
    scale, reach = mean_excess(residuals, side), abs(residuals.values[0 if side < 0 else -1])
    if scale == 0:
        return np.zeros(len(exponentials))
    shape = min(HEAVIEST_TAIL, scale / max(reach, scale))
    return (1 + shape) * scale * special.expm1(shape * exponentials) / shape


class Reach(NamedTuple):
    """A sample's units. Each one's sum is its residual, plus `centre` times its size."""

    centre: float
    concentrations: Floats
    sizes: Floats
    residuals: Floats


def shared_extremes(samples: list[Reach]) -> list[list[Unit]]:
    """Each sample's lowest and highest unit, or those of the other samples where they go further."""
    totals = [float(sample.concentrations.sum()) for sample in samples]
    largest = sorted(range(len(samples)), key=totals.__getitem__, reverse=True)[: MOST_LENDERS + 1]
    found = []
    for index, own in enumerate(samples):
        lenders = [other for other in largest if other != index][:MOST_LENDERS]
        seen_from_here = [
            (other._replace(residuals=other.residuals + (other.centre - own.centre) * other.sizes), total)
            for other, total in ((samples[lender], totals[lender]) for lender in lenders)
        ]
        ends = [_extreme(own, side) for side in SIDES]
        is_constant = ends[0].residual == ends[1].residual
        found.append(
            [
                _borrow(end, side, 0 if is_constant else totals[index], seen_from_here)
                for end, side in zip(ends, SIDES, strict=True)
            ]
        )
    return found


def _extreme(sample: Reach, side: int) -> Unit:
    index = sample.residuals.argmax() if side > 0 else sample.residuals.argmin()
    return Unit(float(sample.sizes[index]), float(sample.residuals[index]))


def _borrow(own: Unit, side: int, n_own: float, lenders: list[tuple[Reach, float]]) -> Unit:
    """Move `own` out to the lenders' extremes, unless so many units pass it that the tails must differ."""
    beliefs, size, residual = 0.0, 0.0, 0.0
    for other, n_other in lenders:
        theirs = _extreme(other, side)
        if side * theirs.residual > side * own.residual:
            is_beyond = other.residuals > own.residual if side > 0 else other.residuals < own.residual
            n_beyond = float(other.concentrations[is_beyond].sum())
            belief = min(1.0, _chance_of_none(n_own, n_other, n_beyond) / SURPRISE)
            beliefs += belief
            size += belief**2 * (theirs.size - own.size)
            residual += belief**2 * (theirs.residual - own.residual)
    return Unit(own.size + size / beliefs, own.residual + residual / beliefs) if beliefs else own


def _chance_of_none(n_own: float, n_other: float, n_beyond: float) -> float:
    """That the `n_beyond` most extreme units all fell to the other sample, if the two have one law."""
    rest = max(n_other - n_beyond, 0) + 1
    both, alone = log_beta(np.array([rest + n_own, rest]), np.full(2, n_beyond))
    return math.exp(min(0.0, both - alone))
