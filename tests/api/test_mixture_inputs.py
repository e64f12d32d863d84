"""From what a caller sends to the table that a mixture is fitted to, or asked about."""

import datetime
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.formats.tables import File
from stickbreaker.jobs.mixture import mixture_fit, mixture_predict
from stickbreaker.jobs.mixture.wording import _worded
from stickbreaker.limits import NO_LIMITS
from tests.api.test_answer_tables import ARROW, CSV, rows_of
from tests.api.test_csv import saved, without_source
from tests.tables import arrow, parquet, workbook

FIT, PREDICT = "/mixture/fit", "/mixture/predict"
QUICK = {"chains": 2, "sweeps": 10, "burn_in": 5, "seed": 1}
PRIOR = {"mean": [0, 0], "mean_precision": 0.1, "df": 5, "scale": [[2, 0], [0, 2]]}
ROWS = [
    {
        "customer_id": 7000 + 13 * n,
        "age": 20 + 7 * n % 45,
        "spend": None if n == 3 else 10.25 + n % 7 + 300 * (n % 2),
        "plan": ["pro", "free", "team"][n % 3],
        "active": n % 4 == 0,
        "joined": f"2026-03-{n + 1:02}",
        "zip": ["01234", "98765"][n % 5 == 0],
        "email": f"user{n}@example.com",
        "note": f"Called about order {n} on the phone",
    }
    for n in range(30)
]
USED = ["age", "spend", "plan", "active", "joined", "zip"]
LEFT_OUT = {"customer_id": "identifiers", "email": "emails", "note": "free text"}
TYPED = pa.Table.from_pylist([row | {"joined": datetime.date.fromisoformat(row["joined"])} for row in ROWS])
GRID = [TYPED.column_names, *(list(row.values()) for row in TYPED.to_pylist())]
TEXT = saved(GRID)
TABLES = {
    "csv": File("a.csv", TEXT.encode()),
    "jsonl": File("a.jsonl", "\n".join(map(json.dumps, ROWS)).encode()),
    "parquet": File("a.parquet", parquet(TYPED)),
    "arrow": File("a.arrow", arrow(TYPED)),
    "xlsx": File("a.xlsx", workbook(GRID)),
    "pandas": TYPED.to_pandas(date_as_object=False).astype(
        {"plan": pd.CategoricalDtype(["team", "unused", "pro", "free"])}
    ),
}


def request_of(table=None, job=mixture_fit, **fields):
    if table is None:
        return job.call(fields, NO_LIMITS).request
    table = File("a.csv", table.encode()) if isinstance(table, str) else table
    return job.call_on_table(fields | {"file": table}, NO_LIMITS).request


def table_of(table=None, job=mixture_fit, **fields):
    return request_of(table, job, **fields).given.table


def beside_a_number(name, values):
    return [{"size": n + 0.5, name: value} for n, value in enumerate(values)]


def upload(api, path=FIT, text=TEXT, **fields):
    files = {"file": text} | ({"model": json.dumps(fields.pop("model"))} if "model" in fields else {})
    return api.post(f"{path}/csv", files=files, data=fields)


@pytest.fixture(scope="module")
def model(api):
    return api.job(FIT, rows=ROWS, **QUICK)["model"]


def test_each_column_gets_its_type_and_levels():
    table = table_of(rows=ROWS)
    assert table.headings == (
        Heading("age", "integer"),
        Heading("spend", "number"),
        Heading("plan", "category", ("free", "pro", "team")),
        Heading("active", "category", (False, True)),
        Heading("joined", "date"),
        Heading("zip", "category", ("01234", "98765")),
    )
    np.testing.assert_array_equal(table.cells[3], [41, np.nan, 1, 0, 20_516, 0])


@pytest.mark.parametrize("name", TABLES)
def test_every_format_gives_the_table_that_rows_give(name):
    request, expected = request_of(TABLES[name]), table_of(rows=ROWS)
    assert repr(request.given.table.headings) == repr(expected.headings)  # False is not 0
    np.testing.assert_array_equal(request.given.table.cells, expected.cells)
    assert {each.name: each.reason for each in request.rows.source.ignored_columns} == LEFT_OUT


