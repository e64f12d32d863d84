"""Each language's own HTTP client, with its defaults, gets answers and whole refusals."""

import json
import urllib.error
import urllib.request
from pathlib import Path

import httpx2 as httpx
import pytest

from tests.servers import serve
from tests.system.conftest import run

CLIENTS = Path(__file__).with_name("clients")
JOB = b'{"n": 10, "alpha": 2, "seed": 1}'
CALLS = [  # key, body, status
    ("sesame", JOB, 200),
    ("sesame", b'{"n": 10}', 422),
    ("wrong", JOB.ljust(2**20), 401),
    ("wrong", JOB.ljust(2**25), 401),
    ("sesame", JOB.ljust(2**26 + 1), 413),
    ("sesame", JOB.ljust(2**24), 200),
]


def java(url, calls):
    return run("java", CLIENTS / "Call.java", url, *(word for call in calls for word in call)).splitlines()


def node(url, calls):
    return run("node", CLIENTS / "call.mjs", url, *(word for call in calls for word in call)).splitlines()


def curl_with_http2(url, calls):
    for key, file in calls:
        options = ["--silent", "--http2", "--oauth2-bearer", key, "--write-out", "\n%{http_code}"]
        yield " ".join(reversed(run("curl", *options, "--data-binary", f"@{file}", url).split("\n")))


def python(url, calls):
    for key, file in calls:
        request = urllib.request.Request(url, file.read_bytes(), {"Authorization": f"Bearer {key}"})
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            yield f"{response.status} {response.read().decode()}"


@pytest.fixture(scope="module")
def url():
    with serve(env={"STICKBREAKER_API_KEY": "sesame"}) as server:
        yield f"{server.url}/sample/crp"


@pytest.mark.parametrize("client", [java, node, curl_with_http2, python])
def test_answers_and_refusals_arrive_whole(url, tmp_path, client):
    calls, expected = [], []
    for number, (key, body, status) in enumerate(CALLS):
        (file := tmp_path / str(number)).write_bytes(body)
        calls.append((key, file))
        expected.append(
            (status, httpx.post(url, content=body, headers={"authorization": f"Bearer {key}"}).json())
        )
    for order in (slice(None), slice(2, None)):  # a refusal also as a connection's first request
        assert [(int(line[:3]), json.loads(line[4:])) for line in client(url, calls[order])] == expected[
            order
        ]


def test_a_posterior_goes_through_javascript_and_back(server):
    script = """
    const post = (body) =>
      fetch(process.argv[1], {method: "POST", body: JSON.stringify(body)}).then((reply) => reply.json());
    post({alpha: 0, observations: [1.7e18, 1.8e18]})
      .then(({alpha, base}) => post({alpha, base}))
      .then((reply) => console.log(JSON.stringify(reply.base.components[0].distribution.values)));
    """
    assert (
        run("node", "-e", script, f"{server.url}/posterior") == "[1700000000000000000,1800000000000000000]\n"
    )
