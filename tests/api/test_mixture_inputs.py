"""From what a caller sends to the table that a mixture is fitted to."""

import datetime
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.formats.tables import File
from stickbreaker.jobs.mixture import mixture_fit
from stickbreaker.limits import NO_LIMITS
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
