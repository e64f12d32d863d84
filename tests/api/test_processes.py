"""How the server starts and stops, and what it does not need in order to."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2 as httpx
import pytest

from tests.servers import COMMAND, eventually, free_port, is_refusing, running, serve

LONG_REPLY = {"n": 10**6, "alpha": 5, "draws": 20}


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_lets_a_reply_finish_and_refuses_new_connections(workers):
    with (
        serve("--workers", workers) as server,
        httpx.stream("POST", f"{server.url}/sample/crp", json=LONG_REPLY) as response,
    ):
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: is_refusing(server), 20)  # sooner than a stalled reader is dropped
        assert response.read().count(b'"sizes"') == 20
        assert server.process.wait(60) == 0


def test_sigterm_is_handled_while_kernels_compile(tmp_path):
    """Process 1 gets only the signals that it handles, so it must end by its own exit and not be killed."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen([COMMAND, "serve", "--port", "0"], env=environment) as process:
        eventually(lambda: any(tmp_path.rglob("*.nbi")))
        compiled = len(list(tmp_path.rglob("*.nbi")))
        process.terminate()
        assert process.wait(60) == 0
    assert len(list(tmp_path.rglob("*.nbi"))) < compiled + 5


def test_a_killed_workers_gauges_fall(tmp_path):
    with (tmp_path / "log").open("w") as log, serve("--workers", "2", log=log) as server:
        with httpx.stream("POST", f"{server.url}/sample/crp", json=LONG_REPLY):
            assert server.metric("admitted_memory_bytes") > 0

            def workers():
                messages = [
                    json.loads(line)["message"] for line in (tmp_path / "log").read_text().splitlines()
                ]
                return [int(text[24:-1]) for text in messages if text.startswith("Started server process [")]

            eventually(lambda: len(workers()) == 2)
            for pid in workers():
                os.kill(pid, signal.SIGKILL)

        def has_fallen():
            with suppress(httpx.TransportError):
                return (server.metric("admitted_memory_bytes"), server.metric("requests_in_flight")) == (0, 1)

        eventually(has_fallen)


def test_it_serves_without_the_modules_that_windows_lacks():
    port = free_port()
    script = (
        "import os, sys; sys.modules.update(fcntl=None, termios=None, resource=None, uvloop=None);"
        "vars(os).pop('sched_getaffinity', None); from stickbreaker.cli import main; main()"
    )
    with running([sys.executable, "-c", script, "serve", "--port", str(port)], port) as server:
        assert httpx.post(f"{server.url}/sample/crp", json={"n": 3, "alpha": 1}).status_code == 200


KERNEL = """
from typing import NamedTuple
from stickbreaker.core.compiled import kernel

class {name}(NamedTuple):
    first: float

@kernel
def twice(pair: {name}) -> float:
    return 2 * pair.first

print(twice({name}(2.0)), sum(twice.stats.cache_hits.values()))
"""
NO_WRITING = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"  # binds root as well


def test_a_stale_or_read_only_kernel_cache_only_costs_time(tmp_path):
    def run(name, before=""):
        Path(tmp_path / "example.py").write_text(KERNEL.format(name=name))
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", f"{before} import example".strip()]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    compiled, loaded = ["4.0", "0"], ["4.0", "1"]
    assert run("Old", NO_WRITING) == compiled
    assert run("Old") == compiled
    assert run("Old", NO_WRITING) == loaded
    assert run("New", NO_WRITING) == compiled
    assert run("New") == compiled
    assert run("New") == loaded
