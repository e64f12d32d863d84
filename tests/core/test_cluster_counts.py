"""The law of new tables, against enumeration and against arithmetic with 250 digits."""

from collections import Counter
from itertools import product

import mpmath
import numpy as np
import pytest
from scipy import optimize

from stickbreaker.core import count_laws
from stickbreaker.core.abundances import abundances_of, maximum_likelihood
from stickbreaker.core.cluster_counts import mean_new, room_after, variance_new
from stickbreaker.core.novelty import pitman_yor
from stickbreaker.core.restaurant import Restaurant
from stickbreaker.core.streams import stream
from tests.laws import partition_law, partition_probability


@pytest.mark.parametrize(("alpha", "discount"), [(1.5, 0.0), (1.5, 0.4), (-0.3, 0.6)])
def test_the_exact_law_sums_the_partitions(alpha, discount):
    expected = Counter()
    for labels, probability in partition_law(7, alpha, discount).items():
        expected[max(labels)] += probability
    law = count_laws.exact_law(room_after(1, 1, alpha, discount), 6)
    assert dict(zip(law.support.tolist(), law.probabilities, strict=True)) == pytest.approx(
        expected, rel=1e-12
    )


@pytest.mark.parametrize("m", [1, 7, 80, 81, 5000, 10**12])
def test_moments_keep_their_digits(m):
    for alpha, discount in product([1e-9, 0.7, 300, 1e15], [0, 1e-9, 0.5, 0.999999]):
        room = room_after(1, 1, alpha, discount)
        with mpmath.workdps(250):
            d = mpmath.mpf(discount) or mpmath.mpf("1e-60")
            shape, total = (alpha + d) / d, alpha + mpmath.mpf(1)
            first, second = (mpmath.rf(total + r * d, m) / mpmath.rf(total, m) for r in (1, 2))
            mean, variance = (
                shape * (first - 1),
                shape * (shape + 1) * second - shape * first * (shape * first + 1),
            )
        assert mean_new(room, float(m)) == pytest.approx(float(mean), rel=1e-12, abs=0)
        assert variance_new(room, float(m)) == pytest.approx(float(variance), rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("n", "kinds", "alpha", "discount"),
    [
        (1, 1, 2, 0),
        (1, 1, 0, 0.5),
        (1, 1, 1, 0.9),
        (1, 1, 1e7, 0),
        (1000, 3, 0.1, 0.3),
        (2586, 1825, 741, 0.612),
    ],
)
def test_the_approximate_law_is_close_to_the_exact_one(n, kinds, alpha, discount):
    room, m = room_after(n, kinds, alpha, discount), 30_000
    exact, cdf = (
        count_laws.exact_law(room, m),
        count_laws.approximate_cdf([room], np.ones(1), m),
    )
    for end in (*exact.interval(0.95), *exact.interval(0.5)):
        assert cdf(end) == pytest.approx(exact.probabilities[exact.support <= end].sum(), abs=0.001)


def test_the_likelihood_is_the_partitions_probability():
    for alpha, discount in [(1.0, 0.0), (2.5, 0.3), (-0.2, 0.7), (1e12, 0.5)]:
        expected = partition_probability((0, 0, 1, 0, 0, 1, 2), alpha, discount)
        found = abundances_of(np.array([4.0, 2.0, 1.0])).log_likelihood(alpha, discount)
        assert found == pytest.approx(np.log(expected), rel=1e-9)


@pytest.mark.parametrize(("alpha", "discount"), [(None, None), (3.0, None), (None, 0.2), (-0.1, None)])
def test_the_fit_is_the_maximum(alpha, discount):
    data = abundances_of(Restaurant(3000, 10.0, 0.4).sample(stream(1), 1)["sizes"][0].astype(float))
    fitted = maximum_likelihood(data, alpha, discount)

    def loss(point):
        return -data.log_likelihood(alpha or point[0], discount or point[1])

    best = optimize.minimize(loss, [5, 0.5], method="Nelder-Mead", bounds=[(0.01, 100), (0.11, 0.99)])
    assert data.log_likelihood(*fitted) >= -best.fun - 1e-8


def test_intervals_with_fitted_parameters_cover_the_truth():
    """Against the same forecasts with the fitted values taken as known, which cover too seldom."""
    honest, naive, rng = [], [], stream(7)
    for _ in range(400):
        alpha, discount = 10 ** rng.uniform(1, 2.5), rng.uniform(0.1, 0.8)
        tables = Restaurant(10_000, alpha, discount).sample(rng, 1)["assignments"][0]
        data, truth = (
            abundances_of(np.bincount(tables[:1000]).astype(float)),
            tables.max() - tables[:1000].max(),
        )
        fitted = pitman_yor.learn(data, None, None)
        known = pitman_yor.learn(data, fitted.alpha, fitted.discount)
        for hits, discovery in ((honest, fitted), (naive, known)):
            forecast = discovery.forecast(9000, 0.95)
            hits.append(forecast.lower <= truth <= forecast.upper)
    assert 0.93 <= np.mean(honest) <= 0.97
    assert np.mean(naive) < 0.85
