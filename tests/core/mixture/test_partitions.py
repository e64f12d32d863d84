"""Each move leaves the exact posterior over partitions unchanged: six rows, all 203 partitions."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Cells, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from tests.laws import assert_follows, partition_law

POINTS = np.array([[-1.2, -0.7], [-0.8, -1.1], [0.1, 0.3], [0.5, -0.2], [1.4, 1.0], [1.1, 1.9]])
MEAN, MEAN_PRECISION, DF, SCALE = np.array([0.2, -0.1]), 0.4, 3.5, np.array([[1.0, 0.4], [0.4, 1.5]])
# Cells about as wide as the components, so that a first-order account of them is far out.
VARIANCES = np.array([[3.0, 0.0], [0.1, 2.0], [0.0, 0.0], [4.0, 5.0], [0.3, 0.2], [1.5, 0.1]])
FACTORS = [  # each row's level, the levels' shares, and the strength
    (["a", "a", None, "b", "c", "b"], {"a": 0.5, "b": 0.3, "c": 0.15, "unseen": 0.05}, 1.3),
    (["x", "y", "x", "x", None, "y"], {"x": 0.7, "y": 0.3}, 0.6),
]
MOVES = {
    "collapsed": Moves(collapsed=True),
    "conditional": Moves(conditional=True),
    "split-merge": Moves(split_merges=8),
    "together": Moves(split_merges=2, collapsed=True, conditional=True),
}


def evidence(points, variances, mean, scale):
    """By the chain rule, with the textbook update after each point.

    Widths multiply the likelihood by exp(-trace(V P) / 2), where V sums the cells' variances. Its mean over
    the precision P that the points leave is the Laplace transform of a Wishart law.
    """
    precision, df, density = MEAN_PRECISION, DF, 1.0
    for point in points:
        freedom = df - len(mean) + 1
        density *= stats.multivariate_t(mean, scale * (1 + 1 / precision) / freedom, freedom).pdf(point)
        scale = scale + precision / (precision + 1) * np.outer(point - mean, point - mean)
        mean, precision, df = (precision * mean + point) / (precision + 1), precision + 1, df + 1
    widening = np.linalg.solve(scale, np.diag(variances.sum(axis=0)))
    return density * np.linalg.det(np.eye(len(mean)) + widening) ** (-df / 2)


def urn_evidence(levels, shares, strength):
    """Polya's urn."""
    levels = [level for level in levels if level is not None]
    return math.prod(
        (levels[:place].count(level) + strength * shares[level]) / (place + strength)
        for place, level in enumerate(levels)
    )


@cache
def evidence_of(rows, covariance, widths, factors):
    points, variances = POINTS[list(rows)], widths * VARIANCES[list(rows)]
    numbers = math.prod(
        evidence(points[:, block], variances[:, block], MEAN[block], SCALE[block][:, block])
        for block in {"full": [[0, 1]], "diagonal": [[0], [1]], None: []}[covariance]
    )
    return numbers * math.prod(
        urn_evidence([levels[row] for row in rows], shares, factors * strength)
        for levels, shares, strength in (FACTORS if factors else [])
    )


def posterior(alpha, discount, covariance="full", widths=0, factors=0):
    """`widths` multiplies the cells' variances, and `factors` the strengths. 0 leaves either out."""
    law = partition_law(len(POINTS), alpha, discount)
    for labels in law:
        for part in set(labels):
            rows = tuple(np.flatnonzero(np.equal(labels, part)))
            law[labels] *= evidence_of(rows, covariance, widths, factors)
    total = sum(law.values())
    return {labels: weight / total for labels, weight in law.items()}


