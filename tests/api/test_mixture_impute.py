"""Filled cells: where they go, how they are spelled, and what else comes back."""

import json
import re

import numpy as np
import pytest

from stickbreaker import costs
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.formats.replies import ARROW, CSV, JSON, SVG
from stickbreaker.jobs.mixture import mixture_impute
from stickbreaker.limits import NO_LIMITS, Limits
from stickbreaker.plots.mixture.panels import binned
from stickbreaker.plots.mixture.scales import Scale
from tests.api.test_pictures import texts
from tests.customers import (
    FORMAT_1,
    ODD_LEVEL,
    TYPES,
    answer,
    comparable,
    customers,
    from_arrow,
    from_csv,
    model,
    model_of,
)

IMPUTE, FILE = "/mixture/impute", "/mixture/impute/csv"
NAMES = list(TYPES)
GAPPED = [  # each column is null in two rows
    {"id": [f"c{k}", k, k + 0.5, 2**70, None][k % 5], **row, NAMES[k % 8]: None, "note": f'say "{k}"\n\x01'}
    for k, row in enumerate(customers()[:16])
]
SMALL = [{"plan": ["free", "pro"][k % 2], "spend": k % 2 * 50 + k * 7 % 11 + 0.5} for k in range(60)]


def uploaded(api, media_type, content, own=None, **fields):
    files = {"file": content, "model": json.dumps(own or model())}
    return answer(api, FILE, media_type, files=files, data={"seed": 1, **fields})


def test_gaps_are_filled_and_all_else_comes_back_as_it_was(api):
    reply = api.job(IMPUTE, model=model(), rows=GAPPED, seed=1)
    assert [(cell["row"], cell["column"]) for cell in reply["cells"]] == [
        (k, NAMES[k % 8]) for k in range(16)
    ]
    expected = [
        row | {cell["column"]: cell["value"]} for row, cell in zip(GAPPED, reply["cells"], strict=True)
    ]
    assert json.dumps(reply["rows"]) == json.dumps(expected)  # which tells 1 from 1.0 and from true
    assert (reply["imputations"], reply["warnings"]) == ([], [])


def test_a_cell_has_an_interval_or_probabilities(api):
    cells = {cell["column"]: cell for cell in api.job(IMPUTE, model=model(), rows=GAPPED[:8])["cells"]}
    for name in ("spend", "visits", "joined", "seen"):
        cell = cells[name]
        assert cell["lower"] < cell["value"] < cell["upper"]
        assert (type(cell["value"]), cell["probabilities"]) == (type(customers()[0][name]), None)
    levels = {"plan": {"free", "pro", ODD_LEVEL}, "store_id": {"7", "11", "30"}, "active": {"true", "false"}}
    for name, keys in levels.items():
        assert (set(cells[name]["probabilities"]), cells[name]["lower"], cells[name]["upper"]) == (
            keys,
            None,
            None,
        )
        assert sum(cells[name]["probabilities"].values()) == pytest.approx(1)
    (narrow,) = api.job(IMPUTE, model=model(), rows=GAPPED[1:2], level=0.5)["cells"]
    assert cells["spend"]["lower"] < narrow["lower"] < narrow["upper"] < cells["spend"]["upper"]


def test_all_formats_agree(api):
    rows = [{name: row[name] for name in NAMES} for row in GAPPED]
    body = {"model": model(), "rows": rows, "seed": 1}
    filled = comparable(api.job(IMPUTE, **body)["rows"])
    assert comparable(from_arrow(answer(api, IMPUTE, ARROW, json=body)).to_pylist()) == filled
    as_csv = answer(api, IMPUTE, CSV, json=body).replace(b"'=", b"=")
    again = json.loads(uploaded(api, JSON, as_csv))
    assert (comparable(again["rows"]), again["cells"]) == (filled, [])


def test_imputations_are_whole_tables_that_differ_only_in_the_gaps(api):
    reply = api.job(IMPUTE, model=model(), rows=GAPPED, imputations=4, seed=1)
    assert len({table[1]["spend"] for table in reply["imputations"]}) == 4
    for table in reply["imputations"]:
        assert [row | {NAMES[k % 8]: None} for k, row in enumerate(table)] == GAPPED
        assert None not in [row[name] for row in table for name in NAMES]
    other = api.job(IMPUTE, model=model(), rows=GAPPED, imputations=4, seed=2)
    assert (other["rows"] == reply["rows"], other["imputations"] == reply["imputations"]) == (True, False)


