"""Noticing many small groups along a line, which from a dozen components look like one smooth density.

Cover the rows with k centres, each the row farthest from those before (Gonzalez 1985). On a smooth density
the radius of the cover shrinks gently, and the mean squared distance to a centre about as 1 / k^2. Where
both collapse, every group has just got a centre of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Ints, Matrix

FEW, MOST = 12, 200
MOST_COLUMNS = 16  # in more, groups are far apart in so many directions that splits find them
RADIUS_DROP, SCORE_DROP = 0.7, 0.5


class Crowd(NamedTuple):
    groups: Ints  # by row
    spread: float  # of a group, in each column


def find_crowd(points: Matrix) -> Crowd | None:
    """None unless the rows fall into more than a few tight groups. A NaN cell counts for no distance."""
    n, columns = points.shape
    if columns > MOST_COLUMNS:
        return None
    nearest, groups, centre = np.full(n, np.inf), np.zeros(n, np.int64), 0
    smooth, radius, best, crowd = np.inf, np.inf, RADIUS_DROP, None
    by_column = np.ascontiguousarray(points.T)
    for count in range(1, min(MOST, n // 5) + 1):
        squares = np.square(by_column - by_column[:, centre, None])
        distances = np.fmax(squares, 0).sum(axis=0)
        groups[distances < nearest] = count - 1
        nearest = np.minimum(nearest, distances)
        centre, score = int(nearest.argmax()), float(nearest.mean()) * count**2
        radius, before = math.sqrt(nearest[centre]), radius
        if count <= FEW:
            smooth = min(smooth, score)
        elif 0 < radius < best * before and score < SCORE_DROP * smooth:
            best, crowd = radius / before, Crowd(groups.copy(), math.sqrt(nearest.mean() / 2 / columns))
    return crowd
