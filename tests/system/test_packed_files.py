"""Small files that expand to gigabytes, sent to a real server whose memory is capped."""

import resource

import httpx2 as httpx
import numpy as np
import pyarrow as pa
import pytest

from tests.servers import serve
from tests.system.test_extremes import MEMORY_CAP
from tests.tables import bombs, parquet

BOMBS = bombs(2**32)


@pytest.fixture(scope="module")
def capped():
    with serve() as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield server


def send(server, name, content, **fields):
    url = f"{server.url}/posterior/statistics/csv"
    return httpx.post(url, files={"file": (name, content)}, data=fields, timeout=60)


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_that_expands_to_gigabytes_is_refused_before_it_does(capped, name):
    before = capped.peak_memory
    response = send(capped, name, BOMBS[name]())
    assert (response.status_code, response.json()["type"]) == (422, "/problems/over-limit"), response.text
    assert capped.peak_memory - before < 2**28


def test_the_most_rows_are_read_from_parquet(capped):
    rng, n = np.random.default_rng(0), 2_000_000
    table = pa.table({f"x{place}": rng.integers(100, size=n) / 4 for place in range(8)})
    assert send(capped, "a.parquet", parquet(table), column="x0").json()["source"]["rows"] == n
