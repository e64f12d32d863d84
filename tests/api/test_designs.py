"""Default intervals, and experiments as people run them: units, weights, ratios, covariates and buckets."""

import numpy as np
import pytest
from scipy import stats

from tests.populations import PROMETHEUS, Z, bucketed, student_width, table

STATISTICS, COMPARE = "/posterior/statistics", "/posterior/compare"
_rng = np.random.default_rng(1)
VALUES, EXTRA = _rng.lognormal(size=(2, 400))
UNITS = _rng.integers(150, size=400)


def plain(fields):
    return {name: each.tolist() if isinstance(each, np.ndarray) else each for name, each in fields.items()}


def summary(api, name, **request):
    return numbers(api.job(STATISTICS, statistics=[name], seed=1, **plain(request)))


def numbers(reply):
    (found,) = reply["statistics"]
    return {field: number for field, number in found.items() if field != "name"}


def compared(api, *samples, **options):
    named = [{"name": "ABCD"[place], **plain(sample)} for place, sample in enumerate(samples)]
    return api.job(COMPARE, samples=named, seed=1, **options)


def ends(found):
    return found["lower"], found["upper"]


def width(found):
    return found["upper"] - found["lower"]


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


def rate(converted, n):
    return {"observations": [0, 1], "counts": [n - converted, converted]}


@pytest.mark.parametrize(
    ("first", "second", "chance"), [((0, 20), (1, 200), 0.38), ((0, 100), (10, 10_000), 0.35)]
)
def test_no_conversions_among_few_proves_nothing(api, first, second, chance):
    a, b = compared(api, rate(*first), rate(*second), simulations=100_000)["comparisons"]
    assert b["probability_greater"] == pytest.approx(chance, abs=0.01)
    assert (a["value"]["mean"], b["value"]["mean"], b["difference"]["mean"]) == (
        0,
        *[second[0] / second[1]] * 2,
    )


@pytest.mark.parametrize(("k", "n"), [(0, 1000), (3, 40), (12, 12)])
@pytest.mark.parametrize("name", ["mean", "above:0", "BELOW:0"])
def test_a_shares_interval_is_clopper_and_pearsons(api, name, k, n):
    exact = stats.binomtest(n - k if name == "BELOW:0" else k, n).proportion_ci()
    assert ends(summary(api, name, **rate(k, n))) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("prior", [{"alpha": 0}, {"alpha": 2, "base": {"type": "normal"}}])
def test_below_is_the_rest_of_above(api, prior):
    above, below = (summary(api, name, observations=[1, 2, 2, 3], **prior) for name in ("above:2", "Below:2"))
    assert (below["mean"], below["lower"]) == pytest.approx((1 - above["mean"], 1 - above["upper"]))


def test_samples_that_plainly_differ_lend_each_other_nothing(api):
    rng = np.random.default_rng(2)
    fast, slow = rng.lognormal(0, 0.1, 30), rng.lognormal(np.log(50), 0.1, 30)
    arms = {"observations": fast}, {"observations": slow}
    for name in ("mean", "median"):
        ratio, plain_ratio = (
            compared(api, *arms, statistics=[name], alpha=alpha)["comparisons"][1]["ratio"]
            for alpha in (None, 0)
        )
        assert ratio["lower"] < 50 < ratio["upper"]
        assert ends(ratio) == pytest.approx(ends(plain_ratio), rel=0.02)


@pytest.mark.parametrize("third", [1e4 + VALUES, np.append(VALUES, 5e4)], ids=["far", "outlier"])
@pytest.mark.parametrize("name", ["mean", "std", "p99.9"])
def test_a_third_sample_has_no_bearing_on_the_comparison_of_two_others(api, name, third):
    two = [{"observations": VALUES}, {"observations": EXTRA}]
    alone, beside = (
        compared(api, *two, *more, statistics=[name])["comparisons"][1]
        for more in ([], [{"observations": third}])
    )
    assert ends(beside["difference"]) == pytest.approx(ends(alone["difference"]), rel=1e-6)


