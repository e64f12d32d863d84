"""Which cell makes a row odd, and how odd it is given the rest."""

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.queries.reasons import reasons
from tests.core.mixture.examples import blobs, fit, real, table, tilted
from tests.core.mixture.models import (
    PLANS,
    QUICK,
    learned,
)


def explained(model, rows):
    return reasons(model, Table(model.headings, np.array(rows, float)))


def test_a_reason_names_the_odd_column_and_what_was_expected_there():
    rng = np.random.default_rng(14)
    group, height = np.arange(600) % 2, rng.normal(170, 10, 600)
    model = learned(
        ("number", height),
        ("number", 2 * height + rng.normal(0, 2, 600)),
        ("number", height + rng.normal(0, 1, 600)),
        ("number", 30 * group + rng.normal(size=600)),
        (PLANS, group),
        ("number", np.full(600, 7)),
        (Heading("country", "category", ("NO", "SE")), np.ones(600)),
    )
    cases = [  # a row, its odd column, and the value expected
        ([180, 340, 180, 0, 0, 7, 1], 1, 360),
        ([160, 360, 180, 30, 1, 7, 1], 0, 180),
        ([np.nan, 330, 180, 0, np.nan, 7, 1], None, None),
        ([170, 340, 170, 36, 1, 7, 1], 3, 30),
        ([170, 340, 170, 30, 0, 7, 1], 4, 1),
        ([170, np.nan, 170, 0, np.inf, 7, 1], 4, 0),
        ([170, 340, 170, 0, 0, 8, 1], 5, 7),
        ([170, 340, 170, 0, 0, 7, 0], 6, 1),
    ]
    found = reasons(model, Table(model.headings, np.array([row for row, _, _ in cases], float)))
    for (_, column, expected), *own in zip(cases, found.columns[:, 0], found.expected[:, 0], strict=True):
        either = [(1, 360), (2, 165)] if column is None else [(column, expected)]
        assert any(own == [each, pytest.approx(value, rel=0.01)] for each, value in either), own


def test_under_one_gaussian_a_cells_tail_is_that_of_its_regression():
    covariance = np.array([[1.0, 0.8], [0.8, 1.0]])
    base = FixedBase(np.zeros(2), 1e9, 1e8, 1e8 * covariance)  # so that every term is this Gaussian
    model = fit([[0.1, 0.2], [-0.5, 0.0], [1.0, 0.4]], alpha=1e-9, base=base, chains=1, sweeps=4).model
    rows = np.random.default_rng(0).normal(0, 1.2, (50, 2))
    found = explained(model, rows)
    own, other = (
        np.take_along_axis(rows, each, 1) for each in (found.columns[:, :2], 1 - found.columns[:, :2])
    )
    assert found.expected[:, :2] == pytest.approx(0.8 * other, abs=1e-3)
    assert found.tail_probabilities[:, :2] == pytest.approx(
        2 * stats.norm.sf(abs(own - 0.8 * other) / 0.6), rel=0.01
    )
    assert (found.tail_probabilities[:, 0] <= found.tail_probabilities[:, 1]).all()
    assert (found.columns[:, 2] == -1).all()


def test_a_value_in_the_gap_between_two_groups_is_odd():
    model = fit(blobs([300, 300], columns=1, gap=12)[0], **QUICK).model
    assert explained(model, [[0], [6], [12]]).tail_probabilities[:, 0] == pytest.approx(
        [0.9, 0, 0.9], abs=0.1
    )
    assert explained(model, [[6]]).tail_probabilities[0, 0] < 0.01


def test_ordinary_cells_are_odd_no_more_often_than_their_tails_say():
    data, truth = tilted(4000, 2, 4)
    model = learned(
        ("number", data[:1000, 0]), ("integer", data[:1000, 1].round()), (PLANS, truth[:1000] % 3)
    )
    tails = explained(
        model, np.column_stack([data[:, 0], data[:, 1].round(), truth % 3])[1000:]
    ).tail_probabilities
    for level in (0.01, 0.1):
        assert level / 8 < np.mean(tails < level) < 1.2 * level


def test_only_known_cells_are_reasons_and_one_hot_columns_give_one():
    rng, group = np.random.default_rng(1), np.arange(300) % 3
    model = learned(
        ("number", 20 * group + rng.normal(size=300)), *(("integer", group == k) for k in range(3))
    )
    found = explained(model, [[np.nan] * 4, [0, np.nan, np.nan, np.nan], [0, 1, 1, 0], [0, 1, 0, 0]])
    assert found.columns[:3].tolist() == [[-1, -1, -1], [0, -1, -1], [2, 0, -1]]
    assert found.expected[2, 0] == 0
    assert found.tail_probabilities[2, 0] < 0.01 < found.tail_probabilities[3, 0]


def test_a_cell_ten_times_too_large_is_the_first_reason():
    whole = table(real("modeldata/credit_data").dropna()[:1300])
    model = fit(Table(whole.headings, whole.cells[:1000]), **QUICK).model
    names, cells = [heading.name for heading in whole.headings], whole.cells[1000:].copy()
    columns = np.resize([names.index(name) for name in ("Age", "Expenses", "Income", "Amount", "Price")], 300)
    cells[np.arange(300), columns] *= 10
    assert np.mean(reasons(model, Table(whole.headings, cells)).columns[:, 0] == columns) > 0.9
