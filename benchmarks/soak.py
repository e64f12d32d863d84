"""Ten minutes of mixed traffic, with disconnects"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from benchmarks import cases, measure
from benchmarks.load import send
from stickbreaker.web.memory import TIDY_SECONDS
from tests.servers import eventually

ROUNDS, ROUND_SECONDS, CLIENTS = 10, 60, 6
ACCEPTS = ["*/*"] * 4 + [f"{measure.ARROW}, */*;q=0.1", "image/png"]


def run(server, options):
    rng = np.random.default_rng(4)
    requests = [
        *cases.SMALL,
        *((case.path, case.body(size)) for case in cases.BULK for size in (case.usual, 10 * case.usual)),
    ]
    requests += [("/mixture/fit", {"data": rng.normal(size=(rows, 3))}) for rows in (200, 20_000)]
    with ExitStack() as stack:
        files = [(path, stack.enter_context(measure.body_file(body))) for path, body in requests]

        def client(rng):
            endings, deadline = Counter(), time.monotonic() + ROUND_SECONDS
            while time.monotonic() < deadline:
                patience = rng.uniform(0.005, 0.5) if rng.random() < 0.3 else 60
                extra = ["-H", f"Accept: {rng.choice(ACCEPTS)}", "--max-time", f"{patience:.3f}"]
                process = send(server, *files[rng.integers(len(files))], *extra)
                status = process.communicate()[0]
                endings[{0: status, 28: "left"}.get(process.returncode, "broken")] += 1
            return endings

        measure.heading("Minute", "Requests", "Memory when idle", "Places and memory still held")
        for minute in range(1, ROUNDS + 1):
            with ThreadPoolExecutor(CLIENTS) as pool:
                endings = sum(pool.map(client, rng.spawn(CLIENTS)), Counter())
            eventually(lambda: server.metric("requests_in_flight") == 1)
            time.sleep(TIDY_SECONDS + 1)
            held = server.metric("lane_requests") + server.metric("admitted_memory_bytes")
            measure.row(minute, dict(sorted(endings.items())), f"{measure.memory(server):.0f} MiB", int(held))
