"""Each limit, set low, is met exactly and then passed."""

import re

import pytest

from stickbreaker.core.cpus import available_cpus
from stickbreaker.limits import Limits
from stickbreaker.web.settings import Settings

NORMAL = {"type": "normal"}
ONES = {"observations": [1, 2]}


def identity(size):
    return [[float(row == column) for column in range(size)] for row in range(size)]


SIZED = [
    (
        "max_string_bytes",
        "/predict",
        lambda size: {"alpha": 1, "observations": ["é" * (size // 2) + "a" * (size % 2)]},
    ),
    ("max_draw_size", "/sample/crp", lambda size: {"alpha": 1, "n": size}),
    ("max_draw_size", "/sample/stick", lambda size: {"alpha": 1, "truncation": size}),
    ("max_draw_size", "/predict", lambda size: {"alpha": 1, "base": NORMAL, "steps": size}),
    ("max_observations", "/posterior", lambda size: {"alpha": 1, "observations": [1] * size}),
    ("max_observations", "/predict/novelty", lambda size: {"counts": [2] * size}),
    ("max_observations", "/mixture/fit", lambda size: {"data": list(range(size))}),
    (
        "max_observations",
        "/posterior/compare",
        lambda size: {"samples": [{"name": "a", **ONES}, {"name": "b", "observations": [1] * (size - 2)}]},
    ),
    ("max_columns", "/posterior", lambda size: {"alpha": 1, "observations": [[1] * size]}),
    ("max_columns", "/mixture/fit", lambda size: {"data": identity(size)}),
    ("max_points", "/posterior", lambda size: {"alpha": 1, "base": NORMAL, "at": [0] * size}),
    ("max_points", "/sample/marginal", lambda size: {"alpha": 1, "edges": list(range(size))}),
    ("max_points", "/sample/marginal", lambda size: {"alpha": 1, "groups": [[k] for k in range(size)]}),
    ("max_items", "/predict/novelty", lambda size: {"counts": [2, 1], "future": [1] * size}),
    ("max_items", "/posterior/statistics", lambda size: {**ONES, "statistics": ["mean"] * size}),
    (
        "max_items",
        "/posterior/compare",
        lambda size: {"samples": [{"name": str(k), **ONES} for k in range(size)]},
    ),
    (
        "max_items",
        "/sample/stick",
        lambda size: {
            "alpha": 1,
            "base": {"type": "mixture", "components": [{"weight": 1, "distribution": NORMAL}] * size},
        },
    ),
    ("max_simulations", "/posterior/statistics", lambda size: {**ONES, "simulations": size}),
]


@pytest.mark.parametrize(("limit", "path", "request_of"), SIZED)
def test_a_size_is_held_to_its_limit(api_with, limit, path, request_of):
    api = api_with(**{limit: 6})
    assert api.get("/limits").json()[limit] == 6
    api.job(path, **request_of(6))
    response = api.post(path, json=request_of(7))
    assert "at most 6" in api.problem(response)[1]
    assert response.json()["type"] == "/problems/over-limit"


@pytest.mark.parametrize(
    ("limit", "path", "field", "body"),
    [
        ({"max_reply_bytes": 50_000}, "/sample/crp", "draws", {"n": 100, "alpha": 1}),
        ({"max_request_seconds": 0.01}, "/sample/stick", "draws", {"alpha": 10}),
        (
            {"max_request_seconds": 0.01},
            "/posterior/statistics",
            "simulations",
            {"observations": list(range(99))},
        ),
        ({"max_request_memory_bytes": 5 * 10**7}, "/posterior/statistics", "simulations", ONES),
    ],
)
def test_an_estimate_over_its_limit_names_a_size_that_fits(api_with, limit, path, field, body):
    api = api_with(**limit)
    pointer, advice = api.refusal(path, **body, **{field: 10**6})
    assert (pointer, next(iter(limit)) in advice) == (f"#/{field}", True)
    api.job(path, **body, **{field: int(re.search(r"About ([\d,]+) would fit", advice)[1].replace(",", ""))})


def test_a_body_is_held_to_its_limit_with_or_without_a_length(api_with):
    api, body = api_with(max_body_bytes=100), b'{"n": 1, "alpha": 1}'
    assert api.post("/sample/crp", content=body.ljust(100)).status_code == 200
    api.problem(api.post("/sample/crp", content=body.ljust(101)), 413)
    api.problem(api.post("/sample/crp", content=iter([body, b" " * 100])), 413)


def test_a_body_that_would_swell_is_refused_unparsed(api_with):
    api = api_with(max_request_memory_bytes=10**7)
    assert "memory" in api.problem(api.post("/posterior", content=b'{"observations": [' + b"[]," * 10**5))[1]


def test_the_defaults_are_the_documented_ones(api):
    limits = api.get("/limits").json()
    assert limits == Limits(threads=available_cpus()).model_dump()
    assert (limits["max_body_bytes"], limits["max_draw_size"], limits["max_reply_bytes"]) == (
        2**26,
        10**7,
        2**33,
    )


def test_settings_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("STICKBREAKER_MAX_POINTS", "7")
    monkeypatch.setenv("STICKBREAKER_CORS_ORIGINS", "https://a.example, https://b.example")
    monkeypatch.setenv("STICKBREAKER_ROOT_PATH", "dp/")
    settings = Settings()
    assert (settings.limits.max_points, len(settings.cors_origins), settings.root_path) == (7, 2, "/dp")


SERVICE = "0::/system.slice/dp.service\n"


@pytest.mark.parametrize(
    ("own", "files", "cpus"),
    [
        (None, {}, 8),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 3),
        (
            "3:cpu,cpuacct:/docker/1\n",
            {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"},
            1,
        ),
        (
            "3:cpu,cpuacct:/a\n",
            {"cpu/a/cpu.cfs_quota_us": "200000\n", "cpu/a/cpu.cfs_period_us": "100000\n"},
            2,
        ),
        (SERVICE, {"system.slice/dp.service/cpu.max": "200000 100000\n"}, 2),  # systemd's CPUQuota=200%
        (SERVICE, {"system.slice/dp.service/cpu.max": "max 100000\n", "system.slice/cpu.max": "4 1\n"}, 4),
        (SERVICE, {"system.slice/other.service/cpu.max": "100000 100000\n"}, 8),
    ],
)
def test_threads_follow_the_quota_of_the_processs_own_cgroup(tmp_path, monkeypatch, own, files, cpus):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(8), raising=False)
    for name, text in (files | ({"own": own} if own else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert available_cpus(tmp_path, tmp_path / "own") == cpus
