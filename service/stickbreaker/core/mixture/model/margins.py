"""How a point of a coordinate is read as a value that its column could really hold.

The Gaussians blur what a column looks like close up: its decimals, its heaps at round numbers, the exact
share of its zeros, and its sign. A margin is a rising broken line that puts those back.
"""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.columns.grids import Grid

USUAL_REACH, MOST_STEPS = 12.0, 4096  # of the table that guides a search, in standard units


class Margin(NamedTuple):
    """The line through some knots, and level beyond them; then rounded, and kept within the limits.

    The knots' `points` are those of the column's scale, on which the model was fitted. Their `matched` points
    give each value the share that it has in the table. That suits whole rows, whose columns move together.
    A cell that known numbers foretell must stay on the scale, or it would leave their relation.
    """

    points: Floats
    matched: Floats
    values: Floats
    grid: Grid
    lowest: float
    highest: float

    def read(self, points: Floats, *, is_matched: bool) -> Floats:
        return _read(self, self.matched if is_matched else self.points, points)


@kernel
def _read(margin: Margin, knots: Floats, points: Floats) -> Floats:
    """The search for a point's knots starts from a table over the stretch in which most points lie."""
    _, _, values, (origin, step, denominator), lowest, highest = margin
    slopes, found, last = (
        np.diff(values) / np.maximum(np.diff(knots), 1e-100),
        np.empty(len(points)),
        len(knots) - 2,
    )
    start = max(knots[0], -USUAL_REACH)
    n_steps, below = 1 + min(len(points) // 4, MOST_STEPS), 0
    guide, density = np.zeros(n_steps, np.uint32), n_steps / max(min(knots[-1], USUAL_REACH) - start, 1.0)
    for place in range(2, n_steps):  # each entry lags by one, so that rounding cannot carry it past a point
        while below < last and knots[below + 1] <= start + (place - 1) / density:
            below += 1
        guide[place] = below
    for row in range(len(points)):
        point = min(points[row], knots[-1]) if points[row] > knots[0] else knots[0]
        knot = guide[np.uint32(min(max((point - start) * density, 0.0), n_steps - 1))]
        while knot < last and knots[knot + np.uint32(1)] <= point:
            knot += np.uint32(1)
        found[row] = values[knot] + (point - knots[knot]) * slopes[knot]
    for row in range(len(found) if step else 0):
        found[row] = (origin + step * np.rint((found[row] * denominator - origin) / step)) / denominator
    for row in range(len(found)):
        found[row] = min(max(found[row], lowest), highest) + 0.0
    return found
