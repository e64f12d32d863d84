"""Files and pictures"""

import gzip
import io

import numpy as np
import orjson
import pyarrow as pa
from pyarrow import csv

from benchmarks import measure
from benchmarks.measure import duration, over_http, row
from tests.tables import arrow, parquet, workbook


def saved(columns, delimiter=","):
    csv.write_csv(pa.table(columns), file := io.BytesIO(), csv.WriteOptions(delimiter=delimiter))
    return file.getvalue()


def upload(server, path, content, *fields, name="a.csv", accept="application/json", runs=4):
    with measure.body_file(content) as file:
        form = [part for field in (f"file=@{file};filename={name}", *fields) for part in ("-F", field)]
        return measure.curl(server.url + path, "-H", f"Accept: {accept}", *form, runs=runs)


def run(server, options):
    rng, n = np.random.default_rng(2), 1_500_000
    columns = {
        "user": np.char.add("u", rng.zipf(1.2, n).clip(0, 10**7).astype(str)),
        "arm": np.array(["control", "variant"])[rng.integers(2, size=n)],
        "ms": rng.lognormal(4, 1, n).round(6),
        "bytes": rng.integers(10**6, size=n),
    }
    plain, european = saved(columns), saved(columns, ";").replace(b".", b",")
    measure.heading("Job", "Time", "Goal")
    for name, path, content, fields in (
        ("Statistics", "/posterior/statistics/csv", plain, ["column=ms"]),
        ("Statistics with decimal commas", "/posterior/statistics/csv", european, ["column=ms"]),
        ("A comparison", "/posterior/compare/csv", plain, ["column=ms", "sample_column=arm"]),
        ("Novelty", "/predict/novelty/csv", plain, ["column=user"]),
    ):
        row(
            f"{name}, from {len(content) / 1e6:.0f} MB of CSV",
            duration(upload(server, path, content, *fields)),
            "2 s",
        )

    table = pa.table(columns)
    for name, rows, content in (
        ("a.csv.gz", n, gzip.compress(plain, 1)),
        ("a.parquet", n, parquet(table)),
        ("a.arrow", n, arrow(table, compression="lz4")),
        ("a.jsonl", 500_000, b"\n".join(map(orjson.dumps, table[:500_000].to_pylist()))),
        (
            "a.xlsx",
            100_000,
            workbook([list(columns), *(each.values() for each in table[:100_000].to_pylist())]),
        ),
    ):
        seconds = upload(server, "/posterior/statistics/csv", content, "column=ms", name=name)
        row(f"Statistics, from {rows:,} rows of {name[1:]}", duration(seconds), "2 s")

    values = rng.lognormal(size=10**6)
    for name, path, body, goal in (
        (
            "A slider's sticks",
            "/sample/stick",
            {"alpha": 50, "discount": 0.3, "truncation": 8000, "draws": 8},
            "200 ms",
        ),
        (
            "A slider's posterior",
            "/posterior",
            {"alpha": 5, "base": {"type": "normal"}, "observations": values[:30]},
            "200 ms",
        ),
        ("A million atoms", "/sample/stick", {"alpha": 10**5, "truncation": 10**6}, "2 s"),
        ("A million customers", "/sample/crp", {"n": 10**6, "alpha": 10**5}, "2 s"),
        ("An urn of a million", "/sample/urn", {"n": 10**6, "alpha": 100}, "2 s"),
        ("The posterior of a million", "/posterior", {"alpha": 0, "observations": values}, "2 s"),
        ("The predictive of a million", "/predict", {"alpha": 1, "observations": values}, "2 s"),
        ("Statistics of a million", "/posterior/statistics", {"observations": values}, "2 s"),
    ):
        row(f"{name}, PNG", duration(over_http(server, path, body, "image/png", runs=5)), goal)
