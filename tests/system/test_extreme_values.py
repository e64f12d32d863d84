"""Every numeric field of every job at its extremes, in every reply format, under caps on memory and time.

The fields and their bounds are read from the OpenAPI document, so a new one fails here until it is tried.
"""

import copy
import json
import math
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import httpx2 as httpx
import pyarrow as pa
import pytest

from tests.api.test_openapi import DOCUMENT, POSTS, examples_of
from tests.api.test_seeds import FAMILIES
from tests.customers import model
from tests.servers import serve

MEMORY_CAP, SECONDS_CAP = 2 * 2**30, 60
LIMITS = {"request-seconds": 1, "reply-bytes": 10**7, "request-memory-bytes": 2**28}
FLOATS = [0.0, 5e-324, sys.float_info.min, 1e-300, 1 - 2**-53, 1e300, sys.float_info.max]
WHOLES = [0, 1, 2**31, 2**53, 2**64, 10**400]

NORMAL, DATA = {"type": "normal", "mean": 0, "std": 1}, {"observations": [1, 2, 4], "counts": [3, 1, 1]}
DEFAULTS = {"uniform": {"high": 1}, "gamma": {"rate": 1}, "categorical": {"weights": [1, 2, 3]}}
DEFAULTS |= {"lognormal": {"log_mean": 0, "log_std": 1}, "student_t": {"loc": 0, "scale": 1}}
BASES = [family | DEFAULTS.get(family["type"], {}) for family in FAMILIES]
BASES.append({"type": "multivariate_normal", "mean": [0, 1], "covariance": [[1, 0], [0, 1]]})
BASES.append(
    {"type": "mixture", "components": [{"weight": 1, "distribution": base} for base in (NORMAL, BASES[7])]}
)
DRAWS = {"draws": 2, "first_draw": 0, "seed": 1}
SIMULATED = {"level": 0.9, "simulations": 50, "seed": 1, "statistics": ["mean", "std", "p90", "above:2"]}
DESIGN, RATIO = {**DATA, "units": [1, 1, 2], "weights": [1, 1, 3]}, {"denominators": [1, 0, 2]}
BUCKETS = {"edges": [1, 2, 4], "counts": [3, 9, 5, 1]}
SAMPLES = [{"name": "a", **DATA}, {"name": "b", "observations": [2, 3]}]
FIT = {"alpha": 1, "discount": 0.1, "chains": 1, "sweeps": 20, "burn_in": 5, "level": 0.9, "seed": 1}
ROWS = [[1.5, 2], [2, 1], [9, 8], [8.5, 9], [7, 9.5], [1, 1.2]]
PRIOR = {"mean": [0, 0], "mean_precision": 1, "df": 4, "scale": [[1, 0], [0, 1]]}
FORECAST = {"future": [10], "level": 0.9}
SCORED = {**examples_of(POSTS["/mixture/predict"])[1], "level": 0.9}
FILLED = {"level": 0.9, "imputations": 2, "seed": 1}
REQUESTS = {
    "/sample/stick": [
        {"alpha": 100, "discount": 0, "tolerance": 0.01, "base": NORMAL, **DRAWS},
        {"alpha": 2, "discount": 0.3, "tolerance": 1 - 2**-53},
        {"alpha": 2, "discount": 0.3, "truncation": 5},
    ],
    "/sample/crp": [{"n": 5, "alpha": 2, "discount": 0.3, **DRAWS}],
    "/sample/urn": [{"n": 5, "alpha": 2, "discount": 0.3, "base": NORMAL, **DRAWS}],
    "/sample/marginal": [
        {"alpha": 2, "base": NORMAL, "edges": [0.5, 1], "level": 0.9, **DRAWS},
        {"alpha": 2, "base": BASES[7], "groups": [[1, 2], [3]]},
    ],
    "/prior/clusters": [
        {"n": 50, "alpha": 2, "discount": 0.3, "level": 0.9},
        {"n": 10**9, "alpha": 2, "discount": 0.3, "level": 0.9},
        {"n": 50, "expected_clusters": 5, "discount": 0.3},
    ],
    "/posterior": [
        {
            "alpha": 2,
            "base": NORMAL,
            **DATA,
            "at": [1],
            "edges": [2],
            "level": 0.9,
            "tolerance": 0.1,
            **DRAWS,
        },
        {"alpha": 2, "observations": [1, 1], "groups": [[1]]},
        {"alpha": 0, "observations": [[1, 1], [2, 3]], "draws": 1},
    ],
    "/predict": [{"alpha": 2, "discount": 0, "base": NORMAL, **DATA, "at": [1], "steps": 3, **DRAWS}],
    "/predict/novelty": [
        {**DATA, **FORECAST},
        {**DATA, **FORECAST, "method": "pitman_yor"},
        {**DATA, **FORECAST, "alpha": 2, "discount": 0.3},
        {"observations": [[1, 2], [3, 4]], "alpha": 2},
        {"histogram": [{"times": 1, "kinds": 5}, {"times": 3, "kinds": 2}], "discount": 0.3},
    ],
    "/posterior/statistics": [
        {**DATA, **SIMULATED},
        {"alpha": 2, "base": NORMAL, **DATA, **SIMULATED},
        {**SIMULATED, **DESIGN, "cap": 3},
        {**DESIGN, **RATIO, "per": "unit", "seed": 1},
        {**DATA, "covariates": [1, 2, 3]},
        {**SIMULATED, **BUCKETS},
    ],
    "/posterior/compare": [
        {"samples": SAMPLES, **SIMULATED},
        {"samples": SAMPLES, "alpha": 2, "base": NORMAL, **SIMULATED},
        {
            "samples": [{"name": name, **DESIGN} for name in "ab"],
            "statistics": SIMULATED["statistics"],
            "cap": 3,
        },
        {"samples": [{"name": name, **DESIGN, **RATIO, "covariates": [1, 3, 2]} for name in "ab"]},
        {"samples": [{"name": "a", **BUCKETS}, SAMPLES[1]], "statistics": SIMULATED["statistics"]},
    ],
    "/mixture/fit": [
        {"data": ROWS, **FIT},
        {"data": ROWS, "prior": PRIOR, **FIT},
        {"data": [1, 2, 9], "seed": 1},
        {"data": [1, 2, 9], "weights": [1, 2, 0.5], "n_clusters": 2, "seed": 1},
    ],
    "/mixture/predict": [SCORED, {**SCORED, "explain": True}],
    "/mixture/sample": [{"model": SCORED["model"], "n": 3, "first_row": 0, "seed": 1}],
    "/mixture/impute": [
        {"model": SCORED["model"], "data": [1.2, None, 8], **FILLED},
        {"data": [*ROWS, [None, 2], [1.5, None]], **FILLED},
    ],
}
FILE = "value,group,times\n{},a,3\n2.5,a,1\n4.5,b,2\n3.5,b,{}\n"
FORMS = {
    "/posterior/statistics/csv": {"column": "value", "count_column": "times", "cap": 4, **SIMULATED},
    "/posterior/compare/csv": {
        "column": "value",
        "sample_column": "group",
        "count_column": "times",
        **SIMULATED,
    },
    "/predict/novelty/csv": {"column": "group", "count_column": "times", **FORECAST},
    "/mixture/fit/csv": {**FIT, "skip_rows": 0},
    "/mixture/predict/csv": {"columns": ["value"], "level": 0.9, "explain": True},
    "/mixture/impute/csv": {**FILLED, "missing": "4.5"},
}