def test_rows_give_the_fit_that_a_file_gives_and_warn_of_what_was_left_out(api):
    rows, text = [*ROWS[:5], {}, *ROWS[5:]], saved([*GRID[:6], [None] * 9, *GRID[6:]])
    fit, of_file = (
        api.job(FIT, rows=rows, **QUICK),
        api.checked(f"{FIT}/csv", upload(api, text=text, **QUICK)),
    )
    ignored, blank = fit["warnings"][:2]
    assert (ignored["code"], blank["code"], fit["labels"][5]) == ("ignored_columns", "blank_rows", -1)
    assert all(f"'{name}' ({reason})" in ignored["message"] for name, reason in LEFT_OUT.items())
    assert "rows[5]" in blank["message"]
    assert without_source(of_file) | {"warnings": []} == fit | {"warnings": []}
    assert of_file["source"]["columns"] == fit["model"]["columns"] == USED


def test_rows_of_numbers_give_the_fit_that_data_gives(api):
    data = [[row["spend"], row["age"]] for row in ROWS]
    names = ["spend", "age"]
    assert api.job(FIT, rows=ROWS, columns=names, **QUICK) == api.job(FIT, data=data, columns=names, **QUICK)


DISTINCT = [41_000 + 997 * n for n in range(12)]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("salary", DISTINCT, "integer"),
        ("spend_per_user", DISTINCT, "integer"),
        ("lines_of_code", DISTINCT, "integer"),
        ("savings_account", DISTINCT, "integer"),
        ("paid", DISTINCT, "integer"),
        ("NO2", DISTINCT, "integer"),
        ("spend_phone", DISTINCT, "integer"),
        ("key", [0.5, 1.5, 7.25], "number"),
        ("Number", [3, 3, 5, 4, 5], "integer"),
        ("count", [1.0, 2.0, None, 2.0], "integer"),
        ("plan", ["pro", "free", "team"] * 2, ("free", "pro", "team")),
        ("plan", ["pro", "free", "team"], ("free", "pro", "team")),
        ("plan", [" pro", "pro ", "Pro", "", "null"], ("Pro", "null", "pro")),
        ("paid", ["yes", "no", "N/A", "yes"], ("no", "yes")),
        ("paid", ["TRUE", "false", "True", "NULL"], (False, True)),
        ("paid", [True, False, "maybe"], (False, True, "maybe")),
        ("view", ["I do not agree at all", "I agree with all of it"] * 3, "category"),
        ("zip", [10001, 94110, 2134], (2134, 10001, 94110)),
        ("Postcode", ["10001", "K1A 0B1", "10001"], ("10001", "K1A 0B1")),
        ("store_id", [12, 3, 12, 3], (3, 12)),
        ("productCode", [12, 3, 12, 3], (3, 12)),
        ("branch", ["007", "7", "12", "NULL"], ("007", "12", "7")),
        ("at", ["2027-01-02T03:04:05Z", "2027-01-02"], "date"),
        ("ID", DISTINCT, "row numbers"),
        ("rownames", DISTINCT, "row numbers"),
        ("CustomerID", DISTINCT, "identifiers"),
        ("customerid", DISTINCT, "identifiers"),
        ("order number", DISTINCT, "identifiers"),
        ("order_id", [*DISTINCT, None], "identifiers"),
        ("tweet_id", [2**62 + n for n in range(4)], "identifiers"),
        ("uuid", ["9f1c", "77ab", "c0de"], "identifiers"),
        ("name", ["Ann", "Bo", "Cy"], "identifiers"),
        ("ticket", [f"T-{n}" for n in DISTINCT], "identifiers"),
        ("contact", ["a@example.com", "b@example.com"] * 3, "emails"),
        ("remark", ["fine"] * 30 + [f"the box came {n} days late" for n in range(9)], "free text"),
        ("seen", ["01/02/2024", "13/02/2024"] * 3, "dates not in ISO 8601"),
        ("nothing", [None, ""], "empty"),
    ],
)
def test_a_column_is_typed_or_left_out_with_its_reason(name, values, expected):
    rows = beside_a_number(name, values)
    for request in (request_of(rows=rows), request_of(saved([["size", name], *map(dict.values, rows)]))):
        last, ignored = request.given.table.headings[-1], request.rows.source.ignored_columns
        found = ignored[0].reason if ignored else last.levels if isinstance(expected, tuple) else last.type
        assert repr(found) == repr(expected)


