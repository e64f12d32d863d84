"""Conditional draws and intervals, against a small model's joint density as SciPy gives it."""

from dataclasses import replace

import numpy as np
import pytest

from stickbreaker.core.draws import Draws
from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.queries.imputation import impute
from stickbreaker.core.mixture.queries.simulation import Simulator
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Work
from tests.core.mixture.examples import blobs, fit
from tests.core.mixture.models import (
    PLANS,
    QUICK,
    densities,
    grid,
    laws,
    learned,
    line,
    scores,
    units,
)
from tests.laws import assert_distributed, assert_follows

NAN = np.nan


@pytest.fixture(scope="module", params=["full", "diagonal"])
def model(request):
    """So few rows, and so large an alpha, that the base's Student t matters."""
    scale = np.array([[4.0, 30.0, -1.0], [30.0, 500.0, 5.0], [-1.0, 5.0, 3.0]])
    data = blobs([15, 10], columns=3, gap=6)[0] * [1, 10, 1]
    base = FixedBase(np.array([1.0, 20.0, 0.0]), 0.3, 7, scale)
    return fit(data, alpha=4, base=base, covariance_type=request.param, chains=2, sweeps=4, burn_in=20).model


def joint_density(model, rows):
    centre, spread = units(model)
    blocks = ((rows - centre) / spread).reshape(len(rows), *model.terms.means.shape[1:]).swapaxes(0, 1)
    return sum(
        weight * np.prod([each.pdf(points).ravel() for each, points in zip(law, blocks, strict=True)], axis=0)
        for weight, law in zip(model.terms.weights, laws(model), strict=True)
    )


def exact_law(model, row, slopes):
    """Values of slopes . row, and their CDF given the row's known cells, by integrating the joint density."""
    hidden, (centre, spread) = np.flatnonzero(np.isnan(row)), units(model)
    lines = [
        line(centre[each], 3 * spread[each], 401 if len(hidden) > 1 else 8001, reach=4) for each in hidden
    ]
    rows = np.tile(np.array(row, float), (len(lines[0][0]) ** len(lines), 1))
    rows[:, hidden] = grid(*(nodes for nodes, _ in lines))
    masses = joint_density(model, rows) * grid(*(weights for _, weights in lines)).prod(axis=1)
    values, which = np.unique(rows @ slopes, return_inverse=True)
    masses = np.bincount(which, masses) / masses.sum()
    return values, np.cumsum(masses) - masses / 2


def assert_drawn_from(rows, model, row, slopes):
    values, chances = exact_law(model, row, np.array(slopes))
    assert_distributed(rows @ slopes, lambda points: np.interp(points, values, chances))


def asked(model, *rows):
    return Table(model.headings, np.array(rows, float))


def simulated(model, row, n=10_000):
    return Simulator(model, asked(model, row)).sample(stream(1), n)


@pytest.mark.parametrize("row", [[1.5, NAN, NAN], [NAN, NAN, 9.0], [-1.0, NAN, 2.0]])
def test_conditional_draws_follow_the_exact_law(model, row):
    """The slopes mix the hidden cells, so that their dependence counts."""
    rows, slopes = simulated(model, row)["cells"], [1.0, -0.13, 0.9]
    assert (rows == row)[:, ~np.isnan(row)].all()
    assert_drawn_from(rows, model, row, slopes)
    with pytest.raises(AssertionError):
        assert_drawn_from(np.where(np.isnan(row), 1.15 * rows, rows), model, row, slopes)


def test_multiple_imputations_follow_it_too(model):
    rows = [[NAN, 5.0, NAN], [0.0, 1.0, 2.0], [3.0, NAN, NAN]]
    fillings = impute(model, asked(model, *rows), 0.95, 5000, seed=1).fillings
    first, last = np.insert(fillings[:, :2], 1, 5.0, axis=1), np.insert(fillings[:, 2:], 0, 3.0, axis=1)
    assert_drawn_from(first, model, rows[0], [1.0, 0.0, -1.1])
    assert_drawn_from(last, model, rows[2], [0.0, 0.1, 1.1])
    with pytest.raises(AssertionError):
        assert_drawn_from(last, model, [2.0, NAN, NAN], [0.0, 0.1, 1.1])


@pytest.mark.parametrize("row", [[1.5, NAN, 0.0], [NAN, -30.0, 4.0], [NAN, NAN, 12.0]])
def test_medians_and_intervals_are_the_exact_quantiles(model, row):
    for level in (0.5, 0.95) if np.isnan(row).sum() == 1 else (0.95,):
        found, column = impute(model, asked(model, row), level, 0, seed=1), np.isnan(row).argmax()
        chances = np.interp(
            [found.lower[0], found.values[0], found.upper[0]], *exact_law(model, row, np.eye(3)[column])
        )
        assert chances == pytest.approx([(1 - level) / 2, 0.5, (1 + level) / 2], abs=5e-4)


