"""The limits hold by counted work when an estimate is wrong, and replies are made in bounded pieces."""

import json
import sys

import httpx2 as httpx
import numpy as np
import pyarrow as pa
import pytest

from stickbreaker.core.draws import Lists
from stickbreaker.core.families import Normal
from stickbreaker.core.sticks import Sticks
from stickbreaker.core.work import Meter, StoppedError, Work
from stickbreaker.costs.cost import Cost
from stickbreaker.formats import arrow, json_out
from stickbreaker.formats.replies import ARROW, JSON, NDJSON, PNG
from stickbreaker.schemas.segments import Cluster
from tests.customers import customers
from tests.customers import model as customers_model
from tests.servers import serve_here

NORMAL = {"type": "normal"}
SLOW_CDF = {"type": "beta", "a": 1e12, "b": 1e12}
ROWS = np.random.default_rng(0).normal(size=(300, 2)).tolist()
WIDE_CLUSTER = Cluster(
    size=1, weight=0.5, description="", mean=np.ones(512), covariance=np.full((512, 512), 1 / 3), profile=[]
)
ENDLESS = {  # each takes far more than the limit that the test sets
    "simulations": ("/posterior/statistics", {"alpha": 1e4, "base": NORMAL, "simulations": 10**6}),
    "search": ("/posterior/statistics", {"alpha": 1, "base": SLOW_CDF, "statistics": ["p5"]}),
    "sweeps": ("/mixture/fit", {"data": ROWS, "sweeps": 10**9}),
    "cdf": ("/predict", {"alpha": 1, "base": SLOW_CDF, "at": [0.5] * 10**4}),
    "cells": (
        "/sample/marginal",
        {"alpha": 1, "base": SLOW_CDF, "edges": (0.5 + np.arange(10**4) / 1e12).tolist()},
    ),
    "inversions": ("/sample/marginal", {"alpha": 99, "edges": np.linspace(-3, 2, 10**4).tolist()}),
    "table count": ("/prior/clusters", {"n": 10**5, "alpha": 100, "discount": 0.9}),
    "likelihood": ("/predict/novelty", {"counts": list(range(1, 10**5)), "method": "pitman_yor"}),
    "one draw": ("/sample/urn", {"alpha": 1, "n": 10**6}),
}


@pytest.fixture
def blind(monkeypatch):
    """Every estimate is wrong: it lets everything in."""
    monkeypatch.setattr(Cost, "check", lambda cost, limits: None)


@pytest.mark.parametrize("name", ENDLESS)
@pytest.mark.usefixtures("blind")
def test_work_ends_at_its_limit_with_one_message_on_any_threads(api_with, name):
    path, body = ENDLESS[name]
    replies = [
        api_with(max_request_seconds=0.05, threads=threads).post(path, json=body) for threads in (1, 3)
    ]
    assert replies[0].content == replies[1].content
    assert replies[0].json()["type"] == "/problems/over-limit"
    assert "`max_request_seconds`, which is 0.05" in replies[0].json()["detail"]


@pytest.mark.usefixtures("blind")
def test_scoring_and_pictures_are_counted_too(api, api_with):
    hurried, model = api_with(max_request_seconds=0.05), api.job("/mixture/fit", data=ROWS, seed=1)["model"]
    assert "max_request_seconds" in hurried.refusal("/mixture/predict", model=model, data=ROWS * 300)[1]
    body = {"counts": list(range(1, 10**5)), "alpha": 1, "discount": 0.5, "future": [1]}
    hurried.job("/predict/novelty", **body)
    assert (
        "max_request_seconds"
        in api.problem(hurried.post("/predict/novelty", json=body, headers={"accept": PNG}))[1]
    )


@pytest.mark.usefixtures("blind")
def test_questions_to_a_model_are_counted_too(api_with):
    hurried, rows = api_with(max_request_seconds=0.01), [row | {"spend": None} for row in customers()] * 10
    for path, body in (
        ("/mixture/sample", {"n": 10**9}),
        ("/mixture/impute", {"rows": rows, "imputations": 50}),
        ("/mixture/predict", {"rows": rows, "explain": True}),
    ):
        assert (
            "`max_request_seconds`, which is 0.01"
            in hurried.post(path, json=body | {"model": customers_model()}).text
        )


def test_a_pictures_own_work_is_in_its_estimate(api_with):
    body = {"counts": list(range(1, 10**5)), "alpha": 1, "discount": 0.5}
    response = (api := api_with(max_request_seconds=0.5)).post(
        "/predict/novelty", json=body, headers={"accept": PNG}
    )
    assert "This needs about" in api.problem(response)[1]


@pytest.mark.parametrize("limit", [{"max_draw_size": 10**5}, {"max_request_memory_bytes": 10**7}])
@pytest.mark.usefixtures("blind")
def test_sticks_that_do_not_shrink_end_at_a_limit(api_with, monkeypatch, limit):
    monkeypatch.setattr("stickbreaker.schemas.parts.finest_tolerance", lambda *law: 0.0)
    assert next(iter(limit)) in api_with(**limit).refusal("/sample/stick", alpha=1e19, tolerance=1 - 1e-16)[1]