def test_with_no_model_one_call_gives_what_two_would(api):
    rows = [*SMALL, {"plan": "pro"}, {}, {"spend": 3.5}]
    fitted = api.job("/mixture/fit", rows=rows, seed=7)["model"]
    alone = api.job(IMPUTE, rows=rows, imputations=2, seed=7)
    assert alone == api.job(IMPUTE, model=fitted, rows=rows, imputations=2, seed=7)
    assert (50 < alone["rows"][60]["spend"] < 62, alone["rows"][62]["plan"]) == (True, "free")
    assert [cell["row"] for cell in alone["cells"]] == [60, 61, 61, 62]


def test_types_and_columns_choose_what_is_fitted_and_filled(api):
    rows = [row | {"size": k % 3, "other": k % 5} for k, row in enumerate(SMALL)] + [{"plan": "pro"}]
    reply = api.job(IMPUTE, rows=rows, columns=["size", "plan"], types={"size": "category"}, seed=1)
    assert [(cell["column"], list(cell["probabilities"])) for cell in reply["cells"]] == [
        ("size", ["0", "1", "2"])
    ]
    assert (reply["rows"][-1]["spend"], reply["rows"][-1]["other"]) == (None, None)


def test_the_fits_warnings_are_passed_on(api):
    rows = [row | {"id": f"c{k}"} for k, row in enumerate([*SMALL, {"plan": "Pro", "spend": 50.5}])]
    codes = {warning["code"] for warning in api.job(IMPUTE, rows=rows, seed=1)["warnings"]}
    assert {"ignored_columns", "similar_levels"} <= codes


def test_data_comes_back_as_named_rows(api):
    data = [[k % 2 * 9 + k % 5 / 4, k % 2 * 9 + k % 7 / 4] for k in range(40)] + [[9.5, None]]
    assert list(api.job(IMPUTE, data=data, seed=1)["rows"][0]) == ["x1", "x2"]
    reply = api.job(IMPUTE, data=data, columns=["a", "b"], seed=1)
    assert reply["rows"][-1] == {"a": 9.5, "b": pytest.approx(9.75, abs=0.6)}


def test_a_model_of_format_1_fills_cells(api):
    old = FORMAT_1["full"]["model"]
    names = list(api.job("/mixture/sample", model=old)["rows"][0])
    reply = api.job(IMPUTE, model=old, data=[[None] * len(names)], imputations=1)
    assert [
        cell["column"] for cell in reply["cells"] if cell["lower"] < cell["value"] < cell["upper"]
    ] == names


def test_a_column_that_is_left_out_is_predicted_and_added(api):
    own, content = model_of(SMALL), "id,Spend\n007,3.5\n008,55.5\n"
    assert uploaded(api, CSV, content, own) == b"id,Spend,plan\r\n007,3.5,free\r\n008,55.5,pro\r\n"
    reply = json.loads(uploaded(api, JSON, content, own))
    assert reply["rows"][1] == {"id": "008", "Spend": 55.5, "plan": "pro"}
    assert "Not used, since the model has no such column: 'id'. No row has the model's 'plan'." in str(reply)
    renamed = api.job(IMPUTE, model=own, rows=[{"paid": 55.5}], columns=["tier", "paid"])
    assert (renamed["rows"], renamed["cells"][0]["column"]) == ([{"paid": 55.5, "tier": "pro"}], "tier")


