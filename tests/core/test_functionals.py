"""Each statistic against plain Dirichlet weights on every observation."""

import numpy as np
import pytest

from stickbreaker.core.composite import Categorical, Component, mix
from stickbreaker.core.distributions import Unseen
from stickbreaker.core.families import Normal, Poisson, StudentT
from stickbreaker.core.functionals import pooling
from stickbreaker.core.functionals.estimate import Simulator
from stickbreaker.core.functionals.exact import observe
from stickbreaker.core.functionals.statistics import parse_statistic
from stickbreaker.core.values import tally
from stickbreaker.core.work import Work
from tests.laws import assert_mean, assert_same_law

NAMES = ["mean", "std", "median", "p95", "above:1.5"]
_rng = np.random.default_rng(11)
DATA = {
    "heavy tail": (_rng.pareto(1.1, 1500), None),
    "one outlier": (np.append(_rng.lognormal(size=1000), 1e6), None),
    "revenue": (_rng.lognormal(3, 1.5, 4000) * (_rng.random(4000) < 0.05), None),
    "counts": (_rng.normal(1, 1, 300), _rng.geometric(0.3, 300).astype(float)),
    "largest exact": (_rng.exponential(size=pooling.EXACT_UP_TO), None),
    "smallest pooled": (_rng.exponential(size=pooling.EXACT_UP_TO + 1), None),
    "two modes": (np.append(_rng.normal(0, 0.01, 400), _rng.normal(2, 0.01, 400)), None),
}


def by_weights(values, weights):
    """Every statistic for rows of weights; `values` has a row each, or one for all, and is sorted."""
    values = np.broadcast_to(values, weights.shape)
    mean, cumulative = (weights * values).sum(axis=1), weights.cumsum(axis=1)
    return {
        "mean": mean,
        "std": np.sqrt((weights * (values - mean[:, None]) ** 2).sum(axis=1)),
        "median": values[np.arange(len(values)), (cumulative < 0.5).sum(axis=1)],
        "p95": values[np.arange(len(values)), (cumulative < 0.95).sum(axis=1)],
        "above:1.5": (weights * (values > 1.5)).sum(axis=1),
    }


def estimate(sample, name, simulations=20_000, threads=1):
    return Work(threads).run(sample.estimate, parse_statistic(name), 0.95, Simulator(1, 0, simulations))


def assert_agrees(sample, plain):
    for name in NAMES:
        found = estimate(sample, name)
        assert_same_law(found.simulations, plain[name])
        assert np.mean(plain[name] < found.summary.lower) < 0.035 > np.mean(plain[name] > found.summary.upper)
        assert (
            np.mean(plain[name] <= found.summary.lower) > 0.015 < np.mean(plain[name] >= found.summary.upper)
        )
    if (summary := estimate(sample, "mean").summary).std is not None:
        assert_mean(plain["mean"], summary.mean)
        assert_mean((plain["mean"] - summary.mean) ** 2, summary.std**2)


@pytest.mark.parametrize("case", DATA)
def test_the_bootstrap_agrees_with_plain_weights(case):
    data = tally(*DATA[case])
    plain = by_weights(data.values, np.random.default_rng(0).dirichlet(data.counts, 6000))
    assert_agrees(observe(0, Unseen(), data), plain)


def test_the_comparison_notices_a_wrong_concentration():
    data = tally(*DATA["counts"])
    plain = by_weights(data.values, np.random.default_rng(0).dirichlet(1.6 * data.counts, 6000))
    for name in NAMES:
        with pytest.raises(AssertionError):
            assert_same_law(estimate(observe(0, Unseen(), data), name).simulations, plain[name])


def test_pooling_takes_over_where_it_says():
    for case, is_pooled in (("largest exact", False), ("smallest pooled", True)):
        data = tally(*DATA[case])
        assert (observe(0, Unseen(), data).variates(parse_statistic("mean")) < len(data.values)) == is_pooled


def test_an_offset_changes_nothing_else():
    values = np.round(DATA["heavy tail"][0] * 1024) / 1024
    near, far = (observe(0, Unseen(), tally(values + offset)) for offset in (0, 1e9))
    for name in NAMES[:4]:
        shift = 0 if name == "std" else 1e9
        np.testing.assert_allclose(
            estimate(far, name).simulations - shift, estimate(near, name).simulations, atol=1e-6
        )


@pytest.mark.parametrize(
    ("alpha", "n", "base"),
    [
        (3.0, 8, Normal(2, 3)),
        (0.7, 0, Normal(1, 1)),
        (20.0, 200, StudentT(1.5)),
        (5.0, 6, mix([Component(1, Poisson(2.0)), Component(1, Categorical(np.array([-1.0]), np.ones(1)))])),
    ],
)
def test_a_base_agrees_with_the_textbook_construction(alpha, n, base):
    rng, size, breaks = np.random.default_rng(2), 5000, int(20 * alpha + 30)
    observations = np.random.default_rng(3).normal(1, 1, n)
    shares = rng.dirichlet([alpha, *[1] * n], size)
    sticks = rng.beta(1, alpha, (size, breaks))
    sticks[:, -1] = 1
    sticks[:, 1:] *= np.cumprod(1 - sticks, axis=1)[:, :-1]
    atoms = np.hstack(
        [base.sample(rng, size * breaks).reshape(size, breaks), np.tile(observations, (size, 1))]
    )
    weights, order = np.hstack([sticks * shares[:, :1], shares[:, 1:]]), atoms.argsort(axis=1)
    plain = by_weights(np.take_along_axis(atoms, order, 1), np.take_along_axis(weights, order, 1))
    assert_agrees(observe(alpha, base, tally(observations)), plain)


def test_threads_change_nothing():
    sample = observe(50.0, Normal(), tally(*DATA["counts"]))
    assert (estimate(sample, "std", 5000).simulations == estimate(sample, "std", 5000, 3).simulations).all()
