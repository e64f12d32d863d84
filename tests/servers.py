"""Real servers on loopback, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2 as httpx

COMMAND = str(Path(sys.executable).with_name("stickbreaker"))


@dataclass
class Server:
    process: subprocess.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def metric(self, name):
        """The sum of the samples that start with `name`."""
        lines = httpx.get(f"{self.url}/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"stickbreaker_{name}"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    """Wait for a condition. The deadline only keeps a failure from hanging: nothing is being timed."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def running(command, port, *, env=None, log=subprocess.DEVNULL, path="/health", **options):
    """Run a command until it answers at `port`, and stop it afterwards."""
    process = subprocess.Popen(command, env={**os.environ, **(env or {})}, stdout=log, **options)
    server = Server(process, port)

    def is_ready():
        assert process.poll() is None, f"{command} ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return httpx.get(server.url + path, timeout=60).status_code == 200

    try:
        eventually(is_ready, 300)
        yield server
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def serve(*arguments, command=COMMAND, **options):
    port = free_port()
    return running([command, "serve", "--port", str(port), *arguments], port, **options)
