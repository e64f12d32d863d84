"""Simulated and imputed cells look like their columns, and each rule for that is needed."""

from dataclasses import replace

import numpy as np
import pytest

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.grids import Grid, find_grid
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model import alignment, storage
from stickbreaker.core.mixture.model.margins import Margin
from stickbreaker.core.mixture.queries import asking
from stickbreaker.core.mixture.queries.imputation import impute
from stickbreaker.core.mixture.queries.simulation import Simulator
from stickbreaker.core.streams import stream
from tests.core.mixture.examples import fit, real, table
from tests.core.mixture.models import (
    PLANS,
    QUICK,
    learned,
)

rng = np.random.default_rng


def simulated(model, n=40_000):
    return Simulator(model).sample(stream(1), n)["cells"]


def imputed(model, rows):
    return impute(model, Table(model.headings, np.array(rows, float)), 0.95, 0, seed=1)


def coverage(found, truth):
    return np.mean((found.lower <= truth) & (truth <= found.upper))


@pytest.mark.parametrize("n", [1, 50, 30_000])
def test_a_margin_is_its_broken_line(n):
    points, values = np.sort(rng(0).standard_t(1, 200)), np.sort(rng(1).normal(size=200))
    asked = np.append(rng(2).normal(0, 8, n), [-np.inf, np.inf, points[7]])
    assert Margin(points, points, values, Grid(), -9.0, 9.0).read(asked, is_matched=False) == pytest.approx(
        np.interp(asked, points, values)
    )


@pytest.mark.parametrize(
    ("values", "grid"),
    [
        (np.arange(30) * 25 + 2710.0, (10, 25, 1)),
        (np.arange(30) / 10 - 1, (0, 1, 10)),
        ((np.arange(30) * 100 + 99) / 100, (99, 100, 100)),
        (np.array([10.0, 30.0, 50.0]), (0, 1, 1)),
        (np.arange(30) / 3, (0, 0, 1)),
    ],
)
def test_a_columns_grid_is_found(values, grid):
    assert find_grid(values) == grid


def test_times_keep_to_their_quarters_of_an_hour():
    quarters = simulated(learned(("date", 20_000 + rng(0).integers(9000, size=200) / 96))) * 96
    assert np.abs(quarters - quarters.round()).max() < 1e-6


@pytest.fixture(scope="module")
def credit():
    whole = table(real("modeldata/credit_data").sample(2000, random_state=0))
    return whole, fit(Table(whole.headings, whole.cells[:1000]), **QUICK).model


def test_a_real_tables_rows_are_possible_and_keep_their_zeros_and_heaps(credit):
    whole, model = credit
    for heading, seen, drawn in zip(whole.headings, whole.cells[:1000].T, simulated(model).T, strict=True):
        seen = seen[~np.isnan(seen)]
        assert (drawn % 1 == 0).all()
        assert drawn.min() >= 0
        assert set(drawn) <= set(seen) or heading.type != "category"
        for value in {0, *np.flatnonzero(np.bincount(seen.astype(int)) > 60)}:
            assert np.mean(drawn == value) == pytest.approx(np.mean(seen == value), abs=0.02), heading.name


def test_intervals_for_a_real_tables_hidden_numbers_cover(credit):
    whole, model = credit
    truth = whole.cells[1000:]
    found = imputed(model, np.where(rng(0).random(truth.shape) < 0.15, np.nan, truth))
    truth = truth[found.rows, found.columns]
    is_covered = ((found.lower <= truth) & (truth <= found.upper))[~np.isnan(truth + found.lower)]
    assert 0.93 < is_covered.mean() < 0.98


def test_simulated_rows_repeat_the_fitted_ones_no_more_often_than_new_rows_do():
    group = rng(0).integers(3, size=6000)
    rows = np.column_stack([rng(1).poisson(5 + 10 * group), rng(2).normal(40, 9, 6000).round(), group]) * 1.0
    model = learned(("integer", rows[:500, 0]), ("integer", rows[:500, 1]), (PLANS, rows[:500, 2]))
    fitted = set(map(tuple, rows[:500]))
    new, drawn = (
        np.mean([tuple(row) in fitted for row in each]) for each in (rows[500:], simulated(model, 5500))
    )
    assert 0.1 < drawn < new + 3 * np.sqrt(2 * new / 5500)


def test_zeros_and_heaps_need_their_own_stretches(monkeypatch):
    amounts = rng(0).lognormal(6, 0.5, 2000).round()
    amounts = np.where(rng(1).random(2000) < 0.5, amounts.round(-2), amounts) * (rng(2).random(2000) < 0.6)

    def errors():
        drawn = simulated(learned(("integer", amounts)))
        return [abs(np.mean(drawn == value) - np.mean(amounts == value)) for value in (0, 400)]

    assert max(errors()) < 0.008
    monkeypatch.setattr(alignment, "FARTHEST_MOVE", 0)
    assert min(errors()) > 0.012


def test_amounts_stay_positive_and_per_cents_stay_per_cents():
    model = learned(("number", rng(0).gamma(6, 1, 60).round(2)), ("number", 100 * rng(1).beta(4, 0.8, 60)))
    drawn, plain = simulated(model), simulated(replace(model, margins=()))
    assert drawn.min() > 0 > plain.min()
    assert drawn[:, 1].max() <= 100 < plain[:, 1].max()
    assert np.array_equal(drawn[:, 0].round(2), drawn[:, 0])


