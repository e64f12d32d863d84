"""What a conditional law says of one hidden cell: its quantiles, its levels' chances, how odd a value is."""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.compiled import inlined, kernel, lean
from stickbreaker.core.mixture.queries.conditional import Conditional, Joint, Known, level_weights

SLIGHT = 1e-5  # a term of less weight is left out of a quantile, or of a level's chance
TOLERANCE, MOST_STEPS = 1e-2, 200  # Newton's last step squares this error, relative to the tail's chance
ROOT_TWO_PI = math.sqrt(2 * math.pi)


class Line(NamedTuple):
    """The law of one number. The terms that matter come first, and the Student ones first among them."""

    counts: Ints  # of the Student terms, and of all
    weights: Floats
    means: Floats
    sharpnesses: Floats  # 1 / spread
    freedoms: Floats
    spare: Matrix

    @classmethod
    def room_for(cls, law: Conditional) -> "Line":
        weights, means, sharpnesses, freedoms = np.empty((4, len(law.weights)))
        return cls(np.empty(2, np.int64), weights, means, sharpnesses, freedoms, np.empty((2, len(weights))))


def line_of(joint: Joint, law: Conditional, place: int) -> Line:
    """Of the scale that has this place."""
    line, (block, i) = Line.room_for(law), divmod(place, law.gaps.shape[1])
    _gather(joint, law, block, i, line)
    return line


@kernel
def _gather(joint: Joint, law: Conditional, block: int, i: int, line: Line) -> None:
    gather(joint, law, block, i, line)


@kernel
def quantiles(line: Line, shares: Floats, scores: Floats) -> Floats:
    return np.array([quantile(line, shares[place], scores[place]) for place in range(len(shares))])


@kernel
def chances_below(line: Line, points: Floats) -> Floats:
    return np.array([_chance_and_density(line, points[place])[0] for place in range(len(points))])


@lean
def gather(joint: Joint, law: Conditional, block: int, i: int, line: Line) -> None:
    """Write the law of one hidden number. Student terms that are alike become one."""
    weights, means, spreads = line.weights, line.means, line.sharpnesses
    count, start, total = 0, 0, 0.0
    for draw, stop in enumerate(joint.ends):
        weights[count], means[count] = law.weights[stop - 1], law.means[block, i, stop - 1]
        spreads[count], line.freedoms[count] = law.spreads[block, i, stop - 1], law.freedoms[block, draw]
        if count and means[count] == means[count - 1] and spreads[count] == spreads[count - 1]:
            weights[count - 1] += weights[count]
        else:
            count += weights[count] > SLIGHT
    line.counts[0] = count
    for stop in joint.ends:
        for term in range(start, stop - 1):
            weights[count], means[count], spreads[count] = (
                law.weights[term],
                law.means[block, i, term],
                law.spreads[block, i, term],
            )
            count += law.weights[term] > SLIGHT
        start = stop
    line.counts[1] = count
    for term in range(count):
        total += weights[term]
    for term in range(count):
        weights[term], line.sharpnesses[term] = weights[term] / total, 1 / spreads[term]


@lean
def quantile(line: Line, share: float, score: float) -> float:
    """By Newton's method within a bracket. It starts from `score`, the normal quantile of this share."""
    mean, variance, low, high = 0.0, 0.0, -math.inf, math.inf
    for term in range(line.counts[1]):
        mean += line.weights[term] * line.means[term]
    for term in range(line.counts[1]):
        variance += line.weights[term] * ((line.means[term] - mean) ** 2 + 1 / line.sharpnesses[term] ** 2)
    reach = math.sqrt(variance)
    point = mean + score * reach
    for _ in range(MOST_STEPS):
        below, density = _chance_and_density(line, point)
        low, high = (low, point) if below > share else (point, high)
        step = (share - below) / density
        error = abs(below - share) / min(share, 1 - share)
        if abs(step) <= reach and low <= point + step <= high:
            point += step
            if error <= TOLERANCE and abs(step) <= reach / 20:
                break
        elif error <= TOLERANCE**3:  # in a gap between two groups
            break
        elif high - low < math.inf:
            point = (low + high) / 2
        else:
            point, reach = point + math.copysign(reach, step), 2 * reach
    return point


