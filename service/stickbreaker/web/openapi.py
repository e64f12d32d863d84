"""What FastAPI cannot tell from the routes: problems, the seed header and the optional key."""

from typing import Any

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


def complete(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    problem = Problem.model_json_schema(ref_template=_SCHEMAS + "{model}")
    schemas.update(problem.pop("$defs"), Problem=problem)
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    document["components"]["securitySchemes"] = {
        "api_key": {"type": "http", "scheme": "bearer", "description": "Only if the server has a key."}
    }
    for path in document["paths"].values():
        if operation := path.get("post"):
            _complete_job(operation, schemas)
    for schema in schemas.values():
        _drop_titles(schema.get("properties", {}))
    return document


def _complete_job(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    operation["security"] = [{}, {"api_key": []}]
    responses = operation["responses"]
    for kind in _REFUSALS:
        status, title, _ = KINDS[kind]
        content = {PROBLEM_JSON: {"schema": {"$ref": _SCHEMAS + "Problem"}}}
        responses[str(status)] = {"description": f"{title}.", "content": content}
    responses["503"]["headers"] = {"Retry-After": {"description": "Seconds.", "schema": {"type": "integer"}}}
    operation["responses"] = dict(sorted(responses.items()))
    reply = responses["200"]["content"]["application/json"]["schema"]["$ref"].removeprefix(_SCHEMAS)
    if "seed" in schemas[reply]["properties"]:
        seed = {"description": "The seed that was used.", "schema": {"type": "integer", "format": "int64"}}
        responses["200"]["headers"] = {"X-Seed": seed}


def _drop_titles(properties: dict[str, Any]) -> None:
    """Generators name a type after its title, so `Draws` in one reply would clash with another's."""
    for schema in properties.values():
        schema.pop("title", None)
