"""A real server with capped memory: generated requests, and each default limit just under and far over."""

import resource

import httpx2 as httpx
import orjson
import pytest

from tests.api.test_limits import SIZED
from tests.servers import serve
from tests.system.conftest import run

MEMORY_CAP = 3 * 2**30  # of heap and thread stacks, touched or not
FAR_OVER = {"max_draw_size": 10**6, "max_simulations": 10**6, "max_columns": 3}


@pytest.fixture(scope="module")
def capped():
    with serve() as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield server


def status_of(server, path, content):
    with httpx.stream("POST", server.url + path, content=content, timeout=600) as response:
        for _ in response.iter_raw():
            pass
    return response.status_code


@pytest.mark.parametrize(("limit", "path", "request_of"), SIZED)
def test_a_default_limit_just_under_and_far_over(capped, limit, path, request_of):
    size = httpx.get(f"{capped.url}/limits").json()[limit]
    assert status_of(capped, path, orjson.dumps(request_of(size))) == 200
    assert status_of(capped, path, orjson.dumps(request_of(size * FAR_OVER.get(limit, 4)))) in (413, 422)


def test_the_body_limit_just_under_and_far_over(capped):
    body = b'{"n": 1, "alpha": 1}'
    assert status_of(capped, "/sample/crp", body.ljust(2**26)) == 200
    assert status_of(capped, "/sample/crp", (b" " * 2**20 for _ in range(1024))) == 413


@pytest.mark.parametrize("item", [b"[],", b"{},", b"0,", b'"ab",', b"[[1]],", b'{"a":1},'])
def test_a_full_body_of_the_smallest_items_is_refused(capped, item):
    body = b'{"alpha": 1, "observations": [' + item * (2**26 // len(item) - 20) + b"0]}"
    assert status_of(capped, "/posterior", body) == 422


def test_estimates_far_over_their_limits_are_refused(capped):
    for path, body in (
        ("/sample/crp", {"n": 10**7, "alpha": 1, "draws": 2**53}),
        ("/sample/stick", {"alpha": 1e100}),
        ("/posterior/statistics", {"alpha": 1e100, "base": {"type": "normal"}}),
        ("/mixture/fit", {"data": [1, 2, 3], "sweeps": 10**9, "chains": 64}),
    ):
        assert status_of(capped, path, orjson.dumps(body)) == 422


def test_schemathesis_finds_no_failure_and_no_reply_outside_the_schema(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serve("--max-request-seconds", "1", "--max-reply-bytes", str(10**7)) as server:
        options = ["--seed=1", "--max-examples=100", f"--checks={checks}", "--suppress-health-check=all"]
        phases = "--phases=examples,coverage,fuzzing"
        report = run("schemathesis", "run", f"{server.url}/openapi.json", *options, phases, cwd=tmp_path)
        assert "Tested: 22" in report


@pytest.mark.parametrize(
    ("letter", "accept", "each"),
    [("a", "application/vnd.apache.arrow.stream", 4096), ("\x01", "application/json", 6 * 4096)],
)
def test_a_long_string_drawn_many_times_is_sent_in_pieces(letter, accept, each):
    body = {"n": 200_000, "alpha": 1, "base": {"type": "categorical", "values": [letter * 4096]}}
    with serve() as server:
        before = server.peak_memory
        with httpx.stream(
            "POST", f"{server.url}/sample/urn", json=body, headers={"accept": accept}
        ) as response:
            assert sum(map(len, response.iter_raw())) == pytest.approx(200_000 * each, rel=0.01)
        assert server.peak_memory - before < 128 * 2**20
