"""Tables that a mixture cannot be fitted to as they stand, and what the caller is told."""

import pytest

from tests.api.test_mixture_inputs import (
    FIT,
    LEFT_OUT,
    PRIOR,
    QUICK,
    ROWS,
    TEXT,
    beside_a_number,
    table_of,
    upload,
)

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


def test_a_number_among_a_few_commoner_words_is_a_level():
    text = "x,drive\n" + "".join(f"{k}.5,{'ff44r'[k % 5]}\n" for k in range(20))
    assert table_of(text).headings[1].levels == ("4", "f", "r")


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
