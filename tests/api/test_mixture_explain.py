"""Why a row is odd: `explain` on /mixture/predict."""

import json

from stickbreaker import costs
from stickbreaker.formats.replies import CSV, JSON, SVG
from stickbreaker.jobs.mixture import mixture_predict
from stickbreaker.limits import NO_LIMITS
from tests.api.test_pictures import texts
from tests.customers import FORMAT_1, answer, customers, from_csv, model, model_of

PREDICT = "/mixture/predict"
WRONG = {
    "spend": 4000.5,
    "visits": 400,
    "joined": "1999-01-01",
    "seen": "2031-01-01T08:00:00",
    "plan": "gold",
}
ROWS = [customers()[1] | {name: value} for name, value in WRONG.items()]


def test_the_wrong_cell_is_the_first_reason_with_a_value_of_its_own_type(api):
    reasons = api.job(PREDICT, model=model(), rows=ROWS, explain=True)["reasons"]
    assert [each[0]["column"] for each in reasons] == list(WRONG)
    spend, visits, joined, seen, plan = (each[0]["expected"] for each in reasons)
    assert (350 < spend < 450, visits in range(30, 50), type(visits), plan) == (True, True, int, "pro")
    assert (joined[:3], len(joined), seen[:4], seen[10]) == ("202", 10, "2025", "T")
    for each in reasons:
        tails = [reason["tail_probability"] for reason in each]
        assert (len(tails), tails) == (3, sorted(tails))


def test_explain_adds_reasons_and_changes_nothing_else(api):
    plain, explained = (api.job(PREDICT, model=model(), rows=ROWS, explain=wish) for wish in (None, True))
    assert plain == explained | {"reasons": None}


def test_a_row_has_no_more_reasons_than_cells(api):
    for rows, lengths in (
        ([{"spend": 3}, {}, {"spend": 3, "plan": "pro"}], [1, 0, 2]),
        ([{"spend": None}], [0]),
    ):
        assert list(map(len, api.job(PREDICT, model=model(), rows=rows, explain=True)["reasons"])) == lengths


def test_a_files_blank_row_has_none_and_its_csv_has_words(api):
    content = "a,b\n1.0,1.0\n\n900.0,1.0\n"
    rows = [{"a": k % 9 / 4, "b": k % 7 / 3} for k in range(60)]
    own = api.job("/mixture/fit", rows=rows, seed=1)["model"]
    sent = {"files": {"file": content, "model": json.dumps(own)}, "data": {"explain": "true"}}
    reply = api.checked(f"{PREDICT}/csv", api.post(f"{PREDICT}/csv", **sent))
    assert (list(map(len, reply["reasons"])), reply["reasons"][2][0]["column"]) == ([2, 0, 2], "a")
    words = [row["reason"][:9] for row in from_csv(answer(api, f"{PREDICT}/csv", CSV, **sent))]
    assert words == ["", "", "a is high"]
    assert any(text.startswith("row 2, tail") for text in texts(answer(api, f"{PREDICT}/csv", SVG, **sent)))


def test_a_model_of_format_1_explains(api):
    old = FORMAT_1["full"]["model"]
    (row,) = api.job("/mixture/sample", model=old, seed=1)["rows"]
    last = list(row)[-1]
    (reasons,) = api.job(PREDICT, model=old, rows=[row | {last: 1e6}], explain=True)["reasons"]
    assert reasons[0]["column"] == last


def test_explaining_is_in_the_estimate(api):
    body = {"model": model(), "rows": ROWS * 40}
    plain, explained = (
        costs.estimate(mixture_predict.call(body | {"explain": wish}, NO_LIMITS), JSON, 2)
        for wish in (False, True)
    )
    assert explained.seconds > 2 * plain.seconds
    assert (
        plain.reply_bytes
        < len(answer(api, PREDICT, JSON, json=body | {"explain": True}))
        < explained.reply_bytes
    )


def test_the_picture_names_the_columns_to_blame(api):
    def shown(rows):
        return set(texts(answer(api, PREDICT, SVG, json={"model": model(), "rows": rows, "explain": True})))

    assert {"The first reason of anomalies", "spend", "visits", "too high", "too low"} <= shown(ROWS)
    assert "1 row, 0 with a tail probability below 0.05" in shown([{"spend": None}])


def test_a_cell_that_is_as_expected_is_not_called_high_or_low(api):
    own = model_of([{"a": 3.5, "b": "x"}] * 20)
    shown = texts(answer(api, PREDICT, SVG, json={"model": own, "rows": [{"a": 3.5}], "explain": True}))
    assert ("no one cell stands out" in shown, "too low" in shown) == (True, False)
