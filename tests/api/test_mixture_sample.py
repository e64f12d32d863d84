"""Simulated rows: their types and formats, shards, `given`, and the limits."""

import json
import re
import tracemalloc
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from stickbreaker import costs
from stickbreaker.core.work import StoppedError, Work
from stickbreaker.formats.replies import ARROW, CSV, JSON, NDJSON, PNG, SVG
from stickbreaker.jobs.mixture import mixture_sample
from stickbreaker.limits import MIB, NO_LIMITS, Limits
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

SAMPLE, FORMATS = "/mixture/sample", (JSON, NDJSON, ARROW, CSV)


def sent(api, media_type, **body):
    return answer(api, SAMPLE, media_type, json={"model": model(), "seed": 3, **body})


def call(**body):
    return mixture_sample.call({"model": model(), "seed": 3, **body}, NO_LIMITS)


def test_cells_have_the_types_that_were_fitted(api):
    rows = api.job(SAMPLE, model=model(), n=300, seed=1)["rows"]
    types = {name: {type(row[name]) for row in rows} for name in rows[0]}
    assert types == {name: {type(row[name]) for row in customers()} for name in TYPES}
    for name in ("plan", "store_id", "answer"):
        assert {row[name] for row in rows} == {row[name] for row in customers()}
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\d", row["joined"]) for row in rows)
    assert all(re.fullmatch(r"[-\d]{10}T\d\d:\d\d:\d\d(\.\d{3})?", row["seen"]) for row in rows)


def test_all_formats_agree_across_a_blocks_end(api):
    body = {"n": 60, "first_row": call().blocks.per_block - 25}
    reply = json.loads(sent(api, JSON, **body))
    rows = [{**row, "cluster": label} for row, label in zip(reply["rows"], reply["labels"], strict=True)]
    assert len(rows) == 60
    assert [json.loads(line) for line in sent(api, NDJSON, **body).splitlines()] == rows
    table = from_arrow(sent(api, ARROW, **body))
    assert table.schema == pa.schema({**TYPES, "cluster": pa.int64()})
    assert comparable(table.to_pylist()) == comparable(rows)
    spelled = [
        {name: cell if isinstance(cell, str) else json.dumps(cell) for name, cell in row.items()}
        for row in rows
    ]
    inert = [row | {"plan": f"'{ODD_LEVEL}"} if row["plan"] == ODD_LEVEL else row for row in spelled]
    assert from_csv(sent(api, CSV, **body)) == inert != spelled


@pytest.mark.parametrize("given", [None, {"plan": "pro", "visits": 33}])
def test_shards_equal_one_call(api, api_with, given):
    per_block = call().blocks.per_block
    ends = [0, 1, 700, per_block, per_block + 1, 2 * per_block + 9]
    shards = [
        sent(api, NDJSON, given=given, first_row=first, n=stop - first) for first, stop in pairwise(ends)
    ]
    assert b"".join(shards) == sent(api_with(threads=3), NDJSON, given=given, n=ends[-1])


def test_no_rows_still_have_their_columns(api):
    assert json.loads(sent(api, JSON, n=0)) == {"seed": 3, "rows": [], "labels": []}
    assert sent(api, NDJSON, n=0) == b""
    assert from_arrow(sent(api, ARROW, n=0)).column_names == [*TYPES, "cluster"]
    assert sent(api, CSV, n=0) == ",".join([*TYPES, "cluster"]).encode() + b"\r\n"
    assert api.problem(api.post(SAMPLE, json={"model": model(), "n": 0}, headers={"accept": PNG}))[0] == "#/n"


def test_the_label_gets_a_name_of_its_own_and_names_are_inert(api):
    own = model_of([{"Cluster": k % 7 + 0.5, "=x": k * 0.37} for k in range(40)])
    assert sent(api, CSV, model=own).startswith(b"Cluster,'=x,cluster_2\r\n")
    assert list(json.loads(sent(api, NDJSON, model=own))) == ["Cluster", "=x", "cluster_2"]


def test_given_cells_are_in_every_row_and_move_the_rest(api):
    given = {
        "plan": "pro",
        "active": True,
        "joined": "2024-12-24",
        "seen": "2025-02-01T09:30:00",
        "store_id": 7,
    }
    rows = api.job(SAMPLE, model=model(), n=200, seed=1, given=given)["rows"]
    assert all(row | given == row for row in rows)
    assert 380 < np.median([row["spend"] for row in rows]) < 420


def test_given_is_read_as_a_row_is_and_null_is_omitted(api):
    plain = sent(api, JSON, n=5, given={"visits": 33, "active": False})
    assert sent(api, JSON, n=5, given={" Visits": "33", "active": "FALSE", "plan": None}) == plain
    assert sent(api, JSON, n=5, given={"plan": None}) == sent(api, JSON, n=5, given=None) != plain


def test_a_given_time_of_day_is_kept_in_a_column_of_dates(api):
    (row,) = api.job(SAMPLE, model=model(), given={"joined": "2024-12-24T06:00:00"})["rows"]
    assert row["joined"] == "2024-12-24T06:00:00"


