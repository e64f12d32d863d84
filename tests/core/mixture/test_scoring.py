"""Scores against SciPy, and the laws that any density and any tail probability must obey."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.core.mixture.queries.simulation import simulate_cells
from tests.core.mixture.examples import blobs, fit, tilted
from tests.core.mixture.models import (
    PLANS,
    QUICK,
    densities,
    grid,
    half_line,
    laws,
    learned,
    line,
    scores,
    units,
)
from tests.laws import assert_distributed


@pytest.fixture(scope="module", params=["full", "diagonal"])
def model(request):
    """So few rows, and so large an alpha, that the base's share of the density matters."""
    base = FixedBase(np.array([1.0, 20.0]), 0.3, 6, np.array([[4.0, 30.0], [30.0, 500.0]]))
    data = blobs([15, 10], gap=6)[0] * [1, 10]
    return fit(data, alpha=4, base=base, covariance_type=request.param, sweeps=8).model


def test_densities_bands_and_probabilities_match_scipy(model):
    rows = np.random.default_rng(6).normal(0, [6, 60], (300, 2))
    terms, (centre, spread) = model.terms, units(model)
    points = ((rows - centre) / spread).reshape(300, *terms.means.shape[1:]).swapaxes(0, 1)
    logs = np.array(
        [sum(law.logpdf(part) for law, part in zip(term, points, strict=True)) for term in laws(model)]
    )
    logs += np.log(terms.weights / spread.prod())[:, None]
    by_draw = np.array(
        [logsumexp(draw, axis=0) for draw in np.split(logs, np.flatnonzero(terms.clusters == -1)[:-1] + 1)]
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
    marginal = densities(model, grid(axis, 10 * axis)).reshape(181, 181) @ (10 * widths)
    assert marginal @ widths == pytest.approx(1, abs=1e-4)
    halves = np.column_stack([axis, np.full(181, np.nan)])
    assert np.exp(scores(model, halves).log_density) == pytest.approx(marginal, abs=1e-5)


def test_a_learned_density_integrates_to_one_in_the_callers_units():
    model = fit(1e3 * blobs([60, 40], columns=1)[0]).model
    nodes = np.linspace(-8, 8, 4001)
    density = np.exp(scores(model, 1e4 * np.sinh(nodes)).log_density)
    assert np.trapezoid(density * 1e4 * np.cosh(nodes), nodes) == pytest.approx(1, abs=1e-4)


def rows_from(model, n, rng):
    counts = rng.multinomial(n, model.terms.weights / model.terms.weights.sum())
    parts = [
        np.hstack([law.rvs(count, rng).reshape(count, -1) for law in term])
        for term, count in zip(laws(model), counts, strict=True)
        if count
    ]
    centre, spread = units(model)
    return centre + spread * rng.permutation(np.vstack(parts))


def test_tail_probability_is_uniform_on_rows_from_the_model(model):
    rows = rows_from(model, 3000, np.random.default_rng(7))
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


def marginal_log_density(law, point):
    seen = ~np.isnan(point)
    if not seen.any():
        return 0.0
    if hasattr(law, "df"):
        return stats.multivariate_t.logpdf(point[seen], law.loc[seen], law.shape[seen][:, seen], law.df)
    return stats.multivariate_normal.logpdf(point[seen], law.mean[seen], law.cov[seen][:, seen])


@pytest.mark.parametrize(
    ("columns", "covariance_type"), [(4, "full"), (4, "diagonal"), (40, "full"), (12, "diagonal")]
)
def test_a_row_with_missing_cells_has_the_marginal_density(columns, covariance_type):
    rng = np.random.default_rng(9)
    base = FixedBase(np.zeros(columns), 0.3, columns + 3, 4 * np.eye(columns) + 3)
    data = tilted(60, columns, 2)[0]
    model = fit(data, alpha=2, base=base, covariance_type=covariance_type, chains=1, sweeps=8).model
    rows = np.vstack([data[:8], rng.normal(0, 40, (8, columns))])  # the far ones belong to the base
    rows[rng.random(rows.shape) < np.tile([0.1, 0.3, 0.5, 0.7], 4)[:, None]] = np.nan
    terms, (centre, spread) = model.terms, units(model)
    points = ((rows - centre) / spread).reshape(len(rows), *terms.means.shape[1:])
    logs = np.array([[sum(map(marginal_log_density, term, row)) for row in points] for term in laws(model)])
    logs += np.log(terms.weights / len(terms.dfs))[:, None] - ~np.isnan(rows) @ np.log(spread)

    found, total = scores(model, rows), logsumexp(logs, axis=0)
    assert found.log_density == pytest.approx(total, abs=1e-8)
    new = np.exp(logs[terms.clusters == -1] - total).sum(axis=0)
    assert found.new_cluster_probability == pytest.approx(new, abs=1e-9)
    assert new.min() < 0.1 < 0.9 < new.max()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_warped_density_integrates_to_one(sign):
    model = learned(("number", sign * np.random.default_rng(1).lognormal(3, 1.2, 400)))
    (warp,) = [scale.warp for scale in model.coding.scales]
    assert warp.knee
    nodes, weights = line(warp.origin, warp.knee, reach=40)
    assert densities(model, nodes) @ weights == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("is_skewed", [False, True])
def test_the_probabilities_of_whole_numbers_sum_to_one(is_skewed):
    noise = np.random.default_rng(2).normal(size=500)
    model = learned(("integer", np.rint(np.exp(3 + 0.8 * noise) if is_skewed else 50 + 3 * noise)))
    (scale,) = model.coding.scales
    assert (scale.step, bool(scale.warp.knee)) == (1, is_skewed)
    assert densities(model, np.arange(-3000, 9000)).sum() == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize("rate", [0.7, 2.5])
def test_counts_keep_their_probability_at_zero_and_above(rate):
    counts = np.random.default_rng(3).poisson(rate, 1000)
    model = learned(("integer", counts))
    assert model.coding.scales[0].lowest == 0
    found = densities(model, np.arange(500))
    assert found.sum() == pytest.approx(1, abs=2e-3)
    assert found[:4] == pytest.approx(np.bincount(counts)[:4] / 1000, abs=0.04)
    assert densities(model, -np.arange(1, 500)).sum() < 1e-4


@pytest.mark.parametrize("share", [0.1, 0.4, 0.8])
def test_a_spike_at_zero_counts_as_its_probability(share):
    rng = np.random.default_rng(4)
    amounts = rng.lognormal(4, 0.8, 1000) * (rng.random(1000) > share)
    model = learned(("number", amounts))
    assert model.coding.scales[0].spikes == (0,)
    (nodes, weights), (spike,) = half_line(), densities(model, [0])
    assert spike + densities(model, nodes) @ weights == pytest.approx(1, abs=2e-3)
    assert spike == pytest.approx(np.mean(amounts == 0), abs=0.05)


def test_so_does_a_spike_among_the_other_values():
    rng = np.random.default_rng(5)
    hours = np.where(rng.random(1000) < 0.3, 40, rng.normal(38, 8, 1000))
    model = learned(("number", hours))
    assert model.coding.scales[0].spikes == (40,)
    (nodes, weights), (spike,) = half_line(), densities(model, [40])
    rest = (densities(model, 40 + nodes) + densities(model, 40 - nodes)) @ weights
    assert spike + rest == pytest.approx(1, abs=2e-3)
    assert spike == pytest.approx(np.mean(hours == 40), rel=0.2)  # one Gaussian must span the flat stretch


@pytest.mark.parametrize("n_levels", [4, 400])
def test_the_probabilities_of_categories_sum_to_one(n_levels):
    """Those beyond the 250 commonest share a level, with a few that are yet to be seen."""
    places = np.append(np.arange(n_levels), np.random.default_rng(6).zipf(1.5, 600) % n_levels)
    names = tuple(f"level {place}" for place in range(2 * n_levels + 1000))
    model = learned((Heading("x", "category", names[:n_levels]), places))
    (factor,) = model.coding.factors
    assert len(factor.values) == min(n_levels, 250)
    n_possible = len(factor.values) + factor.n_others
    assert n_possible > n_levels
    backwards = Table(
        (Heading("x", "category", names[::-1]),), len(names) - 1.0 - np.arange(n_possible)[:, None]
    )
    found = np.exp(score(model, backwards, 0.95).log_density)
    assert found.sum() == pytest.approx(1)
    assert found[1] == pytest.approx(np.mean(places == 1), abs=0.03)
    assert 0 < found[-1] <= found[:n_levels].min()


def test_one_hot_columns_are_one_category():
    places = np.random.default_rng(7).choice(4, 400, p=[0.4, 0.3, 0.2, 0.1])
    model = learned(*(("integer", places == place) for place in range(3)))
    (factor,) = model.coding.factors
    assert (factor.columns, factor.n_others) == ((0, 1, 2), 2)
    found = densities(model, [*np.eye(4, 3), [1, 1, 0], [0, 2, 0]])
    assert found.sum() == pytest.approx(1)
    assert densities(model, [[1, np.nan, 0], [0, np.nan, 0]]) == pytest.approx([found[0], 1])


def test_one_hot_columns_keep_their_shares():
    places = np.random.default_rng(7).choice(4, 400, p=[0.4, 0.3, 0.2, 0.1])
    model = learned(*(("integer", places == place) for place in range(3)))
    assert densities(model, np.eye(4, 3)) == pytest.approx(np.bincount(places) / 400, abs=0.02)


def test_a_categorys_probabilities_follow_the_weights():
    rng = np.random.default_rng(7)
    plans, weights = rng.choice(3, 400), np.array([8.0, 1.0, 1.0])
    model = learned(("number", blobs([100] * 4, columns=1)[0][:, 0]), (PLANS, plans), weights=weights[plans])
    totals = np.bincount(plans) * weights
    assert densities(model, grid([np.nan], range(3))) == pytest.approx(totals / totals.sum(), abs=0.03)


@pytest.fixture(scope="module")
def customers():
    """Whole visits, a spend that is often 0, and a plan, which all go together."""
    rng = np.random.default_rng(8)
    keenness = rng.normal(size=800)
    visits = np.rint(20 + 2 * keenness + rng.normal(size=800))
    spend = rng.lognormal(3 + keenness / 3, 0.5) * (keenness + rng.normal(size=800) > -0.3)
    return (
        ("integer", visits),
        ("number", spend),
        (PLANS, np.digitize(keenness + rng.normal(size=800), [0, 1])),
    )


@pytest.mark.parametrize("covariance_type", ["full", "diagonal"])
def test_the_density_of_a_mixed_table_sums_to_one_whichever_cells_are_missing(customers, covariance_type):
    model = learned(*customers, covariance_type=covariance_type)
    assert (model.coding.n_coarse, model.coding.scales[1].spikes) == (2, (0,))
    nodes, weights = half_line(150)
    visits, spends = (np.arange(-10, 50), np.ones(60)), (np.append(0, nodes), np.append(1, weights))
    plans, missing = ([0, 1, 2, np.inf], [1, 1, 1, model.coding.factors[0].n_others]), ([np.nan], [1])
    for axes in [(visits, spends, plans), (visits, missing, plans), (missing, spends, missing)]:
        rows, volumes = (grid(*parts) for parts in zip(*axes, strict=True))
        assert densities(model, rows) @ volumes.prod(axis=1) == pytest.approx(1, abs=2e-3)


def test_a_whole_number_after_missing_ones_has_the_probability_of_its_step():
    """Given the cells that are there, under each Gaussian."""
    rng = np.random.default_rng(9)
    data = np.rint(rng.normal(size=(60, 1)) * 2 + rng.normal(size=(60, 5)) * 0.6)
    model = learned(*(("integer", column) for column in data.T), alpha=1e-9)
    rows = np.where(rng.random((12, 5)) < 0.45, np.nan, data[:12])
    coded, terms = model.coding.encode(rows), model.terms
    assert model.coding.n_coarse == 5
    assert np.isinf(coded.bounds).all()
    expected = np.zeros(len(rows))
    for weight, (law,) in zip(terms.weights / len(terms.dfs), laws(model), strict=True):
        for row, (point, widths) in enumerate(zip(coded.points, coded.widths, strict=True)):
            if not hasattr(law, "df"):
                seen = ~np.isnan(point)
                root = np.linalg.cholesky(law.cov[seen][:, seen])
                middles, halves = (
                    np.linalg.solve(root, (point - law.mean)[seen]),
                    widths[seen] / np.diag(root) / 2,
                )
                expected[row] += weight * np.prod(
                    stats.norm.cdf(middles + halves) - stats.norm.cdf(middles - halves)
                )
    assert densities(model, rows) == pytest.approx(expected, rel=1e-4)


def assert_calibrated(tails):
    """Uniform, and right in the lower tail, where it matters most."""
    assert_distributed(tails, stats.uniform.cdf)
    for level in (0.01, 0.05):
        assert stats.binomtest(int((tails < level).sum()), len(tails), level).pvalue > 1e-4, np.mean(
            tails < level
        )


def with_missing_cells(rows, rng):
    """Some at random, and then the same in every row: the first, the first half, and all but the first."""
    columns = np.arange(rows.shape[1])
    masks = [rng.random(rows.shape) < share for share in (0.1, 0.5)]
    for mask in [*masks, columns == 0, columns < len(columns) // 2, columns > 0]:
        holed = np.where(mask, np.nan, rows)
        yield holed[~np.isnan(holed).all(axis=1)]


def test_a_narrow_models_tail_probability_is_uniform_with_missing_cells_too():
    rng, model = np.random.default_rng(10), fit(tilted(600, 3, 3)[0], **QUICK).model
    rows = rows_from(model, 1500, rng)
    for each in (rows, *with_missing_cells(rows, rng)):
        assert_calibrated(scores(model, each).tail_probability)


@pytest.mark.parametrize(("columns", "covariance_type"), [(8, "full"), (30, "full"), (30, "diagonal")])
def test_a_wide_models_is_uniform_for_complete_rows_and_near_it_for_others(columns, covariance_type):
    """Each pattern of missing cells gets only 32 simulated rows."""
    rng = np.random.default_rng(10)
    model = fit(tilted(600, columns, 3)[0], covariance_type=covariance_type, **QUICK).model
    rows = rows_from(model, 3000, rng)
    assert_calibrated(scores(model, rows).tail_probability)
    found = [scores(model, each).tail_probability for each in with_missing_cells(rows, rng)]
    for tails in found[:-1]:
        assert stats.kstest(tails, "uniform").statistic < 0.1
    for tails in found:
        for level in (0.01, 0.05):
            assert level / 2.5 < np.mean(tails < level) < 2 * level


def test_a_mixed_models_tail_probability_is_uniform(customers):
    """A column with no ties is added, and the rows are not those that the model's own tails came from."""
    rng = np.random.default_rng(11)
    model = learned(*customers, ("number", rng.normal(size=800)))
    rows = rng.permutation(simulate_cells(model.coding, model.terms, 20_001))[:1500]
    assert_calibrated(scores(model, rows).tail_probability)
    rows[:, :3][rng.random((1500, 3)) < 0.4] = np.nan
    assert_calibrated(scores(model, rows).tail_probability)


@pytest.mark.parametrize("unit", [2.0**-30, 1000])
def test_a_change_of_units_changes_no_tail_probability(customers, unit):
    visits, (_, spend), plans = customers
    rows = np.column_stack([visits[1], spend, plans[1]])[:200]
    rows[np.random.default_rng(12).random(rows.shape) < 0.2] = np.nan
    before = scores(learned(*customers), rows)
    after = scores(learned(visits, ("number", spend * unit), plans), rows * [1, unit, 1])
    assert after.tail_probability == pytest.approx(before.tail_probability, abs=1e-6)
    assert after.log_density == pytest.approx(before.log_density - np.log(unit) * (rows[:, 1] > 0), abs=1e-6)


COLUMNS = {
    "plain": lambda rng: rng.normal(5, 2, 500),
    "warped": lambda rng: rng.lognormal(0, 1.5, 500),
    "whole": lambda rng: rng.poisson(2, 500),
    "whole and warped": lambda rng: np.rint(rng.lognormal(4, 1, 500)),
    "two spikes": lambda rng: np.choose(rng.choice(3, 500), [20, 40, rng.normal(35, 10, 500)]),
    "cents with zeros": lambda rng: rng.lognormal(1, 1, 500).round(2) * (rng.random(500) < 0.6),
    "tenths with a spike": lambda rng: np.where(rng.random(500) < 0.3, 7.3, rng.normal(5, 3, 500).round(1)),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_every_point_of_a_values_interval_gives_that_value_back(name):
    values = COLUMNS[name](np.random.default_rng(13))
    (scale,) = learned(("number", values)).coding.scales
    middles, widths, _ = scale.intervals(values.astype(float))
    for place in (-0.499, 0, 0.499):
        found = scale.values(middles + place * widths)
        assert found == pytest.approx(values, rel=1e-9, abs=1e-9)
        assert scale.intervals(found).middles == pytest.approx(middles, abs=1e-6)