def test_a_file_comes_back_in_its_own_dialect_and_spellings(api):
    lines = [
        "id;plan;spend;visits;active;joined;seen;note",
        "001;pro;401,50 €;38;TRUE;2024-12-24;2025-02-01 09:30:00+02:00;=cmd",
        "002;pro;;NA;;;;é",
        "003;?;52,25 €;11;FALSE;2023-12-24;2024-02-01 09:30:00+02:00;",
    ]
    content = "\n".join(lines).encode("cp1252")
    fields = {"encoding": "windows-1252", "missing": "?"}
    head, first, second, third = uploaded(api, CSV, content, **fields).decode("cp1252").splitlines()
    assert head == f"{lines[0]};store_id;answer"
    assert first.startswith(lines[1].replace("=", "'=") + ";")
    spelled = r"002;pro;\d{3}(,\d+)? €;\d\d;TRUE;202\d-\d\d-\d\d;2025-\d\d-\d\d [\d:.]+\+02:00;é;"
    assert re.match(spelled, second), second
    assert third.startswith(lines[3].replace("?", "free") + ";")
    reply = json.loads(uploaded(api, JSON, content, **fields))
    seen = next(cell["value"] for cell in reply["cells"] if cell["column"] == "seen")
    local = np.datetime64(second.split(";")[6].removesuffix("+02:00").replace(" ", "T"))
    assert local - np.datetime64(seen) == np.timedelta64(2, "h")
    assert reply["rows"][0]["seen"] == "2025-02-01 09:30:00+02:00"


def test_yes_and_no_stay_the_words_that_they_were(api):
    content = "paid,flag,spend\n" + "".join(
        f"{('no', 'yes')[k % 2]},{('No', 'Yes')[k % 2]},{row['spend']}\n" for k, row in enumerate(SMALL)
    )
    sent = {"files": {"file": content + ",,55.5\n"}, "data": {"types": "flag=integer", "seed": 1}}
    assert from_csv(answer(api, FILE, CSV, **sent))[-1] == {"paid": "yes", "flag": "Yes", "spend": "55.5"}
    assert json.loads(answer(api, FILE, JSON, **sent))["rows"][-1] == {
        "paid": "yes",
        "flag": True,
        "spend": 55.5,
    }


def test_a_spacer_row_keeps_its_place_and_stays_blank(api):
    reply = json.loads(uploaded(api, JSON, "plan,spend\npro,55.5\n\nfree,\n", model_of(SMALL)))
    assert [(cell["row"], cell["column"]) for cell in reply["cells"]] == [(2, "spend")]
    assert [warning["code"] for warning in reply["warnings"]] == ["blank_rows"]
    assert (len(reply["rows"]), reply["source"]["rows"], reply["rows"][2]["spend"] < 12) == (3, 2, True)
    assert reply["rows"][1] == {"plan": "", "spend": None}
    lines = uploaded(api, "text/csv", "id,spend\na,55.5\n\nb,9.5\n", model_of(SMALL)).decode().splitlines()
    assert lines == ["id,spend,plan", "a,55.5,pro", ",,", "b,9.5,free"]


def test_a_warning_names_rows_as_the_caller_knows_them(api):
    values = [*np.random.default_rng(0).normal(size=40).round(2).tolist(), 1e9]
    text = "x,y\n\n" + "".join(f"{value},{k % 7}.5\n" for k, value in enumerate(values))
    from_file = api.post("/mixture/fit/csv", files={"file": text}, data={"seed": 1}).json()["warnings"]
    from_data = api.job("/mixture/fit", data=values, seed=1)["warnings"]
    ends = [each["message"].split(": ")[-1] for each in from_file + from_data if each["code"] == "stray_rows"]
    assert ends == ["line 43.", "40."]


def test_an_object_with_no_cells_is_filled(api):
    rows = api.job(IMPUTE, model=model_of(SMALL), rows=[{"plan": "pro", "spend": 55.5}, {}])["rows"]
    assert None not in (rows[1]["plan"], rows[1]["spend"])


def test_a_row_unlike_any_and_a_column_of_few_values_are_warned_of(api):
    rows = [{"x": x, "y": 2 * x + x * 7 % 5} for x in np.random.default_rng(0).normal(9, 3, 60)]
    (warning,) = api.job(
        IMPUTE, model=api.job("/mixture/fit", rows=rows, seed=1)["model"], rows=[{"x": 9}, {"x": 900}]
    )["warnings"]
    assert (warning["code"], warning["message"].endswith(": `rows[1]`.")) == ("unlike_rows", True)
    (warning,) = api.job(IMPUTE, data=[1, None], seed=1)["warnings"]
    assert (warning["code"], "x1" in warning["message"]) == ("few_values", True)


