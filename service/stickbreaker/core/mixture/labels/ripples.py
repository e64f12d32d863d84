"""Checking a dip against the rows themselves.

Gaussians that tile a flat group leave ripples, which look like dips in their density though the rows show
none. So the rows of two components are put on the line that best separates them, and are counted at both
centres and halfway. The saddle is raised by as much as the middle holds more rows than the components
foretell.
"""

import math

import numpy as np

from stickbreaker.core.arrays import Floats, Ints, Matrices
from stickbreaker.core.compiled import kernel, lean
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, whiten
from stickbreaker.core.mixture.sampler.state import Cells

WINDOW = 0.15  # the spread of the Gaussian kernel that counts, as a share of the way between the centres
SHARPENING = 1.5  # undoes what that kernel smooths away, for a ripple of one period
PRIOR_ROWS = 2.0  # are added to every count


@kernel
def log_excesses(
    cells: Cells, seats: Ints, means: Matrices, covariances: MatrixStack, firsts: Ints, seconds: Ints
) -> Floats:
    """For each pair, the log of rows seen over rows expected: halfway, less its average at the centres."""
    _, blocks, width = means.shape
    excesses, whitener, direction = (
        np.zeros(len(firsts)),
        np.zeros((blocks, width, width)),
        np.empty((blocks, width)),
    )
    for pair in range(len(firsts)):
        first, second = firsts[pair], seconds[pair]
        whiten(covariances[first] + covariances[second], whitener)
        direction.fill(0.0)
        length = 1e-12
        for block in range(blocks):  # Fisher's discriminant
            for i in range(width):
                whitened = 0.0
                for j in range(i + 1):
                    whitened += whitener[block, i, j] * (means[second, block, j] - means[first, block, j])
                for j in range(i + 1):
                    direction[block, j] += whitener[block, i, j] * whitened
                length += whitened**2
        direction /= length

        seen, expected = np.full(3, PRIOR_ROWS), np.full(3, PRIOR_ROWS)
        for end in range(2):
            own, count, variance = second if end else first, 0, WINDOW**2
            for row in range(len(seats)):
                if seats[row] == own:
                    place, blur = 0.0, WINDOW**2
                    for block in range(blocks):
                        for i in range(width):
                            place += direction[block, i] * (
                                cells.points[row, block, i] - means[first, block, i]
                            )
                            if len(cells.variances):
                                blur += direction[block, i] ** 2 * cells.variances[row, block, i]
                    if not math.isnan(place):
                        _add_kernel(seen, 1.0, place, blur)
                        count += 1
            for block in range(blocks):
                for i in range(width):
                    for j in range(width):
                        variance += direction[block, i] * covariances[own, block, i, j] * direction[block, j]
            _add_kernel(expected, float(count), float(end), variance)
        ratios = seen / expected
        excesses[pair] = SHARPENING * (math.log(ratios[1]) - math.log(ratios[0] * ratios[2]) / 2)
    return excesses


@lean
def _add_kernel(counts: Floats, rows: float, place: float, variance: float) -> None:
    for stop in range(3):
        counts[stop] += (
            rows * WINDOW / math.sqrt(variance) * math.exp(-((place - stop / 2) ** 2) / variance / 2)
        )