@inlined
def _chance_and_density(line: Line, point: float) -> tuple[float, float]:
    """The chance of a lower point, and the density here."""
    scores, slopes, count = line.spare[0], line.spare[1], line.counts[1]
    for term in range(count):
        scores[term], slopes[term] = (
            (point - line.means[term]) * line.sharpnesses[term],
            line.sharpnesses[term],
        )
    for term in range(line.counts[0]):
        scores[term], slope = _normal_score(scores[term], line.freedoms[term])
        slopes[term] *= slope
    for term in range(count):
        scores[term], density = _normal_chance_and_density(scores[term])
        slopes[term] *= density
    below, density = 0.0, 1e-300
    for term in range(count):
        below += line.weights[term] * scores[term]
        density += line.weights[term] * slopes[term]
    return below, density


@inlined
def _normal_chance_and_density(z: float) -> tuple[float, float]:
    """Within 1e-7, by Abramowitz and Stegun's 26.2.17. Unlike exp and erfc, it can be vectorised."""
    size = abs(z) if abs(z) < 9 else 9.0
    x, t = -size * size / 256, 1 / (1 + 0.2316419 * size)
    root = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    density = root**128 * (1 / ROOT_TWO_PI)
    tail = (
        density
        * t
        * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    )
    return 1 - tail if z > 0 else tail, density


@inlined
def _normal_score(score: float, freedom: float) -> tuple[float, float]:
    """The normal score as rare as this one of Student's, and its slope. Hill (1970), to its second term."""
    df, size = max(freedom, 1.0) - 0.5, max(abs(score), 1e-100)
    squared, correction = df * math.log1p(size**2 / (df + 0.5)), 1 / (48 * df**2)
    root = math.sqrt(squared)
    slope = (1 + 3 * correction * (squared + 1)) * df * size / (df + 0.5 + size**2) / root
    return math.copysign(root * (1 + correction * (squared + 3)), score), slope


@lean
def tail_probability(joint: Joint, law: Conditional, block: int, i: int, point: float, width: float) -> float:
    """The chance of a value at which its own term is lower than the highest term is at this interval.

    So a value in the gap between two groups is odd too. For one term this is the two-sided tail, and where
    terms overlap it errs upwards. It is taken within each posterior draw, and averaged.
    """
    total, start, log_peaks = 0.0, 0, law.spare[0]
    for draw, stop in enumerate(joint.ends):
        height = -math.inf
        for term in range(start, stop):
            if law.weights[term] > 0:
                spread = law.spreads[block, i, term]
                z = max(abs(point - law.means[block, i, term]) - width / 2, 0.0) / spread
                z = _normal_score(z, law.freedoms[block, draw])[0] if term == stop - 1 else z
                log_peaks[term] = math.log(law.weights[term] / spread)
                height = max(height, log_peaks[term] - z * z / 2)
        for term in range(start, stop):
            if law.weights[term] > 0:
                total += law.weights[term] * math.erfc(math.sqrt(max(log_peaks[term] - height, 0.0)))
        start = stop
    return min(total, 1.0)


@lean
def level_chances(
    joint: Joint, known: Known, row: int, law: Conditional, factor: int, chances: Matrix
) -> None:
    """Write the chances of a hidden factor's levels, in a row of zeros."""
    levels, total = range(joint.starts[factor], joint.starts[factor + 1]), 0.0
    for term, weight in enumerate(law.weights):
        if weight > SLIGHT:
            part = weight / level_weights(joint, known, row, law, factor, term, law.by_level)
            total += weight
            for level in levels:
                chances[row, level] += part * law.by_level[level]
    for level in levels:
        chances[row, level] /= total
