"""Models that come back: stored ones must open in every release, and no other may do harm."""

import base64
import json
import struct
import zlib
from copy import deepcopy
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.model import storage
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.limits import MIB
from tests.core.mixture.examples import blobs, fit

FIT, PREDICT = "/mixture/fit", "/mixture/predict"
QUICK = {"chains": 1, "sweeps": 8, "burn_in": 5, "seed": 1}
FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED, MIXED = (json.loads((FIXTURES / f"mixture_format_{number}.json").read_text()) for number in (1, 2))
MODEL, ROWS = STORED["full"]["model"], STORED["full"]["data"]
BODY, MIXED_BODY = (base64.b64decode(model["content"])[:-4] for model in (MODEL, MIXED["model"]))
HEADER, MIXED_HEADER = 28, 36
*SIZES, CODING_BYTES = struct.unpack_from("<7I", MIXED_BODY, 8)
DOUBLES = MIXED_HEADER + CODING_BYTES
CODING = json.loads(MIXED_BODY[MIXED_HEADER:DOUBLES])

INCOMPLETE = [[3.1, None], [None, 8.18], [6.1, None], [None, -300]]
INCOMPLETE_SCORES = {  # from the last release that wrote format 1
    "full": {
        "log_density": [-1.53049011409, -7.85163907402, -4.15352391667, -11.58145520581],
        "log_density_lower": [-1.76636837318, -8.22116278699, -5.1604819635, -12.62917653944],
        "new_cluster_probability": [0.00145882281, 0.00666835351, 0.0177001302, 0.29548086165],
        "labels": [0, 1, 0, 0],
        "tail_probability": [0.76326441533, 0.08667136029, 0.03078130111, 0.00462510898],
    },
    "diagonal": {
        "log_density": [-1.65098987913, -7.53479582591, -4.08465098588, -12.03623717361],
        "log_density_lower": [-1.82457650494, -8.4885408555, -5.66530393684, -13.3608999564],
        "new_cluster_probability": [0.00093012588, 0.00259585768, 0.00962177913, 0.24546886746],
        "labels": [0, 1, 0, 0],
        "tail_probability": [0.73389497847, 0.13201261426, 0.03867422695, 0.00454175009],
    },
}


def forged(body, model=MODEL):
    """With a checksum that is right."""
    return {**model, "content": base64.b64encode(body + struct.pack("<I", zlib.crc32(body))).decode()}


def with_coding(coding):
    text = json.dumps(coding).encode()
    header = MIXED_BODY[: MIXED_HEADER - 4] + struct.pack("<I", len(text))
    return forged(header + text + MIXED_BODY[DOUBLES:], MIXED["model"])


def customers(n, seed=0):
    """Rows with a column of every kind."""
    rng = np.random.default_rng(seed)
    return [
        {
            "income": rng.lognormal(8 + group, 1.2),
            "visits": int(rng.poisson(1 + 6 * group)),
            "spend": rng.lognormal(3, 0.5) * (rng.random() < 0.4 + 0.4 * group),
            "joined": str(date(2020, 1, 1) + timedelta(int(rng.normal(900 * group, 60)))),
            "plan": ["free", "pro", "team"][group + rng.integers(2)],
            "active": bool(rng.random() < 0.3 + 0.5 * group),
            "version": 7,
        }
        for group in rng.integers(2, size=n).tolist()
    ]


@pytest.mark.parametrize("stored", STORED.values(), ids=STORED)
def test_a_stored_model_of_format_1_scores_as_it_always_did(api, stored):
    """The fixture was fitted to generated data. Never make it again: add one for each new format."""
    found = api.job(PREDICT, model=stored["model"], data=stored["data"])
    for name, expected in stored["scores"].items():
        assert np.array(found[name]) == pytest.approx(np.array(expected), abs=1e-9), name


@pytest.mark.parametrize("kind", STORED)
def test_so_it_does_with_missing_cells_but_for_the_error_of_simulated_tails(api, kind):
    found, expected = api.job(PREDICT, model=STORED[kind]["model"], data=INCOMPLETE), INCOMPLETE_SCORES[kind]
    for name in expected.keys() - {"tail_probability"}:
        assert found[name] == pytest.approx(expected[name], abs=1e-9), name
    tails = np.array(expected["tail_probability"])
    errors = np.sqrt(tails * (1 - tails) * 3 / 2048)  # one simulation then, and two now
    assert (np.abs(found["tail_probability"] - tails) < 3 * errors).all()


