"""The unlisted paths that the playground calls, and the narrow pictures that it asks for."""

import base64
import io
import json
import re
import zipfile
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from stickbreaker.core.mixture.fit import Mixture
from stickbreaker.jobs import JOBS, load
from stickbreaker.web import previews
from stickbreaker.web.playground import STATIC

RNG = np.random.default_rng(0)
LINES = [f"{'ab'[k >= 90]};{RNG.normal(20 * (k >= 90)):.2f};{RNG.normal():.2f}" for k in range(100)]
TEXT = "\n".join(["größe;x;y", *LINES]).replace(".", ",")
FILE = {"file": ("sizes.csv", TEXT.encode())}
NARROW = {"Accept": "image/png; layout=narrow"}
STAY_WIDE = ["mixture_fit", "mixture_predict", "mixture_sample", "mixture_impute"]  # for their examples


def bundle(api, path, **request):
    response = api.post(f"/playground{path}", **request)
    assert response.status_code == 200, response.text
    events = defaultdict(list)
    for name, data in re.findall(r"event: (\w+)\ndata: (.*)\n\n", response.text):
        events[name].append(json.loads(data))
    assert list(events)[-1] == "end"
    whole = {name: b"".join(map(base64.b64decode, events[name])) for name in ("csv", "picture")}
    return {name: each[-1] for name, each in events.items() if each} | whole


@pytest.fixture(scope="module")
def model(api):
    return {"model": api.post("/mixture/fit/csv", files=FILE, data={"seed": 1}).content}


def test_one_fit_gives_what_three_public_calls_do(api, monkeypatch):
    request = {"files": {"file": TEXT.encode("cp1252")}, "data": {"seed": 1, "encoding": "cp1252"}}
    fits, fit = [], Mixture.fit
    monkeypatch.setattr(Mixture, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    events = bundle(api, "/mixture/fit/csv", **request)
    assert len(fits) == 1
    assert events["progress"]["done"] == events["progress"]["total"]
    assert events["result"] == api.post("/mixture/fit/csv", **request).json()
    for name, accept in (("csv", "text/csv"), ("picture", "image/png")):
        assert events[name] == api.post("/mixture/fit/csv", **request, headers={"Accept": accept}).content


def test_a_long_table_is_cut_to_the_rows_that_matter(api, model, monkeypatch):
    monkeypatch.setattr(previews, "MOST_ROWS", 20)
    rows = bundle(api, "/mixture/fit/csv", files=FILE, data={"seed": 1})["rows"]
    assert (rows["total"], rows["numbers"]) == (100, [*range(2, 12), *range(92, 102)])

    files = {"file": TEXT + "\na;0,1;55,5\nb;;0,1"} | model
    rows = bundle(api, "/mixture/predict/csv", files=files)["rows"]
    assert (len(rows["cells"]), rows["numbers"][0], rows["cells"][0]) == (20, 102, ["a", "0,1", "55,5"])
    rows = bundle(api, "/mixture/impute/csv", files=files)["rows"]
    assert (len(rows["cells"]), rows["numbers"][-1], rows["counts"]) == (20, 103, [["x", 1]])
    assert rows["filled"][0]["value"] == pytest.approx(20, abs=2)


def test_an_answer_outlives_a_picture_that_cannot_be_drawn(api):
    events = bundle(
        api,
        "/posterior/statistics/csv",
        files={"file": "x\n1e301\n2e301\n3e301"},
        data={"statistics": "median"},
    )
    assert events["result"]["statistics"][0]["median"] == 2e301
    assert "cannot be drawn" in events["no_picture"]["detail"]


def test_they_are_unlisted_and_keep_to_the_key_and_the_limits(api_with):
    with api_with(api_key="sesame", max_observations=50) as api:
        assert not any("playground" in path for path in api.get("/openapi.json").json()["paths"])
        for path in ("/playground/columns", "/playground/mixture/fit/csv"):
            assert api.post(path, files=FILE).status_code == 401
            refused = api.post(path, files=FILE, headers={"Authorization": "Bearer sesame"})
            assert "max_observations" in api.problem(refused)[1]


def test_any_type_of_cell_is_shown_as_text(api):
    frame = pd.DataFrame(
        {
            "list": [[1], [2, 3], None],
            "lasted": pd.to_timedelta([1, 2, None], unit="s").as_unit("s"),
            "level": pd.Categorical(["a", None, "b"]),
            "when": pd.to_datetime(["2026-01-02T03:04Z", None, "2026-02-03T00:00Z"]),
            "none": [None] * 3,
            "long": ["é" * 5000, "b", "c"],
        }
    )
    frame.to_feather(content := io.BytesIO())
    reply = api.post("/playground/columns", files={"file": ("odd.feather", content.getvalue())}).json()
    assert reply["table"]["cells"][0] == ["[1]", "1 s", "a", "2026-01-02 03:04:00Z", "", "é" * 200]
    assert [each["missing"] for each in reply["columns"]] == [1, 1, 1, 1, 3, 0]
    assert reply["columns"][3]["range"] == ["2026-01-02", "2026-02-03"]


def test_a_damaged_workbook_is_refused(api):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook><sheet")
    for damaged in (content.getvalue(), content.getvalue()[:40]):
        refused = api.post("/playground/columns", files={"file": ("book.xlsx", damaged)})
        assert "damaged" in api.problem(refused)[1]


def pictures(api, path, request):
    """The usual one and the narrow one."""
    replies = (api.post(path, json=request, headers=each) for each in ({"Accept": "image/png"}, NARROW))
    return [imread(io.BytesIO(reply.content)) for reply in replies]


@pytest.mark.parametrize("name", [name for name in JOBS if name not in STAY_WIDE] + ["mixture_fit"])
def test_a_narrow_picture_has_nothing_cut_off(api, name):
    job = load(name)
    example = job.request.model_json_schema()["examples"][0]
    wide, narrow = pictures(
        api, job.path, {"data": [1, 2, 1.5, 8, 9, 8.5]} if name == "mixture_fit" else example
    )
    assert (wide.shape[1], narrow.shape[1]) == (1080, 912)
    assert (narrow[[0, -1]] == 1).all()
    assert (narrow[:, [0, -1]] == 1).all()


@pytest.mark.parametrize("name", STAY_WIDE)
def test_a_picture_that_places_its_own_text_stays_as_it_is(api, name):
    job = load(name)
    np.testing.assert_array_equal(*pictures(api, job.path, job.request.model_json_schema()["examples"][0]))


def test_the_page_is_checked_for_changes_and_has_no_way_to_write_markup(api):
    assert "default-src 'self'" in api.get("/").headers["content-security-policy"]
    for path in STATIC.rglob("*.js"):
        response = api.get(f"/static/{path.relative_to(STATIC)}")
        assert response.headers["cache-control"] == "no-cache"
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write", response.text)
