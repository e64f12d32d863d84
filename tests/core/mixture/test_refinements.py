"""Effects of categories within a component, and close relations, against the laws that made the rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.model import storage
from stickbreaker.core.mixture.model.fitted import Refinements
from stickbreaker.core.mixture.queries.imputation import impute
from stickbreaker.core.mixture.queries.reasons import reasons
from stickbreaker.core.mixture.queries.simulation import Simulator
from stickbreaker.core.streams import stream
from tests.core.mixture.models import PLANS, learned
from tests.laws import assert_distributed, assert_follows

ARMS, NAN, rng = Heading("arm", "category", ("A", "B")), np.nan, np.random.default_rng


def rows_of(model, *rows):
    return Table(model.headings, np.array(rows, float))


def simulated(model, row, n=20_000):
    return Simulator(model, rows_of(model, row)).sample(stream(1), n)["cells"]


@pytest.fixture(scope="module")
def known():
    """A standard normal number, of which two even arms explain a quarter: it is N(-+0.5, 0.75) in each."""
    model = learned(("number", rng(0).normal(size=100)), (ARMS, np.arange(100) % 2))
    one = model.terms.of_draws(slice(1))
    terms = one._replace(
        clusters=np.array([0, -1]),
        weights=np.array([1.0, 1e-12]),
        means=np.zeros((2, 1, 1)),
        whiteners=np.ones((2, 1, 1, 1)),
        log_shares=np.log([[1, 0.5, 0.5, 1e-12]] * 2),
    )
    line = np.array([-50.0, 50.0])
    margin = model.margins[0]._replace(points=line, matched=line, values=line)
    coding = replace(model.coding, scales=(replace(model.coding.scales[0], centre=0.0, spread=1.0),))
    effect = Refinements(np.array([0]), np.array([0, -1.0, 1, 0]), np.array([[0.5]]), np.ones(1))
    return replace(model, coding=coding, terms=terms, margins=(margin,), refinements=effect)


def test_a_known_level_moves_and_narrows_the_number(known):
    law = stats.norm(0.5, np.sqrt(0.75))
    assert_distributed(simulated(known, [NAN, 1])[:, 0], law.cdf)
    rows = simulated(known, [NAN, NAN])
    assert_distributed(rows[rows[:, 1] == 1, 0], law.cdf)
    with pytest.raises(AssertionError):
        assert_distributed(rows[rows[:, 1] == 1, 0], stats.norm(0.5, 1).cdf)
    found = impute(known, rows_of(known, [NAN, 1]), 0.9, 0, seed=1)
    assert [found.lower[0], found.values[0], found.upper[0]] == pytest.approx(
        law.ppf([0.05, 0.5, 0.95]), abs=2e-3
    )


def test_a_known_number_tells_of_the_level_by_bayes_rule(known):
    chance = expit(0.8 / 0.75)
    assert impute(known, rows_of(known, [0.8, NAN]), 0.9, 0, seed=1).probabilities[0] == pytest.approx(
        [1 - chance, chance], abs=1e-3
    )
    assert_follows(simulated(known, [0.8, NAN])[:, 1], {0: 1 - chance, 1: chance})
    with pytest.raises(AssertionError):
        assert_follows(simulated(known, [0.7, NAN])[:, 1], {0: 1 - chance, 1: chance})
    found = reasons(known, rows_of(known, [0.8, 0]))
    assert found.columns[0].tolist() == [0, 1, -1]
    assert found.tail_probabilities[0, :2] == pytest.approx(
        [2 * stats.norm.sf(1.3 / np.sqrt(0.75)), 1 - chance], abs=1e-3
    )


def test_multiple_imputation_keeps_a_small_effect_of_a_category():
    x, arm = rng(0).normal(size=3000), rng(1).integers(2, size=3000)
    y, is_missing = x + 0.25 * arm + rng(2).normal(size=3000), rng(3).random(3000) < 0.4
    cells = np.column_stack([np.where(is_missing, NAN, y), x, arm])
    model = learned(("number", cells[:, 0]), ("number", x), (ARMS, arm))

    def effect(values, rows):
        return np.linalg.lstsq(np.column_stack([arm, x, np.ones(3000)])[rows], values)[0][0]

    filled, plain = (
        effect(impute(each, rows_of(each, *cells), 0.9, 40, seed=1).fillings.mean(axis=0), is_missing)
        for each in (model, replace(model, refinements=None))
    )
    assert filled == pytest.approx(effect(y[~is_missing], ~is_missing), abs=0.04)
    assert abs(plain) < 0.1


def test_unrelated_categories_get_no_effect():
    noise = [(PLANS, rng(k).integers(3, size=600)) for k in range(2, 5)]
    assert (
        learned(("number", rng(0).normal(size=600)), ("number", rng(1).normal(size=600)), *noise).refinements
        is None
    )


def test_a_close_relation_stays_close():
    start = 19_000.0 + rng(0).integers(1000, size=1000)
    model = learned(("date", start), ("date", start + rng(1).integers(8, size=1000)))
    own, plain = (np.diff(simulated(each, [NAN, NAN])) for each in (model, replace(model, refinements=None)))
    assert stats.iqr(own) <= 6 < 12 < stats.iqr(plain)


def test_refinements_are_stored_whole_and_checked(known):
    assert np.array_equal(
        simulated(storage.decode(storage.encode(known)), [NAN, NAN]), simulated(known, [NAN, NAN])
    )
    for fault in (
        {"factors": np.array([1])},
        {"scores": np.ones(3)},
        {"slopes": np.ones((1, 2))},
        {"spreads": np.zeros(1)},
    ):
        with pytest.raises(InputError, match="damaged"):
            storage.decode(storage.encode(replace(known, refinements=known.refinements._replace(**fault))))
