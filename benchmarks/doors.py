"""Python and the shell"""

import os
import subprocess
import sys
import tempfile
import warnings

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import stickbreaker as sb
from benchmarks import measure
from benchmarks.measure import ARROW, duration, in_process, over_http, row
from tests.servers import COMMAND

SEATING = ["sample-crp", "--n", "10", "--alpha", "2"]


def quietly(*words, **variables):
    subprocess.run(words, env={**os.environ, **variables}, stdout=subprocess.DEVNULL, check=True)


def first_call():
    with tempfile.TemporaryDirectory() as cache:
        quietly(COMMAND, *SEATING, NUMBA_CACHE_DIR=cache)


def run(server, options):
    measure.heading("A new process", "Time", "Goal")
    row(
        "`import stickbreaker`",
        duration(in_process(lambda: quietly(sys.executable, "-c", "import stickbreaker"))),
        "0.3 s",
    )
    row("`stickbreaker sample-crp`, with nothing compiled", duration(in_process(first_call, 3)), "8 s")
    row("The same afterwards", duration(in_process(lambda: quietly(COMMAND, *SEATING))), "1.5 s")

    print()
    measure.heading("Job", "Python", "HTTP", "Shell")
    warnings.simplefilter("ignore", sb.StickbreakerWarning)
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for title, request in (
            ("A restaurant of 100", {"n": 100}),
            ("Ten of a million", {"n": 10**6, "draws": 10}),
        ):
            flags = [word for name, value in request.items() for word in (f"--{name}", str(value))]
            words = COMMAND, "sample-crp", "--alpha", "5", *flags, "-o", f"{folder}/draws.arrows"
            times = (
                in_process(lambda request=request: sb.sample_crp(alpha=5, **request), 30),
                over_http(server, "/sample/crp", {"alpha": 5, **request}, ARROW),
                in_process(lambda words=words: quietly(*words)),
            )
            row(title, *map(duration, times))
        for n in (10**5, 10**6):
            users = rng.integers(n // 2, size=n)
            orders = pa.table(
                {
                    "user": users,
                    "arm": np.array(["a", "b"])[users % 2],
                    "paid": rng.lognormal(3, 1, n).round(2),
                }
            )
            parquet.write_table(orders, path := f"{folder}/orders.parquet")
            times = (
                in_process(lambda orders=orders: sb.posterior_compare(orders, unit_column="user")),
                measure.curl(
                    f"{server.url}/posterior/compare/csv", "-F", f"file=@{path}", "-F", "unit_column=user"
                ),
                in_process(
                    lambda path=path: quietly(COMMAND, "posterior-compare", path, "--unit-column", "user")
                ),
            )
            row(f"A comparison by user, {n:,} rows of Parquet", *map(duration, times))