def test_an_arm_with_no_sales_may_yet_have_some(api):
    reply = compared(api, {"observations": [0] * 40}, {"observations": [0, 80], "counts": [398, 2]})
    a, b = reply["comparisons"]
    assert a["value"]["lower"] == 0 < b["value"]["mean"] < a["value"]["upper"]
    assert 0.3 < b["probability_greater"] < 0.8
    assert "degenerate" in codes(reply)


def test_the_expected_loss_is_the_mean_shortfall(api):
    a, b = compared(api, rate(8, 100), rate(12, 100), simulations=200_000)["comparisons"]
    first, second = np.random.default_rng(0).beta([[8.5], [12.5]], [[92.5], [88.5]], (2, 10**6))
    exact = np.maximum(second - first, 0).mean(), np.maximum(first - second, 0).mean()
    assert (a["expected_loss"], b["expected_loss"]) == pytest.approx(exact, rel=0.02)
    cauchy = {"alpha": 1, "base": {"type": "student_t", "df": 1}}
    assert compared(api, rate(1, 9), rate(2, 9), **cauchy)["comparisons"][0]["expected_loss"] is None


@pytest.mark.parametrize(
    ("observations", "name", "expected"),
    [
        ([3, 4, 6], "mean", ["few_observations"]),
        ([*range(100), 5000], "mean", ["heavy_tail"]),
        (list(range(100)), "mean", []),
        ([4] * 500 + [1, 2, 3, 5] * 50, "median", []),
        ([0] * 50, "mean", ["degenerate"]),
    ],
)
def test_what_a_sample_cannot_support_is_warned_of(api, observations, name, expected):
    assert codes(api.job(STATISTICS, observations=observations, statistics=[name])) == expected


def test_an_interval_leaves_the_observed_range_but_not_the_possible_one(api):
    assert summary(api, "p99", observations=VALUES[:30])["upper"] > VALUES[:30].max()
    assert summary(api, "p1", observations=VALUES[:30])["lower"] >= 0
    assert summary(api, "p99", observations=[1, 2, 3, 4, 5] * 8)["upper"] == 5


@pytest.mark.parametrize("name", ["mean", "std", "p80", "above:1"])
def test_neither_order_nor_spelling_nor_the_weights_scale_matters(api, name):
    order = np.random.default_rng(3).permutation(400)
    found = summary(api, name, observations=VALUES, units=UNITS, weights=EXTRA)
    units = [f"user {unit}" for unit in UNITS[order]]
    again = summary(api, name, observations=VALUES[order], units=units, weights=1e200 * EXTRA[order])
    assert again == pytest.approx(found, rel=1e-9)


@pytest.mark.parametrize("name", ["mean", "p80", "above:1"])
def test_copies_within_a_unit_add_nothing(api, name):
    once = summary(api, name, observations=VALUES)
    often = summary(api, name, observations=VALUES.repeat(9), units=np.arange(400).repeat(9))
    counted = summary(api, name, observations=VALUES, units=np.arange(400), counts=[9] * 400)
    assert ends(often) == pytest.approx(ends(once), rel=0.02)
    assert ends(counted) == pytest.approx(ends(often), rel=1e-9)


def test_a_survey_gets_the_surveys_interval(api):
    survey = table("Ecdat/HI")
    hours, weights = survey["whrswk"].to_numpy(float), survey["wght"].to_numpy(float)
    mean = np.average(hours, weights=weights)
    error = np.linalg.norm(weights * (hours - mean)) / weights.sum()
    found = summary(api, "mean", observations=hours, weights=weights)
    assert found["mean"] == pytest.approx(mean)
    assert width(found) == pytest.approx(2 * Z * error, rel=0.1)