def numeric_fields(schema, path=()):
    """The path of each number that a schema allows, without list indices, and its own schema."""
    if "$ref" in schema:
        schema = DOCUMENT["components"]["schemas"][schema["$ref"].split("/")[-1]]
    if schema.get("type") in ("number", "integer"):
        yield path, schema
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *filter(None, [schema.get("items")])):
        yield from numeric_fields(option, path)
    for name, field in schema.get("properties", {}).items():
        yield from numeric_fields(field, (*path, name))


def fields_of(path):
    (content,) = POSTS[path]["requestBody"]["content"].values()
    fields = {}
    for field, schema in numeric_fields(content["schema"]):
        fields.setdefault(field, []).append(schema)
    return fields


def extremes(schemas):
    found = set()
    for schema in schemas:
        is_whole = schema["type"] == "integer"
        found |= {sign * value for value in (WHOLES if is_whole else FLOATS) for sign in (1, -1)}
        for bound in (value for name, value in schema.items() if name.lower().endswith("imum")):
            steps = (
                (int(bound) - 1, int(bound) + 1)
                if is_whole
                else (math.nextafter(bound, end) for end in (-math.inf, math.inf))
            )
            found |= {bound, *steps}
    return sorted(found)


def places(value, path=()):
    """Where a request has numbers: in a list, the first and the last."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        yield path
    elif isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else {0, len(value) - 1}:
            yield from places(value[key], (*path, key))


def field_at(place):
    return tuple(key for key in place if isinstance(key, str))


def changed(request, place, value):
    node = request = copy.deepcopy(request)
    for key in place[:-1]:
        node = node[key]
    node[place[-1]] = value
    return request


def cases(path):
    """Each request with each of its numbers; and one that has a base, with each number of every base."""
    requests = REQUESTS.get(path) or [FORMS[path]]
    yield from ((request, place) for request in requests for place in places(request))
    for request in [request for request in requests if "base" in request][:1]:
        yield from (
            ({**request, "base": base}, ("base", *place)) for base in BASES[1:] for place in places(base)
        )


@pytest.fixture(scope="module")
def client():
    options = [word for name, limit in LIMITS.items() for word in (f"--max-{name}", str(limit))]
    with (
        serve("--workers", "1", *options) as server,
        httpx.Client(base_url=server.url, timeout=SECONDS_CAP) as opened,
    ):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield opened


def faults_of(client, api, path, request, file):
    """What is wrong with the request's replies, in each format."""
    sent = {"content": json.dumps(request)}
    if file:
        model = (
            {"model": json.dumps(REQUESTS["/mixture/predict"][0]["model"])}
            if path == "/mixture/predict/csv"
            else {}
        )
        sent = {"data": request, "files": {"file": file, **model}}
    for accept in POSTS[path]["responses"]["200"]["content"]:
        try:
            response = client.post(path, **sent, headers={"accept": accept})
            assert response.status_code in (200, 422), response.status_code
            if response.status_code == 422:
                assert "nan" not in response.json()["detail"].split(), response.text
            elif accept == "application/json":
                api.checked(path, response)
            elif "arrow" in accept:
                pa.ipc.open_stream(response.content).read_all().validate(full=True)
            elif "image" not in accept:
                assert b"/problems/internal" not in response.content
                assert "ndjson" not in accept or b"null" not in response.content
        except (AssertionError, ValueError, httpx.TransportError) as error:
            yield f"{accept} {json.dumps(request)[:600]} {file!r}: {error!r:.300}"


