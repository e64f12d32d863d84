"""Every job gives the same numbers over HTTP, from Python and from the shell, whatever its costs are."""

import hashlib
import json

import numpy as np
import pytest

import stickbreaker as sb
from stickbreaker.costs import cost, reading
from stickbreaker.jobs import JOBS, load
from tests.api.test_openapi import POSTS, examples_of
from tests.doors.shell import command

pytestmark = pytest.mark.filterwarnings("ignore::stickbreaker.StickbreakerWarning")


def as_flags(request):
    for name, value in request.items():
        yield f"--{name.replace('_', '-')}"
        for item in value if isinstance(value, list) else [value]:
            yield item if isinstance(item, str) else json.dumps(item)


def test_the_list_has_every_operation():
    assert {post["operationId"].removesuffix("_csv") for post in POSTS.values()} == set(JOBS)


@pytest.mark.parametrize("name", JOBS)
def test_each_example_through_all_three_doors(api, name):
    job, typed = load(name), name.replace("_", "-")
    for example in examples_of(POSTS[job.path]):
        request = example | ({"seed": 5} if "seed" in job.request.names else {})
        response = api.post(job.path, json=request)
        assert getattr(sb, name)(**request).to_json() == response.content
        assert command(typed, *as_flags(request)).json() == response.json()
        from_input = ["--request", "-"] if job.table else ["-"]
        assert command(typed, *from_input, given=json.dumps(request).encode()).json() == response.json()


TABLE = "arm,ms\n" + "".join(f"{'ab'[k % 2]},{k % 2 * 30 + k * 7 % 11}.5\n" for k in range(60))


@pytest.mark.parametrize("name", [name for name in JOBS if load(name).table])
def test_a_table_through_all_three_doors(api, tmp_path, name):
    (path := tmp_path / "times.csv").write_text(TABLE)
    job, fields = load(name), {"column": "arm"} if name == "predict_novelty" else {"seed": 5}
    files, own, flags = {"file": TABLE}, fields, list(as_flags(fields))
    if name == "mixture_predict":
        sb.mixture_fit(path, seed=1).model.save(saved := tmp_path / "model.json")
        fields, own, flags = {}, {"model": sb.load_model(saved)}, ["--model", saved]
        files["model"] = saved.read_text()
    response = api.post(f"{job.path}/csv", files=files, data=fields)
    assert getattr(sb, name)(path, **own).to_json() == response.content
    assert command(name.replace("_", "-"), path, *flags).json() == response.json()
    assert command(name.replace("_", "-"), "-", *flags, given=TABLE.encode()).json() == response.json()


STEPS = np.arange(600)
PINNED = {
    "/mixture/fit": (
        {"data": np.column_stack([STEPS % 3 * 9 + STEPS * 7 % 13 / 5, STEPS * 37 % 101 / 20]).tolist()},
        "d052735c429c4828",
    ),
    "/posterior/statistics": (
        {"observations": (STEPS**2 % 997 * STEPS).tolist(), "statistics": ["mean", "std", "p90"]},
        "a83ea6fac862d0cb",
    ),
}


@pytest.mark.parametrize("path", PINNED)
@pytest.mark.parametrize("factor", [1, 0.01, 30])
def test_a_pinned_answer_whatever_the_estimates(api, monkeypatch, path, factor):
    """A change of a digest changes what users' seeds give, and belongs in the changelog."""
    for operation, price in cost.PRICES.items():
        monkeypatch.setitem(cost.PRICES, operation, factor * price)
    monkeypatch.setattr(reading, "SECONDS_A_BYTE", factor * reading.SECONDS_A_BYTE)
    request, digest = PINNED[path]
    reply = json.dumps(api.job(path, **request, seed=2027), sort_keys=True)
    assert hashlib.sha256(reply.encode()).hexdigest()[:16] == digest
