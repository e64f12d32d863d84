"""The OpenAPI document is current, its examples work, and generated requests never break it."""

import json
import re
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from stickbreaker.web.app import create_app
from stickbreaker.web.settings import Settings

DOCUMENT = json.loads((Path(__file__).parents[2] / "openapi/openapi.json").read_text())
POSTS = {path: item["post"] for path, item in DOCUMENT["paths"].items() if "post" in item}

SCHEMAS = DOCUMENT["components"]["schemas"]


def examples_of(operation):
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    return SCHEMAS[schema["$ref"].split("/")[-1]]["examples"]


def parts_to_describe(node, place=""):
    """Every field, header, parameter, reply and key, at any depth, with its place in the document."""
    if not isinstance(node, dict | list):
        return
    for key, part in node.items() if isinstance(node, dict) else enumerate(node):
        if place.endswith(("/properties", "/headers", "/parameters", "/responses", "/securitySchemes")):
            yield f"{place}/{key}", part
        if key != "examples":
            yield from parts_to_describe(part, f"{place}/{key}")


def undescribed(document):
    """A description is the part's own, and a sentence: that of the type it refers to will not do."""
    sentence = re.compile(r"[A-Z`]\S*( \S+)+\.")
    parts = parts_to_describe(document)
    return [place for place, part in parts if not sentence.fullmatch(part.get("description", ""))]


def test_the_committed_document_is_current(api):
    assert api.get("/openapi.json").json() == DOCUMENT, "run `make generated`"


def test_names_read_well():
    assert POSTS["/sample/stick"]["operationId"] == "sample_stick"
    assert all(name.isalpha() and name[0].isupper() for name in DOCUMENT["components"]["schemas"])


@pytest.mark.parametrize("path", [path for path in POSTS if not path.endswith("/csv")])
def test_every_example_works(api, path):
    replies = [api.job(path, **example) for example in examples_of(POSTS[path])]
    assert replies


def test_every_field_says_what_it_means():
    assert undescribed(DOCUMENT) == []


@pytest.mark.parametrize(
    "place",
    [
        "/components/schemas/Summary/properties/median",
        "/components/schemas/MixtureFitReply/properties/diagnostics",  # otherwise only a $ref
        "/components/schemas/MixtureFitForm/properties/chains",
        "/components/schemas/Problem/properties/type",
        "/paths//sample/crp/post/responses/503/headers/Retry-After",
    ],
)
def test_a_lost_description_is_noticed(place):
    document = json.loads(json.dumps(DOCUMENT))
    del dict(parts_to_describe(document))[place]["description"]
    assert undescribed(document) == [place]


@pytest.mark.parametrize("path", [path for path in POSTS if re.fullmatch(r"/mixture/\w+", path)])
def test_the_mixture_is_shown_on_a_table_with_names(api, path):
    example = examples_of(POSTS[path])[0]
    reply = api.job(path, **example)
    assert {tuple(row) for row in example.get("rows") or reply["rows"]} == {("plan", "visits", "spend")}
    assert reply.get("warnings", []) == []


def test_the_example_model_tells_the_example_rows_apart(api):
    fitted, scored = (examples_of(POSTS[f"/mixture/{job}"])[0] for job in ("fit", "predict"))
    labels = api.job("/mixture/predict", model=scored["model"], rows=fitted["rows"])["labels"]
    assert labels == api.job("/mixture/fit", **fitted)["labels"]
    assert [tail < 0.05 for tail in api.job("/mixture/predict", **scored)["tail_probability"]] == [0, 0, 1]


def test_a_file_that_was_not_chosen_is_omitted_but_an_empty_one_is_not(api):
    table = {"file": "x\n1.5\n2.5\nNA\n3.5\n"}
    assert api.post("/mixture/impute/csv", files=table, data={"model": ""}).status_code == 200
    assert (
        api.problem(api.post("/mixture/impute/csv", files=table | {"model": ("m.json", "")}))[0] == "#/model"
    )
    refusal = api.problem(api.post("/mixture/predict/csv", files=table, data={"model": ""}))
    assert refusal == ("#/model", "This field is required.")


# Low limits keep every generated job short.
schema = schemathesis.openapi.from_asgi(
    "/openapi.json", create_app(Settings(max_request_seconds=0.5, max_reply_bytes=10**6))
)
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@schema.parametrize()
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
def test_generated_requests_get_documented_replies(case):
    case.call_and_validate(checks=CHECKS)