def test_ratios_pairs_and_covariates_are_as_wide_as_the_delta_method_says(api):
    rng, n = np.random.default_rng(4), 5000
    views, keenness = 1 + rng.poisson(4, n), rng.beta(2, 5, n)
    clicks, before = rng.binomial(views, keenness, (2, n))
    ratio = summary(api, "mean", observations=clicks, denominators=views)
    assert ratio["mean"] == pytest.approx(clicks.sum() / views.sum())
    assert width(ratio) == pytest.approx(
        student_width(clicks - ratio["mean"] * views) / views.mean(), rel=0.1
    )

    paired = compared(api, *({"observations": each, "units": np.arange(n)} for each in (before, clicks)))
    assert width(paired["comparisons"][1]["difference"]) == pytest.approx(
        student_width(clicks - before), rel=0.1
    )

    arms = [{"observations": clicks[half::2], "covariates": before[half::2]} for half in (0, 1)]
    difference, left = (
        compared(api, *arms)["comparisons"][1]["difference"],
        clicks - np.polyfit(before, clicks, 1)[0] * before,
    )
    assert width(difference) == pytest.approx(2 * student_width(left), rel=0.1)
    assert difference["mean"] == pytest.approx(left[1::2].mean() - left[::2].mean(), abs=1e-3)


@pytest.mark.parametrize("name", ["mean", "median"])
def test_pairing_finds_a_small_shift_among_large_units(api, name):
    arms = [{"observations": 100 * VALUES + shift + EXTRA[::way] / 10} for shift, way in ((0, 1), (8, -1))]
    apart = compared(api, *arms, statistics=[name])["comparisons"][1]["difference"]
    paired = compared(api, *({**arm, "units": np.arange(400)} for arm in arms), statistics=[name])
    assert apart["lower"] < 0 < paired["comparisons"][1]["difference"]["lower"] < 8.1


def test_pairs_are_as_sharp_whatever_the_rows_for_each_unit(api):
    arms = [{"observations": 100 * VALUES[:40] + EXTRA[k : k + 40], "units": np.arange(40)} for k in (0, 40)]
    longer = {field: column.repeat(10) for field, column in arms[0].items()}
    even, uneven = (compared(api, first, arms[1]) for first in (arms[0], longer))
    assert width(uneven["comparisons"][1]["difference"]) == pytest.approx(
        width(even["comparisons"][1]["difference"]), rel=0.1
    )


def test_covariates_keep_the_prior_on_rates(api):
    arms = [{"observations": np.arange(n), "covariates": np.arange(n)} for n in (20, 200)]
    assert compared(api, *arms, statistics=["above:1000"])["comparisons"][1]["difference"]["lower"] < -0.1


def test_an_adjusted_ratio_allows_for_the_pooled_covariates_error(api):
    before = np.random.default_rng(7).lognormal(size=(2, 2000))
    arms = [{"observations": x + lift, "covariates": x} for x, lift in zip(before, (0, 0.5), strict=True)]
    row, error = compared(api, *arms)["comparisons"][1], stats.sem(before, axis=None)
    assert ends(row["difference"]) == pytest.approx((0.5, 0.5), abs=1e-3)
    assert width(row["ratio"]) == pytest.approx(2 * Z * 0.5 * error / before.mean() ** 2, rel=0.1)


def test_too_few_simulations_are_warned_of(api):
    few, enough = (compared(api, rate(5, 99), rate(9, 99), simulations=number) for number in (399, 400))
    assert (codes(few), codes(enough)) == (["few_simulations"], [])


def test_what_the_first_bucket_may_hold(api):
    fast = api.job(STATISTICS, edges=[0.005, 0.01], counts=[10_000, 0, 0], statistics=["mean"])
    assert (fast["statistics"][0]["lower"] < 1e-4, codes(fast)) == (True, ["open_bucket"])
    retries = api.job(STATISTICS, edges=[0, 1, 2, 3, 5], counts=[9000, 700, 200, 70, 30, 0])
    assert (retries["statistics"][0]["lower"] > 0, ends(retries["statistics"][1])) == (True, (0, 0))
    assert "whole_edges" in codes(retries)


@pytest.mark.parametrize("name", ["mean", "p80"])
def test_per_unit_makes_each_total_one_observation(api, name):
    totals = np.bincount(UNITS, VALUES)[np.unique(UNITS)]
    reply = api.job(
        STATISTICS, **plain({"observations": VALUES, "units": UNITS}), per="unit", statistics=[name], seed=1
    )
    assert reply["n"] == len(totals)
    assert numbers(reply) == pytest.approx(summary(api, name, observations=totals), rel=1e-9)


