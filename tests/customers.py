"""A table with a column of every type, its model, and readers for each reply format."""

import csv
import datetime
import io
import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

import stickbreaker as sb
from stickbreaker.formats.json_out import dumps

FORMAT_1 = json.loads((Path(__file__).parent / "fixtures/mixture_format_1.json").read_text())
QUICK = {"chains": 2, "sweeps": 30, "seed": 1}
ODD_LEVEL = '=1+1, "é"\\\n'.strip() + "\ttab"
TYPES = {
    "plan": pa.string(),
    "spend": pa.float64(),
    "visits": pa.int64(),
    "active": pa.bool_(),
    "joined": pa.date32(),
    "seen": pa.timestamp("ms"),
    "store_id": pa.int64(),
    "answer": pa.string(),
}


@cache
def customers(n=240):
    """Two groups. `answer` mixes booleans with a word, and one `plan` needs every kind of escape."""
    rng, rows = np.random.default_rng(0), []
    for number in range(n):
        is_pro = number % 2 == 1
        day = datetime.datetime(2024 + is_pro, 1, 1) + datetime.timedelta(seconds=int(rng.integers(10**7)))
        rows.append(
            {
                "plan": "pro" if is_pro else ["free", ODD_LEVEL][number % 6 == 0],
                "spend": round(rng.normal(400, 30) if is_pro else rng.normal(50, 8), 2),
                "visits": int(rng.poisson(40 if is_pro else 12)),
                "active": bool(rng.random() < (0.9 if is_pro else 0.2)),
                "joined": (day.date() - datetime.timedelta(int(rng.integers(200)))).isoformat(),
                "seen": day.isoformat(),
                "store_id": int(rng.choice([7, 11, 30])),
                "answer": [True, False, "maybe"][rng.integers(3)],
            }
        )
    return rows


def model_of(rows, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sb.StickbreakerWarning)
        return json.loads(dumps(sb.mixture_fit(rows, **QUICK, **options).model))


@cache
def model():
    return model_of(customers())


def answer(api, path, media_type, **request):
    """The reply's bytes. `request` has the client's own keywords."""
    response = api.post(path, **request, headers={"accept": media_type})
    assert response.status_code == 200, response.text
    return response.content


def from_arrow(content):
    table = pa.ipc.open_stream(content).read_all()
    table.validate(full=True)
    return table


def from_csv(content, **dialect):
    return list(csv.DictReader(io.StringIO(content.decode(), newline=""), **dialect))


def comparable(rows):
    """Rows from JSON or Arrow, with dates as moments and the column of mixed levels as text."""

    def cell(name, value):
        if name in ("joined", "seen"):
            return np.datetime64(value, "ms")
        return json.dumps(value) if name == "answer" and isinstance(value, bool) else value

    return [{name: cell(name, value) for name, value in row.items()} for row in rows]
