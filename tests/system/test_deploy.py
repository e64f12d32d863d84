"""Replicas behind real nginx, with the shipped configuration; and the deployment files."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2 as httpx
import pytest

from tests.servers import eventually, is_refusing, serve
from tests.system.conftest import ROOT, nginx, run

JOB = {"n": 400_000, "alpha": 5, "discount": 0.3, "seed": 7}
SHARDS, SHARD_DRAWS = 6, 25
NDJSON = {"accept": "application/x-ndjson"}


def test_shards_equal_one_call_though_a_replica_is_killed(tmp_path):
    with (
        serve() as survivor,
        serve() as doomed,
        nginx([survivor, doomed], tmp_path) as proxy,
        ExitStack() as stack,
    ):
        url = f"{proxy.url}/sample/crp"
        shards = [
            {**JOB, "first_draw": number * SHARD_DRAWS, "draws": SHARD_DRAWS} for number in range(SHARDS)
        ]
        # Each shard is larger than the buffers on its way, so none is complete until it is read.
        begun = [
            stack.enter_context(httpx.stream("POST", url, json=shard, headers=NDJSON)) for shard in shards
        ]
        eventually(lambda: doomed.metric("requests_in_flight") == 1 + SHARDS // 2)
        doomed.process.kill()
        retried = []

        def finish(shard, response):
            try:
                return response.read()
            except httpx.RemoteProtocolError:
                retried.append(shard)
                return httpx.post(url, json=shard, headers=NDJSON, timeout=60).raise_for_status().content

        with ThreadPoolExecutor(SHARDS) as pool:
            joined = b"".join(pool.map(finish, shards, begun))
        whole = httpx.post(
            f"{survivor.url}/sample/crp", json={**JOB, "draws": SHARDS * SHARD_DRAWS}, headers=NDJSON
        )
        assert len(retried) == SHARDS // 2
        assert (joined.count(b"\n"), joined == whole.content) == (SHARDS * SHARD_DRAWS, True)


def test_the_manifests_pass_strict_validation(tmp_path):
    manifests = sorted((ROOT / "deploy/kubernetes").glob("*.yaml"))
    assert run("kubernetes-validate", "--strict", *manifests).count("passed") == len(manifests) == 4
    (misspelt := tmp_path / "service.yaml").write_text(
        manifests[-1].read_text().replace("targetPort", "target")
    )
    with pytest.raises(AssertionError):
        run("kubernetes-validate", "--strict", misspelt)


def test_the_compose_file_is_valid():
    config = json.loads(
        run("docker-compose", "--file", ROOT / "deploy/compose.yaml", "config", "--format=json")
    )
    assert config["services"]["stickbreaker"]["deploy"]["replicas"] == 2
    proxy, replicas = config["services"]["nginx"], config["services"]["stickbreaker"]
    assert (proxy["stop_signal"], proxy["stop_grace_period"]) == ("SIGQUIT", replicas["stop_grace_period"])


def test_the_compose_files_signal_lets_nginx_finish_a_reply(server, tmp_path):
    with (
        nginx([server], tmp_path) as proxy,
        httpx.stream(
            "POST", f"{proxy.url}/sample/crp", json={**JOB, "draws": 50}, headers=NDJSON
        ) as response,
    ):
        proxy.process.send_signal(signal.SIGQUIT)
        eventually(lambda: is_refusing(proxy))
        assert response.read().count(b"\n") == 50
        assert proxy.process.wait(60) == 0


def test_the_proxys_own_refusal_is_a_problem(server, tmp_path):
    with nginx([server], tmp_path) as proxy:
        response = httpx.post(f"{proxy.url}/posterior", content=b" " * (66 * 2**20))
    assert (response.status_code, response.headers["content-type"]) == (413, "application/problem+json")
    assert response.json()["type"] == "/problems/body-too-large"
