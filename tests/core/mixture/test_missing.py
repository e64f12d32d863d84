"""The step for missing cells alone, against the conditional law of a two-component mixture."""

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Cells, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from tests.laws import assert_distributed

MEANS = np.array([[0.0, 0.0, 0.0], [3.0, 1.0, -1.0]])
COVARIANCES = np.array([[[1, 0.6, 0.3], [0.6, 1, -0.2], [0.3, -0.2, 2]], [[4, -1, 1], [-1, 2, 0], [1, 0, 1]]])
SIZES, DISCOUNT, SEEN = np.array([3, 1]), 0.5, 0.9
SHARES = np.array([[1, 0.2, 0.8], [1, 0.7, 0.3]])  # of a missing cell and two levels, in each component


def law_of(column, discount, variance=0.0, level=0):
    """The CDF of one missing cell, when only the middle cell is seen."""
    slopes = COVARIANCES[:, column, 1] / COVARIANCES[:, 1, 1]
    centres = MEANS[:, column] + slopes * (SEEN - MEANS[:, 1])
    spreads = np.sqrt(COVARIANCES[:, column, column] - slopes * COVARIANCES[:, column, 1])
    weights = (SIZES - discount) * stats.norm.pdf(SEEN, MEANS[:, 1], np.sqrt(COVARIANCES[:, 1, 1]))
    weights *= np.exp(-variance * np.linalg.inv(COVARIANCES)[:, 1, 1] / 2) * SHARES[:, level]
    return lambda x: stats.norm.cdf(x[:, None], centres, spreads) @ weights / weights.sum()


def imputations(variances, codes):
    """Of the first row's cells."""
    points = np.array([[np.nan, SEEN, np.nan], *np.zeros((4, 3))]).reshape(5, 1, 3)
    state = new_state(Cells(points, variances, codes), n_levels=3)
    state.rows.assignments[:] = FIRST + np.array([0, 0, 0, 0, 1])
    slots, whiteners = slice(FIRST, FIRST + 2), np.linalg.inv(np.linalg.cholesky(COVARIANCES))
    state.posteriors.sizes[slots] = 4, 1
    state.components.means[slots, 0], state.components.whiteners[slots, 0] = MEANS, np.tril(whiteners)
    state.components.log_determinants[slots] = np.linalg.slogdet(whiteners)[1]
    state.components.precisions[slots, 0] = np.linalg.inv(COVARIANCES)
    state.components.log_shares[slots] = np.log(SHARES)
    process = Process(-2 * DISCOUNT, DISCOUNT)  # no third component
    base = Base(np.zeros((1, 3)), 1.0, 5.0, np.eye(3)[None])
    rng, rows = np.random.default_rng(3), []
    for _ in range(4000):
        sweep(rng, state, process, base, Moves(impute=True, stop=5), np.zeros((30, 3)))
        rows.append(state.rows.values[0, 0].copy())
    return np.transpose(rows)


def test_a_missing_cell_follows_its_conditional_law():
    first, middle, last = imputations(np.zeros((0, 1, 3)), np.zeros((5, 0), np.int16))
    assert (middle == SEEN).all()
    assert_distributed(first, law_of(0, DISCOUNT))
    assert_distributed(last, law_of(2, DISCOUNT))
    with pytest.raises(AssertionError):
        assert_distributed(first, law_of(0, 0.0))


def test_the_width_and_the_level_of_the_other_cells_have_their_say():
    variances = np.zeros((5, 1, 3))
    variances[0, 0, 1] = 1.2
    first, middle, last = imputations(variances, np.ones((5, 1), np.int16))
    assert (middle == SEEN).all()
    assert_distributed(first, law_of(0, DISCOUNT, variance=1.2, level=1))
    assert_distributed(last, law_of(2, DISCOUNT, variance=1.2, level=1))
    for wrong in ({"variance": 1.2}, {"level": 1}):
        with pytest.raises(AssertionError):
            assert_distributed(first, law_of(0, DISCOUNT, **wrong))
