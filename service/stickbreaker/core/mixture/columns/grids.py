"""Which values a column could hold: those on its grid of decimals or times, within its natural limits."""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.scales import BOUND_SHARE, LARGEST, Scale

DECIMALS = tuple(float(10**decimals) for decimals in range(13))
PARTS_OF_A_DAY = (1.0, 24.0, 1440.0, 86_400.0, 86_400_000.0)
MOST_DIGITS = 1e13
ROUNDING = 5e-16  # of the largest value, as arithmetic on the column leaves it
FEWEST_ROWS = 20  # fewer may share a long step by chance
ROUND_CEILINGS = (1.0, 100.0)  # of shares and per cents


class Grid(NamedTuple):
    """Every value is (origin + step k) / denominator, for a whole k. Being whole, the three are exact."""

    origin: float = 0.0
    step: float = 0.0  # 0 where the values keep to no grid
    denominator: float = 1.0


def find_grid(values: Floats, *, is_date: bool = False) -> Grid:
    """The coarsest one that holds all the values."""
    probed, largest = values[:: 1 + len(values) // 200], float(np.abs(values).max())
    for denominator in PARTS_OF_A_DAY if is_date else DECIMALS:
        if largest * denominator > (MOST_DIGITS if denominator > 1 else 2**53):
            break
        misses = (np.abs(np.rint(each * denominator) / denominator - each).max() for each in (probed, values))
        if all(miss <= ROUNDING * largest for miss in misses):
            wholes = np.rint(values * denominator).astype(np.int64)
            step = max(int(np.gcd.reduce(wholes - wholes[0])), 1) if len(values) >= FEWEST_ROWS else 1
            return Grid(float(wholes[0] % step), float(step), denominator)
    return Grid()


def find_limits(scale: Scale, values: Floats, grid: Grid, *, is_date: bool) -> tuple[float, float]:
    """The scale's bounds. Besides, a column keeps its sign, and stays within 1 or 100 if it meets that."""
    low, high, lowest, highest = float(values.min()), float(values.max()), -LARGEST, LARGEST
    if not is_date and low >= 0:
        ceilings = (
            top
            for top in ROUND_CEILINGS
            if high <= top and (high == top or np.mean(values > 0.99 * top) >= BOUND_SHARE)
        )
        lowest, highest = low / 100, min(ceilings, default=LARGEST)
    elif not is_date and high <= 0:
        highest = high / 100
    if grid.step:
        steps = (np.array([lowest, highest]) * grid.denominator - grid.origin) / grid.step
        ends = grid.origin + grid.step * np.array([np.ceil(steps[0] - 1e-9), np.floor(steps[1] + 1e-9)])
        lowest, highest = (ends / grid.denominator).clip(-LARGEST, LARGEST).tolist()
    return min(max(lowest, scale.lowest), low), max(min(highest, scale.highest), high)
