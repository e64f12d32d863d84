"""Bad input gets a problem that names the field and says what to change."""

import json

import pytest

NORMAL = '{"type": "normal"}'
CASES = [
    ("/sample/crp", '{"n": 5, "alpha": NaN}', "#/alpha", "finite"),
    ("/sample/crp", '{"n": 5, "alpha": 1e999}', "#/alpha", "finite"),
    ("/sample/crp", '{"n": 5, "alpha": true}', "#/alpha", "Use a number"),
    ("/sample/crp", '{"n": 5, "alpha": "1.5"}', "#/alpha", "Use a number"),
    ("/sample/crp", '{"n": 5.5, "alpha": 1}', "#/n", "whole number"),
    ("/sample/crp", '{"n": true, "alpha": 1}', "#/n", "whole number"),
    ("/sample/crp", '{"n": 5}', "#/alpha", "required"),
    ("/sample/crp", '{"n": 5, "alpha": 0}', "#/alpha", "above 0"),
    ("/sample/crp", '{"n": 5, "alpha": -0.5, "discount": 0.5}', "#/alpha", "-discount"),
    ("/sample/crp", '{"n": 5, "alpha": 1, "discount": 1}', "#/discount", "below 1"),
    ("/sample/crp", '{"n": 5, "alpha": 1, "sead": 1}', "#/sead", "`seed`"),
    ("/sample/crp", '{"n": 5, "alpha": 1, "a/b": null}', "#/a~1b", "no such field"),
    ("/sample/crp", '{"n": 5, "alpha": 1, "seed": 9007199254740992}', "#/seed", "9007199254740992"),
    (
        "/sample/crp",
        '{"n": 5, "alpha": 1, "first_draw": 9007199254740991, "draws": 2}',
        "#/first_draw",
        "2^53",
    ),
    ("/sample/crp", "[]", "#", "JSON object"),
    ("/sample/stick", '{"alpha": 1, "tolerance": 0.1, "truncation": 3}', "#/truncation", "not both"),
    ("/sample/stick", '{"alpha": 1, "base": {"type": "unseen"}}', "#/base", "Give a base"),
    ("/sample/marginal", '{"alpha": 1}', "#/edges", "edges or groups"),
    ("/sample/marginal", '{"alpha": 1, "edges": [1, 3, 3]}', "#/edges/2", "increase"),
    ("/sample/marginal", '{"alpha": 1, "groups": [[1, 2], [2]]}', "#/groups/0", "2 is in two groups"),
    ("/sample/marginal", '{"alpha": 1, "groups": [["a"]]}', "#/groups", "one kind"),
    ("/posterior", '{"alpha": 1, "observations": [1, "2"]}', "#/observations/1", "a string"),
    ("/posterior", '{"alpha": 1, "observations": [1, true]}', "#/observations/1", "true or false"),
    ("/posterior", '{"alpha": 1, "observations": ["a", null]}', "#/observations/1", "null"),
    ("/posterior", '{"alpha": 1, "observations": [[1, 2], [3]]}', "#/observations/1", "2 numbers"),
    ("/posterior", '{"alpha": 1, "observations": [[1, 2], [3, -Infinity]]}', "#/observations/1/1", "finite"),
    ("/posterior", '{"alpha": 1, "observations": [1, 9007199254740993]}', "#/observations/1", "as a string"),
    ("/posterior", '{"alpha": 1, "observations": [1' + "0" * 400 + "]}", "#/observations/0", "as a string"),
    (
        "/posterior",
        '{"alpha": 1,\n"observations": ["a", "\\ud83d\\ude00\\ud800"]}',
        "#/observations/1",
        "surrogate",
    ),
    ("/posterior", '{"alpha": 1, "observations": ["\\udc00"]}', "#/observations/0", "surrogate"),
    ("/posterior", '{"alpha": 1, "observations": ' + "[" * 100_000, "#/observations/0/0/0/0/0", "nested"),
    ("/posterior", '{"alpha": 1, "observations": [1], "counts": [1, 2]}', "#/counts", "one count"),
    ("/posterior", '{"alpha": 1, "observations": [1], "counts": [0.5]}', "#/counts/0", "whole"),
    ("/posterior", '{"alpha": 1, "observations": [1, 2], "counts": [5e15, 5e15]}', "#/counts", "2^53"),
    ("/posterior", '{"alpha": 5e-324, "observations": [1, 1], "draws": 1}', "#/base", "Give a base"),
    ("/predict", '{"alpha": 5e-324, "observations": [1, 1], "steps": 1}', "#/base", "Give a base"),
    ("/posterior", '{"alpha": 1, "observations": [1700000000000000001]}', "#/observations/0", "as a string"),
    ("/sample/stick", '{"alpha": 1e18, "tolerance": 0.9999999999999999}', "#/tolerance", "set truncation"),
    ("/sample/crp", '{"n": 5, "alpha": 1, "a b%é": 1}', "#/a%20b%25%C3%A9", "no such field"),
    ("/posterior", '{"alpha": 0}', "#/observations", "needs an observation"),
    ("/posterior", f'{{"alpha": 0, "observations": [1], "base": {NORMAL}}}', "#/base", "Remove it"),
    ("/posterior", f'{{"alpha": 1, "observations": ["a"], "base": {NORMAL}}}', "#/observations", "one kind"),
    ("/posterior", '{"alpha": 1, "observations": [1], "at": [0]}', "#/base", "Give a base"),
    ("/posterior", '{"alpha": 1, "observations": [1], "draws": 1}', "#/base", "Give a base"),
    ("/posterior", '{"alpha": 0, "observations": ["a"], "edges": [0]}', "#/edges", "needs numbers"),
    (
        "/predict",
        '{"alpha": 1, "discount": 0.5, "base": {"type": "poisson", "rate": 1}}',
        "#/discount",
        "Drop",
    ),
    ("/predict", '{"alpha": 1, "steps": 1}', "#/base", "Give a base"),
    ("/prior/clusters", '{"n": 5}', "#/alpha", "expected_clusters"),
    ("/prior/clusters", '{"n": 5, "expected_clusters": 5}', "#/expected_clusters", "between 1 and n"),
    ("/predict/novelty", "{}", "#/observations", "at least one"),
    ("/predict/novelty", '{"counts": [0]}', "#/counts", "at least one"),
    ("/predict/novelty", '{"histogram": [{"times": 1, "kinds": -1}]}', "#/histogram/0/kinds", "0 or more"),
    ("/predict/novelty", '{"histogram": [{"times": 1}]}', "#/histogram/0", "two fields"),
    ("/posterior/statistics", '{"observations": []}', "#/observations", "needs an observation"),
    ("/posterior/statistics", '{"observations": ["1"]}', "#/observations/0", "only numbers"),
    ("/posterior/statistics", '{"observations": [1], "statistics": ["p100"]}', "#/statistics/0", "between"),
    ("/posterior/statistics", '{"observations": [1], "statistics": ["avg"]}', "#/statistics/0", "mean, std"),
    ("/posterior/statistics", '{"observations": [1], "alpha": 1}', "#/base", "Give a base"),
    ("/posterior/compare", '{"samples": [{"name": "a", "observations": [1]}]}', "#/samples", "at least 2"),
    ("/posterior/compare", '{"samples": [{"name": "a"}, {"name": "a"}]}', "#/samples/1/name", "another"),
    (
        "/posterior/compare",
        '{"samples": [{"name": "a"}, {"name": "b"}]}',
        "#/samples/0/observations",
        "needs",
    ),
    (
        "/posterior/compare",
        '{"samples": [{"name": "a"}, {"name": "b"}], "baseline": "c"}',
        "#/baseline",
        "a, b",
    ),
]
VECTORS = {"type": "multivariate_normal", "mean": [0, 0]}
BASES = [
    ("normal", "", "JSON object"),
    ({"mean": 0}, "", "`type`"),
    ({"type": "gauss"}, "", "'normal'"),
    ({"type": "normal", "std": 0}, "/std", "above 0"),
    ({"type": "normal", "sd": 1}, "/sd", "`std`"),
    ({"type": "normal", "std": 1e308}, "", "overflow"),
    ({"type": "uniform", "low": 2}, "/high", "above low"),
    ({"type": "uniform", "low": -1e308, "high": 1e308}, "", "overflow"),
    ({"type": "lognormal", "log_std": 100}, "", "overflow"),
    ({"type": "student_t", "df": 0.01}, "", "overflow"),
    ({"type": "categorical", "values": []}, "/values", "at least one"),
    ({"type": "categorical", "values": [1], "weights": [0]}, "/weights", "above 0"),
    ({**VECTORS, "covariance": [[1, 2], [2, 1]]}, "/covariance", "positive definite"),
    ({**VECTORS, "covariance": [[1, 1], [1, 1]]}, "/covariance", "positive definite"),
    ({**VECTORS, "covariance": [[1, 0.5], [0, 1]]}, "/covariance", "symmetric"),
    ({**VECTORS, "covariance": [[1]]}, "/covariance", "2 rows"),
    (
        {"type": "mixture", "components": [{"weight": 1, "distribution": {"type": "mixture"}}]},
        "/components/0/distribution",
        "one of these",
    ),
]


