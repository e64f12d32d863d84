"""Published values and hard inputs for statistics and comparisons, mostly by the plain Bayesian bootstrap."""

import tracemalloc

import numpy as np
import pytest
from scipy import integrate, stats


def summary(api, name, **request):
    return api.job("/posterior/statistics", statistics=[name], seed=1, **{"alpha": 0, **request})[
        "statistics"
    ][0]


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


def test_the_heights_in_bayesboots_readme(api):
    found = summary(api, "mean", observations=[183, 192, 182, 183, 177, 185, 188, 188, 182, 185])
    assert (found["mean"], round(found["std"], 3)) == (184.5, 1.185)
    assert (found["lower"], found["upper"]) == pytest.approx((182.3, 186.9), abs=0.2)


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-250), (0, 1e300)])
def test_the_variance_of_a_mean_in_any_units(api, offset, unit):
    found = summary(api, "mean", observations=[offset + unit * k for k in range(1, 6)])
    assert (found["std"] / unit) ** 2 == pytest.approx(1 / 3, rel=1e-12)


@pytest.mark.parametrize(
    ("level", "ends"), [(0.876, (1, 5)), (0.874, (2, 4)), (0.376, (2, 4)), (0.374, (3, 3))]
)
def test_the_median_of_five_is_binomial(api, level, ends):
    """Probabilities 1, 4, 6, 4, 1 over 16: the interval steps in at 14/16 and 6/16."""
    found = summary(api, "median", observations=[1, 2, 3, 4, 5], level=level)
    assert (found["mean"], found["std"], found["lower"], found["upper"]) == pytest.approx((3, 1, *ends))


def test_a_count_of_zero_is_absent(api):
    for name in ("mean", "p0.1"):
        assert summary(api, name, observations=[-99, 5, 6], counts=[0, 1, 1], level=0.999999)["lower"] >= 5


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-250), (0, 1e290)])
@pytest.mark.parametrize("name", ["mean", "std", "p90"])
def test_the_default_interval_in_any_units(api, name, offset, unit):
    values = 10_000 + np.arange(1, 41) ** 2
    plain, moved = (
        summary(api, name, observations=each.tolist(), alpha=None)
        for each in (values, offset + unit * values)
    )
    for end in ("lower", "upper"):
        assert (moved[end] - offset * (name != "std")) / unit == pytest.approx(plain[end], rel=1e-8)


@pytest.mark.parametrize("alpha", [0, None])
def test_huge_counts(api, alpha):
    request = {"alpha": alpha, "observations": [1, 2], "counts": [4 * 10**15, 4 * 10**15]}
    assert summary(api, "median", **request)["mean"] == pytest.approx(1.5)
    assert summary(api, "above:1", **request)["upper"] == pytest.approx(
        0.5 + 1.96 * 0.5 / 8e15**0.5, abs=1e-11
    )


def test_there_is_no_matrix_of_weights(api):
    observations = np.random.default_rng(0).lognormal(size=100_000).tolist()
    tracemalloc.start()
    api.job(
        "/posterior/statistics",
        observations=observations,
        simulations=10_000,
        statistics=["mean", "std", "p95"],
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize("observations", [[0.1], [0.1] * 200])
@pytest.mark.parametrize("alpha", [0, None])
def test_equal_observations_are_degenerate(api, observations, alpha):
    reply = api.job(
        "/posterior/statistics", observations=observations, statistics=["mean", "std"], alpha=alpha
    )
    assert [(row["lower"], row["upper"], row["std"]) for row in reply["statistics"]] == [
        (0.1, 0.1, 0),
        (0, 0, 0),
    ]
    assert codes(reply) == ["degenerate"] * 2


def test_a_tail_needs_enough_observations(api):
    few, enough = (
        api.job("/posterior/statistics", observations=list(range(n)), statistics=["p95"]) for n in (71, 72)
    )
    assert (codes(few), codes(enough)) == (["tail_unsupported"], [])
    assert "72 observations" in few["warnings"][0]["message"]


@pytest.mark.parametrize(("df", "exist"), [(1, [False, False]), (2, [True, False]), (2.5, [True, True])])
def test_moments_that_do_not_exist_are_null(api, df, exist):
    for name in ("mean", "std", "median"):
        found = summary(api, name, observations=[1, 2], alpha=1, base={"type": "student_t", "df": df})
        assert [found["mean"] is not None, found["std"] is not None] == exist


@pytest.mark.parametrize("alpha", [0, None])
def test_a_statistic_depends_neither_on_the_others_nor_on_the_order(api, alpha):
    together = api.job(
        "/posterior/statistics", observations=[3, 1, 2], statistics=["p5", "std"], seed=1, alpha=alpha
    )
    assert together["statistics"][1] == summary(api, "std", observations=[1, 2, 3], alpha=alpha)


def arm(name, *counts):
    return {"name": name, "observations": [0, 1], "counts": counts}


def test_conversion_rates_have_the_exact_chance_of_winning(api):
    reply = api.job(
        "/posterior/compare",
        samples=[arm("B", 88, 12), arm("A", 92, 8)],
        baseline="A",
        alpha=0,
        simulations=200_000,
        seed=1,
    )
    b, a = reply["comparisons"]
    exact = integrate.quad(lambda x: stats.beta.pdf(x, 12, 88) * stats.beta.cdf(x, 8, 92), 0, 1)[0]
    assert (
        b["probability_greater"]
        == b["probability_highest"]
        == a["probability_lowest"]
        == pytest.approx(exact, abs=0.004)
    )
    assert b["difference"]["mean"] == pytest.approx(0.04)
    assert b["ratio"]["mean"] == pytest.approx(0.12 * 99 / 7, rel=0.01)
    assert [a[name] for name in ("difference", "ratio", "probability_greater", "probability_less")] == [
        None
    ] * 4


def test_equal_samples_are_independent(api):
    reply = api.job("/posterior/compare", samples=[arm("A", 9, 9), arm("B", 9, 9)], seed=1)
    assert reply["comparisons"][1]["probability_greater"] == pytest.approx(0.5, abs=0.03)


def test_all_zero_arms_tie_and_have_no_ratio(api):
    reply = api.job("/posterior/compare", samples=[arm("A", 9, 0), arm("B", 5, 0), arm("C", 5, 1)], alpha=0)
    _, b, c = reply["comparisons"]
    assert (b["probability_greater"], b["probability_less"], b["probability_lowest"]) == (0, 0, 0.5)
    assert (c["ratio"], c["probability_highest"]) == (None, 1)
    assert codes(reply) == ["degenerate"] * 2


@pytest.mark.parametrize(("alpha", "sales"), [(0, 1), (None, 0)])
def test_a_ratio_to_too_few_sales_has_no_mean(api, alpha, sales):
    reply = api.job("/posterior/compare", samples=[arm("A", 50, sales), arm("B", 50, 5)], alpha=alpha)
    ratio = reply["comparisons"][1]["ratio"]
    assert (ratio["mean"], ratio["std"]) == (None, None)
    assert ratio["median"] > 1
