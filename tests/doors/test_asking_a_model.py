"""Simulating, imputing and explaining from Python and from the shell."""

import datetime
import json
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import stickbreaker as sb
from stickbreaker.formats.replies import ARROW, CSV, JSON, NDJSON
from tests.api.test_mixture_impute import GAPPED, SMALL
from tests.customers import TYPES, answer, comparable, customers, from_arrow, model, model_of
from tests.doors.shell import command

pytestmark = pytest.mark.filterwarnings("ignore::stickbreaker.StickbreakerWarning")

GIVEN = {"plan": "pro", "spend": 401.5, "active": True, "seen": "2025-02-01T09:30:00", "store_id": 11}


@pytest.fixture
def saved(tmp_path):
    (path := tmp_path / "model.json").write_text(json.dumps(model()))
    return path


def on_screen(monkeypatch, *words):
    """What the command shows a person."""
    monkeypatch.setenv("COLUMNS", "150")
    monkeypatch.setattr(
        "io.TextIOWrapper", type("Terminal", (sys.__stdout__.__class__,), {"isatty": lambda _: True})
    )
    ran = command(*words)
    assert ran.status == 0, ran.errors
    return ran.output.decode()


def test_a_sample_is_the_same_through_all_three_doors(api, saved, tmp_path):
    body = {"model": model(), "n": 40, "first_row": 5, "given": GIVEN, "seed": 2}
    content = answer(api, "/mixture/sample", JSON, json=body)
    result = sb.mixture_sample(**body | {"given": GIVEN | {"seen": datetime.datetime(2025, 2, 1, 9, 30)}})
    assert result.to_json() == content
    assert (result.rows.schema, result.labels.tolist()) == (pa.schema(TYPES), json.loads(content)["labels"])
    assert comparable(result.rows.to_pylist()) == comparable(json.loads(content)["rows"])
    assert result.to_table() == from_arrow(answer(api, "/mixture/sample", ARROW, json=body))

    flags = ["mixture-sample", "--model", saved, "--n", 40, "--first-row", 5, "--seed", 2]
    flags += [word for name, cell in GIVEN.items() for word in ("--given", f"{name}={cell}")]
    assert command(*flags).json() == json.loads(content)
    files = [tmp_path / f"rows.{extension}" for extension in ("csv", "jsonl", "json", "parquet")]
    assert command(*flags, *(f"-o{file}" for file in files)).json() == {"seed": 2}
    for file, media_type in zip(files, (CSV, NDJSON, JSON), strict=False):
        assert file.read_bytes() == answer(api, "/mixture/sample", media_type, json=body)
    assert parquet.read_table(files[-1]) == result.to_table()


def test_a_bad_given_cell_is_named_at_each_door(saved):
    with pytest.raises(sb.InputError, match="given/visits: "):
        sb.mixture_sample(model=model(), given={"visits": 2.5})
    for word, message in (("plan=a=b.json", "given/plan: "), ("plan", "Write `name=value`")):
        ran = command("mixture-sample", "--model", saved, "--given", word)
        assert (ran.status, message in ran.errors) == (2, True), ran.errors


def test_lazy_lists_hold_what_their_json_does():
    filled = sb.mixture_impute(GAPPED * 300, model=model(), imputations=2, seed=1)
    reply = json.loads(filled.to_json())
    assert [vars(cell) for cell in filled.cells] == reply["cells"]
    assert filled.cells[-1] == filled.cells[4799:][0]
    assert [table["spend"].to_pylist() for table in filled.imputations] == [
        [row["spend"] for row in rows] for rows in reply["imputations"]
    ]
    scored = sb.mixture_predict([*GAPPED, {}, {"plan": "pro"}], model=model(), explain=True)
    assert [list(map(vars, each)) for each in scored.reasons] == json.loads(scored.to_json())["reasons"]
    assert len(repr(filled)) + len(repr(scored)) < 3000


def test_one_columns_cells_are_a_table():
    cells = sb.mixture_impute(GAPPED, model=model()).cells
    assert cells.to_table("visits").to_pylist() == [
        {name: getattr(cell, name) for name in ("row", "value", "lower", "upper")} for cell in cells[2::8]
    ]
    assert cells.to_table("active").to_pylist() == [
        {"row": cell.row, "value": cell.value, **cell.probabilities} for cell in cells[3::8]
    ]
    with pytest.raises(sb.InputError, match="No column is named 'id'"):
        cells.to_table("id")


