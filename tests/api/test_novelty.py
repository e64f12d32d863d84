"""Published values and hard inputs for the table count and for unseen kinds."""

import numpy as np
import pytest


def histogram(text):
    return [dict(zip(("times", "kinds"), map(int, bar.split(":")), strict=True)) for bar in text.split()]


# Lijoi, Mena and Pruenster 2007, Biometrika; the second from Susko and Roger 2004.
TOMATO = histogram("1:1434 2:253 3:71 4:33 5:11 6:6 7:2 8:3 9:1 10:2 11:2 12:1 13:1 14:1 16:2 23:1 27:1")
NAEGLERIA = histogram("1:346 2:57 3:19 4:12 5:9 6:5 7:4 8:2 9:4 10:5 11:4 12:1 16:1 17:1 18:1 27:1 55:1")


def forecasts(api, name, **request):
    return [forecast[name] for forecast in api.job("/predict/novelty", **request)["forecasts"]]


def test_tomato_genes(api):
    fit = api.job("/predict/novelty", histogram=TOMATO)
    assert (round(fit["discount"], 3), round(fit["alpha"]), fit["n"], fit["warnings"]) == (
        0.612,
        741,
        2586,
        [],
    )
    published = {"histogram": TOMATO, "alpha": 741, "discount": 0.612}
    chances = forecasts(api, "new_probability", **published, future=[0, 517, 1034, 1552, 2069, 2586])
    assert chances == pytest.approx([0.5584, 0.5280, 0.5028, 0.4814, 0.4630, 0.4468], abs=1e-4)
    # Contardi, Dolera and Favaro 2025, whose figures are simulated.
    published["future"] = [2586, 12930, 258600]
    assert forecasts(api, "expected_new", **published) == pytest.approx(
        [1281, 4980, 40888], rel=5e-5, abs=0.5
    )
    assert forecasts(api, "lower", **published)[:2] == pytest.approx([1223, 4815], rel=1e-3)
    assert forecasts(api, "upper", **published)[:2] == pytest.approx([1339, 5146], rel=1e-3)


def test_naegleria_genes(api):
    fit = api.job("/predict/novelty", histogram=NAEGLERIA)
    assert (round(fit["discount"], 4), round(fit["alpha"], 2)) == (0.6685, 46.24)
    forecast = api.job("/predict/novelty", histogram=NAEGLERIA, alpha=46.3, discount=0.67)["forecasts"][0]
    assert (forecast["future"], round(forecast["expected_new"])) == (959, 307)
    assert (forecast["lower"], forecast["upper"]) == pytest.approx((272, 343), abs=1)


def test_barro_colorado_trees(api):
    """ecolopy's tutorial. With no discount, alpha depends only on 21,457 trees being of 225 species."""
    fit = api.job("/predict/novelty", counts=[1] * 224 + [21457 - 224], discount=0)
    assert 34.96225 <= fit["alpha"] < 34.96226  # the published digits are cut, not rounded
    assert fit["alpha"] == pytest.approx(34.9622574671717, rel=1e-12)


def test_the_partition_probability_in_nimbles_tests(api):
    reply = api.job("/predict/novelty", observations=[1, 1, 2, 1, 1, 2], alpha=1, discount=0)
    assert np.exp(reply["log_likelihood"]) == pytest.approx(1 / 120)


def test_the_table_count_in_gibbstypepriors(api):
    law = api.job("/prior/clusters", n=500, alpha=1.2)
    support, probabilities = np.array(law["support"]), np.array(law["probabilities"])
    assert probabilities[support == 10] == pytest.approx(0.09844487393917364, rel=1e-12)
    assert 1 - 1e-12 <= probabilities.sum() <= 1 + 1e-15
    assert (law["mean"], law["variance"]) == pytest.approx(
        (support @ probabilities, (support - law["mean"]) ** 2 @ probabilities)
    )
    for end, outside in (("lower", np.less), ("upper", np.greater)):
        beyond = probabilities[outside(support, law[end])].sum()
        assert beyond <= 0.025 < beyond + probabilities[support == law[end]].sum()


@pytest.mark.parametrize(("discount", "alpha"), [(0, 19.233), (0.25, 12.216)])
def test_alpha_for_a_wanted_mean(api, discount, alpha):
    """Lijoi, Mena and Pruenster 2007."""
    reply = api.job("/prior/clusters", n=50, expected_clusters=25, discount=discount)
    assert (reply["alpha"], reply["mean"]) == (pytest.approx(alpha, abs=1e-3), pytest.approx(25, rel=1e-12))


def test_the_interval_hardly_moves_where_the_exact_law_stops(api):
    exact, rough = (api.job("/prior/clusters", n=n, alpha=2, discount=0.5) for n in (100_000, 100_001))
    assert (rough["support"], rough["probabilities"]) == (None, None)
    assert (rough["lower"], rough["upper"]) == pytest.approx((exact["lower"], exact["upper"]), abs=2)


def test_the_three_forms_of_data_agree(api):
    expected = api.job("/predict/novelty", counts=[3, 1, 0, 1, 2])
    assert api.job("/predict/novelty", observations=list("aaabcdd")) == expected
    assert api.job("/predict/novelty", histogram=histogram("1:1 3:1 2:1 1:1 0:9 7:0")) == expected
    many = np.random.default_rng(0).zipf(1.5, 9000).astype(str)
    counts = np.unique(many, return_counts=True)[1].tolist()
    assert api.job("/predict/novelty", observations=many.tolist()) == api.job(
        "/predict/novelty", counts=counts
    )


@pytest.mark.parametrize(
    ("bars", "is_boundary"),
    [
        ("1:999 2:1", False),
        ("1:50", True),
        ("1:1", True),
        ("40:1", True),
        ("1:2 2:1", False),
        ("1:5000000", True),
        ("1:5000000 2:9 900:1", False),
    ],
)
def test_hard_samples_get_a_finite_rising_forecast(api, bars, is_boundary):
    n = sum(bar["times"] * bar["kinds"] for bar in histogram(bars))
    reply = api.job("/predict/novelty", histogram=histogram(bars), future=[0, 1, n + 1, 1000 * n, 10**12])
    assert [warning["code"] for warning in reply["warnings"]] == ["boundary_fit"] * is_boundary
    for forecast in reply["forecasts"]:
        assert 0 <= forecast["expected_new"] <= forecast["future"]
        assert 0 <= forecast["lower"] <= forecast["upper"] <= forecast["future"]
    for name in ("expected_new", "lower", "upper"):
        assert (np.diff([forecast[name] for forecast in reply["forecasts"]]) >= 0).all()


def test_one_repeat_says_the_same_among_any_number_of_singletons(api):
    repeats = []
    for kinds in (10**6, 10**11):
        forecast = api.job("/predict/novelty", histogram=histogram(f"1:{kinds} 2:1"))["forecasts"][0]
        repeats.append([forecast["future"] - forecast[end] for end in ("lower", "upper")])
    assert repeats[1] == pytest.approx(repeats[0], abs=1)
