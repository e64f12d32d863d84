"""Which cell makes a row odd: the one furthest from what the rest of the row foretells in its cluster."""

from typing import NamedTuple

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.linear import add_product, upper_cholesky
from stickbreaker.core.mixture.model.fitted import Model
from stickbreaker.core.mixture.queries.scoring import patterns
from stickbreaker.core.work import Operation

FAR = 1e100  # spreads, beyond which products would overflow


class Reasons(NamedTuple):
    """For each row: its oddest column, and the value that the other cells would have put there."""

    columns: Ints
    expected: Floats


def reasons(model: Model, data: Matrix, probabilities: Matrix) -> Reasons:
    """Under a Gaussian with precision P, cell j is (P (x - mean))_j / P_jj above its conditional mean."""
    found = Reasons(np.zeros(len(data), np.int64), np.full(len(data), np.nan))
    spread, likeliest = model.units.spread, probabilities.argmax(axis=1)
    likeliest[probabilities.max(axis=1) == 0] = 0  # too far out to be nearer one cluster than another
    for number in np.unique(likeliest).tolist():
        cluster, members = model.cluster(number, 0), np.flatnonzero(likeliest == number)
        for present, some in patterns(data[members]):
            if not len(columns := np.flatnonzero(present)):
                continue
            work.count(Operation.ARITHMETIC, len(columns) ** 2 * (len(columns) + len(some)))
            rows, scales = members[some], spread[columns]
            precision = _inverse(cluster.covariance[np.ix_(columns, columns)] / scales / scales[:, None])
            with np.errstate(over="ignore"):
                offsets = ((data[np.ix_(rows, columns)] - cluster.mean[columns]) / scales).clip(-FAR, FAR)
            add_product(offsets, precision, pulls := np.zeros_like(offsets))
            diagonal = np.maximum(precision.diagonal(), 1e-300)
            oddest = (abs(pulls) / np.sqrt(diagonal)).argmax(axis=1)
            offsets[np.arange(len(rows)), oddest] = 0
            shifts = -(offsets * precision[oddest]).sum(axis=1) / diagonal[oddest]
            found.columns[rows] = columns[oddest]
            found.expected[rows] = cluster.mean[columns][oddest] + shifts * scales[oddest]
    return found


def _inverse(covariance: Matrix) -> Matrix:
    """By back-substitution in its Cholesky factor."""
    factor, root = upper_cholesky(np.ascontiguousarray(covariance)), np.eye(len(covariance))
    for row in reversed(range(len(factor))):
        add_product(-factor[row : row + 1, row + 1 :].copy(), root[row + 1 :], root[row : row + 1])
        root[row] /= factor[row, row] or np.inf
    inverse = np.zeros_like(root)
    add_product(root, np.ascontiguousarray(root.T), inverse)
    return inverse
