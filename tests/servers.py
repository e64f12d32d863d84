"""Real servers on loopback, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2 as httpx
import uvicorn

from stickbreaker.web.settings import Settings

COMMAND = str(Path(sys.executable).with_name("stickbreaker"))


@dataclass
class Server:
    process: subprocess.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def metric(self, name):
        """The sum of the samples that start with `name`."""
        lines = httpx.get(f"{self.url}/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"stickbreaker_{name}"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_refusing(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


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


@contextmanager
def serve_here(**settings):
    """A server on a thread of this process, so that a test can patch it. Gives its address."""
    from stickbreaker.web.app import create_app
    from stickbreaker.web.connections import Connection

    port, app = free_port(), create_app(Settings(**settings))
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, http=Connection, ws="none"))
    (thread := threading.Thread(target=server.run)).start()
    try:
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()