@pytest.mark.parametrize(
    ("path", "more"),
    [("/sample/stick", {}), ("/posterior", {"base": NORMAL, "observations": [1], "draws": 1})],
)
def test_the_finest_tolerance_is_answered(api, path, more):
    (draw,) = api.job(path, alpha=100, tolerance=5e-324, seed=1, **more)["draws"]
    assert len(draw["atoms"]) == pytest.approx(-100 * np.log(sys.float_info.min), rel=0.02)
    assert 0 < draw["residual"] <= sys.float_info.min


def test_one_long_draw_can_be_stopped_between_strides():
    class Impatient(Meter):
        def require_room(self, atoms, numbers):
            self.atoms, work.stopped = atoms, True

    work = Work(meter=Impatient())
    with pytest.raises(StoppedError):
        work.run(Sticks(1.0, 0.5, Normal(), truncation=10**7).sample, np.random.default_rng(0), 1)
    assert work.meter.atoms < 10**6


@pytest.mark.parametrize("limit", [{"max_reply_bytes": 10**7}, {"max_request_seconds": 0.1}])
@pytest.mark.parametrize("accept", [JSON, NDJSON, ARROW])
@pytest.mark.usefixtures("blind")
def test_a_reply_that_passes_a_limit_is_broken_off_and_says_why(limit, accept):
    received, body = bytearray(), {"n": 10**4, "alpha": 1, "draws": 10**9}
    with (
        serve_here(**limit) as address,
        httpx.stream("POST", f"{address}/sample/crp", json=body, headers={"accept": accept}) as response,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        list(map(received.extend, response.iter_raw()))
    assert 10**6 < len(received) < limit.get("max_reply_bytes", 10**8) + 1000
    if accept != ARROW:
        assert next(iter(limit)) in json.loads(received.splitlines()[-1])["detail"]


@pytest.mark.parametrize("accept", [JSON, ARROW])
@pytest.mark.parametrize(
    ("path", "body"),
    [
        *[
            (
                "/sample/urn",
                {"n": 200, "alpha": 1, "base": {"type": "categorical", "values": [letter * 1024]}},
            )
            for letter in "a\x01😀"
        ],
        ("/sample/crp", {"n": 200_000, "alpha": 1e7}),
        ("/sample/crp", {"n": 200_000, "alpha": 1, "discount": 0.95}),
        ("/sample/stick", {"alpha": 2000}),
    ],
    ids=["letters", "controls", "emoji", "many tables", "discount", "sticks"],
)
def test_a_reply_over_the_limit_is_refused_before_it_starts(api, api_with, path, body, accept):
    request = {"json": {**body, "draws": 5, "seed": 1}, "headers": {"accept": accept}}
    size = len(api.post(path, **request).content)
    assert (
        "This needs about" in api.problem(api_with(max_reply_bytes=int(0.95 * size)).post(path, **request))[1]
    )
    assert api_with(max_reply_bytes=2 * size).post(path, **request).status_code == 200


UNEVEN = np.array(["", "\x01é" * 1300, "b"], object)[(np.arange(20_000) % 313 > 0) * 1]


@pytest.mark.parametrize(
    "value",
    [
        {"values": UNEVEN},
        {"cells": json_out.Records({"label": UNEVEN[:5000], "mean": np.zeros(5000)}, dict)},
        {"clusters": [WIDE_CLUSTER] * 3},
    ],
    ids=["strings", "records", "dataclasses"],
)
def test_json_comes_in_small_pieces(value):
    pieces = list(json_out.pieces(value))
    assert max(map(len, pieces)) < 2**23
    assert b"".join(pieces) == json_out.dumps(value)


@pytest.mark.parametrize("strings", [UNEVEN, UNEVEN[:1], UNEVEN[:3]], ids=["long", "empty", "short"])
def test_arrow_text_is_never_held_whole(strings):
    pieces, most = [], 0
    for piece in arrow.encode({"values": Lists.of_length(len(strings), strings)}, with_schema=True):
        pieces.append(bytes(piece))
        most = max(most, pa.total_allocated_bytes())
    assert most < 2**24
    table = pa.ipc.open_stream(b"".join([*pieces, arrow.END_OF_STREAM])).read_all()
    table.validate(full=True)
    assert table.to_pylist() == [{"values": strings.tolist()}]


def test_more_text_than_arrow_can_hold_is_refused(api, monkeypatch):
    monkeypatch.setattr(arrow, "MOST_TEXT_BYTES", 1000)
    body = {"n": 501, "alpha": 1, "base": {"type": "categorical", "values": ["é"]}}
    assert "NDJSON" in api.problem(api.post("/sample/urn", json=body, headers={"accept": ARROW}))[1]
