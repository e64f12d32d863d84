"""What a conditional law says of one hidden cell: its quantiles, its levels' chances, how odd a value is."""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import inlined, lean
from stickbreaker.core.mixture.queries.conditional import Conditional

SLIGHT = 1e-6  # a term of less weight moves no quantile
TOLERANCE, MOST_STEPS = 1e-3, 200  # Newton's last step squares this error, relative to the tail's chance


class Line(NamedTuple):
    """The law of one number. The terms that matter come first."""

    weights: Floats
    means: Floats
    spreads: Floats
    freedoms: Floats

    @classmethod
    def room_for(cls, law: Conditional) -> "Line":
        return cls(*np.empty((4, len(law.weights))))


@lean
def gather(law: Conditional, block: int, i: int, line: Line) -> int:
    """Write the law of one hidden number, and return how many terms it has."""
    count, total = 0, 0.0
    for term, weight in enumerate(law.weights):
        if weight > SLIGHT:
            line.weights[count], line.means[count] = weight, law.means[term, block, i]
            line.spreads[count], line.freedoms[count] = law.spreads[term, block, i], law.freedoms[term, block]
            count, total = count + 1, total + weight
    for term in range(count):
        line.weights[term] /= total
    return count


@inlined
def _normal_score(score: float, freedom: float) -> tuple[float, float]:
    """The normal score as rare as this one of Student's, and its slope. Hill (1970), to its second term."""
    if freedom == math.inf or score == 0:
        return score, 1.0
    df = max(freedom, 1.0) - 0.5
    squared, correction = df * math.log1p(score**2 / (df + 0.5)), 1 / (48 * df**2)
    root = math.sqrt(max(squared, 1e-300))
    slope = (1 + 3 * correction * (squared + 1)) * df * abs(score) / (df + 0.5 + score**2) / root
    return math.copysign(root * (1 + correction * (squared + 3)), score), slope


@lean
def quantile(line: Line, count: int, share: float, score: float) -> float:
    """By Newton's method within a bracket. It starts from `score`, the normal quantile of this share."""
    point, reach, low, high = 0.0, 0.0, -math.inf, math.inf
    for term, weight in enumerate(line.weights[:count]):
        point += weight * (line.means[term] + score * line.spreads[term])
        reach += weight * line.spreads[term]
    for _ in range(MOST_STEPS):
        excess, density = -share, 1e-300
        for term, weight in enumerate(line.weights[:count]):
            z, slope = _normal_score((point - line.means[term]) / line.spreads[term], line.freedoms[term])
            if abs(z) > 7:
                excess += weight * (z > 0)
            else:
                excess += weight * math.erfc(-z / math.sqrt(2)) / 2
                density += weight * slope / line.spreads[term] * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        low, high = (low, point) if excess > 0 else (point, high)
        step = -excess / density
        is_close = abs(excess) <= TOLERANCE * min(share, 1 - share)
        if abs(step) <= reach and low <= point + step <= high:
            point += step
        elif not is_close:
            point = (low + high) / 2 if high - low < math.inf else point + math.copysign(reach, step)
            reach *= 2
        if is_close:
            break
    return point


@lean
def tail_probability(law: Conditional, ends: Ints, block: int, i: int, point: float, width: float) -> float:
    """The chance of a value where its own term is lower than the highest term is at this interval.

    So a value in the gap between two groups is odd too. For one term this is the two-sided tail, and where
    terms overlap it errs upwards. It is taken within each posterior draw, and averaged.
    """
    total, start = 0.0, 0
    for stop in ends:
        height = -math.inf
        for term in range(start, stop):
            if law.weights[term] > 0:
                spread = law.spreads[term, block, i]
                distance = max(abs(point - law.means[term, block, i]) - width / 2, 0.0)
                z, _ = _normal_score(distance / spread, law.freedoms[term, block])
                height = max(height, math.log(law.weights[term] / spread) - z * z / 2)
        for term in range(start, stop):
            if law.weights[term] > 0:
                fall = math.log(law.weights[term] / law.spreads[term, block, i]) - height
                total += law.weights[term] * math.erfc(math.sqrt(max(fall, 0.0)))
        start = stop
    return min(total, 1.0)


@lean
def level_chances(law: Conditional, start: int, stop: int, chances: Floats) -> None:
    """Write the chances of one factor's levels, which have these numbers."""
    for level in range(start, stop):
        chances[level] = 0.0
    for term, weight in enumerate(law.weights):
        before = 0.0
        for level in range(start, stop if weight > 0 else start):
            chances[level] += weight * (law.cumulative[term, level] - before)
            before = law.cumulative[term, level]
