"""The questions about a column: statistics, comparisons and new kinds."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.system.playground import as_csv, orders

HEADER, ORDERS = orders()


def column(name, arm=None):
    return np.array([float(row[HEADER.index(name)]) for row in ORDERS if arm in (None, row[5])])


def lift_in(sentence):
    found = re.search(r": (\S+)%, with a 95% interval of (\S+)% to (\S+)%", sentence.replace("\u2212", "-"))
    return list(map(float, found.groups()))


def test_an_interval_has_the_digits_that_show_it(play):
    values = np.random.default_rng(0).normal(0, 0.2, 200)
    play.choose("air.csv", as_csv(["hPa"], (1013.265 + values - values.mean())[:, None].round(5)))
    sentence = play.run("posterior/statistics")
    mean = json.loads(play.download("JSON").read_text())["statistics"][0]
    lower, upper = f"{mean['lower']:,.3f}", f"{mean['upper']:,.3f}"
    assert (
        sentence
        == f"The mean of “hPa” is 1,013.265, and with 95% probability it lies between {lower} and {upper}."
    )
    assert play.cells(".summary")[0] == ["mean", "1,013.265", f"{lower} to {upper}"]
    assert list(map(float, play.csv()[1][1:])) == [mean["mean"], mean["lower"], mean["upper"]]
    play.run_curl()
    assert (play.folder / "air-statistics.json").read_bytes() == play.download("JSON").read_bytes()


def test_a_comparison_starts_on_revenue_by_variant_and_gives_the_lift(play):
    play.choose("orders.csv", as_csv(HEADER, ORDERS))
    sentence = play.run("posterior/compare")
    chosen = [play.field(name).input_value() for name in ("column", "sample_column", "baseline")]
    assert chosen == ["revenue", "variant", "old"]
    ratio = column("revenue", "new").mean() / column("revenue", "old").mean()
    assert sentence.startswith("“new” has a higher mean of “revenue” than “old”: +")
    assert lift_in(sentence)[0] == pytest.approx(100 * (ratio - 1), abs=0.5)
    header, new, _ = play.csv()
    assert float(new[header.index("lift_percent")]) == pytest.approx(lift_in(sentence)[0], abs=0.05)

    assert play.field("baseline").locator("option").all_text_contents() == ["new", "old"]
    sentence = play.run(baseline="new")
    assert sentence.startswith("“old” has a lower mean")
    assert lift_in(sentence)[0] == pytest.approx(100 * (1 / ratio - 1), abs=0.5)
    assert play.run(column="views").startswith("“old” does not clearly differ from “new”")


def test_units_widen_an_interval_and_a_covariate_narrows_it(play):
    def width(**values):
        _, lower, upper = lift_in(play.run("posterior/compare", **values))
        return upper - lower

    play.choose("orders.csv", as_csv(HEADER, ORDERS))
    by_rows = width()
    expect(play.part("#unit-hint")).to_contain_text("“user_id” repeats")
    assert width(unit_column="user_id") > 1.25 * by_rows
    assert width(covariate_column="pre_revenue") < 0.5 * by_rows


def test_ratios_weights_totals_and_shares_are_named_and_right(play):
    play.choose("orders.csv", as_csv(HEADER, ORDERS))
    revenue, views = column("revenue"), column("views")
    for values, words, expected in (
        ({"denominator_column": "views"}, "ratio of “revenue” to “views”", revenue.sum() / views.sum()),
        (
            {"denominator_column": "", "weight_column": "views"},
            "mean of “revenue”",
            revenue @ views / views.sum(),
        ),
        (
            {"weight_column": "", "unit_column": "user_id", "per": "unit"},
            "mean of “revenue” per “user_id”",
            revenue.sum() / 400,
        ),
        (
            {"unit_column": "", "statistics": "above:20, p95"},
            "share of “revenue” above 20",
            100 * (revenue > 20).mean(),
        ),
    ):
        found = re.match(f"The {words} is ([0-9.]+)", play.run("posterior/statistics", **values))
        assert float(found[1]) == pytest.approx(expected, rel=0.002)


def test_buckets_and_tallied_kinds_are_taken(play):
    play.choose("buckets.csv", "le,count\n10,5\n20,50\n30,95\n40,100\n")
    play.set(job="posterior/statistics", edge_column="le", count_column="count", cumulative=True)
    assert re.match(r"The median of the values is (19\.|20\.0)", play.run(statistics="median"))
    expect(play.part(".remarks")).to_have_text("From 100 observations.")
    play.choose("trees.csv", "species,count\noak,40\nash,7\nelm,2\nyew,1\n")
    play.run("predict/novelty")
    expect(play.part(".remarks")).to_contain_text("4 kinds in 50 observations")


def test_a_groups_name_is_inert_in_the_csv(play):
    play.choose(
        "arms.csv", as_csv(["arm", "x"], [[("=1+1", "<b>B")[k % 2], f"{k % 7},5"] for k in range(60)], ";")
    )
    play.run("posterior/compare")
    rows = play.csv(";")[1:]
    assert [row[1] for row in rows] == ["<b>B", "'=1+1"]
    assert all(re.fullmatch(r"3,\d+", row[2]) for row in rows)


def test_a_horizon_is_read_as_people_type_it(play):
    words = np.random.default_rng(0).zipf(1.6, 500)
    play.choose("words.csv", as_csv(["id", "word"], [[k, f"w{word}"] for k, word in enumerate(words, 1)]))
    for typed, read in (
        ("10,000", ["10,000"]),
        ("2 500", ["2,500"]),
        ("100, 1000; 1.000.000", ["100", "1,000", "1,000,000"]),
        ("", ["500"]),
    ):
        assert play.run("predict/novelty", future=typed).startswith(
            f"{read[0]} further observations should bring"
        )
        assert [row[0] for row in play.cells(".summary")] == read
    assert play.attempt(future="2.5") == "“2.5” is not a count."
