"""How a point of a coordinate is read as a value that its column could really hold.

The Gaussians blur what a column looks like close up: its decimals, its heaps at round numbers, the exact
share of its zeros, and its sign. A margin is a rising broken line that puts those back.
"""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.compiled import kernel


class Grid(NamedTuple):
    """Every value is (origin + step k) / denominator, for a whole k. Being whole, the three are exact."""

    origin: float = 0.0
    step: float = 0.0  # 0 where the values keep to no grid
    denominator: float = 1.0


class Margin(NamedTuple):
    """The line through these knots, and level beyond them; then rounded, and kept within the limits."""

    points: Floats
    values: Floats
    grid: Grid
    lowest: float
    highest: float

    def read(self, points: Floats) -> Floats:
        return _read(self, points)


@kernel
def _read(margin: Margin, points: Floats) -> Floats:
    knots, values, (origin, step, denominator), lowest, highest = margin
    found = np.empty(len(points))
    for row, point in enumerate(points):
        below, length = np.uint64(0), np.uint64(len(knots) - 1)  # unsigned, so no check for negative places
        while length > 1:  # a binary search with no branch to mispredict
            half = length >> np.uint64(1)
            below += half * np.uint64(knots[below + half] <= point)
            length -= half
        above = below + np.uint64(1)
        along = (point - knots[below]) / (knots[above] - knots[below])
        found[row] = values[below] + (min(along, 1.0) if along > 0 else 0.0) * (values[above] - values[below])
    for row, value in enumerate(found):
        if step:
            value = (origin + step * np.rint((value * denominator - origin) / step)) / denominator
        found[row] = min(max(value, lowest), highest) + 0.0
    return found