@pytest.mark.parametrize(("path", "body", "pointer", "words"), CASES, ids=range(len(CASES)))
def test_the_field_is_named(api, path, body, pointer, words):
    found, advice = api.problem(api.post(path, content=body))
    assert (found, words in advice) == (pointer, True), advice


@pytest.mark.parametrize(("base", "within", "words"), BASES)
def test_bad_bases(api, base, within, words):
    found, advice = api.refusal("/sample/stick", alpha=1, base=base)
    assert (found, words in advice) == (f"#/base{within}", True), advice


@pytest.mark.parametrize(
    "fields",
    [{"observations": [True] * 10**6}, {"groups": ["a"] * 10**4}, dict.fromkeys(map(str, range(10**6)), 1)],
    ids=["items", "groups", "fields"],
)
def test_a_million_faults_get_a_short_reply(api, fields):
    response = api.post("/posterior", json={"alpha": 1, **fields})
    api.problem(response)
    assert len(response.json()["errors"]) <= 20
    assert len(response.content) < 10_000


@pytest.mark.parametrize("body", [b"", b"alpha=1", b'{"alpha": 1,}', b'{"alpha": "\xff"}'])
def test_what_is_not_json_is_a_400(api, body):
    assert "not JSON" in api.problem(api.post("/sample/stick", content=body), 400)[1]


def test_plain_curl_and_a_bom_work(api):
    body = "\ufeff" + json.dumps({"n": 3, "alpha": 1})
    api.checked(
        "/sample/crp",
        api.post("/sample/crp", content=body, headers={"content-type": "application/x-www-form-urlencoded"}),
    )


def test_the_routers_refusals_are_problems_too(api):
    assert "/docs" in api.problem(api.post("/sample"), 404)[1]
    assert "POST" in api.problem(api.get("/sample/crp"), 405)[1]


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("text/html,application/xml;q=0.9,*/*;q=0.8", "application/json"),
        ("application/json;q=0.5, Application/X-NDJSON", "application/x-ndjson"),
        ("*/*, application/x-ndjson", "application/x-ndjson"),
        ("application/json;q=0, application/*", "application/x-ndjson"),
        ("text/csv", "application/problem+json"),
    ],
)
def test_accept_chooses_the_format(api, accept, chosen):
    response = api.post("/sample/crp", json={"n": 3, "alpha": 1}, headers={"accept": accept})
    assert (response.headers["content-type"], response.status_code) == (
        chosen,
        406 if "problem" in chosen else 200,
    )
