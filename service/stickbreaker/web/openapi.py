"""What FastAPI cannot tell from the routes: problems, headers, the optional key and how forms are sent."""

import json
from collections.abc import Iterable
from typing import Any

from stickbreaker.jobs.job import Job
from stickbreaker.jobs.tables import FileForm
from stickbreaker.web.problems import KINDS, PROBLEM_JSON
from stickbreaker.web.schemas import Problem

_REFUSALS = (
    "unreadable",
    "unauthorized",
    "not-acceptable",
    "body-too-large",
    "unsupported-encoding",
    "invalid",
    "busy",
)
_SCHEMAS = "#/components/schemas/"
_FORM = "multipart/form-data"
_KEY = "The server's API key, as `Authorization: Bearer <key>`. Needed only if the server has one."
_RETRY_AFTER = {"description": "How many seconds to wait before trying again.", "schema": {"type": "integer"}}
_SEED = {"description": "The seed that was used.", "schema": {"type": "integer", "format": "int64"}}


def complete(document: dict[str, Any], jobs: Iterable[Job[Any, Any]]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    problem = Problem.model_json_schema(ref_template=_SCHEMAS + "{model}")
    schemas.update(problem.pop("$defs"), Problem=problem)
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            _complete_field(field)
    for job in jobs:  # as they were written: FastAPI's copies have sorted keys and no nulls
        schemas[job.request.__name__].update(job.request.model_config["json_schema_extra"])
    document["components"]["securitySchemes"] = {
        "api_key": {"type": "http", "scheme": "bearer", "description": _KEY}
    }
    for path in document["paths"].values():
        if operation := path.get("post"):
            _complete_job(operation, schemas)
    _drop_unused(schemas, document)
    return document


def _complete_job(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    operation["security"] = [{}, {"api_key": []}]
    responses = operation["responses"]
    for kind in _REFUSALS:
        status, title, _ = KINDS[kind]
        content = {PROBLEM_JSON: {"schema": {"$ref": _SCHEMAS + "Problem"}}}
        responses[str(status)] = {"description": f"{title}.", "content": content}
    responses["503"]["headers"] = {"Retry-After": _RETRY_AFTER}
    operation["responses"] = dict(sorted(responses.items()))
    reply = responses["200"]["content"]["application/json"]["schema"]["$ref"].removeprefix(_SCHEMAS)
    if "seed" in schemas[reply]["properties"]:
        responses["200"]["headers"] = {"X-Seed": _SEED}
    if content := operation["requestBody"]["content"].get(_FORM):
        _complete_form(content, schemas[content["schema"]["$ref"].removeprefix(_SCHEMAS)])


def _complete_form(content: dict[str, Any], form: dict[str, Any]) -> None:
    """Say that a list is a repeated field, and that a field with no default starts blank, and so omitted.

    Swagger UI otherwise joins a list with commas, and makes up a value for every field.
    """
    form["properties"] = dict(sorted(form["properties"].items(), key=lambda item: _place_in_form(item[0])))
    for name, field in form["properties"].items():
        value = field.get("anyOf", [field])[0]
        if is_list := value.get("type") == "array":
            content.setdefault("encoding", {})[name] = {"style": "form", "explode": True}
            value["items"]["examples"] = [""]
        if "default" not in field and value.get("format") != "binary":
            field["examples"] = [[] if is_list else ""]


def _place_in_form(name: str) -> int:
    """Files come first, then columns, then the job's options, and last what is found from the file."""
    if name in ("file", "model"):
        return 0
    if name in ("column", "columns", "sample_column"):
        return 1
    return 3 if name in FileForm.names else 2


def _complete_field(field: dict[str, Any]) -> None:
    """Generators name a type after its title, so `Draws` in one reply would clash with another's.

    They look for a description on the field itself, but that of an optional type is among its alternatives.
    """
    field.pop("title", None)
    for alternative in field.get("anyOf", ()):
        if description := alternative.pop("description", None):
            field.setdefault("description", description)


def _drop_unused(schemas: dict[str, Any], document: dict[str, Any]) -> None:
    """Pydantic also lists a type that a field is only converted to."""
    text = json.dumps(document)
    for name in [name for name in schemas if f'"{_SCHEMAS}{name}"' not in text]:
        del schemas[name]
