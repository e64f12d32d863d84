"""Where to put the one observation that stands for what a sample has not shown.

The Bayesian bootstrap gives no mass to anything unseen, which is why it is too sure. The default prior has a
concentration of 1, and its base is at the extremes: beyond the sample's own for its interval, and
`shared` with the other sample for a comparison.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.functionals.sums import RESIDUAL, SIZE
from stickbreaker.core.values import Tally

SIDES = (-1, 1)
TAIL_VALUES = 5  # how many of the most extreme values show the scale of a tail
HEAVIEST_TAIL = 0.5  # the Pareto shape at which the variance ceases to exist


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


def extreme(sizes: Floats, residuals: Floats, side: int) -> Unit:
    index = residuals.argmax() if side > 0 else residuals.argmin()
    return Unit(float(sizes[index]), float(residuals[index]))


def with_unit(totals: Matrix, weights: Floats, unit: Unit, beyond: Floats | float = 0.0) -> Matrix:
    """The sums with one more unit, whose residual is greater by `beyond`."""
    totals = totals.copy()
    totals[SIZE] += weights * unit.size
    totals[RESIDUAL] += weights * (unit.residual + beyond)
    return totals