def test_a_far_cell_still_gets_a_finite_answer(model):
    found = impute(model, asked(model, [1e100, NAN, 0], [NAN, -1e300, NAN], [NAN] * 3), 0.95, 2, seed=1)
    assert np.isfinite([found.lower, found.upper, *found.fillings]).all()
    assert ((found.lower <= found.values) & (found.values <= found.upper)).all()


@pytest.fixture(scope="module")
def mixed():
    """With no margins, so that its law is just the density that is scored."""
    rng, group = np.random.default_rng(2), np.arange(90) % 3
    plans = np.where(rng.random(90) < 0.7, group, rng.integers(3, size=90))
    hot = np.where(rng.random(90) < 0.6, group, rng.integers(4, size=90))
    columns = [
        ("number", 4 * group + rng.normal(size=90)),
        (PLANS, plans),
        *(("integer", hot == k) for k in range(3)),
    ]
    return replace(learned(*columns), margins=(), refinements=None)


@pytest.mark.parametrize("known", [[2.0, NAN, NAN, NAN, NAN], [6.5, NAN, 0, NAN, NAN], [NAN, 1, NAN, NAN, 0]])
def test_levels_have_the_chances_that_the_density_gives_them(mixed, known):
    """A level that has no name is left out, within each term. That moves a chance by under 1%."""
    levels = np.array([[plan, *np.eye(4)[hot, :3]] for plan in range(3) for hot in range(4)])
    levels = levels[((levels == known[1:]) | np.isnan(known[1:])).all(axis=1)]
    chances = densities(mixed, np.insert(levels, 0, known[0], axis=1))
    law = dict(zip(map(tuple, levels), chances / chances.sum(), strict=True))
    assert_follows(map(tuple, simulated(mixed, known, 4000)["cells"][:, 1:]), law)
    with pytest.raises(AssertionError):
        assert_follows(map(tuple, simulated(mixed, [3.0, *known[1:]], 4000)["cells"][:, 1:]), law)

    found = impute(mixed, asked(mixed, known), 0.9, 4000, seed=1)
    filled = np.tile(known, (4000, 1))
    filled[:, found.columns] = found.fillings
    assert_follows(map(tuple, filled[:, 1:]), law)
    if np.isnan(known[1]):
        plans = np.bincount(levels[:, 0].astype(int), list(law.values()))
        assert found.probabilities[0] == pytest.approx(plans, abs=0.01)
        assert found.values[0] == plans.argmax()


@pytest.mark.parametrize("n_clusters", [None, 5])
def test_a_rows_label_is_the_cluster_that_scoring_gives_it(n_clusters):
    model = fit(blobs([150, 100, 50], gap=14)[0], n_clusters=n_clusters, **QUICK).model
    block = simulated(model, [NAN, NAN], 3000)
    assert np.mean(scores(model, block["cells"]).labels == block["labels"]) > 0.96
    assert set(block["labels"]) == set(range(-1, model.n_clusters))


def test_a_row_does_not_depend_on_its_shard_or_on_threads(mixed):
    simulator = Simulator(mixed)
    first = Draws(simulator, 7, 0, 1).per_block - 20

    def rows(first, count):
        draws = Draws(simulator, 7, first, count)
        return np.vstack([draws.block(number)["cells"] for number in draws.block_numbers])

    assert np.array_equal(
        rows(first, 60), np.vstack([rows(first, 10), rows(first + 10, 25), rows(first + 35, 25)])
    )
    holed = asked(mixed, *np.where(np.random.default_rng(0).random((9000, 5)) < 0.3, NAN, rows(0, 9000)))
    alone, together = (Work(threads).run(impute, mixed, holed, 0.9, 2, 1) for threads in (1, 3))
    assert np.array_equal(alone.fillings, together.fillings)


def test_one_hot_cells_are_filled_with_one_level_though_none_is_likely():
    model = learned(
        ("number", np.random.default_rng(0).normal(size=300)),
        *(("integer", np.arange(300) % 3 == k) for k in range(3)),
    )
    assert sorted(impute(model, asked(model, [0, NAN, NAN, NAN]), 0.9, 0, seed=1).values) == [0, 0, 1]


def test_fillings_differ_by_the_doubt_about_the_model():
    """With 30 values seen, the mean of many filled cells is unsure by 1 / sqrt(30), however many they are."""
    model = learned(("number", np.random.default_rng(0).normal(size=30)), sweeps=200)
    means = impute(model, asked(model, *[[NAN]] * 2000), 0.9, 100, seed=1).fillings.mean(axis=1)
    assert means.std() == pytest.approx(30**-0.5, rel=0.35)
