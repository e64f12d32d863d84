"""Every family against SciPy's, and Beta quantiles at extreme concentrations."""

import mpmath
import numpy as np
import pytest
from scipy import stats

from stickbreaker.core import families
from stickbreaker.core.composite import Categorical, Component, mix
from stickbreaker.core.dirichlet import beta_quantile
from stickbreaker.core.streams import stream
from stickbreaker.core.vectors import MultivariateNormal
from tests.laws import assert_distributed, assert_follows, assert_mean

CONTINUOUS = [
    (families.Normal(1, 2), stats.norm(1, 2)),
    (families.Uniform(-1, 3), stats.uniform(-1, 4)),
    (families.Exponential(2), stats.expon(scale=0.5)),
    (families.Gamma(0.7, 3), stats.gamma(0.7, scale=1 / 3)),
    (families.Beta(0.5, 2), stats.beta(0.5, 2)),
    (families.Lognormal(1, 0.5), stats.lognorm(0.5, scale=np.e)),
    (families.StudentT(3, 1, 2), stats.t(3, 1, 2)),
]
POISSON = (families.Poisson(3.5), stats.poisson(3.5))
VECTORS = MultivariateNormal(np.array([1.0, -2.0]), np.array([[4.0, 1.2], [1.2, 1.0]]))
LETTERS = Categorical(np.array(["a", "b", "c"], object), np.array([0.25, 0.0, 0.75]))
MIXED = mix([Component(1, families.Normal()), Component(3, families.Gamma(2.0))])


@pytest.mark.parametrize(("base", "law"), CONTINUOUS)
def test_samples_follow_the_law(base, law):
    samples = base.sample(stream(1), 30_000)
    assert_distributed(samples, law.cdf)
    with pytest.raises(AssertionError):
        assert_distributed(1.1 * samples, law.cdf)


@pytest.mark.parametrize(("base", "law"), [*CONTINUOUS, POISSON])
def test_cdfs_and_moments(base, law):
    points = np.array([-np.inf, -50, -1, 0, 0.3, 0.999, 2, 30, 1e6])
    np.testing.assert_allclose(base.cdf(points), law.cdf(points), rtol=1e-11)
    np.testing.assert_allclose(base.sf(points), law.sf(points), rtol=1e-11)
    assert base.moments == pytest.approx((law.mean(), law.std()))


def test_discrete_bases():
    base, law = POISSON
    assert_follows(base.sample(stream(1), 20_000).tolist(), {k: law.pmf(k) for k in range(40)})
    np.testing.assert_allclose(
        base.pmf(np.array([-1, 0, 2.5, 3, 60])), law.pmf([-1, 0, 2.5, 3, 60]), rtol=1e-11
    )
    assert_follows(LETTERS.sample(stream(1), 20_000).tolist(), {"a": 0.25, "c": 0.75})


def test_vectors_have_their_covariance():
    centred = VECTORS.sample(stream(1), 30_000) - VECTORS.mean
    assert_distributed(centred @ [1, -1], stats.norm(0, np.sqrt(4 + 1 - 2.4)).cdf)
    assert_mean(centred[:, 0] * centred[:, 1], 1.2)


def test_a_mixture_weighs_its_components():
    assert_distributed(
        MIXED.sample(stream(1), 30_000), lambda x: stats.norm.cdf(x) / 4 + 0.75 * stats.gamma.cdf(x, 2)
    )
    assert MIXED.moments == pytest.approx((1.5, np.sqrt(0.25 * 1 + 0.75 * 6 - 1.5**2)))


@pytest.mark.parametrize("base", [*(base for base, _ in [*CONTINUOUS, POISSON]), VECTORS, LETTERS, MIXED])
def test_the_first_values_do_not_depend_on_how_many_follow(base):
    assert base.sample(stream(1), 7).tolist() == base.sample(stream(1), 500)[:7].tolist()


@pytest.mark.parametrize(
    ("a", "b"), [(2, 5), (0.01, 30), (3, 1e10), (0.5, 1e40), (2e6, 5e6), (40, 1e-3), (1e12, 7)]
)
@pytest.mark.parametrize("probability", [0.025, 0.975])
def test_beta_quantiles_are_exact_in_every_regime(a, b, probability):
    found = beta_quantile(a + b, np.array([a / (a + b)]), np.array([b / (a + b)]), probability)[0]
    with mpmath.workdps(60):
        if b > 1e30:
            assert float(mpmath.gammainc(a, 0, found * b, regularized=True)) == pytest.approx(
                probability, rel=1e-8
            )
        else:
            expected = stats.beta.ppf(probability, a, b)
            assert found == pytest.approx(expected, rel=1e-8, abs=0)
            assert 1 - found == pytest.approx(1 - expected, rel=1e-4, abs=0)


def test_the_beta_quantile_that_scipy_gets_wrong():
    found = beta_quantile(1e9, np.array([1e-6]), np.array([1 - 1e-6]), 0.025)[0]
    assert stats.beta.cdf(found, 1000, 1e9 - 1000) == pytest.approx(0.025)


@pytest.mark.parametrize("shape", [1e5, 1e6, 1e8])
def test_the_far_tails_of_a_large_gamma_and_poisson(shape):
    point = shape - 5 * shape**0.5
    with mpmath.workdps(40):
        exact = float(1 - mpmath.gammainc(shape, point, mpmath.inf, regularized=True))
    assert families.Gamma(shape).cdf(np.array([point])) == pytest.approx(exact, rel=1e-7, abs=0)
    assert families.Poisson(point).sf(np.array([shape - 1])) == pytest.approx(exact, rel=1e-7, abs=0)