def test_a_stored_model_of_format_2_scores_as_it_always_did(api):
    """It was fitted to `customers`, and is never to be made again either."""
    found = api.job(PREDICT, model=MIXED["model"], rows=MIXED["rows"])
    for name, expected in MIXED["scores"].items():
        assert np.array(found[name]) == pytest.approx(np.array(expected), abs=1e-9), name
    model = storage.decode(MIXED["model"]["content"], 2)
    coding = model.coding
    assert {heading.type for heading in coding.headings} == {"number", "integer", "date", "category"}
    assert (len(coding.factors), len(coding.constants), len(model.divisions.sources) > 0) == (2, 1, True)
    for has in (lambda scale: scale.warp.knee, lambda scale: scale.spikes, lambda scale: scale.lowest == 0):
        assert any(map(has, coding.scales))


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ({"format": 3, "weights": []}, "newer release"),
        ({"weights_": [1], "means_": [[0]]}, "not a model"),
        ({**MODEL, "format": 0}, "not a model"),
        ({**MODEL, "columns": ["only one"]}, "each of the 2"),
        ({**MODEL, "content": ""}, "does not begin"),
        ({**MODEL, "content": "é" + MODEL["content"]}, "does not begin"),
        ({**MODEL, "content": MODEL["content"][:-400]}, "checksum"),
        ({**MODEL, "content": MODEL["content"][:200] + MODEL["content"][200:].swapcase()}, "damaged"),
        (forged(BODY[:-8]), "sizes"),
        (forged(BODY[:8] + struct.pack("<5I", *[2**32 - 1] * 5) + BODY[HEADER:]), "sizes"),
        (forged(BODY[:-8] + struct.pack("<d", np.nan)), "not finite"),
        ({**MODEL, "format": 2}, "does not begin"),
        ({**MIXED["model"], "format": 1}, "does not begin"),
        ({**MIXED["model"], "columns": ["only one"]}, "each of the 7"),
        ({**MIXED["model"], "content": MIXED["model"]["content"][:-400]}, "checksum"),
        (forged(MIXED_BODY[:-8], MIXED["model"]), "sizes"),
        (forged(MIXED_BODY[:-8] + struct.pack("<d", np.inf), MIXED["model"]), "not finite"),
        (forged(MIXED_BODY[:MIXED_HEADER] + b"[" * 5000, MIXED["model"]), "columns cannot be read"),
    ],
)
def test_a_damaged_foreign_or_newer_model_is_refused(api, model, advice):
    pointer, found = api.refusal(PREDICT, model=model, data=ROWS)
    assert pointer.startswith("#/model")
    assert advice in found


@pytest.mark.parametrize("value", [0, -1, 0.5, 3, 1e-320, 1e30, -1e308, 1e308])
def test_no_forged_number_does_harm(api, value):
    """Each kind of number in the model is replaced in turn. The reply is a refusal, or is finite."""
    blocks, width, draws, terms, levels = struct.unpack_from("<5I", BODY, 8)
    lengths = [2, 2, terms, terms, 2 * terms, 3 * terms, draws, draws, levels, levels]
    assert (blocks, width, len(BODY)) == (1, 2, HEADER + 8 * sum(lengths))
    ends, statuses = np.cumsum(lengths), set()
    for position in HEADER + 8 * np.concatenate([ends - lengths, ends - 2, ends - 1]):
        model = forged(BODY[:position] + struct.pack("<d", value) + BODY[position + 8 :])
        response = api.post(PREDICT, json={"model": model, "data": [*ROWS, [1e308, 1e308]]})
        statuses.add(response.status_code)
        if response.status_code != 422:
            api.checked(PREDICT, response)
    assert statuses == {200, 422}


FAR = {**MIXED["rows"][0], "income": 1e308, "visits": -1e308, "spend": 1e308, "joined": "9999-12-31"}


def status_of(api, model):
    """Of scoring the stored rows, as JSON and as a table with reasons. The reply is a refusal, or finite."""
    body = {"model": model, "rows": [*MIXED["rows"], FAR]}
    response = api.post(PREDICT, json=body)
    if response.status_code != 422:
        api.checked(PREDICT, response)
        assert api.post(PREDICT, json=body, headers={"accept": "text/csv"}).status_code == 200
    return response.status_code


