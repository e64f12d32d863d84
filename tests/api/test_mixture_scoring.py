"""New rows for a fitted mixture: how they are read or refused, and what comes back."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.jobs.mixture import mixture_predict
from stickbreaker.jobs.mixture.wording import _worded
from tests.api.test_answer_tables import ARROW, CSV, rows_of
from tests.api.test_csv import saved, without_source
from tests.api.test_mixture_inputs import FIT, GRID, PREDICT, QUICK, ROWS, TYPED, USED, table_of, upload


@pytest.fixture(scope="module")
def model(api):
    return api.job(FIT, rows=ROWS, **QUICK)["model"]


def test_a_file_and_rows_are_scored_alike_in_any_order_of_columns(api, model):
    scores = api.job(PREDICT, model=model, rows=ROWS)
    assert [each["code"] for each in scores["warnings"]] == ["ignored_columns"]
    backwards = saved([row[::-1] for row in GRID])
    of_file = api.checked(f"{PREDICT}/csv", upload(api, PREDICT, backwards, model=model))
    assert without_source(of_file) == scores | {"warnings": []}


def test_a_row_alone_is_scored_as_it_is_among_others(api, model):
    together = api.job(PREDICT, model=model, rows=ROWS)["log_density"]
    for number in (0, 3, 7):
        alone = api.job(PREDICT, model=model, rows=[ROWS[number]])["log_density"]
        assert alone == pytest.approx([together[number]])


def test_cells_are_read_as_the_models_types(api, model):
    rows = [{" AGE": 30.5, "plan": "gold", "active": "TRUE", "zip": 98765, "joined": "1970-01-03"}, {}]
    table = table_of(job=mixture_predict, model=model, rows=rows)
    assert [each.name for each in table.headings] == USED
    assert [each.levels for each in table.headings] == [(), (), ("gold",), (True,), (), ("98765",)]
    np.testing.assert_array_equal(table.cells, [[30.5, np.nan, 0, 0, 2, 0], [np.nan] * 6])
    assert api.job(PREDICT, model=model, rows=rows)["warnings"] == []


def test_a_misspelt_key_is_pointed_out(api, model):
    (warning,) = api.job(PREDICT, model=model, rows=[{"age": 30, "spent": 12}])["warnings"]
    assert "column: 'spent'. No row has the model's 'spend'" in warning["message"]


@pytest.mark.parametrize(
    ("body", "pointer", "advice"),
    [
        ({}, "#/data", "`rows`"),
        ({"data": [[1] * 6]}, "#/data", "`rows`"),
        ({"rows": [{"height": 1}]}, "#/rows", "'age'"),
        ({"rows": [{"age": 1}, {"Age": 2}]}, "#/rows", "'Age'"),
        ({"rows": [{"age": 1}, {"age": "old"}]}, "#/rows/1/age", "'old'"),
        ({"rows": [{"joined": 20_000}]}, "#/rows/0/joined", "ISO 8601"),
        ({"rows": ROWS, "columns": ["age"]}, "#/columns", "6 columns"),
    ],
)
def test_bad_rows_to_score_are_refused_by_name(api, model, body, pointer, advice):
    found_pointer, found_advice = api.refusal(PREDICT, model=model, **body)
    assert found_pointer == pointer
    assert advice in found_advice


def test_a_category_of_numbers_is_scored_from_data_or_rows(api):
    data = [[row["spend"], [2.5, 10, 30][n % 3]] for n, row in enumerate(ROWS)]
    model = api.job(FIT, data=data, types={"x2": "category"}, **QUICK)["model"]
    assert model["columns"] is None
    scores = api.job(PREDICT, model=model, data=[[12, 30], [12, 99]])
    rows = [{"x2": "30.0", "x1": 12}, {"x2": "other", "x1": 12}]
    assert api.job(PREDICT, model=model, rows=rows) == scores


def test_a_file_with_no_header_is_scored_as_it_was_fitted(api):
    text = saved([[row["age"], row["plan"], row["spend"] or 1] for row in ROWS])
    fit = api.checked(f"{FIT}/csv", upload(api, text=text, **QUICK))
    scores = api.checked(f"{PREDICT}/csv", upload(api, PREDICT, text, model=fit))
    assert fit["model"]["columns"] is None
    assert scores["source"]["columns"] == fit["source"]["columns"] == ["column 1", "column 2", "column 3"]


@pytest.mark.parametrize(
    ("heading", "cell", "expected", "words"),
    [
        (Heading("pay"), 1e6, 52_345.6, "pay is high: about 52350 was expected"),
        (Heading("kids", "integer"), -4, -0.2, "kids is low: about 0 was expected"),
        (Heading("day", "date"), 900.0, 31.4, "day is late: about 1970-02-01 was expected"),
        (Heading("at", "date"), 0.5, 31.25, "at is early: about 1970-02-01T06:00 was expected"),
        (Heading("plan", "category", ("free", "pro")), 0, 1, "plan is unusual: pro was expected"),
        (Heading("paid", "category", (False, True)), 0, 1, "paid is unusual: true was expected"),
    ],
)
def test_a_reason_is_worded_for_its_type(heading, cell, expected, words):
    assert _worded(heading, cell, expected) == words


def test_rows_come_back_with_all_their_keys(api, model):
    body = {"rows": [{}, *ROWS], **QUICK}
    header, blank, first, *_ = rows_of(api.post(FIT, json=body, headers={"accept": CSV}).content)
    assert header == [*ROWS[0], "cluster", "cluster_probability"]
    assert blank == [""] * 9 + ["-1", ""]
    assert first[:9] == [str(cell).replace("True", "true") for cell in ROWS[0].values()]

    body = {"rows": [*ROWS[:2], ROWS[2] | {"spend": 1e9}], "model": model}
    table = pa.ipc.open_stream(api.post(PREDICT, json=body, headers={"accept": ARROW}).content).read_all()
    assert table.select(range(9))[:2].to_pylist() == TYPED[:2].to_pylist()
    assert table["reason"][2].as_py().startswith("spend is high")


CELLS = st.sampled_from(
    [
        None,
        True,
        0,
        7,
        2**70,
        1.5,
        1e308,
        "",
        "NA",
        "7",
        "007",
        "1,5",
        "1,234",
        "5%",
        "nan",
        "inf",
        "a",
        "yes",
    ]
) | st.sampled_from(["2027-01-01", "0000-01-01T25:00Z", "Total", "\0", []])
ANY_ROWS = st.lists(st.dictionaries(st.sampled_from(["", "id", "Zip", *USED]), CELLS, max_size=3), max_size=8)
ANY_TYPES = st.dictionaries(
    st.sampled_from(USED), st.sampled_from(["integer", "category", "date"]), max_size=1
)


@given(rows=ANY_ROWS, types=ANY_TYPES)
def test_any_rows_are_answered_or_refused(api, model, rows, types):
    for path, body in ((FIT, {"types": types, **QUICK}), (PREDICT, {"model": model})):
        assert api.post(path, json={"rows": rows, **body}, headers={"accept": ARROW}).status_code in (
            200,
            422,
        )
