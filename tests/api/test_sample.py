"""Drawing from the prior, on hard inputs."""

import numpy as np
import pytest
from scipy import stats

from tests.laws import assert_follows

UNIFORM = {"type": "uniform"}


def column(reply, name):
    return np.array([draw[name] for draw in reply["draws"]])


@pytest.mark.parametrize("alpha", [5e-324, 1e-200, 4e-4])
def test_a_tiny_alpha_gives_each_cell_its_share_of_wins(api, alpha):
    reply = api.job(
        "/sample/marginal", alpha=alpha, base=UNIFORM, edges=[0.25, 0.5, 0.75], draws=4000, seed=1
    )
    masses = column(reply, "masses")
    np.testing.assert_allclose(masses.sum(axis=1), 1, rtol=1e-15)
    assert_follows(masses.argmax(axis=1).tolist(), dict.fromkeys(range(4), 0.25))
    assert (reply["cells"][0]["lower"], reply["cells"][0]["upper"]) == (pytest.approx(0), pytest.approx(1))


@pytest.mark.parametrize(("alpha", "tables"), [(1e-200, 1), (1e100, 50)])
def test_the_ends_of_alpha(api, alpha, tables):
    reply = api.job("/sample/crp", n=50, alpha=alpha)
    assert (len(reply["draws"][0]["sizes"]), reply["expected_clusters"]) == (tables, pytest.approx(tables))
    assert len(set(api.job("/sample/urn", n=50, alpha=alpha)["draws"][0]["values"])) == tables
    weights = api.job("/sample/stick", alpha=alpha, truncation=3)["draws"][0]["weights"]
    assert weights == [1, 0, 0] if tables == 1 else (0 < weights[0] < 1e-98 and weights[2] == 1)
    cell = api.job("/sample/marginal", alpha=alpha, edges=[0])["cells"][0]
    assert (cell["lower"], cell["upper"]) == ((0, 1) if tables == 1 else (0.5, 0.5))
    reply = api.job("/predict", alpha=alpha, base=UNIFORM, observations=[7], steps=20)
    assert reply["new_probability"] == pytest.approx(alpha / (alpha + 1), abs=0)
    assert reply["draws"][0]["values"].count(7) == (20 if tables == 1 else 0)


def test_cells_with_no_mass_get_exactly_none(api):
    base = {"type": "categorical", "values": ["d", "c", "b", "a"], "weights": [3, 2, 0, 0]}
    for alpha in (1e-5, 2):
        reply = api.job("/sample/marginal", alpha=alpha, base=base, draws=200)
        assert [cell["label"] for cell in reply["cells"]] == ["d", "c", "b", "a"]
        assert [cell["mean"] for cell in reply["cells"]] == pytest.approx([0.6, 0.4, 0, 0], abs=0)
        assert reply["cells"][3]["upper"] == 0
        assert not column(reply, "masses")[:, 2:].any()
    reply = api.job("/sample/marginal", alpha=2, base=base, groups=[["d", "a"], ["c"]], draws=50)
    assert not column(reply, "masses")[:, 2].any()


def test_a_far_tail_keeps_its_precision(api):
    cells = api.job("/sample/marginal", alpha=3, edges=[-30, 20, 21])["cells"]
    tails = [stats.norm.cdf(-30), 1, stats.norm.sf(20) - stats.norm.sf(21), stats.norm.sf(21)]
    assert [cell["mean"] for cell in cells] == pytest.approx(tails, rel=1e-12, abs=0)
    assert cells[1]["variance"] == pytest.approx(stats.norm.sf(20) / 4, rel=1e-12, abs=0)
    assert [cell["label"] for cell in cells] == ["(-inf, -30]", "(-30, 20]", "(20, 21]", "(21, inf)"]


def test_a_cell_has_its_beta_law(api):
    cell = api.job("/sample/marginal", alpha=5, base=UNIFORM, edges=[0.3], level=0.8)["cells"][0]
    law = stats.beta(1.5, 3.5)
    expected = {
        "concentration": 1.5,
        "mean": 0.3,
        "variance": law.var(),
        "lower": law.ppf(0.1),
        "upper": law.ppf(0.9),
    }
    assert {name: cell[name] for name in expected} == pytest.approx(expected)


def test_truncation_shows_what_it_left(api):
    reply = api.job("/sample/stick", alpha=50, truncation=20, draws=500, seed=1)
    weights, residuals = column(reply, "weights"), column(reply, "residual")
    assert weights.shape == (500, 20)
    np.testing.assert_allclose(weights.sum(axis=1), 1, rtol=1e-14)
    assert (weights[:, -1] == residuals).all()
    assert residuals.mean() == pytest.approx((50 / 51) ** 19, abs=0.01)
    assert api.job("/sample/stick", alpha=1, truncation=1)["draws"][0]["weights"] == [1]


@pytest.mark.parametrize(("discount", "tolerance"), [(0, 1e-8), (0.1, 1e-8), (0.5, 1e-3), (0.6, 1e-2)])
def test_the_default_tolerance(api, discount, tolerance):
    request = {"alpha": 1, "discount": discount, "seed": 1}
    assert api.job("/sample/stick", **request) == api.job("/sample/stick", **request, tolerance=tolerance)


def test_sticks_that_shrink_too_slowly_ask_for_truncation(api):
    assert api.refusal("/sample/stick", alpha=1, discount=0.9)[0] == "#/truncation"
    pointer, advice = api.refusal("/sample/stick", alpha=2_000_000)
    assert pointer == "#/tolerance"
    assert "0.0072 or more" in advice
    assert api.refusal("/sample/stick", alpha=1, discount=0.5, tolerance=1e-6)[0] == "#/tolerance"


def test_null_means_omitted_and_a_whole_float_is_whole(api):
    plain = api.job("/sample/urn", n=5, alpha=1, seed=2)
    assert api.job("/sample/urn", n=5.0, alpha=1, seed=2, discount=None, base=None, draws=None) == plain
