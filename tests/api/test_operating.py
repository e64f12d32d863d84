"""Keys, origins, logs, metrics and the root path."""

import json
import logging
import os
import re
import subprocess

import httpx2 as httpx
import pytest

from stickbreaker import __version__
from stickbreaker.web.logs import JsonFormatter
from tests.servers import COMMAND, eventually, serve

SMALL = {"n": 3, "alpha": 1}


def test_jobs_need_the_key_and_status_does_not(api_with):
    api = api_with(api_key="sesame")
    for header in ("", "Bearer", "Bearer sesam", "Basic sesame", b"Bearer \xff"):
        response = api.post("/sample/crp", json=SMALL, headers={"authorization": header})
        api.problem(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"
    api.problem(api.post("/mixture/fit/csv"), 401)
    assert api.post("/sample/crp", json=SMALL, headers={"authorization": "bearer sesame"}).status_code == 200
    assert api.get("/health").json() == {"status": "ok", "version": __version__}
    assert "sesame" not in api.get("/limits").text


def test_origins_are_opt_in(api, api_with):
    origin = {"origin": "https://a.example"}
    assert "access-control-allow-origin" not in api.post("/sample/crp", json=SMALL, headers=origin).headers
    open_api = api_with(cors_origins="https://a.example", api_key="k")
    asking = {
        **origin,
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }
    assert open_api.options("/sample/crp", headers=asking).status_code == 200
    assert (
        open_api.post("/sample/crp", headers=origin).headers["access-control-allow-origin"]
        == "https://a.example"
    )


def test_workers_behind_a_root_path_share_metrics_and_log_no_data(tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        serve("--workers", "2", "--root-path", "/dp", log=log) as server,
    ):
        for number in range(20):
            body, headers = (
                {"alpha": 1, "observations": ["private", *[1] * (number % 2)]},
                {"x-request-id": f"r-{number}"},
            )
            response = httpx.post(f"{server.url}/predict?private", json=body, headers=headers)
            assert response.headers["x-request-id"] == f"r-{number}"
        unsafe = httpx.get(f"{server.url}/private", headers={"x-request-id": 'private "id"'})
        assert re.fullmatch("[0-9a-f]{16}", unsafe.headers["x-request-id"])
        eventually(lambda: server.metric('requests_total{route="/predict"') == 20)
        assert {server.metric('requests_total{route="/predict",status="422"') for _ in range(6)} == {10}

        links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", httpx.get(f"{server.url}/docs").text)
        assert len(links) == 4
        for link in links:
            assert link.startswith("/dp/")
            assert httpx.get(server.url + link.removeprefix("/dp")).status_code == 200
        assert httpx.get(f"{server.url}/openapi.json").json()["servers"] == [{"url": "/dp"}]
    text = (tmp_path / "log").read_text()
    assert "private" not in text
    lines = {line["request_id"]: line for line in map(json.loads, text.splitlines())}
    assert (lines["r-1"]["route"], lines["r-1"]["status"]) == ("/predict", 422)


def test_an_exception_is_logged_without_its_message():
    try:
        float("private")
    except ValueError as error:
        record = logging.makeLogRecord(
            {"levelname": "ERROR", "exc_info": (ValueError, error, error.__traceback__)}
        )
    line = JsonFormatter().format(record)
    assert (json.loads(line)["error"], "private" in line) == ("ValueError", False)


def test_a_bad_option_is_named():
    result = subprocess.run([COMMAND, "serve", "--workers", "0"], capture_output=True, text=True, check=False)
    assert (result.returncode, "workers: Input should be greater than 0" in result.stderr) == (2, True)


def test_a_key_from_a_file_may_end_in_a_newline(api_with, monkeypatch):
    monkeypatch.setenv("STICKBREAKER_API_KEY", "sesame\n")
    monkeypatch.setenv("STICKBREAKER_LOG_LEVEL", "warning\r\n")
    api = api_with()
    assert api.post("/sample/crp", json=SMALL, headers={"authorization": "Bearer sesame"}).status_code == 200
    api.problem(api.post("/sample/crp", json=SMALL), 401)


@pytest.mark.parametrize("key", ["\n", "two\nlines"])
def test_a_key_that_nobody_could_send_stops_the_start(key):
    environment = {**os.environ, "STICKBREAKER_API_KEY": key}
    result = subprocess.run([COMMAND, "serve"], env=environment, capture_output=True, text=True, check=False)
    assert (result.returncode, "api_key" in result.stderr, "lines" in result.stderr) == (2, True, False)
