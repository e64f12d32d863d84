"""Each move leaves the exact posterior over partitions unchanged: six points, all 203 partitions."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.state import FIRST, Base, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from tests.laws import assert_follows, partition_law

POINTS = np.array([[-1.2, -0.7], [-0.8, -1.1], [0.1, 0.3], [0.5, -0.2], [1.4, 1.0], [1.1, 1.9]])
MEAN, MEAN_PRECISION, DF, SCALE = np.array([0.2, -0.1]), 0.4, 3.5, np.array([[1.0, 0.4], [0.4, 1.5]])
MOVES = {
    "collapsed": Moves(collapsed=True),
    "conditional": Moves(conditional=True),
    "split-merge": Moves(split_merges=8),
    "together": Moves(split_merges=2, collapsed=True, conditional=True),
}


def evidence(points, mean, scale):
    """By the chain rule, with the textbook update after each point."""
    precision, df, density = MEAN_PRECISION, DF, 1.0
    for point in points:
        freedom = df - len(mean) + 1
        density *= stats.multivariate_t(mean, scale * (1 + 1 / precision) / freedom, freedom).pdf(point)
        scale = scale + precision / (precision + 1) * np.outer(point - mean, point - mean)
        mean, precision, df = (precision * mean + point) / (precision + 1), precision + 1, df + 1
    return density


@cache
def evidence_of(rows, diagonal):
    points = POINTS[list(rows)]
    if diagonal:
        return math.prod(evidence(points[:, [j]], MEAN[[j]], SCALE[[j]][:, [j]]) for j in range(2))
    return evidence(points, MEAN, SCALE)


def posterior(alpha, discount, diagonal=False):
    law = partition_law(len(POINTS), alpha, discount)
    for labels in law:
        for part in set(labels):
            law[labels] *= evidence_of(tuple(np.flatnonzero(np.equal(labels, part))), diagonal)
    total = sum(law.values())
    return {labels: weight / total for labels, weight in law.items()}


def sampled_partitions(moves, alpha, discount, diagonal=False):
    shape = (2, 1) if diagonal else (1, 2)
    scale = np.diag(SCALE).reshape(2, 1, 1).copy() if diagonal else SCALE[None]
    process, base = Process(alpha, discount), Base(MEAN.reshape(shape), MEAN_PRECISION, DF, scale)
    state = new_state(POINTS.reshape(-1, *shape))
    state.rows.assignments[:] = FIRST
    moves = moves._replace(rebuild=True, draw_gaussians=True, stop=len(POINTS))
    rng, thinning, found = np.random.default_rng(1), np.zeros((12, 3)), []
    for _ in range(5000):
        sweep(rng, state, process, base, moves, thinning)
        numbers = {}
        found.append(
            tuple(numbers.setdefault(slot, len(numbers)) for slot in state.rows.assignments.tolist())
        )
    return found


@pytest.mark.parametrize(("alpha", "discount"), [(1.5, 0.0), (-0.1, 0.5)])
@pytest.mark.parametrize("name", MOVES)
def test_partitions_follow_the_enumerated_posterior(name, alpha, discount):
    found = sampled_partitions(MOVES[name], alpha, discount)
    assert_follows(found, posterior(alpha, discount))
    with pytest.raises(AssertionError):
        assert_follows(found, posterior(alpha, discount + 0.1))


@pytest.mark.parametrize("name", MOVES)
def test_so_they_do_with_diagonal_covariance(name):
    found = sampled_partitions(MOVES[name], 1.0, 0.2, diagonal=True)
    assert_follows(found, posterior(1.0, 0.2, diagonal=True))
    with pytest.raises(AssertionError):
        assert_follows(found, posterior(1.0, 0.2))