@pytest.mark.parametrize("value", [0, -1, -2, 0.5, 9, 1e-320, 1e30, 1e100, -1e150, 1e300])
def test_nor_does_one_in_format_2(api, value):
    blocks, width, draws, terms, heights, divisions = SIZES
    numbers, levels = blocks * width, 1 + sum(len(values) + 1 for _, values, _ in CODING["factors"])
    lengths = [terms * each for each in (1, 1, numbers, numbers * (width + 1) // 2)]
    lengths += [draws, draws, heights, heights, terms * levels]
    lengths += [divisions * each for each in (1, 1, numbers, levels, 1)]
    assert len(MIXED_BODY) == DOUBLES + 8 * sum(lengths)
    ends, statuses = np.cumsum(lengths), set()
    for position in DOUBLES + 8 * np.unique([ends - lengths, ends - 1]):
        body = MIXED_BODY[:position] + struct.pack("<d", value) + MIXED_BODY[position + 8 :]
        statuses.add(status_of(api, forged(body, MIXED["model"])))
    assert statuses == {200, 422}


@pytest.mark.parametrize("value", [0, 1, 2**31, 2**32 - 1])
def test_a_forged_size_is_refused(api, value):
    for position in range(8, MIXED_HEADER, 4):
        body = MIXED_BODY[:position] + struct.pack("<I", value) + MIXED_BODY[position + 4 :]
        assert status_of(api, forged(body, MIXED["model"])) == (200 if body == MIXED_BODY else 422)


def paths(item):
    """The way to every part of a JSON document."""
    yield ()
    keys = item if isinstance(item, dict) else range(len(item)) if isinstance(item, list) else ()
    yield from ((key, *path) for key in keys for path in paths(item[key]))


def replaced(document, path, value):
    holder = parent = [deepcopy(document)]
    *way, last = 0, *path
    for key in way:
        parent = parent[key]
    parent[last] = value
    return holder[0]


@pytest.mark.parametrize(
    "value",
    [None, True, "date", "category", [], [[0]], {"a": 1}, 0, -1, 2.5, 5e-324, 1e-300, 1e101, -1e101, 10**30],
    ids=str,
)
def test_nor_does_a_forged_coding(api, value):
    statuses = {status_of(api, with_coding(replaced(CODING, path, value))) for path in paths(CODING)}
    assert statuses == {200, 422}


@pytest.mark.parametrize("case", ["levels", "one-hot", "divisions"])
def test_a_forged_model_with_long_lists_is_soon_refused(api, case):
    """Each would be work that no limit counts."""
    many, coding = list(range(100_000)), deepcopy(CODING)
    if case == "levels":
        coding["columns"][4][1] = coding["factors"][0][1] = many
    elif case == "one-hot":
        coding["columns"] += [["integer", [], False]] * len(many)
        coding["factors"].append([[7 + each for each in many], many, 1])
    model = with_coding(coding)
    if case == "divisions":
        own = storage.decode(model["content"])
        divisions = own.divisions._make(part[:1].repeat(10_000, axis=0) for part in own.divisions)
        model["content"] = storage.encode(replace(own, divisions=divisions))
    assert "damaged" in api.refusal(PREDICT, model=model, rows=MIXED["rows"])[1]


def table_of(kind):
    rng = np.random.default_rng(1)
    places, numbers = rng.integers(4, size=200), rng.lognormal(size=200)
    flag, word = Heading("x", "category", (False, True)), Heading("x", "category", ("a", "é", 3, 4.5))
    number, whole = Heading("x"), Heading("x", "integer", is_declared=True)
    columns = {
        "numbers": [(number, numbers * (places > 0)), (whole, rng.poisson(2, 200))],
        "no numbers": [(word, places), (flag, numbers > 1)],
        "constants": [(number, np.full(200, -2.5)), (word, np.full(200, 2))],
        "mixed": [(number, numbers), (word, places), (number, np.ones(200))],
        "one-hot numbers": [(number, numbers), *((whole, places == place) for place in range(3))],
        "one-hot flags": [(number, numbers), *((flag, places == place) for place in range(3))],
        "huge": [(number, 1e100 * rng.uniform(-1, 1, 200)), (number, 1e98 * numbers)],
        "tiny": [(number, 1e-300 * numbers), (number, 5e-324 * places), (number, 1e-280 * numbers**3)],
        "outliers": [(number, np.append(rng.normal(size=198), [1e99, -1e9])), (word, places)],
    }[kind]
    headings = tuple(replace(heading, name=f"x{place}") for place, (heading, _) in enumerate(columns, 1))
    return Table(headings, np.column_stack([cells for _, cells in columns]).astype(float))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in ("numbers", "no numbers", "constants", "mixed", "huge", "tiny", "outliers")),
        ("one-hot numbers", {}),
        ("one-hot flags", {}),
        ("numbers", {"covariance_type": "diagonal"}),
        ("mixed", {"n_clusters": 60}),
        ("no numbers", {"n_clusters": 8, "alpha": 1e-9}),
    ],
    ids=str,
)
def test_a_model_opens_exactly_as_it_was(kind, options):
    table = table_of(kind)
    model = fit(table, chains=1, sweeps=8, burn_in=5, **options).model
    assert bool(len(model.divisions.sources)) == ("n_clusters" in options)
    opened = storage.decode(storage.encode(model))
    assert opened.coding == model.coding

    def arrays(model):
        return (
            *model.terms,
            *model.divisions,
            *vars(model.tails).values(),
            *vars(score(model, table, 0.9)).values(),
        )

    for before, after in zip(arrays(model), arrays(opened), strict=True):
        assert np.array_equal(before, after) or before.size == after.size == 0