@pytest.mark.parametrize(
    ("given", "pointer", "advice"),
    [
        ({"plann": "pro"}, "plann", "no column 'plann'. Its columns are 'plan'"),
        ({"a/b": None}, "a~1b", "no column 'a/b'"),
        ({"plan": "gold"}, "plan", "no such value"),
        ({"PLAN": "gold"}, "PLAN", "no such value"),
        ({"plan": "pro", "Plan": "pro"}, "Plan", "same column"),
        ({"plan": ""}, "plan", "is a category"),
        ({"plan": ["pro"]}, "plan", "holds one value"),
        ({"plan": "x" * 5000}, "plan", "max_string_bytes"),
        ({"store_id": 8}, "store_id", "no such value"),
        ({"active": 3}, "active", "no such value"),
        ({"spend": "lots"}, "spend", "holds numbers"),
        ({"spend": True}, "spend", "holds numbers"),
        ({"spend": "NaN"}, "spend", "holds numbers"),
        ({"spend": 10**400}, "spend", "holds numbers"),
        ({"spend": -1}, "spend", "never below 0"),
        ({"visits": 2.5}, "visits", "whole numbers"),
        ({"joined": 5}, "joined", "ISO 8601"),
        ({"joined": "24/12/2024"}, "joined", "ISO 8601"),
    ],
)
def test_a_bad_given_cell_is_named(api, given, pointer, advice):
    found, detail = api.refusal(SAMPLE, model=model(), given=given)
    assert (found, advice in detail) == (f"#/given/{pointer}", True), detail


def test_other_bad_fields_are_named(api):
    assert api.refusal(SAMPLE, n=1)[0] == "#/model"
    assert api.refusal(SAMPLE, model=model(), n=-1)[0] == "#/n"
    assert api.refusal(SAMPLE, model=model(), given=["pro"])[0] == "#/given"
    assert api.refusal(SAMPLE, model=model(), n=2, first_row=2**53 - 1)[0] == "#/first_row"


def test_whole_numbers_beyond_64_bits_are_floats(api):
    own = model_of([{"atoms": 1e25 * (50 + k % 13), "n": k % 9} for k in range(60)])
    table = from_arrow(sent(api, ARROW, model=own, n=100))
    assert table.schema.types == [pa.float64(), pa.int64(), pa.int64()]
    assert 4e26 < np.median(table["atoms"]) < 7e26


def test_a_model_of_format_1_is_sampled(api):
    old = FORMAT_1["full"]["model"]
    reply = api.job(SAMPLE, model=old, n=20, seed=1)
    first = next(iter(reply["rows"][0]))
    assert len({row[first] for row in reply["rows"]}) == 20
    assert api.job(SAMPLE, model=old, given={first: 1.25})["rows"][0][first] == 1.25


@pytest.mark.parametrize("media_type", FORMATS)
def test_too_many_rows_are_refused_with_a_number_that_fits(api, media_type):
    response = api.post(SAMPLE, json={"model": model(), "n": 10**12}, headers={"accept": media_type})
    pointer, advice = api.problem(response)
    fits = re.search(r"About ([\d,]+) would fit, and fetch the rest with first_row", advice)
    assert pointer == "#/n"
    costs.estimate(call(n=int(fits[1].replace(",", ""))), media_type, 2).check(Limits())


@pytest.mark.parametrize("media_type", FORMATS)
def test_long_levels_are_sent_in_pieces_within_the_estimate(media_type):
    own = model_of([{"kind": "ab"[k % 2] * 4000, "size": k % 2 * 9 + k % 7 / 3} for k in range(60)])
    asked = call(model=own, n=5000)
    sizes = [len(piece) for part in asked.parts(media_type) for piece in part]
    assert max(sizes) < 5 * MIB < 5000 * 4000 < sum(sizes) < costs.estimate(asked, media_type, 2).reply_bytes


def test_memory_does_not_grow_with_the_rows():
    def peak(n_blocks):
        parts = call(n=n_blocks * call().blocks.per_block).parts(JSON)
        tracemalloc.start()
        assert sum(len(piece) for part in parts for piece in part)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(8) < 1.1 * peak(2)


@pytest.mark.parametrize("media_type", FORMATS)
def test_a_stream_stops_when_it_is_told_to(media_type):
    work, parts = Work(), call(n=10**12).parts(media_type)
    assert work.run(list, next(parts))
    work.stopped = True
    with pytest.raises(StoppedError):
        work.run(list, next(parts))


def test_the_picture_shows_the_first_of_any_number_of_rows(api):
    shown = texts(sent(api, SVG, n=10**12))
    assert "1,000,000,000,000 simulated rows: the first 5,000" in shown
    assert {"spend", "pro", "cluster (rows)"} <= set(shown)
    assert sent(api, PNG, n=1, given=customers()[0]).startswith(b"\x89PNG")