@pytest.mark.parametrize("path", POSTS)
def test_no_extreme_value_breaks_a_job(client, api, path):
    fields, file = fields_of(path), FILE.format(1.5, 1) if path in FORMS else None
    trials = [
        (changed(request, place, value), file)
        for request, place in cases(path)
        for value in extremes(fields[field_at(place)])
    ]
    if file:
        for value in extremes([{"type": "number"}, {"type": "integer"}]):
            trials += [(FORMS[path], FILE.format(value, 1)), (FORMS[path], FILE.format(1.5, value))]
    with ThreadPoolExecutor(2) as pool:
        faults = [
            fault
            for found in pool.map(lambda trial: list(faults_of(client, api, path, *trial)), trials)
            for fault in found
        ]
    assert not faults, "\n".join([f"{len(faults)} faults", *faults[:60]])


def test_no_extreme_cell_breaks_a_question_to_a_model(client, api):
    """`given` and `rows` are free-form, so the document does not list their numbers."""
    cells = [*extremes([{"type": "number"}, {"type": "integer"}]), "0001-01-01", "9999-12-31T23:59:59.9999"]
    trials = []
    for name, cell in product(("spend", "visits", "joined", "seen", "store_id"), cells):
        rows = [{name: cell, "plan": "pro"}, {name: None}]
        trials += [
            ("/mixture/sample", {"given": rows[0], "n": 2}),
            ("/mixture/impute", {"rows": rows, "imputations": 1}),
            ("/mixture/predict", {"rows": rows, "explain": True}),
        ]
    faults = [
        fault
        for path, body in trials
        for fault in faults_of(client, api, path, body | {"model": model()}, None)
    ]
    assert not faults, "\n".join([f"{len(faults)} faults", *faults[:60]])


@pytest.mark.parametrize("path", REQUESTS)
def test_every_numeric_field_is_tried(path):
    def alike(field):
        """A mixture's components are the same families as the bases."""
        return tuple(key for key in field if key not in ("components", "distribution"))

    assert set(map(alike, fields_of(path))) == {alike(field_at(place)) for _, place in cases(path)}
