"""A quick, seeded part of `make bench ARGS=calibration`. Each check allows for the number of its runs."""

import numpy as np
import pytest
from scipy import stats

from tests.laws import FALSE_ALARM
from tests.populations import (
    PROMETHEUS,
    Rare,
    Resampled,
    bucketed,
    clustered,
    comparison,
    drawn,
    interval,
    linear_interpolation,
    split_by_unit,
    student_width,
)

RUNS = 400
QUICK = {"simulations": 1000}
SPENDING = Resampled("sampleSelection/RandHIE", "meddol")


def assert_rarer_than(rate, events):
    p_value = stats.binom.sf(sum(events) - 1, len(events), rate)
    assert p_value > 10 * FALSE_ALARM, f"{np.mean(events):.1%} is over {rate:.0%}"


def false_positives(draw, statistic="mean", **options):
    rng = np.random.default_rng(1)
    differences = [
        comparison(rng, statistic, *draw(rng), **QUICK, **options)["difference"] for _ in range(RUNS)
    ]
    return [difference.lower > 0 or difference.upper < 0 for difference in differences]


def conversions(rng, n, rate):
    converted = rng.binomial(n, rate)
    return {"observations": [0, 1], "counts": [n - converted, converted]}


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: [conversions(rng, 1000, 0.001) for _ in "AB"],
        lambda rng: [drawn(Rare(0.03, stats.lognorm(2, scale=20)), 200, rng) for _ in "AB"],
        lambda rng: [drawn(SPENDING, 50, rng) for _ in "AB"],
        lambda rng: [drawn(stats.lognorm(2), n, rng) for n in (30, 600)],
        lambda rng: [clustered(rng, 10, skewed=True), clustered(rng, 200, 10, skewed=True)],
        lambda rng: [drawn(stats.norm, 3, rng) for _ in "AB"],
    ],
    ids=["rare", "rare buyers", "spending", "uneven", "units", "three"],
)
def test_equal_arms_seldom_differ_though_the_plain_bootstrap_says_so(draw):
    assert_rarer_than(0.05, false_positives(draw))
    with pytest.raises(AssertionError):
        assert_rarer_than(0.05, false_positives(draw, alpha=0))


def test_real_ratings_split_by_user_seldom_differ():
    def draw(rng):
        return split_by_unit(rng, "dslabs/movielens", "userId", "rating", (60, 60))

    assert_rarer_than(0.05, false_positives(draw))
    assert np.mean(false_positives(lambda rng: [arm["observations"] for arm in draw(rng)])) > 0.5


def test_the_power_is_about_welchs():
    rng, ours, welchs = np.random.default_rng(2), 0, 0
    for _ in range(RUNS):
        first, second = rng.normal(size=20), rng.normal(0.9, size=20)
        ours += comparison(rng, "mean", first, second, **QUICK)["difference"].lower > 0
        welchs += stats.ttest_ind(second, first, equal_var=False).confidence_interval().low > 0
    assert ours >= 0.95 * welchs


def misses(statistic, law, n, truth, *, unless_warned=False, **options):
    rng = np.random.default_rng(3)
    found = [
        interval(rng, statistic, observations=drawn(law, n, rng), **QUICK, **options) for _ in range(RUNS)
    ]
    return [not (row["lower"] <= truth <= row["upper"] or (unless_warned and codes)) for row, codes in found]


@pytest.mark.parametrize("n", [50, 200])
def test_a_heavy_tailed_mean_is_covered_or_warned_of(n):
    assert_rarer_than(0.05, misses("mean", SPENDING, n, SPENDING.mean(), unless_warned=True))
    assert_rarer_than(0.08, misses("mean", SPENDING, n, SPENDING.mean()))
    with pytest.raises(AssertionError):
        assert_rarer_than(0.05, misses("mean", SPENDING, n, SPENDING.mean(), alpha=0))


@pytest.mark.parametrize(("statistic", "truth"), [("mean", 0), ("std", 1)])
@pytest.mark.parametrize("n", [3, 5, 30])
def test_a_few_normal_values_are_covered(statistic, truth, n):
    assert_rarer_than(0.05, misses(statistic, stats.norm, n, truth))


def test_a_normal_mean_is_about_as_wide_as_students_and_seldom_warns():
    rng = np.random.default_rng(4)
    samples = rng.normal(size=(RUNS, 30))
    found = [interval(rng, "mean", observations=values, **QUICK) for values in samples]
    widths = [
        (row["upper"] - row["lower"]) / student_width(x) for (row, _), x in zip(found, samples, strict=True)
    ]
    assert np.mean(widths) < 1.15
    assert_rarer_than(0.02, [bool(codes) for _, codes in found])


@pytest.mark.parametrize(("q", "n"), [(0.99, 380), (0.95, 80), (0.5, 9), (0.1, 200)])
def test_a_percentiles_ranks_cover_exactly_and_no_nearer_ones_would(q, n):
    row, codes = interval(np.random.default_rng(0), f"p{100 * q:g}", observations=np.arange(1.0, n + 1))
    below = stats.binom(n, q)  # how many observations lie under the true quantile
    assert not codes
    assert below.cdf(row["lower"] - 1) <= 0.025 < below.cdf(row["lower"])
    assert below.sf(row["upper"] - 1) <= 0.025 < below.sf(row["upper"] - 2)


def test_a_percentile_of_clustered_rows_is_covered():
    rng, truth = np.random.default_rng(5), 2**0.5 * stats.norm.ppf(0.9)
    rows = [interval(rng, "p90", **clustered(rng, 100), **QUICK)[0] for _ in range(RUNS)]
    assert_rarer_than(0.05, [not row["lower"] <= truth <= row["upper"] for row in rows])


def test_buckets_cover_with_half_the_error_of_linear_interpolation():
    rng, missed, ours, theirs = np.random.default_rng(6), [], 0, 0
    for _ in range(100):
        law = stats.gamma(rng.uniform(1, 5), scale=rng.uniform(0.02, 0.2))
        sample, truth = bucketed(drawn(law, 20_000, rng), PROMETHEUS), law.ppf(0.95)
        row, _ = interval(rng, "p95", **sample, **QUICK)
        missed.append(not row["lower"] <= truth <= row["upper"] < 1.5 * row["lower"])
        ours += abs(row["median"] / truth - 1)
        theirs += abs(linear_interpolation(0.95, **sample) / truth - 1)
    assert_rarer_than(0.05, missed)
    assert ours < theirs / 2
