"""HTTP as ordinary clients speak it, on real sockets."""

import gzip
import http.client
import json
import socket
import urllib.error
import urllib.request

import httpx2 as httpx
import pytest

from stickbreaker.web.problems import KINDS
from tests.servers import eventually, serve

JOB = b'{"n": 10, "alpha": 2, "seed": 1}'
KEY = {"Authorization": "Bearer sesame"}
HEAD = b"POST /sample/crp HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sesame\r\n"
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"
SIZED = b"Content-Length: %d\r\n\r\n%s" % (len(JOB), JOB)
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(JOB), JOB)


@pytest.fixture(scope="module")
def server():
    with serve("--max-body-bytes", str(2**22), env={"STICKBREAKER_API_KEY": "sesame"}) as started:
        yield started


@pytest.fixture
def client(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as opened:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield opened


def reply_on(client):
    with http.client.HTTPResponse(client) as response:
        response.begin()
        return response.status, json.loads(response.read())


@pytest.mark.parametrize("body", [SIZED, CHUNKED], ids=["sized", "chunked"])
@pytest.mark.parametrize(
    "offer", [OFFER, b"Connection: upgrade\r\nUpgrade: websocket\r\n"], ids=["h2c", "ws"]
)
@pytest.mark.parametrize("step", [1, 10_000])
def test_an_offer_to_upgrade_is_ignored(api, client, offer, body, step):
    request, expected = HEAD + offer + body, api.job("/sample/crp", **json.loads(JOB))
    for _ in range(2):  # and the connection stays good
        for start in range(0, len(request), step):
            client.sendall(request[start : start + step])
        assert reply_on(client) == (200, expected)


@pytest.mark.parametrize(
    ("request_bytes", "status", "kind"),
    [
        (b"\x16\x03\x01 a TLS greeting", 400, "malformed"),
        (b"CONNECT x:1 HTTP/1.1\r\n\r\n", 400, "malformed"),
        (b"GET /\xff HTTP/1.1\r\n\r\n", 400, "malformed"),
        (HEAD + b"X: " + b"x" * 66_000, 431, "headers-too-large"),
        (HEAD + b"X: y\r\n" * 11_000 + SIZED, 431, "headers-too-large"),
    ],
    ids=range(5),
)
def test_what_is_not_a_request_gets_a_problem(client, request_bytes, status, kind):
    client.sendall(request_bytes)
    found, problem = reply_on(client)
    assert (found, problem["type"]) == (status, f"/problems/{kind}")


@pytest.mark.parametrize(
    ("path", "headers", "size", "status"),
    [
        ("/sample/crp", {}, 2**20, 401),
        ("/sample/crp", {}, 2**25, 401),
        ("/sample/crp", KEY, 2**25, 413),
        ("/nowhere", KEY, 2**25, 404),
    ],
)
def test_a_refusal_reaches_a_client_that_sends_everything_first(server, path, headers, size, status):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(urllib.request.Request(server.url + path, JOB.ljust(size), headers))
    with refusal.value as response:
        assert (response.status, json.load(response)["status"]) == (status, status)


def test_a_busy_servers_refusal_reaches_it_too():
    long_reply = {"n": 10**7, "alpha": 1, "draws": 50}
    with (
        serve("--max-total-memory-bytes", str(10**8)) as server,
        httpx.stream("POST", f"{server.url}/sample/crp", json=long_reply),
        pytest.raises(urllib.error.HTTPError, match="503") as refusal,
    ):
        urllib.request.urlopen(f"{server.url}/sample/crp", JOB.ljust(2**25))
    with refusal.value as response:
        assert response.headers["retry-after"] == "1"


def test_a_refused_body_is_not_read_for_ever():
    with (
        serve("--stall-seconds", "0.4") as server,
        socket.create_connection(("127.0.0.1", server.port)) as client,
    ):
        client.sendall(HEAD + b"Content-Length: %d\r\n\r\n" % 10**15)
        with pytest.raises(ConnectionError):
            eventually(lambda: client.sendall(b" " * 1000))


def test_accept_lines_are_one_list(api):
    headers = [("accept", "application/x-ndjson"), ("accept", "text/csv")]
    assert api.post("/sample/crp", content=JOB, headers=headers).headers["content-type"] == headers[0][1]


def test_a_body_may_be_gzipped(api, api_with):
    def post(client, content, coding="GZip"):
        return client.post("/sample/crp", content=content, headers={"content-encoding": coding})

    plain = post(api, JOB, "identity").json()
    assert post(api, gzip.compress(JOB)).json() == plain
    assert post(api, gzip.compress(JOB[:9]) + gzip.compress(JOB[9:])).json() == plain
    for broken in (JOB, gzip.compress(JOB)[:-6]):
        assert "gzip" in api.problem(post(api, broken), 400)[1]
    api.problem(unknown := post(api, JOB, "br"), 415)
    assert unknown.headers["accept-encoding"] == "gzip"
    narrow = api_with(max_body_bytes=10**6)
    assert post(narrow, gzip.compress(JOB.ljust(10**6))).json() == plain
    api.problem(post(narrow, gzip.compress(b" " * 10**7) * 90), 413)


def test_each_problems_type_leads_to_its_meaning(api):
    assert "not valid" in api.get(api.post("/sample/crp", json={}).json()["type"]).text
    assert {api.get(f"/problems/{kind}").status_code for kind in KINDS} == {200}
    api.problem(api.get("/problems/other"), 404)


@pytest.mark.parametrize("path", ["/", "/health", "/limits", "/metrics", "/problems/busy", "/docs"])
def test_head_works_wherever_get_does(server, path):
    response = httpx.head(server.url + path)
    assert (response.status_code, response.content) == (200, b"")
