"""Every operation against its floor

The floor is the time, in process, to parse the request with orjson (or Arrow, for a file), draw the raw
variates with NumPy, and encode the reply's contents from flat arrays. It leaves out HTTP.
"""

import io
from functools import partial

import httpx2 as httpx
import numpy as np
import orjson
import pyarrow as pa
from matplotlib.figure import Figure
from pyarrow import csv

from benchmarks import cases, files, measure
from benchmarks.measure import ARROW, duration, in_process, over_http, row

FORMATS = {
    "JSON": "application/json",
    "NDJSON": "application/x-ndjson",
    "Arrow": ARROW,
    "PNG": "image/png",
    "SVG": "image/svg+xml",
}


def contents(document):
    """Every leaf of a reply, as one flat array or list for each type."""
    leaves, pending = {float: [], int: [], str: []}, [document]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            pending += node.values()
        elif isinstance(node, list) and node and type(node[0]) in leaves:
            leaves[type(node[0])] += node
        elif isinstance(node, list):
            pending += node
        elif type(node) in leaves:
            leaves[type(node)].append(node)
    return [np.array(leaves[float]), np.array(leaves[int]).astype(np.int32), leaves[str]]


def encoding_floor(reply, name):
    if name in ("JSON", "NDJSON"):
        return in_process(lambda: measure.encode(reply))
    if name == "Arrow":
        return in_process(
            lambda: [pa.record_batch([pa.array(column)], ["x"]).serialize() for column in reply]
        )

    def blank():
        (figure := Figure(figsize=(7.2, 4.4), dpi=150)).add_subplot()
        figure.savefig(io.BytesIO(), format=name.lower())

    return in_process(blank)


def report(name, size, formats, measured):
    """`measured` has (seconds, MiB, floor) at the usual size and at ten times it."""
    cells = [
        f"{duration(seconds)}, {rise:.0f} MiB, {seconds / floor:.1f}x" for seconds, rise, floor in measured
    ]
    row(name, formats, f"{size:,}", *cells, f"{measured[1][0] / measured[0][0]:.1f}x")


def measure_case(server, case):
    found = {}
    for size in (case.usual, 10 * case.usual):
        body = measure.encode(case.body(size))
        response = httpx.post(server.url + case.path, content=body, timeout=300).raise_for_status()
        document = orjson.loads(response.content)
        has_draws, reply = bool(document.get("draws")), contents(document)
        del document, response
        floor = in_process(lambda body=body: orjson.loads(body)) + in_process(
            lambda size=size: case.variates(size)
        )
        for name, media_type in FORMATS.items():
            if has_draws or name not in ("NDJSON", "Arrow"):
                runs = 3 if name in ("PNG", "SVG") else 6
                timed = measure.peak_rise(
                    server, partial(over_http, server, case.path, body, media_type, runs)
                )
                found.setdefault(name, []).append((*timed, floor + encoding_floor(reply, name)))
    for name, measured in found.items():
        report(case.name, case.usual, name, measured)


def measure_file(server, name, path, *fields):
    measured = []
    for size in (100_000, 10**6):
        columns = {
            "arm": cases.words(size, 4),
            "user": cases.words(size, size),
            "ms": cases.rng.gamma(2, 9, size),
        }
        content = files.saved(columns)
        floor = in_process(
            lambda content=content: csv.read_csv(pa.py_buffer(content), csv.ReadOptions(use_threads=False))
        )
        measured.append(
            (
                *measure.peak_rise(
                    server, lambda content=content: files.upload(server, path, content, *fields)
                ),
                floor,
            )
        )
    report(name, 100_000, "CSV in", measured)


def measure_feeding_back(server):
    """The last of a thousand updates, each of 20 observations."""
    prior = {"alpha": 2, "base": cases.NORMAL}
    with httpx.Client(base_url=server.url) as client:
        for _ in range(1000):
            body = measure.encode({**prior, "observations": cases.rng.normal(size=20)})
            reply = orjson.loads(client.post("/posterior", content=body).content)
            prior = {"alpha": reply["alpha"], "base": reply["base"]}
    floor = in_process(lambda: orjson.loads(body)) + encoding_floor(contents(reply), "JSON")
    seconds = over_http(server, "/posterior", body)
    print(f"\nThe thousandth update of a posterior: {duration(seconds)}, {seconds / floor:.1f}x its floor.")


def run(server, options):
    measure.heading("Small request", "Requests a second", "Against an empty route (goal: 0.3x)")
    for path, body in cases.SMALL:
        rate = measure.requests_a_second(server.url + path, body, 2)
        name = f"`{path}`" + ", fitted" * (path.endswith("novelty") and "alpha" not in body)
        row(name, f"{rate:,.0f}", f"{rate / measure.empty_route_rate():.2f}x")
    print(
        "\nEach cell has the time, the rise in the server's memory, and the ratio to the floor (goal: 3x).\n"
    )
    measure.heading("Case", "Format", "Usual size", "Usual", "Ten times", "Growth (goal: 12x)")
    for case in cases.BULK:
        if options.only in case.name:
            measure_case(server, case)
    measure_file(server, "Statistics", "/posterior/statistics/csv")
    measure_file(server, "Compare", "/posterior/compare/csv", "sample_column=arm")
    measure_file(server, "Novelty", "/predict/novelty/csv", "column=user")
    measure_feeding_back(server)