def cells_and_base(covariance, widths, factors):
    scale = {"full": SCALE[None], "diagonal": np.diag(SCALE).reshape(2, 1, 1), None: np.zeros((0, 1, 1))}
    shape = scale[covariance].shape[:2]
    points, variances, (mean,) = (
        part[:, : math.prod(shape)].reshape(len(part), *shape).copy()
        for part in (POINTS, VARIANCES, MEAN[None])
    )
    base = Base(mean, MEAN_PRECISION, DF, scale[covariance].copy())
    codes = np.zeros((len(POINTS), 0), np.int16)
    for levels, shares, strength in FACTORS if factors else []:
        numbers = {None: 0} | {level: number for number, level in enumerate(shares, len(base.shares))}
        codes = np.column_stack([codes, np.array([numbers[level] for level in levels], np.int16)])
        base = base._replace(
            shares=np.append(base.shares, list(shares.values())),
            starts=np.append(base.starts, len(base.shares) + len(shares)),
            strengths=np.append(base.strengths, strength),
        )
    return Cells(points, variances if widths else variances[:0], codes), base


def sampled_partitions(moves, alpha, discount, covariance="full", widths=False, factors=False):
    process, (cells, base) = Process(alpha, discount), cells_and_base(covariance, widths, factors)
    state = new_state(cells, len(base.shares))
    state.rows.assignments[:] = FIRST
    moves = moves._replace(rebuild=True, draw_components=True, stop=len(POINTS))
    rng, thinning, found = np.random.default_rng(1), np.zeros((12, 3)), []
    for _ in range(5000):
        sweep(rng, state, process, base, moves, thinning)
        numbers = {}
        found.append(
            tuple(numbers.setdefault(slot, len(numbers)) for slot in state.rows.assignments.tolist())
        )
    return found


def assert_tells_apart(found, right, *wrongs):
    assert_follows(found, right)
    for wrong in wrongs:
        with pytest.raises(AssertionError):
            assert_follows(found, wrong)


@pytest.mark.parametrize(("alpha", "discount"), [(1.5, 0.0), (-0.1, 0.5)])
@pytest.mark.parametrize("name", MOVES)
def test_partitions_follow_the_enumerated_posterior(name, alpha, discount):
    found = sampled_partitions(MOVES[name], alpha, discount)
    assert_follows(found, posterior(alpha, discount))
    with pytest.raises(AssertionError):
        assert_follows(found, posterior(alpha, discount + 0.1))


@pytest.mark.parametrize("name", MOVES)
def test_so_they_do_with_diagonal_covariance(name):
    found = sampled_partitions(MOVES[name], 1.0, 0.2, "diagonal")
    assert_follows(found, posterior(1.0, 0.2, "diagonal"))
    with pytest.raises(AssertionError):
        assert_follows(found, posterior(1.0, 0.2))


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("name", MOVES)
def test_so_they_do_when_cells_have_widths(name, covariance):
    found = sampled_partitions(MOVES[name], 1.0, 0.2, covariance, widths=True)
    assert_tells_apart(found, *(posterior(1.0, 0.2, covariance, widths) for widths in (1, 0, 0.6)))


@pytest.mark.parametrize("covariance", ["full", None])
@pytest.mark.parametrize("name", MOVES)
def test_so_they_do_with_factors_beside_numbers_or_alone(name, covariance):
    found = sampled_partitions(MOVES[name], 1.0, 0.2, covariance, factors=True)
    assert_tells_apart(found, *(posterior(1.0, 0.2, covariance, 0, factors) for factors in (1, 0, 1.6)))


@pytest.mark.parametrize("covariance", ["full", "diagonal", None])
@pytest.mark.parametrize("name", MOVES)
def test_so_they_do_with_widths_and_factors(name, covariance):
    """A learned fit passes an array of variances even if it has no numbers."""
    found = sampled_partitions(MOVES[name], 1.0, 0.2, covariance, widths=True, factors=True)
    cases = [(1, 1), (1, 0), (0, 1)] if covariance else [(1, 1), (1, 0)]
    assert_tells_apart(found, *(posterior(1.0, 0.2, covariance, *case) for case in cases))
