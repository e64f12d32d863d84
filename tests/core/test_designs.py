"""Units, pairs, weights, ratios and the default prior, against plain Dirichlet weights on every unit."""

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.functionals.analysis import analyse
from stickbreaker.core.functionals.buckets import Buckets
from stickbreaker.core.functionals.estimate import Simulator
from stickbreaker.core.functionals.samples import Rows
from stickbreaker.core.functionals.statistics import parse_statistic
from stickbreaker.core.work import Work
from tests.laws import assert_distributed, assert_same_law

SIZE = 8000


def simulations(name, *samples, alpha=0.0, threads=1, size=SIZE):
    analysis = analyse(
        {str(k): each for k, each in enumerate(samples)}, alpha, None, None, 0.95, per_unit=False
    )
    found = Work(threads).run(analysis.estimates, parse_statistic(name), Simulator(1, 0, size))
    return [estimate.simulations for estimate in found]


def by_weights(name, rows, unit_weights):
    weights = unit_weights[:, rows.units.astype(int)] * (1 if rows.weights is None else rows.weights)
    values = rows.values > 2 if name == "above:2" else rows.values
    mean = (
        weights @ values / (weights.sum(axis=1) if rows.denominators is None else weights @ rows.denominators)
    )
    return np.sqrt(weights @ values**2 / weights.sum(axis=1) - mean**2) if name == "std" else mean


def rows_of(rng, n_units, first=0, **extras):
    units = first + np.repeat(np.arange(n_units), rng.geometric(0.4, n_units))
    values = np.random.default_rng(0).lognormal(size=2000)[units] + 0.3 * rng.lognormal(size=len(units))
    return Rows(values, units=units * 1.0, **{name: rng.lognormal(size=len(units)) for name in extras})


@pytest.mark.parametrize("n_units", [6, 128, 129, 700])
@pytest.mark.parametrize(
    ("name", "extras"),
    [("mean", []), ("mean", ["weights", "denominators"]), ("std", ["weights"]), ("above:2", ["weights"])],
)
def test_a_units_rows_share_one_weight(n_units, name, extras):
    rng = np.random.default_rng(n_units)
    rows = rows_of(rng, n_units, **dict.fromkeys(extras))
    (found,) = simulations(name, rows)
    assert_same_law(found, by_weights(name, rows, rng.exponential(size=(SIZE, n_units))))
    with pytest.raises(AssertionError):
        assert_same_law(found, by_weights(name, rows, rng.gamma(1.7, size=(SIZE, n_units))))


def test_a_giant_unit_keeps_its_exact_weight():
    rng = np.random.default_rng(1)
    rows = Rows(
        np.append(rng.normal(size=400), 0), units=np.arange(401.0), weights=np.append(np.ones(400), 2000)
    )
    assert_same_law(*simulations("mean", rows), by_weights("mean", rows, rng.exponential(size=(SIZE, 401))))


@pytest.mark.parametrize("n_units", [8, 500])
@pytest.mark.parametrize("starts", [(0, 0), (0, 0.3), (0, 0.3, 0.1, 2)], ids=["pairs", "overlap", "several"])
def test_a_unit_has_the_same_weight_in_every_sample(n_units, starts):
    rng = np.random.default_rng(2)
    samples = [rows_of(rng, n_units, int(start * n_units)) for start in starts]
    weights = rng.exponential(size=(SIZE, 3 * n_units))
    found, plain = simulations("mean", *samples), [by_weights("mean", rows, weights) for rows in samples]
    for other in range(1, len(samples)):
        assert_same_law(found[other] - found[0], plain[other] - plain[0])
    with pytest.raises(AssertionError):  # as if they were not paired
        assert_same_law(found[1] - found[0], plain[1] - plain[0][::-1])


def test_covariates_are_cuped():
    rng = np.random.default_rng(3)
    before = rng.normal(size=(2, 300))
    after = 2 * before + rng.normal(size=(2, 300)) + [[0], [5]]
    centred = before - before.mean(axis=1, keepdims=True)
    theta = (centred * after).sum() / (centred**2).sum()
    found = simulations("mean", *(Rows(y, covariates=x) for y, x in zip(after, before, strict=True)))
    plain = [rng.dirichlet(np.ones(300), SIZE) @ adjusted for adjusted in after - theta * before]
    assert_same_law(found[1] - found[0], plain[1] - plain[0])


@pytest.mark.parametrize("counts", [[(20, 0), (199, 1)], [(30, 0), (0, 30)], [(9, 0), (5, 0)]])
@pytest.mark.parametrize("name", ["mean", "above:0"])
def test_the_default_prior_on_rates_is_jeffreys(counts, name):
    samples = [Rows(np.array([0.0, 1.0]), np.array(each, float)) for each in counts]
    for found, (failures, successes) in zip(simulations(name, *samples, alpha=None), counts, strict=True):
        assert_distributed(found, stats.beta(successes + 0.5, failures + 0.5).cdf)
        with pytest.raises(AssertionError):
            assert_distributed(found, stats.beta(successes + 1, failures + 1).cdf)


@pytest.mark.parametrize("name", ["mean", "p99"])
def test_the_default_prior_is_half_an_observation_at_each_pooled_extreme(name):
    rng = np.random.default_rng(4)
    few, many = np.sort(rng.lognormal(0, 2, 60)), rng.lognormal(0, 2, 600)
    assert many.min() < few.min() < few.max() < many.max()
    values = np.array([many.min(), *few, many.max()])
    weights = rng.dirichlet([0.5, *np.ones(60), 0.5], SIZE)
    plain = weights @ values if name == "mean" else values[(weights.cumsum(axis=1) < 0.99).sum(axis=1)]
    assert_same_law(simulations(name, Rows(few), Rows(many), alpha=None)[0].round(9), plain.round(9))
    with pytest.raises(AssertionError):
        assert_same_law(simulations(name, Rows(few), Rows(many))[0], plain)


@pytest.mark.parametrize("name", ["mean", "median"])
def test_threads_change_nothing(name):
    rng = np.random.default_rng(5)
    samples = (
        rows_of(rng, 300),
        rows_of(rng, 300, 100),
        Buckets(np.array([1.0, 2, 4]), np.array([5.0, 9, 7, 1])),
    )
    alone, together = (simulations(name, *samples, alpha=None, threads=k, size=30_000) for k in (1, 3))
    assert np.array_equal(alone, together)


@pytest.mark.parametrize("lean", [-1, 0, 1])
@pytest.mark.parametrize("edges", [[0.1, 0.25, 0.5, 1, 2.5], [-3, -1, 0, 2, 50]])
def test_no_value_leaves_its_bucket(edges, lean):
    rng = np.random.default_rng(6)
    for _ in range(60):
        counts = np.ceil(10 ** rng.uniform(0, 7, 6)) * (rng.random(6) < 0.6)
        if counts.any():
            filled = Buckets(np.array(edges, float), counts).fill(lean)
            assert np.array_equal(np.diff(filled.up_to(np.array([-np.inf, *edges, np.inf]))), counts)
            assert abs(filled.values).max() < 1e10
