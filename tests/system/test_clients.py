"""Three generators' clients call every JSON operation, with typed results and typed errors."""

import importlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.api.test_openapi import POSTS, examples_of
from tests.customers import customers, model
from tests.system.conftest import ROOT, run

SPECIFICATION = ROOT / "openapi/openapi.json"
STRINGS = {"type": "categorical", "values": ["a", "b"]}
VECTORS = {"type": "multivariate_normal", "mean": [0.5, 1], "covariance": [[1, 0], [0, 1]]}
MORE = {
    "/sample/stick": [{"alpha": 1, "base": STRINGS}, {"alpha": 1, "base": VECTORS}],
    "/posterior": [{"alpha": 1, "base": STRINGS, "observations": ["c"], "groups": [["a", "c"]], "draws": 1}],
    "/mixture/fit": [{"data": [[1.5, 2], [None, 3], [2.5, 1], [9, 9]]}],
    "/mixture/predict": [{"model": model(), "rows": customers()[:8], "explain": True}],
    "/mixture/sample": [{"model": model(), "n": 2, "given": {"plan": "pro", "active": True}}],
    "/mixture/impute": [{"model": model(), "rows": [{"plan": "pro"}], "imputations": 1}],
}
BAD = {"n": 5, "alpha": -0.5}


def name_of(content):
    return content["content"]["application/json"]["schema"]["$ref"].split("/")[-1]


# path, tag, operation, request type, reply type, body
CALLS = [
    (
        path,
        post["tags"][0],
        post["operationId"],
        name_of(post["requestBody"]),
        name_of(post["responses"]["200"]),
        body,
    )
    for path, post in POSTS.items()
    if not path.endswith("/csv")
    for body in examples_of(post) + MORE.get(path, [])
]


def test_openapi_python_client(server, tmp_path, monkeypatch):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    options = ["--meta=none", "--fail-on-warning", f"--output-path={tmp_path / 'attrs_client'}"]
    run("openapi-python-client", "generate", f"--path={SPECIFICATION}", *options, env=environment)
    monkeypatch.syspath_prepend(tmp_path)
    models = importlib.import_module("attrs_client.models")

    with importlib.import_module("attrs_client").Client(server.url) as client:

        def call(tag, operation, **body):
            return importlib.import_module(f"attrs_client.api.{tag}.{operation}").sync(client=client, **body)

        replies = {}
        for _, tag, operation, request, reply, body in CALLS:
            replies[operation] = call(tag, operation, body=getattr(models, request).from_dict(body))
            assert type(replies[operation]).__name__ == reply
        assert call("service", "health").status == "ok"
        assert call("service", "limits").max_points == 10_000
        posterior, fit = replies["posterior"], replies["mixture_fit"]
        again = call(
            "learning", "predict", body=models.PredictRequest(alpha=posterior.alpha, base=posterior.base)
        )
        assert again.values == ["a", "b", "c"]
        scores = call(
            "clustering", "mixture_predict", body=models.MixturePredictRequest(fit.model, [[1.0, 2.0]])
        )
        assert len(scores.labels) == 1
        problem = call("prior", "sample_crp", body=models.CrpRequest(**BAD))
        assert (type(problem), problem.errors[0].pointer) == (models.Problem, "#/alpha")


@pytest.mark.filterwarnings("ignore:::pydantic_client")
def test_openapi_generator(server, tmp_path, monkeypatch):
    options = ["--generator-name=python", "--package-name=pydantic_client", f"--output={tmp_path}"]
    run("openapi-generator-cli", "generate", f"--input-spec={SPECIFICATION}", *options)
    monkeypatch.syspath_prepend(tmp_path)
    generated = importlib.import_module("pydantic_client")

    with generated.ApiClient(generated.Configuration(host=server.url)) as client:

        def call(tag, operation, *body):
            return getattr(getattr(generated, f"{tag.title()}Api")(client), operation)(*body)

        replies = {}
        for _, tag, operation, request, reply, body in CALLS:
            replies[operation] = call(tag, operation, getattr(generated, request).from_dict(body))
            assert type(replies[operation]).__name__ == reply
        assert call("service", "health").status == "ok"
        assert call("service", "limits").max_points == 10_000
        prior = {
            "alpha": replies["posterior"].alpha,
            "base": generated.BaseDistribution(replies["posterior"].base),
        }
        assert call("learning", "predict", generated.PredictRequest(**prior)).values.actual_instance == [
            "a",
            "b",
            "c",
        ]
        with pytest.raises(generated.ApiException) as refusal:
            call("prior", "sample_crp", generated.CrpRequest(**BAD))
        assert (type(refusal.value.data), refusal.value.data.errors[0].pointer) == (
            generated.Problem,
            "#/alpha",
        )


def test_openapi_typescript(server, tmp_path):
    shutil.copytree(Path(__file__).with_name("clients"), tmp_path, dirs_exist_ok=True)
    calls = [
        f'expect<Schemas["{reply}"]>((await client.POST("{path}", {{ body: {json.dumps(body)} }})).data);\n'
        for path, _, _, _, reply, body in CALLS
    ]
    with (tmp_path / "calls.ts").open("a") as script:
        script.writelines([*calls, 'console.log("calls made:", checked);\n'])
    run("npm", "install", "--no-audit", "--no-fund", cwd=tmp_path)
    run(
        "npx",
        "openapi-typescript",
        SPECIFICATION,
        "--default-non-nullable=false",
        "--output=schema.d.ts",
        cwd=tmp_path,
    )
    run("npx", "tsc", cwd=tmp_path)
    assert run("node", "calls.js", server.url, cwd=tmp_path) == f"calls made: {len(CALLS) + 4}\n"
