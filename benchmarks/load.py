"""Small requests beside large ones"""

import os
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import httpx2 as httpx
import numpy as np

from benchmarks import measure
from benchmarks.measure import duration, row

SMALL = {"n": 100, "alpha": 1}
MOST_SECONDS = 180


def send(server, path, file, *options):
    """A curl that prints the status. It fails if the transfer is broken."""
    command = [
        "curl",
        "-s",
        "-o",
        os.devnull,
        "-w",
        "%{http_code}",
        "--data-binary",
        f"@{file}",
        server.url + path,
    ]
    return subprocess.Popen(
        [*command, "--max-time", str(MOST_SECONDS), *options], stdout=subprocess.PIPE, text=True
    )


def beside(server, requests):
    """The latencies of small requests and of /health while these run, and how each of these ended."""
    with ExitStack() as stack, httpx.Client(base_url=server.url, timeout=30) as client:
        files = {
            id(body): stack.enter_context(measure.body_file(body))
            for body in {id(b): b for _, b in requests}.values()
        }
        large, latencies = [send(server, path, files[id(body)]) for path, body in requests], []
        while any(process.poll() is None for process in large):
            began = time.perf_counter()
            client.post("/sample/crp", json=SMALL).raise_for_status()
            latencies.append(time.perf_counter() - began)
            client.get("/health").raise_for_status()
            time.sleep(0.01)
        return latencies, Counter("broken" if each.returncode else each.communicate()[0] for each in large)


def run(server, options):
    rng = np.random.default_rng(3)
    customers = ("/sample/crp", {"n": 10**7, "alpha": 10, "draws": 3})
    fit = ("/mixture/fit", {"data": rng.normal(size=(50_000, 6)) + 5 * rng.integers(3, size=(50_000, 1))})
    upload = (
        "/posterior/statistics",
        measure.encode({"observations": rng.normal(size=2 * 10**6)}).ljust(60 * 2**20),
    )
    measure.heading(
        "Beside", "Small p95 (goal: 50 ms)", "Slowest", "Peak memory (goal: 1,536 MiB)", "Large replies"
    )
    for name, requests in (
        ("24 requests for 30 million customers", [customers] * 24),
        ("8 mixture fits of 50,000 rows", [fit] * 8),
        ("12 uploads of 60 MiB", [upload] * 12),
        ("All of those at once", [customers, customers, upload] * 12 + [fit] * 8),
    ):
        (latencies, endings), _ = measure.peak_rise(
            server, lambda requests=requests: beside(server, requests)
        )
        peak, ended = (
            measure.memory(server, "VmHWM"),
            ", ".join(f"{n} of {status}" for status, n in sorted(endings.items())),
        )
        row(name, duration(np.quantile(latencies, 0.95)), duration(max(latencies)), f"{peak:,.0f} MiB", ended)

    print()
    measure.heading("Refusal", "Time (goal: 1 s)")
    for name, body in (
        ("64 MiB of empty lists", b'{"observations": [' + b"[]," * 22_000_000 + b"0]}"),
        ("12 million observations", {"alpha": 1, "observations": np.ones(12 * 10**6)}),
        ("A million bad items", {"alpha": 1, "observations": [True] * 10**6}),
        ("A million unknown fields", dict.fromkeys(map(str, range(10**6)), 1)),
    ):
        with measure.body_file(body) as file:
            status, seconds = (
                send(server, "/posterior", file, "-w", "%{http_code} %{time_total}").communicate()[0].split()
            )
        row(f"{name}: {status}", duration(float(seconds)))