def test_a_trend_goes_on_past_a_ceiling_that_the_rows_never_met():
    x = rng(0).uniform(2, 6, 400)
    found = imputed(learned(("number", x), ("number", 16 * x + rng(1).normal(size=400))), [[6.5, np.nan]])
    assert 100 < found.lower[0] < 104 < found.upper[0]


def test_a_long_simulation_strays_only_a_little_past_a_heavy_tail():
    amounts = rng(0).lognormal(2, 3, 80)
    assert simulated(learned(("number", amounts))).max() < 300 * amounts.max()


def test_only_a_sure_bound_refuses_a_given_value():
    model = learned(("integer", 2005 + np.arange(400) % 20), ("integer", rng(0).integers(1, 6, 400)))
    assert (
        Simulator(model, Table(model.headings, np.array([[2025, 5.0]]))).sample(stream(1), 3)["cells"]
        == [2025, 5]
    ).all()
    with pytest.raises(InputError, match="never above 5"):
        Simulator(model, Table(model.headings, np.array([[2020, 6.0]])))


def test_a_new_clusters_rows_are_not_absurd(monkeypatch):
    amounts = rng(0).lognormal(5, 1, (500, 2))
    model = learned(("number", amounts[:, 0]), ("number", amounts[:, 1]), alpha=2)
    assert np.median(simulated(model).reshape(8, -1).mean(axis=1)) == pytest.approx(amounts.mean(), rel=0.1)

    def share_in_range():
        block = Simulator(model).sample(stream(1), 40_000)
        new = block["cells"][block["labels"] == -1]
        return np.mean((amounts.min() < new) & (new < amounts.max()))

    assert share_in_range() > 0.9
    monkeypatch.setattr(asking, "with_base_as_wide_as_the_table", lambda terms: terms)
    assert share_in_range() < 0.5


def test_a_flat_column_keeps_its_edges(monkeypatch):
    def beyond():
        return np.mean(
            np.abs(simulated(learned(*(("number", rng(k).uniform(-5, 5, 900)) for k in range(8))))) > 5
        )

    assert beyond() < 0.02
    monkeypatch.setattr(alignment, "MISFIT", np.inf)
    assert beyond() > 0.04


def test_a_column_that_the_gaussians_fit_is_left_alone():
    (margin,) = learned(("number", rng(0).normal(0, 10, 500).round())).margins
    assert np.array_equal(margin.points, margin.matched)


def test_a_cell_beside_a_known_number_keeps_their_relation():
    x = rng(0).normal(0, 10, 2150)
    y, rows = (20 + 2 * x + rng(1).normal(0, 0.5, 2150)).clip(min=0), np.column_stack([x, x * np.nan])[150:]
    model = learned(("number", x[:150]), ("number", y[:150]))
    matched = replace(model, margins=tuple(each._replace(points=each.matched) for each in model.margins))
    own, other = (np.abs(imputed(each, rows).values - y[150:]).mean() for each in (model, matched))
    assert own < 0.5 < 0.7 < other


def test_a_given_number_leaves_the_heaps_of_an_unrelated_column():
    x, months = rng(0).normal(0, 10, 300), rng(1).choice([6, 12, 13, 24, 36, 60], 300)
    model = learned(
        ("number", x), ("number", (2 * x + rng(2).normal(0, 0.5, 300)).clip(min=-20)), ("integer", months)
    )
    for value in (-5, 5, 15):
        cells = Simulator(model, Table(model.headings, np.array([[value, np.nan, np.nan]]))).sample(
            stream(1), 4000
        )["cells"]
        assert np.median(cells[:, 1]) == pytest.approx(2 * value, abs=0.25)
        assert np.isin(cells[:, 2], months).mean() > 0.97


def test_cells_missing_at_random_do_not_bend_the_margin(monkeypatch):
    x = rng(0).normal(size=3000)
    y = (6 + 2 * x + rng(1).normal(size=3000)).round()
    is_missing = rng(2).random(3000) < np.where(x > 0, 0.7, 0)

    def bias():
        model = learned(("number", x), ("integer", np.where(is_missing, np.nan, y)))
        return simulated(model)[:, 1].mean() - y.mean()

    assert abs(bias()) < 0.1
    monkeypatch.setattr(alignment, "filled_once", lambda asked, cells: cells[~is_missing].repeat(2, 0)[:3000])
    assert bias() < -0.3


def test_margins_are_stored_whole_and_checked(credit):
    model = credit[1]
    assert np.array_equal(simulated(storage.decode(storage.encode(model)), 500), simulated(model, 500))
    first, *others = model.margins
    for fault in (
        {"points": first.points[::-1]},
        {"grid": Grid(0.0, -1.0, 1.0)},
        {"lowest": 9.0, "highest": 1.0},
    ):
        with pytest.raises(InputError, match="damaged"):
            storage.decode(storage.encode(replace(model, margins=(first._replace(**fault), *others))))
    with pytest.raises(InputError, match="damaged"):
        storage.decode(storage.encode(replace(model, margins=tuple(others))))
