"""The OpenAPI document is current, its examples work, and generated requests never break it."""

import json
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


def examples_of(operation):
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    return DOCUMENT["components"]["schemas"][schema["$ref"].split("/")[-1]]["examples"]


def test_the_committed_document_is_current(api):
    assert api.get("/openapi.json").json() == DOCUMENT, "run `make generated`"


def test_names_read_well():
    assert POSTS["/sample/stick"]["operationId"] == "sample_stick"
    assert all(name.isalpha() and name[0].isupper() for name in DOCUMENT["components"]["schemas"])


@pytest.mark.parametrize("path", [path for path in POSTS if not path.endswith("/csv")])
def test_every_example_works(api, path):
    replies = [api.job(path, **example) for example in examples_of(POSTS[path])]
    assert replies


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