@pytest.mark.parametrize(
    ("name", "own", "kind"),
    [
        ("spend", pa.array([401.5, None], pa.float32()), None),
        ("spend", pa.array([Decimal("401.50"), None], pa.decimal128(7, 2)), None),
        ("spend", pa.array([401.5, np.nan]), None),
        ("spend", pa.array([401, None]), pa.float64()),
        ("spend", pa.array(["401.5", None], pa.large_string()), pa.float64()),
        ("visits", pa.array([40, None], pa.uint8()), None),
        ("visits", pa.array([40.0, None]), None),
        ("visits", pa.nulls(2), pa.int64()),
        ("active", pa.array([True, None]), None),
        ("plan", pa.array(["pro", None], pa.large_string()), None),
        (
            "plan",
            pa.DictionaryArray.from_arrays(pa.array([1, None], pa.int8()), ["z", "y"], ordered=True),
            None,
        ),
        ("store_id", pa.array([7, None], pa.int16()).dictionary_encode(), None),
        ("joined", pa.array([20_000, None], pa.date32()), None),
        ("joined", pa.array([17 * 10**17, None], pa.timestamp("ns")), None),
        ("seen", pa.array([17 * 10**8, None], pa.timestamp("s", "Asia/Tokyo")), None),
        ("seen", pa.array([20_000, None], pa.date32()), pa.timestamp("us")),
    ],
    ids=lambda value: str(getattr(value, "type", value)),
)
def test_a_frames_column_keeps_its_type_if_that_holds_the_new_cells(name, own, kind):
    result = sb.mixture_impute(pa.table({"answer": ["maybe"] * 2, name: own}), model=model())
    filled, (value,) = result.rows[name], result.cells.to_table(name)["value"][-1:]
    assert (filled.type, filled.null_count) == (kind or own.type, 0)
    assert kind or filled[0].as_py() == own[0].as_py()
    if pa.types.is_temporal(value.type):
        moments = [each.cast(pa.timestamp("us")).value for each in (filled[1], value)]
        assert moments[0] == pytest.approx(moments[1], abs=5 * 10**5, rel=0)
    else:
        assert filled[1].cast(value.type).as_py() == pytest.approx(value.as_py())
    assert json.loads(result.to_json())["rows"][1][name] is not None


def test_columns_of_any_other_type_come_back():
    others = {
        "tags": pa.array([[1.5, np.inf], None]),
        "point": pa.array([{"x": 1}, {"x": None}]),
        "raw": pa.array([b"\xff", b"a"]),
        "took": pa.array([1, None], pa.duration("s")),
        "large": pa.array([2**64 - 1, None], pa.uint64()),
        "price": pa.array([Decimal("1.50"), None]),
        "nothing": pa.nulls(2),
    }
    result = sb.mixture_impute(pa.table({"plan": ["pro", "free"], **others}), model=model_of(SMALL))
    assert result.rows.select(list(others)) == pa.table(others)
    first = json.loads(result.to_json())["rows"][0]
    assert [first[name] for name in others] == [[1.5, None], {"x": 1}, "/w==", "1 s", 2**64 - 1, 1.5, None]


def test_pandas_and_polars_frames_are_filled_alike():
    frame = pd.DataFrame([*SMALL, {"plan": "pro"}, {"spend": 3.5}]).astype({"plan": "category"})
    filled = sb.mixture_impute(frame, seed=1).rows.to_pandas()
    assert (filled.dtypes.tolist(), filled["plan"].iloc[-1]) == (frame.dtypes.tolist(), "free")
    pd.testing.assert_frame_equal(filled[:60], frame[:60])
    assert sb.mixture_impute(pl.from_pandas(frame), seed=1).rows.to_pylist() == filled.to_dict("records")


def test_the_shell_fills_a_file_as_the_service_does(api, saved, tmp_path):
    (file := tmp_path / "gaps.csv").write_text("id;plan;spend\na;pro;\nb;;51,5\n")
    command("mixture-impute", file, "--model", saved, "-o", filled := tmp_path / "filled.csv").json()
    files = {"file": file.read_text(), "model": saved.read_text()}
    assert filled.read_bytes() == answer(api, "/mixture/impute/csv", CSV, files=files)


def test_a_terminal_gets_the_first_rows_cells_and_reasons(monkeypatch, saved, tmp_path):
    shown = on_screen(monkeypatch, "mixture-sample", "--model", saved, "--n", 10**12, "--seed", 1)
    assert "rows (8 of 1,000,000,000,000)" in shown
    rows = [row | {"note": "\x1b[2J"} for row in [customers()[1] | {"spend": 4000.5}, *GAPPED[:2]]]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shown = on_screen(monkeypatch, "mixture-impute", file, "--model", saved, "--imputations", 1)
    assert "[<table of 3 by 10>]" in shown
    assert ("probability" in shown, "\\x1b[2J" in shown, "\x1b[2J" in shown) == (True, True, False)
    shown = on_screen(monkeypatch, "mixture-predict", file, "--model", saved, "--explain")
    assert shown.partition("oddest cell")[2].splitlines()[2].split()[:3:2] == ["0", "spend"]