def test_many_levels_in_a_large_table_are_a_category():
    towns = [f"town {n % 50_000}" for n in range(120_000)]
    assert len(table_of(pa.table({"town": towns})).headings[0].levels) == 50_000


def test_a_typed_category_of_numbers_is_a_category():
    frame = pd.DataFrame(
        {"grade": pd.Categorical([3, 1, None, 2]), "wait": pd.to_timedelta([1, 2, 3, 5], "s")}
    )
    request = request_of(frame)
    assert request.given.table.headings == (Heading("grade", "category", (1, 2, 3)),)
    assert request.rows.source.ignored_columns[0].reason == "durations"


def test_a_moment_is_the_same_in_any_zone_and_unit():
    spellings = ["1970-01-02T06:00:00Z", "1970-01-02 07:30+01:30", "1970-01-02T06:00:00.000000000"]
    assert table_of(rows=[{"at": each} for each in spellings]).cells.tolist() == [[1.25]] * 3
    moment = datetime.datetime(1969, 12, 31, 17, 1, 2)
    typed = {unit: pa.array([moment], pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")}
    assert len(set(table_of(pa.table(typed | {"text": [moment.isoformat()]})).cells[0])) == 1


def test_types_are_obeyed_and_bring_back_what_would_be_left_out():
    types = {
        "AGE": "category",
        "customer_id": "number",
        "zip": "integer",
        "active": "number",
        "plan": "ignore",
    }
    found = {each.name: each for each in table_of(rows=ROWS, types=types).headings}
    assert {name: (each.type, each.is_declared) for name, each in found.items()} == {
        "customer_id": ("number", True),
        "age": ("category", True),
        "spend": ("number", False),
        "active": ("number", True),
        "joined": ("date", False),
        "zip": ("integer", True),
    }
    assert found["age"].levels == tuple(sorted({row["age"] for row in ROWS}))


def test_types_apply_to_data():
    data = [[2.5, 7, 1, 1], [1, 8, 2, 4], [None, 9, 3, 4]]
    table = table_of(data=data, types={"x1": "category", "x2": "ignore", "x4": "number"})
    assert table.headings == (
        Heading("x1", "category", (1, 2.5), True),
        Heading("x3", "integer"),
        Heading("x4", "number", (), True),
    )
    np.testing.assert_array_equal(table.cells[:, 0], [1, 0, np.nan])


@pytest.mark.parametrize(
    "types",
    [
        ["age=category", "plan:ignore"],
        '{"age": "category", "plan": "ignore"}',
        ["age = category", '{"plan": "ignore"}'],
    ],
)
def test_a_form_takes_types_as_pairs_or_as_json(api, types):
    reply = api.checked(f"{FIT}/csv", upload(api, types=types, **QUICK))
    expected = api.job(FIT, rows=ROWS, types={"age": "category", "plan": "ignore"}, **QUICK)
    assert reply["model"] == expected["model"]
    assert {"name": "plan", "reason": "not chosen"} in reply["source"]["ignored_columns"]


def test_weights_and_options_reach_the_core():
    ages = [row["age"] for row in ROWS]
    for request in (
        request_of(TEXT, weight_column="age", n_clusters=2, keep_samples=True),
        request_of(rows=ROWS, weight_column="age", n_clusters=2, keep_samples=True),
        request_of(rows=[{}, *ROWS], weights=[5, *ages], columns=USED[1:], n_clusters=2, keep_samples=True),
    ):
        mixture = request.mixture
        assert (mixture.weights.tolist(), mixture.n_clusters, mixture.keep_samples) == (ages, 2, True)
        assert request.given.names == USED[1:]


def test_a_prior_takes_the_columns_of_numbers():
    rows = [{name: row[name] for name in USED[1:]} for row in ROWS]
    assert request_of(rows=rows, prior=PRIOR).given.names == ["spend", "zip"]


MOSTLY_UNKNOWN = beside_a_number("kids", ["unknown"] * 40 + list(range(8)))


@pytest.mark.parametrize(
    ("body", "pointer", "advice"),
    [
        ({"rows": None}, "#/data", "`rows`"),
        ({"data": [1, 2]}, "#/rows", "not both"),
        ({"rows": None, "data": ROWS}, "#/data/0", "`rows`"),
        ({"rows": []}, "#/rows", "list of objects"),
        ({"rows": [{}]}, "#/rows", "No row has a key"),
        ({"rows": [{"a": None}]}, "#/rows", "'a'"),
        ({"rows": [{"a": 1}, [2]]}, "#/rows/1", "object"),
        ({"rows": [{"a/b": 1}, {"a/b": [2]}]}, "#/rows/1/a~1b", "one value"),
        ({"rows": [{"a": "x"}, {"a": "\xe9" * 2049}]}, "#/rows/1/a", "max_string_bytes"),
        ({"rows": [{"a": 1}, {"a" * 4097: 1}]}, "#/rows/1", "max_string_bytes"),
        ({"rows": [{"a": 1.5, "a ": 2.5}]}, "#/rows", "'a': Two columns"),
        ({"rows": [{}, {"a": 1.5}, {"a": 1e300}]}, "#/rows/2", "larger units"),
        ({"rows": [{"a": 1.5}, {"a": 10**400}]}, "#/rows/1/a", "finite"),
        ({"rows": [dict.fromkeys(map(str, range(513)), 0.5)]}, "#/columns", "max_columns"),
        ({"rows": beside_a_number("kids", [12, 15, "unknown"])}, "#/rows/2/kids", "`types`"),
        ({"rows": beside_a_number("kids", ["1", "2", "3", "4+"])}, "#/rows/3/kids", "'4+'"),
        ({"rows": MOSTLY_UNKNOWN}, "#/rows/0/kids", "send null"),
        ({"rows": beside_a_number("day", ["2027-01-01", "2027-02-30"])}, "#/rows/1/day", "ISO 8601"),
        ({"rows": [{name: row[name] for name in LEFT_OUT} for row in ROWS]}, "#/rows", "'email' (emails)"),
        ({"rows": [{"id": n} for n in range(9)]}, "#/rows", "`types`"),
        ({"rows": [{"a": 1.5, "b": None}], "columns": ["a", "b"]}, "#/rows", "no values"),
        ({"columns": ["age", "2"]}, "#/columns", "No column is named '2'"),
        ({"types": {"agee": "number", "x": "date"}}, "#/types", "'agee', 'x'"),
        ({"types": {"age": "text"}}, "#/types/age", "'category'"),
        ({"types": {"age": "number", "Age": "category"}}, "#/types", "two types"),
        ({"types": {"spend": "integer"}}, "#/rows/0/spend", "not whole"),
        ({"types": {"plan": "number"}}, "#/rows/0/plan", "'pro'"),
        ({"types": {"age": "date"}}, "#/rows/0/age", "ISO 8601"),
        ({"types": dict.fromkeys(ROWS[0], "ignore")}, "#/rows", "No column is left"),
        ({"rows": None, "data": [1.5], "types": {"x2": "number"}}, "#/types", "'x2'"),
        ({"rows": None, "data": [1.5], "types": {"x1": "ignore"}}, "#/types", "Every column"),
        ({"rows": None, "data": [1.5], "types": {"x1": "date"}}, "#/types", "`rows`"),
        ({"rows": None, "data": [1, 1.5], "types": {"x1": "integer"}}, "#/data/1", "'x1'"),
        ({"rows": None, "data": [1.5], "weight_column": "x1"}, "#/weight_column", "`weights`"),
        ({"prior": PRIOR, "columns": ["age", "plan"]}, "#/prior", "'plan'"),
        ({"prior": PRIOR, "types": {"joined": "date"}}, "#/prior", "'joined'"),
        ({"weights": [1]}, "#/weights", "30 rows"),
        ({"weights": [0] * 30}, "#/weights", "positive"),
        ({"weights": [1, -1]}, "#/weights/1", "0 or more"),
        ({"weights": [1] * 30, "weight_column": "age"}, "#/weight_column", "not both"),
        ({"weight_column": "spend"}, "#/rows/3/spend", "no weight"),
        ({"weight_column": "age", "columns": ["age"]}, "#/weight_column", "also in `columns`"),
        ({"n_clusters": 0}, "#/n_clusters", "1 or more"),
        ({"n_clusters": 251}, "#/n_clusters", "250"),
    ],
)
def test_bad_input_to_a_fit_is_refused_by_name(api, body, pointer, advice):
    found_pointer, found_advice = api.refusal(FIT, **{"rows": ROWS, **body})
    assert found_pointer == pointer
    assert advice in found_advice


@pytest.mark.parametrize(
    ("text", "fields", "pointer", "words"),
    [
        ("x,kids\n1.5,12\n2.5,15\n4,unknown\n", {}, "#/file", ["Line 4", "'kids'", "`missing`", "`types`"]),
        ("x\n1.5\n\n1e300\n", {}, "#/file", ["Line 4", "larger units"]),
        ("id,mail\n1,a@example.com\n2,b@example.com\n", {}, "#/file", ["'id'", "'mail'", "`types`"]),
        ("a,x\nb,y\na,y\nb,x\n", {}, "#/header", ["Line 1"]),
        (TEXT, {"types": "age"}, "#/types", ["name=value"]),
        (TEXT, {"types": "agee=number"}, "#/types", ["'agee'"]),
        (TEXT, {"types": ["age=number", "age=date"]}, "#/types/age", ["twice"]),
        (TEXT, {"weight_column": "weight"}, "#/weight_column", ["'weight'"]),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_fitted_is_told_what_to_do(api, text, fields, pointer, words):
    found_pointer, advice = api.problem(upload(api, text=text, **fields))
    assert found_pointer == pointer
    assert all(word in advice for word in words), advice


def test_a_mixed_column_is_read_once_it_is_declared_or_its_word_is_missing():
    text = "x,kids\n1.5,1\n2.5,2\n4,4+\n"
    assert table_of(text, types={"kids": "category"}).headings[1].levels == ("1", "2", "4+")
    assert table_of(text, missing=["4+"]).headings[1].type == "integer"


def test_dates_in_another_style_are_left_out_with_a_warning(api):
    reply = upload(api, text="x,day\n1.5,01/02/2024\n2.5,03/02/2024\n", **QUICK).json()
    assert reply["warnings"][0]["code"] == "unread_dates"


def test_levels_that_look_alike_are_pointed_out(api):
    warning = api.job(FIT, rows=beside_a_number("plan", ["pro", "free", "PRO", "pro"]), **QUICK)["warnings"][
        0
    ]
    assert warning["code"] == "similar_levels"
    assert warning["message"].endswith("in 'plan', 'PRO', 'pro'.")


def test_rows_are_held_to_the_limits(api, api_with):
    with api_with(max_observations=10) as small:
        assert "max_observations" in small.refusal(FIT, rows=ROWS)[1]
    assert "5,000 keys" in api.refusal(FIT, rows=[{f"k{n}": 1} for n in range(5000)])[1]
    sparse = [{f"k{n % 4000}": 1} for n in range(20_000)]
    assert api.refusal(FIT, rows=sparse)[0] == "#/rows"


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


def test_the_playground_ticks_what_a_fit_takes(api):
    columns = api.post("/playground/columns", files={"file": TEXT}).json()["columns"]
    assert [each["name"] for each in columns if each["is_fitted"]] == USED


def test_python_may_give_its_own_kinds_of_cell():
    rows = [
        {"n": np.int64(3), "plan": np.str_("pro"), "day": datetime.date(1970, 1, 2), "ok": np.True_},
        {"n": pd.NA, "plan": float("nan"), "day": pd.NaT, "ok": False},
        {"n": np.float32(2), "plan": "free", "day": pd.Timestamp("1970-01-03T12:00Z"), "ok": None},
    ]
    expected = [[3, 1, 1, 1], [np.nan, np.nan, np.nan, 0], [2, 0, 2.5, np.nan]]
    np.testing.assert_array_equal(table_of(rows=rows).cells, expected)
    for row, field in (({1: 2}, "rows/0"), ({"a": "\ud800"}, "rows/0/a"), ({"a": 1j}, "rows/0/a")):
        with pytest.raises(InputError) as raised:
            table_of(rows=[row])
        assert raised.value.field == field
