"""One greedy or vanished client does not hurt the rest. Real servers and sockets; nothing is timed."""

import json
import socket
import time
from contextlib import ExitStack, contextmanager

import httpx2 as httpx
import pytest
from sklearn.datasets import load_iris

from stickbreaker.core.restaurant import Restaurant
from tests.core.mixture.examples import blobs
from tests.servers import eventually, serve, serve_here

SMALL = {"n": 10, "alpha": 1}
LONG_REPLY = ("/sample/crp", {"n": 10**6, "alpha": 5, "draws": 1000})
SLOW_STATISTIC = {"alpha": 1500, "base": {"type": "normal"}, "simulations": 300_000}
LONG_WORK = ("/posterior/statistics", SLOW_STATISTIC)


@contextmanager
def waiting(server, path, body, declared=None, accept="*/*"):
    """A client that has sent its request and reads only when the test does."""
    content = json.dumps(body).encode()
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAccept: {accept}\r\n"
        head += f"Content-Length: {declared or len(content)}\r\n\r\n"
        client.sendall(head.encode() + content)
        yield client


def post(server, path, body):
    return httpx.post(server.url + path, json=body, timeout=60)


def computing(server):
    return server.metric('lane_requests{lane="large"}')


def is_idle(server):
    return server.metric("admitted_memory_bytes") == server.metric("lane_requests") == 0


@pytest.fixture(scope="module")
def narrow():
    with serve("--threads", "1", "--max-queue", "1", "--max-total-memory-bytes", str(200 * 2**20)) as server:
        yield server


@pytest.fixture
def server(narrow):
    yield narrow
    eventually(lambda: is_idle(narrow), 10)  # far less than any of the abandoned jobs would take


def test_a_full_queue_refuses_large_jobs_and_serves_small_ones(server):
    with waiting(server, *LONG_WORK), waiting(server, *LONG_WORK):
        eventually(lambda: computing(server) == 2)
        refused = post(server, *LONG_WORK)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert "queue" in refused.json()["detail"]
        for n in (10, 10**5, 10**6):
            assert post(server, "/sample/crp", {"n": n, "alpha": 1}).status_code == 200
        assert httpx.get(f"{server.url}/health").status_code == 200
        assert computing(server) == 2


def test_small_fits_neither_wait_behind_long_ones_nor_are_refused_in_a_crowd():
    long, small = (
        {"data": blobs([1500, 1500])[0].tolist(), "sweeps": 50_000},
        {"data": load_iris().data.tolist()},
    )
    with serve("--threads", "2") as wide, ExitStack() as clients:
        for _ in range(2):
            clients.enter_context(waiting(wide, "/mixture/fit", long))
        eventually(lambda: computing(wide) == 2)
        assert (post(wide, "/mixture/fit", small).status_code, computing(wide)) == (200, 2)
        for _ in range(200):
            clients.enter_context(waiting(wide, "/mixture/fit", small))
        answered = 'requests_total{route="/mixture/fit",status="%d"}'
        eventually(lambda: wide.metric('lane_requests{lane="medium"}') + wide.metric(answered % 200) == 201)
        assert wide.metric(answered % 503) == 0


def test_a_disconnect_stops_a_mixture_fit(server):
    with waiting(
        server, "/mixture/fit", {"data": [k % 97 + k / 1000 for k in range(3000)], "sweeps": 100_000}
    ):
        eventually(lambda: computing(server) == 1)
    eventually(lambda: computing(server) == 0, 10)


def test_a_long_picture_holds_up_no_other_and_stops_with_its_client(server):
    slow_base = {"type": "beta", "a": 1e12, "b": 1e12}
    components = [{"weight": 1, "distribution": slow_base}] * 50
    for path, body in (
        ("/predict/novelty", {"counts": list(range(1, 10**6)), "alpha": 5, "discount": 0.5}),
        ("/posterior", {"alpha": 1, "base": {"type": "mixture", "components": components}}),
    ):
        left = server.metric(f'requests_total{{route="{path}",status="499"}}')
        with waiting(server, path, body, accept="image/png"):
            eventually(lambda: computing(server) == 1)
            other = httpx.post(
                f"{server.url}/sample/crp", json=SMALL, headers={"accept": "image/png"}, timeout=60
            )
            assert (other.status_code, computing(server)) == (200, 1)
        eventually(lambda: is_idle(server), 10)
        assert server.metric(f'requests_total{{route="{path}",status="499"}}') == left + 1


def test_slow_readers_hold_no_thread_and_no_growing_buffer(server):
    with ExitStack() as stack:
        for _ in range(4):  # twice the places in the lane
            assert stack.enter_context(waiting(server, *LONG_REPLY)).recv(12) == b"HTTP/1.1 200"
            eventually(lambda: [computing(server) for _ in range(5)] == [0] * 5)
        assert (
            post(server, "/posterior/statistics", {**SLOW_STATISTIC, "simulations": 5000}).status_code == 200
        )
        assert server.metric("requests_in_flight") == 5  # those four, and this scrape


def test_memory_is_shared_out_and_a_reserve_kept_for_small_jobs(server):
    huge = ("/sample/crp", {"n": 10**7, "alpha": 5, "draws": 100})
    with waiting(server, *huge) as first, waiting(server, *huge) as second:
        assert first.recv(12) == second.recv(12) == b"HTTP/1.1 200"
        assert "memory" in post(server, *huge).json()["detail"]
        with waiting(server, "/posterior", {}, declared=60 * 2**20) as upload:
            assert upload.recv(12) == b"HTTP/1.1 503"
        assert post(server, "/sample/crp", SMALL).status_code == 200


def test_stalled_clients_are_dropped():
    with serve("--stall-seconds", "0.4") as server:
        with waiting(server, *LONG_REPLY) as reader:
            assert reader.recv(12) == b"HTTP/1.1 200"
            eventually(lambda: server.metric('requests_total{route="/sample/crp",status="499"}') == 1)
        with waiting(server, "/sample/crp", {}, declared=100) as writer:
            assert writer.recv(1) == b""
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as silent:
            silent.sendall(b"POST /sample/crp HTT")
            assert silent.recv(1) == b""
        eventually(lambda: is_idle(server))


def test_a_slow_but_steady_reader_is_kept():
    with serve("--stall-seconds", "1") as server, waiting(server, *LONG_REPLY) as reader:
        for _ in range(30):  # in all, less than the kernel had buffered at the start
            assert reader.recv(2**16, socket.MSG_WAITALL)
            time.sleep(0.1)
        assert server.metric("requests_in_flight") == 2


@pytest.mark.parametrize(
    "accept", ["application/json", "application/x-ndjson", "application/vnd.apache.arrow.stream"]
)
def test_a_reply_that_fails_midway_is_a_broken_transfer(monkeypatch, accept):
    sample, calls = Restaurant.sample, iter(range(5))

    def failing(*arguments):
        if next(calls, None) is None:
            raise MemoryError
        return sample(*arguments)

    monkeypatch.setattr(Restaurant, "sample", failing)
    with serve_here(threads=1) as address:
        url, body = f"{address}/sample/crp", {"n": 10**5, "alpha": 1, "draws": 20}
        with pytest.raises(httpx.RemoteProtocolError):
            httpx.post(url, json=body, headers={"accept": accept})
        failed_at_once = httpx.post(url, json=SMALL, headers={"accept": accept})
        assert (failed_at_once.status_code, failed_at_once.json()["type"]) == (500, "/problems/internal")