@pytest.mark.parametrize("cap", ["P90", np.quantile([VALUES, EXTRA], 0.9, method="inverted_cdf")])
def test_a_cap_lowers_the_pooled_top(api, cap):
    reply = compared(api, {"observations": VALUES}, {"observations": EXTRA}, cap=cap)
    assert reply["cap"] == np.quantile([VALUES, EXTRA], 0.9, method="inverted_cdf")
    assert reply["comparisons"][1]["value"]["mean"] == pytest.approx(np.minimum(EXTRA, reply["cap"]).mean())


def test_a_prometheus_histogram_holds_the_true_values(api):
    timings = np.random.default_rng(5).lognormal(np.log(0.08), 0.9, (2, 50_000))
    before, after = bucketed(timings[0], PROMETHEUS), bucketed(1.3 * timings[1], PROMETHEUS)
    for name, truth in (("p95", 0.3516), ("mean", 0.11994), ("std", 0.13399), ("above:0.3", 0.07097)):
        found = summary(api, name, **before)
        assert 0.75 * truth < found["lower"] < truth < found["upper"] < 1.25 * truth
        assert (
            summary(api, name, edges=PROMETHEUS, counts=before["counts"].cumsum(), cumulative=True) == found
        )
    for row in compared(api, before, after, statistics=["p95", "mean"])["comparisons"][1::2]:
        assert 1.2 < row["ratio"]["lower"] < 1.3 < row["ratio"]["upper"] < 1.4


def test_a_share_at_an_edge_has_no_doubt_of_its_own(api):
    found = summary(api, "below:2", edges=[1, 2, 4], counts=[10, 30, 50, 10])
    assert ends(found) == pytest.approx(stats.binomtest(40, 100).proportion_ci())


def test_values_in_one_bucket_may_be_anywhere_in_it(api):
    found = summary(api, "median", edges=[1, 2, 4], counts=[0, 0, 10**6, 0])
    assert ends(found) == pytest.approx((2, 4), rel=0.01)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"statistics": ["p99"]}, True),
        ({"statistics": ["mean"]}, True),
        ({"statistics": ["mean"], "cap": 4}, False),
        ({"statistics": ["median"]}, False),
    ],
)
def test_the_open_bucket_is_warned_of_where_it_matters(api, options, expected):
    assert (
        "open_bucket" in codes(api.job(STATISTICS, edges=[1, 2.5, 4], counts=[300, 400, 250, 50], **options))
    ) == expected


TWO = {"observations": [1, 2]}
BUCKETS = {"edges": [1, 2], "counts": [1, 2, 3]}
REFUSED = [
    *[
        ({**TWO, name: [1]}, f"#/{name}", "for each of the 2")
        for name in ("units", "weights", "denominators", "covariates")
    ],
    ({**TWO, "weights": [1, -1]}, "#/weights/1", "0 or more"),
    ({**TWO, "weights": [0, 0]}, "#/weights", "above 0"),
    ({**TWO, "denominators": [0, 0]}, "#/denominators", "add up to 0"),
    ({**TWO, "denominators": [0, 1], "weights": [1, 0]}, "#/denominators", "add up to 0"),
    ({**TWO, "denominators": [1, 1], "statistics": ["mean", "p95"]}, "#/statistics/1", "no meaning"),
    ({**TWO, "covariates": [1, 2]}, "#/covariates", "no meaning"),
    ({**TWO, "units": [[1], [2]]}, "#/units/0", "only numbers"),
    ({**TWO, "units": [1, 2], "alpha": 1, "base": {"type": "normal"}}, "#/units", "no meaning"),
    ({**TWO, "base": {"type": "normal"}}, "#/base", "raise alpha"),
    ({**TWO, "per": "unit"}, "#/units", "whose"),
    ({**TWO, "per": "unit", "units": [1, 1], "weights": [1, 2]}, "#/weights", "same weight"),
    ({**TWO, "cap": "mean"}, "#/cap", "percentile"),
    ({**TWO, "cap": "p10"}, "#/cap", "every value the same"),
    ({"observations": [-10, 0, 20], "counts": [2, 9950, 30], "cap": "p99"}, "#/cap", "erase"),
    ({**TWO, "cumulative": True}, "#/cumulative", "`edges`"),
    ({**BUCKETS, **TWO}, "#/observations", "no meaning"),
    ({**BUCKETS, "counts": [1, 2]}, "#/counts", "3 counts"),
    ({**BUCKETS, "counts": [0, 0, 0]}, "#/counts", "above 0"),
    ({**BUCKETS, "counts": [1, 3, 2], "cumulative": True}, "#/counts/2", "cannot fall"),
    ({**BUCKETS, "edges": [2, 1]}, "#/edges/1", "increase"),
]


