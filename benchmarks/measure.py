"""How things are timed: over real HTTP, with clients that only drain bytes, by medians."""

import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import orjson

from tests.servers import free_port, running

ARROW = "application/vnd.apache.arrow.stream"
MIB = 2**20


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {cpu}, Python {platform.python_version()}, NumPy {np.__version__}"


def encode(body):
    return body if isinstance(body, bytes) else orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)


def median_of(measure, runs, budget=4.0):
    """The median of up to `runs` measurements, stopping early once `budget` seconds are spent."""
    found = [measure()]
    while len(found) < runs and sum(found) < budget:
        found.append(measure())
    return statistics.median(found[1:] or found)  # the first one warms caches up


def in_process(function, runs=6):
    """Seconds for one call."""

    def once():
        began = time.perf_counter()
        function()
        return time.perf_counter() - began

    return median_of(once, runs)


@contextmanager
def body_file(body):
    with tempfile.NamedTemporaryFile() as file:
        file.write(encode(body))
        file.flush()
        yield file.name


def curl(url, *arguments, runs=10):
    """Seconds from connecting to the last byte, by curl's clock."""
    command = ["curl", "-sS", "--fail", "-o", os.devnull, "-w", "%{time_total}", url, *arguments]
    return median_of(lambda: float(subprocess.check_output(command)), runs)


def over_http(server, path, body, accept="application/json", runs=10):
    with body_file(body) as file:
        return curl(server.url + path, "-H", f"Accept: {accept}", "--data-binary", f"@{file}", runs=runs)


def requests_a_second(url, body, seconds=3):
    lines = ['wrk.method = "POST"', 'wrk.headers["Content-Type"] = "application/json"']
    script = "\n".join([*lines, f"wrk.body = [==[{encode(body).decode()}]==]"])
    with body_file(script.encode()) as file:
        report = subprocess.check_output(["wrk", "-t1", "-c16", f"-d{seconds}s", "-s", file, url], text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


@cache
def empty_route_rate():
    """Requests a second of a FastAPI route that validates a body and returns {}, with no logging."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.empty:app", f"--port={port}", "--log-level=error"]
    with running(command, port, path="/docs") as server:
        return requests_a_second(f"{server.url}/empty", {"n": 100, "alpha": 1.0})


def memory(server, field="VmRSS"):
    """The server's resident memory, or with VmHWM its peak, in MiB."""
    return (
        int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024
    )


def peak_rise(server, action):
    """What `action` returns, and how far the server's memory rose meanwhile, in MiB."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # resets the peak
    before = memory(server)
    return action(), max(0, memory(server, "VmHWM") - before)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def heading(*columns):
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def versus(job, ours, peer, theirs, goal=""):
    """A row under `heading(*VERSUS)`."""
    ratio = theirs / ours
    row(
        job, duration(ours), peer, duration(theirs), f"{ratio:,.0f}x" if ratio > 20 else f"{ratio:.2f}x", goal
    )


VERSUS = ("Job", "Time", "Against", "Its time", "Ratio", "Goal")
