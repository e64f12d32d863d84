"""The seed promise: the same numbers in any batch, format, thread count and CPU."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import httpx2 as httpx
import numpy as np
import pyarrow as pa
import pytest

from tests.servers import serve

JSON, NDJSON, ARROW = "application/json", "application/x-ndjson", "application/vnd.apache.arrow.stream"
FAMILIES = [
    {"type": "normal", "mean": 1, "std": 3},
    {"type": "uniform", "low": -1},
    {"type": "exponential", "rate": 2},
    {"type": "gamma", "shape": 0.5},
    {"type": "beta", "a": 0.5, "b": 2},
    {"type": "lognormal"},
    {"type": "student_t", "df": 3},
    {"type": "poisson", "rate": 30},
    {"type": "categorical", "values": [3, 1, 2]},
]
EVERY_FAMILY = {"type": "mixture", "components": [{"weight": 1, "distribution": base} for base in FAMILIES]}
VECTORS = {
    "type": "multivariate_normal",
    "mean": [0, 1, 2],
    "covariance": [[2, 1, 0], [1, 2, 0.3], [0, 0.3, 1]],
}
STRINGS = {"type": "categorical", "values": ['a,"]', "\\", "é\n", "[", ""], "weights": [1, 2, 3, 4, 5]}
DATA = {"observations": [0.5, 2, 2, 7], "base": EVERY_FAMILY}
JOBS = {
    "stick": ("/sample/stick", {"alpha": 30, "base": EVERY_FAMILY, "draws": 150}),
    "stick, large alpha": ("/sample/stick", {"alpha": 500, "truncation": 40_000, "draws": 2}),
    "stick, discount": (
        "/sample/stick",
        {"alpha": 1, "discount": 0.3, "tolerance": 0.1, "base": VECTORS, "draws": 3000},
    ),
    "crp": ("/sample/crp", {"n": 700, "alpha": 3, "discount": 0.5, "draws": 200}),
    "crp, short": ("/sample/crp", {"n": 3, "alpha": 1, "draws": 20_000}),
    "urn": ("/sample/urn", {"n": 4, "alpha": 3, "base": STRINGS, "draws": 9000}),
    "marginal": (
        "/sample/marginal",
        {"alpha": 9, "base": EVERY_FAMILY, "edges": [k / 7 for k in range(200)], "draws": 400},
    ),
    "marginal, tiny alpha": ("/sample/marginal", {"alpha": 0.01, "edges": [0, 1], "draws": 100}),
    "posterior": ("/posterior", {"alpha": 10, **DATA, "draws": 300}),
    "bootstrap": ("/posterior", {"alpha": 0, "observations": [[1, 2], [0, 3]], "draws": 50}),
    "predict": ("/predict", {"alpha": 2, **DATA, "steps": 900, "draws": 100}),
}
PINNED = json.loads(Path(__file__).with_name("pinned_draws.json").read_text())


def draws_of(client, job, media_type=JSON, **changes):
    path, request = JOBS[job]
    response = client.post(path, json={**request, "seed": 2027, **changes}, headers={"accept": media_type})
    assert (response.status_code, response.headers["content-type"]) == (200, media_type), response.text
    assert response.headers["x-seed"] == "2027"
    if media_type == ARROW:
        return pa.ipc.open_stream(response.content).read_all().to_pylist()
    return (
        response.json()["draws"]
        if media_type == JSON
        else list(map(json.loads, response.content.splitlines()))
    )


def digest(draws):
    return hashlib.sha256(json.dumps(draws).encode()).hexdigest()[:16]


def pinned_digest(client, job):
    return digest(draws_of(client, job) + draws_of(client, job, first_draw=10**12, draws=2))


@pytest.fixture(scope="module")
def other_machine():
    """A real server on one thread, with NumPy's vector code and the C library's AVX-512 switched off."""
    from numpy._core._multiarray_umath import __cpu_dispatch__

    environment = {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__)}
    environment["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512DQ,-AVX512BW,-AVX512CD"
    with serve("--threads", "1", env=environment) as server, httpx.Client(base_url=server.url) as client:
        yield client


@pytest.mark.parametrize("job", JOBS)
def test_shards_from_another_machine_equal_one_call(api, other_machine, job):
    whole, count = draws_of(api, job), JOBS[job][1]["draws"]
    cuts = sorted({0, 1, count // 3, count - 1, count})
    for media_type in (JSON, NDJSON, ARROW):
        shards = [
            draws_of(other_machine, job, media_type, first_draw=first, draws=stop - first)
            for first, stop in pairwise(cuts)
        ]
        assert digest([draw for shard in shards for draw in shard]) == digest(whole)


@pytest.mark.parametrize("job", JOBS)
def test_pinned_draws(api, job):
    """A change here changes what users' seeds give, and belongs in the changelog."""
    assert pinned_digest(api, job) == PINNED[job]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/posterior/statistics",
            {"alpha": 3, **DATA, "statistics": ["mean", "std", "p90", "above:1"], "seed": 1},
        ),
        ("/posterior/statistics", {"observations": [k**1.5 for k in range(3000)], "seed": 1}),
        (
            "/posterior/compare",
            {
                "samples": [
                    {"name": "a", "observations": [k**1.5 for k in range(900)], "units": [*range(300)] * 3},
                    {"name": "b", "observations": [k**1.4 for k in range(900)], "units": [*range(900)]},
                    {"name": "c", "edges": [10, 1000, 5000, 10**4], "counts": [3, 80, 200, 150, 40]},
                ],
                "statistics": ["mean", "std", "p90", "below:99"],
                "seed": 1,
            },
        ),
        ("/predict/novelty", {"counts": [30, 9, 4, 2, 2, 1, 1, 1, 1], "future": [10, 10**9]}),
        ("/sample/stick", {"alpha": 50, "draws": 200, "seed": 1}),
    ],
)
def test_the_same_request_gives_the_same_bytes(api, other_machine, path, body):
    with ThreadPoolExecutor(6) as pool:
        replies = set(pool.map(lambda _: other_machine.post(path, json=body).content, range(6)))
    assert replies == {api.post(path, json=body).content}


def test_without_fma_only_the_last_digits_can_differ(api):
    """The C library has another `exp` and `log` for such CPUs, which is why the promise leaves them out."""
    older = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4"}
    with serve(env=older) as server, httpx.Client(base_url=server.url) as client:
        assert draws_of(client, "crp") == draws_of(api, "crp")
        for theirs, ours in zip(draws_of(client, "stick"), draws_of(api, "stick"), strict=True):
            np.testing.assert_allclose(theirs["weights"], ours["weights"], rtol=1e-9)


def test_a_picked_seed_reproduces_its_reply(api):
    first = api.job("/sample/crp", n=200, alpha=5)
    assert api.job("/sample/crp", n=200, alpha=5, seed=first["seed"]) == first
    assert api.job("/sample/crp", n=200, alpha=5)["draws"] != first["draws"]


@pytest.mark.parametrize("media_type", [JSON, NDJSON, ARROW])
def test_no_draws_is_an_empty_reply(api, media_type):
    assert draws_of(api, "posterior", media_type, draws=0) == []