@pytest.mark.parametrize(("body", "pointer", "words"), REFUSED, ids=range(len(REFUSED)))
def test_what_has_no_meaning_is_refused_by_name(api, body, pointer, words):
    found, advice = api.refusal(STATISTICS, **body)
    assert (found, words in advice) == (pointer, True), advice


@pytest.mark.parametrize(
    ("first", "second", "pointer"),
    [
        ({"denominators": [1, 2]}, {}, "#/samples/1/denominators"),
        ({"denominators": [1, 2]}, {"denominators": [0, 0]}, "#/samples/1/denominators"),
        ({}, {"covariates": [1, 2]}, "#/samples/0/covariates"),
        ({"units": [1, 2]}, {"units": ["1", "2"]}, "#/samples/1/units"),
    ],
)
def test_samples_must_agree(api, first, second, pointer):
    assert (
        api.refusal(COMPARE, samples=[{"name": "a", **TWO, **first}, {"name": "b", **TWO, **second}])[0]
        == pointer
    )


def from_file(api, path, text, **form):
    return api.post(f"{path}/csv", files={"file": text}, data={"seed": 1, **form})


def test_a_files_columns_are_the_lists(api):
    lists = {
        "units": UNITS,
        "observations": VALUES,
        "weights": EXTRA,
        "denominators": EXTRA[::-1],
        "covariates": VALUES + EXTRA,
    }
    lines = [
        ",".join([*map(str, cells), "AB"[row % 2]])
        for row, cells in enumerate(zip(*lists.values(), strict=True))
    ]
    form = {
        "unit_column": "user",
        "weight_column": "w",
        "denominator_column": "views",
        "covariate_column": "before",
    }
    response = from_file(
        api, COMPARE, "\n".join(["user,clicks,w,views,before,arm", *lines]), **form, cap="p99"
    )
    found = api.checked(f"{COMPARE}/csv", response)
    expected = compared(
        api, *({name: each[half::2] for name, each in lists.items()} for half in (0, 1)), cap="p99"
    )
    assert found["comparisons"][1]["difference"] == pytest.approx(
        expected["comparisons"][1]["difference"], rel=1e-9
    )


def test_a_row_with_no_covariate_is_kept(api):
    reply = from_file(api, COMPARE, "arm,y,x\nA,1,5\nA,2,\nB,3,1\nB,5,3\n", covariate_column="x").json()
    assert (reply["source"]["rows"], codes(reply)[0]) == (4, "covariate_filled")


@pytest.mark.parametrize(
    "text", ["le,n\n1,10\n2,40\n10,90\n+Inf,100\n", "le;n\ninf;100\n1;10\n10;90\n2;40\n"]
)
def test_a_file_of_buckets(api, text):
    found = from_file(api, STATISTICS, text, edge_column="le", cumulative="true", statistics="p75").json()
    assert numbers(found) == summary(api, "p75", edges=[1, 2, 10], counts=[10, 30, 50, 10])


@pytest.mark.parametrize(
    ("text", "form", "words"),
    [
        ("le,n\n1,10\n2,9\n", {"edge_column": "le", "cumulative": "true"}, "Line 3 has a cumulative count"),
        ("le,n\n1,10\n2,9\n1,4\n", {"edge_column": "le"}, "Line 4 repeats an edge"),
        ("y,w\n1,10\n2,-9\n", {"weight_column": "w"}, "Line 3"),
    ],
)
def test_a_files_fault_is_named_by_line(api, text, form, words):
    assert words in api.problem(from_file(api, STATISTICS, text, **form))[1]