def test_so_does_one_with_thousands_of_categories():
    """Only the library takes so many columns."""
    headings = tuple(Heading(f"x{number}", "category", ("a", "b")) for number in range(1, 5401))
    cells = np.vstack([np.ones(5400), np.zeros(5400)])
    model = fit(Table(headings, cells), chains=1, sweeps=8, burn_in=0).model
    assert storage.decode(storage.encode(model)).coding == model.coding


def test_levels_of_any_kind_are_kept(api):
    levels = [2**63 + 1, -(2**63), 1e300, 0.1, "", "null", "\x00", "\U0001f600", "inf", "NaN", True]
    for some in (levels, levels[:2], levels[:4], ["1e999", "1", "2"], [str(10**30), "1", "2"]):
        rows = [{"kind": level, "size": size} for size, level in enumerate(some * 5)]
        fitted = api.job(FIT, rows=rows, types={"kind": "category"}, **QUICK)
        assert api.job(PREDICT, model=fitted["model"], rows=rows)["labels"] == fitted["labels"]


def named_levels(lengths):
    """Rows with a category of 250 levels for each of these lengths of name."""
    rng = np.random.default_rng(2)
    columns = {
        f"kind {number}": [f"level {place} ".ljust(length, "x") for place in rng.permutation(500) % 250]
        for number, length in enumerate(lengths)
    }
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return {"rows": rows, "types": dict.fromkeys(columns, "category")}


@pytest.mark.parametrize("lengths", [[4096] + [10] * 8, [100] * 34], ids=["long names", "many levels"])
def test_a_model_with_many_long_levels_stays_within_8_mib(api, lengths):
    given = named_levels(lengths)
    model = api.job(FIT, **given, **QUICK | {"sweeps": 32})["model"]
    assert 3 * MIB < len(json.dumps(model)) < 8 * MIB
    assert len(api.job(PREDICT, model=model, rows=given["rows"][:3])["labels"]) == 3


@pytest.mark.parametrize(
    ("lengths", "options", "expected"),
    [
        ([4000, 4000, 4096, 4000, 4000, 4000], {}, ("#/columns", "`kind 2`")),
        ([12] * 20, {"n_clusters": 200}, ("#/n_clusters", "fewer")),
    ],
)
def test_one_that_cannot_is_refused_when_it_is_fitted(api, lengths, options, expected):
    pointer, advice = api.refusal(FIT, **named_levels(lengths), **QUICK, **options)
    assert pointer == expected[0]
    assert expected[1] in advice


@pytest.mark.parametrize(("columns", "covariance_type"), [(512, "diagonal"), (64, "full")])
def test_the_widest_models_stay_within_8_mib(api, columns, covariance_type):
    data, _ = blobs([3] * 8, columns, gap=300)
    options = {
        "covariance_type": covariance_type,
        "chains": 1,
        "alpha": 1e100,
        "sweeps": 64,
        "burn_in": 0,
        "seed": 1,
    }
    model = api.job(FIT, data=data.tolist(), **options)["model"]
    assert 3 * MIB < len(json.dumps(model)) < 8 * MIB
    assert len(api.job(PREDICT, model=model, data=data.tolist())["labels"]) == 24
