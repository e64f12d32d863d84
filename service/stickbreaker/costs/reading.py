"""What reading a body will take, found from its bytes without building anything."""

import re

from stickbreaker.formats.text import count_each

SECONDS_A_BYTE = 2e-8
LEAST_TABLE_SECONDS = 0.005
MOST_EXPANSION = 1000  # gzip's best ratio
_PACKED = re.compile(rb'(?i)\.(gz|parquet|pq|xlsx|xlsm|arrow|arrows|feather|ipc)"')


def seconds_to_inflate(body: bytes) -> float:
    return 0.002 + len(body) * MOST_EXPANSION * SECONDS_A_BYTE / 10


def seconds_to_read(body: bytes, *, is_form: bool) -> float:
    """A form's packed file may expand to far more than its size."""
    if not is_form:
        return len(body) * SECONDS_A_BYTE
    is_packed = len(body) < 2**22 and _PACKED.search(body)  # a longer one is slow to read in any case
    return LEAST_TABLE_SECONDS + len(body) * SECONDS_A_BYTE * (100 if is_packed else 1)


def memory_for_json(body: bytes) -> int:
    """A bound on the Python objects that it becomes."""
    lists, objects, commas, quotes = count_each(body, b'[{,"')
    return 2 * len(body) + 56 * commas + 20 * quotes + 80 * lists + 240 * objects


def memory_for_form(body: bytes) -> float:
    """As if its file were CSV. One that expands asks for more as it does."""
    feeds, returns, *separators = count_each(body, b"\n\r,;\t|")
    return memory_for_table(len(body), max(separators), max(feeds, returns))


def memory_for_table(n_bytes: float, n_cells: float, n_rows: float) -> float:
    """Its copies as bytes, text and columns, and a few numbers for each cell."""
    return 7 * n_bytes + 20 * n_cells + 60 * n_rows