def test_a_level_that_the_model_lacks_is_kept(api):
    (row,) = api.job(IMPUTE, model=model_of(SMALL), rows=[{"plan": "gold", "spend": None}])["rows"]
    assert (row["plan"], type(row["spend"])) == ("gold", float)


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"rows": None}, "#/data"),
        ({"rows": [{"spend": "lots"}]}, "#/rows/0/spend"),
        ({"rows": [{"other": 1}]}, "#/rows"),
        ({"rows": None, "data": [[1, 2]]}, "#/data"),
        ({"types": {"spend": "integer"}}, "#/types"),
        ({"columns": ["spend"]}, "#/columns"),
        ({"imputations": 1001}, "#/imputations"),
        ({"level": 1}, "#/level"),
        ({"model": None, "rows": [{"spend": None}]}, "#/rows"),
        ({"model": None, "types": {"spent": "number"}}, "#/types"),
        ({"model": None, "rows": None, "data": [1, 2], "columns": ["a", "b"]}, "#/columns"),
    ],
)
def test_a_bad_field_is_named(api, body, pointer):
    assert api.refusal(IMPUTE, **{"model": model(), "rows": GAPPED, **body})[0] == pointer


def test_a_file_with_none_of_the_models_columns_is_refused(api):
    response = api.post(FILE, files={"file": "a,b\n1,2\n", "model": json.dumps(model())})
    assert api.problem(response)[0] == "#/file"


@pytest.mark.parametrize("has_model", [True, False])
def test_the_estimate_covers_the_reply(api, has_model):
    body = {"model": model()} if has_model else {"columns": NAMES}
    body |= {"rows": GAPPED * 5, "imputations": 3, "seed": 1}
    size = len(answer(api, IMPUTE, JSON, json=body))
    assert size < costs.estimate(mixture_impute.call(body, NO_LIMITS), JSON, 2).reply_bytes < 4 * size


@pytest.mark.parametrize(("field", "size"), [("rows", 4000), ("imputations", 1000)])
def test_too_much_is_refused_with_a_size_that_fits(api_with, field, size):
    def body(size):
        return {"model": model(), "rows": GAPPED, field: (GAPPED * size)[:size] if field == "rows" else size}

    limited = api_with(max_reply_bytes=200_000)
    pointer, advice = limited.refusal(IMPUTE, **body(size))
    fits = int(re.search(r"About ([\d,]+) would fit", advice)[1].replace(",", ""))
    assert pointer == f"#/{field}"
    costs.estimate(mixture_impute.call(body(fits), NO_LIMITS), JSON, 2).check(Limits(max_reply_bytes=200_000))


def test_the_picture_counts_each_columns_filled_cells(api):
    def shown(rows):
        return texts(answer(api, IMPUTE, SVG, json={"model": model(), "rows": rows}))

    assert {"16 cells filled among 16 rows", "spend: 2 filled", "pro"} <= set(shown(GAPPED))
    assert "0 cells filled among 1 row" in shown([customers()[0] | {"plan": "gold"}])
    assert "7 cells filled among 1 row" in shown([{"plan": "pro"}])


@pytest.mark.parametrize("values", [[0, 1], [3, 4, 5], [0.1, 0.2, 0.7, 9.3], list(range(0, 500, 5))])
def test_a_pictures_bins_hold_every_cell(values):
    cells = np.repeat(np.array(values, float), 20)
    scale, edges = binned(Scale.of(Heading("x"), cells), cells)
    assert np.histogram(scale.place(cells), edges)[0].sum() == len(cells)
    assert scale.limits[0] <= edges[0] < edges[-1] <= scale.limits[1]


def test_a_picture_spans_the_whole_range_of_floats(api):
    data = [[2.3e-308, 2], [2, 1], [9, 8], [8.5, 9], [7, 9.5], [1, 1.2], [None, 2], [1.5, None]]
    assert "x1: 1 filled" in texts(answer(api, IMPUTE, SVG, json={"data": data, "level": 0.9, "seed": 1}))
