import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.queries.scoring import score
from tests.core.mixture.examples import blobs, fit
from tests.laws import assert_distributed


def scores(model, rows, level=0.95):
    return score(model, np.asarray(rows, float).reshape(len(rows), -1), level)


@pytest.fixture(scope="module", params=["full", "diagonal"])
def model(request):
    """So few rows, and so large an alpha, that the base's share of the density matters."""
    base = FixedBase(np.array([1.0, 20.0]), 0.3, 6, np.array([[4.0, 30.0], [30.0, 500.0]]))
    data = blobs([15, 10], gap=6)[0] * [1, 10]
    return fit(data, alpha=4, base=base, covariance_type=request.param, sweeps=8).model


def laws(model):
    """Each term of the model as SciPy distributions, one for each block."""
    terms, draw = model.terms, 0
    for cluster, means, whiteners in zip(terms.clusters, terms.means, terms.whiteners, strict=True):
        shapes = np.linalg.inv(whiteners.swapaxes(1, 2) @ whiteners)
        if cluster >= 0:
            yield list(map(stats.multivariate_normal, means, shapes))
        else:
            freedom = terms.dfs[draw] - means.shape[1] + 1
            shapes *= (1 + 1 / terms.mean_precisions[draw]) / freedom
            yield [
                stats.multivariate_t(mean, shape, freedom) for mean, shape in zip(means, shapes, strict=True)
            ]
            draw += 1


def test_densities_bands_and_probabilities_match_scipy(model):
    rows = np.random.default_rng(6).normal(0, [6, 60], (300, 2))
    terms, spread = model.terms, model.units.spread
    points = ((rows - model.units.centre) / spread).reshape(300, *terms.means.shape[1:]).swapaxes(0, 1)
    logs = np.array(
        [sum(law.logpdf(part) for law, part in zip(term, points, strict=True)) for term in laws(model)]
    )
    logs += np.log(terms.weights / spread.prod())[:, None]
    by_draw = np.array(
        [logsumexp(draw, axis=0) for draw in np.split(logs, np.flatnonzero(terms.clusters < 0)[:-1] + 1)]
    )
    total = logsumexp(logs, axis=0)

    found = scores(model, rows, level=0.9)
    assert found.log_density == pytest.approx(total - np.log(len(by_draw)))
    assert found.log_density_lower == pytest.approx(np.quantile(by_draw, 0.05, axis=0, method="inverted_cdf"))
    assert (
        np.mean((by_draw <= found.log_density_upper + 1e-9) & (by_draw >= found.log_density_lower - 1e-9))
        >= 0.9
    )
    for cluster, shares in [*enumerate(found.probabilities.T), (-1, found.new_cluster_probability)]:
        assert shares == pytest.approx(np.exp(logs[terms.clusters == cluster] - total).sum(axis=0), abs=1e-12)


def test_the_density_integrates_to_one_and_to_its_marginal(model):
    nodes = np.linspace(-4.5, 4.5, 181)
    axis, widths = 3 * np.sinh(nodes), 3 * np.cosh(nodes) * (nodes[1] - nodes[0])
    grid = np.stack(np.meshgrid(axis, 10 * axis, indexing="ij"), axis=-1).reshape(-1, 2)
    marginal = np.exp(scores(model, grid).log_density).reshape(181, 181) @ (10 * widths)
    assert marginal @ widths == pytest.approx(1, abs=1e-4)
    halves = np.column_stack([axis, np.full(181, np.nan)])
    assert np.exp(scores(model, halves).log_density) == pytest.approx(marginal, abs=1e-5)


def test_a_learned_density_integrates_to_one_in_the_callers_units():
    model = fit(1e3 * blobs([60, 40], columns=1)[0]).model
    nodes = np.linspace(-8, 8, 4001)
    density = np.exp(scores(model, 1e4 * np.sinh(nodes)).log_density)
    assert np.trapezoid(density * 1e4 * np.cosh(nodes), nodes) == pytest.approx(1, abs=1e-4)


def test_tail_probability_is_uniform_on_rows_from_the_model(model):
    rng = np.random.default_rng(7)
    counts = rng.multinomial(3000, model.terms.weights / model.terms.weights.sum())
    parts = [
        np.hstack([law.rvs(count, rng).reshape(count, -1) for law in term])
        for term, count in zip(laws(model), counts, strict=True)
        if count
    ]
    points = rng.permutation(np.vstack(parts))
    rows = model.units.centre + model.units.spread * points
    assert_distributed(scores(model, rows).tail_probability, stats.uniform.cdf)
    assert_distributed(scores(model, rows[:500] * [np.nan, 1]).tail_probability, stats.uniform.cdf)
    with pytest.raises(AssertionError):
        assert_distributed(scores(model, rows * 1.15).tail_probability, stats.uniform.cdf)


def test_far_rows_get_a_finite_density_and_no_cluster():
    model = fit(blobs([90, 60])[0]).model
    found = scores(model, [[30, 30], [1e3, 0], [1e9, -1e9], [1e308, -1e308]])
    assert found.labels.tolist() == [-1] * 4
    assert np.isfinite([found.log_density, found.log_density_lower, found.log_density_upper]).all()
    assert (np.diff(found.log_density) < 0).all()
    assert (found.tail_probability < 0.005).all()


def test_a_row_with_no_cells_goes_by_the_weights():
    fitted = fit(blobs([90, 60])[0])
    found = scores(fitted.model, [[np.nan, np.nan]])
    assert found.log_density == pytest.approx(0)
    assert found.tail_probability == 1
    assert found.probabilities[0] == pytest.approx([0.6, 0.4], abs=0.02)


def test_a_rows_score_does_not_depend_on_the_other_rows(model):
    rows = np.random.default_rng(8).normal(0, [3, 30], (400, 2))
    rows[::3, 0] = np.nan
    together = scores(model, rows)
    for row in (0, 1, 399):
        for name, alone in vars(scores(model, rows[[row]])).items():
            assert np.array_equal(alone[0], getattr(together, name)[row])
