"""A chain's draw from weighted rows, against the conjugate posterior of a fixed partition."""

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.mixture.sampler.chain import Chain
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.schedule import Shape
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Cells
from stickbreaker.core.mixture.sampler.sweep import Moves
from stickbreaker.core.work import Work
from tests.laws import assert_distributed

POINTS, VARIANCES = np.array([-1.0, 0.2, 1.5, 0.7, 4.0, 5.0]), np.array([0.0, 0.5, 2.0, 0.1, 1.0, 0.0])
LEVELS, SEATS = np.array([1, 2, 2, 0, 1, 2], np.int16), np.array([0, 0, 0, 0, 1, 1])
WEIGHTS = np.array([0.1, 0.3, 1.5, 0.5, 3.0, 0.6])
ALPHA, DISCOUNT, MEAN, MEAN_PRECISION, DF, SCALE = 0.8, 0.25, 0.5, 0.4, 3.0, 1.2
SHARES, STRENGTH = np.array([1, 0.3, 0.7]), 1.5


def posterior(weights, seat):
    """The laws of a component's weight, mean and precision, and the expected share of the first level."""
    own = seat == SEATS
    size, points, inner = own.sum(), POINTS[own], weights[own] / weights[own].mean()
    shapes = [(np.sum(each == SEATS) - DISCOUNT) * weights[each == SEATS].mean() for each in (0, 1)]
    centre, precision, df = inner @ points / size, MEAN_PRECISION + size, DF + size
    scale = SCALE + inner @ ((points - centre) ** 2 + VARIANCES[own])
    scale += MEAN_PRECISION * size / precision * (centre - MEAN) ** 2
    laws = (
        stats.beta(shapes[seat], shapes[1 - seat] + ALPHA + 2 * DISCOUNT),
        stats.t(df, (MEAN_PRECISION * MEAN + size * centre) / precision, np.sqrt(scale / precision / df)),
        stats.gamma(df / 2, scale=2 / scale),
    )
    return laws, (inner @ (LEVELS[own] == 1) + STRENGTH * SHARES[1]) / (inner @ (LEVELS[own] > 0) + STRENGTH)


def test_a_draw_follows_the_weighted_posterior():
    cells = Cells(POINTS.reshape(6, 1, 1), VARIANCES.reshape(6, 1, 1), LEVELS.reshape(6, 1))
    gaussian = np.full((1, 1), MEAN), MEAN_PRECISION, DF, np.full((1, 1, 1), SCALE)
    base = Base(*gaussian, SHARES, np.array([1, 3]), np.array([STRENGTH]))
    process, shape = Process(ALPHA, DISCOUNT), Shape(6, 1, 1, factors=1, levels=2)
    chain = Chain(np.random.default_rng(4), cells, WEIGHTS, process, base, Moves(), shape)
    chain.state.rows.assignments[:] = FIRST + SEATS
    chain.state.posteriors.sizes[FIRST : FIRST + 2] = np.bincount(SEATS)
    draws = Work().run(lambda: [chain.draw() for _ in range(4000)])

    assert not len(chain.state.rows.weights), "later sweeps must not see the weights"
    for seat in (0, 1):
        found = np.transpose(
            [
                (each.weights[seat], each.means[seat].item(), each.whiteners[seat].item() ** 2)
                for each in draws
            ]
        )
        (laws, share), (unweighted, _) = posterior(WEIGHTS, seat), posterior(np.ones(6), seat)
        assert draws[-1].shares[seat] == pytest.approx([1, share, 1 - share])
        for values, right, wrong in zip(found, laws, unweighted, strict=True):
            assert_distributed(values, right.cdf)
            with pytest.raises(AssertionError):
                assert_distributed(values, wrong.cdf)
