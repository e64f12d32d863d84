"""Each function's signature and docstring, from its job's schemas."""

import textwrap
from inspect import Parameter, Signature
from typing import Any

from pydantic import BaseModel

from stickbreaker.jobs.job import Job, described
from stickbreaker.library.arguments import array_field

_SCALARS = {
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "string": "str",
    "object": "Mapping[str, Any]",
}


class _Written(str):
    """An annotation that prints as it is written."""

    __repr__ = str.__str__


def _type_of(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    if "$ref" in schema:
        name: str = schema["$ref"].rpartition("/")[2]
        return "MixtureModel | " * (name == "MixtureModel") + _type_of(definitions[name], definitions)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(_type_of(option, definitions) for option in options))
    if "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    if schema.get("format") == "binary":  # the one file that is not a table
        return "MixtureModel | Mapping[str, Any]"
    if schema["type"] == "array":
        item = _type_of(schema["items"], definitions)
        if "None" in item:
            return "ArrayLike | Sequence[Any]"
        return "ArrayLike" if item in ("float", "int", "ArrayLike") else f"Sequence[{item}]"
    return "None" if schema["type"] == "null" else _SCALARS[schema["type"]]


def keywords_of(model: type[BaseModel], optional: str | None = None) -> dict[str, tuple[Parameter, str]]:
    """Each field as a keyword, with its description. The required ones come first."""
    schema, found = model.model_json_schema(), {}
    for name, field in schema["properties"].items():
        if name != "file":
            is_required = name in schema.get("required", ()) and name != optional
            default = Parameter.empty if is_required else field.get("default")
            options = dict.fromkeys(
                _type_of(field, schema.get("$defs", {})).split(" | ") + ["None"] * (default is None)
            )
            annotation = _Written(" | ".join(options))
            description = field.get("description") or field.get("anyOf", [{}])[0].get("description", "")
            found[name] = (
                Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation),
                description,
            )
    return dict(sorted(found.items(), key=lambda item: item[1][0].default is not Parameter.empty))


def _all_keywords(job: Job[Any, Any]) -> dict[str, tuple[Parameter, str]]:
    own = keywords_of(job.request, array_field(job) if job.table else None)
    if not job.table:
        return own
    with_table = keywords_of(job.table.form)
    for name in own.keys() - with_table.keys():  # a table stands in for these
        if own[name][0].default is Parameter.empty:
            own[name] = own[name][0].replace(default=None), own[name][1]
    return own | {name: keyword for name, keyword in with_table.items() if name not in own}


def positional(name: str, annotation: str, default: Any = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.POSITIONAL_ONLY, default=default, annotation=_Written(annotation))


def signature_of(job: Job[Any, Any]) -> Signature:
    first = [positional("table", "Table | ArrayLike | Sequence[Any] | None", None)] if job.table else []
    return Signature(
        [*first, *(keyword for keyword, _ in _all_keywords(job).values())], return_annotation=job.reply
    )


def docstring_of(job: Job[Any, Any]) -> str:
    lines = [f"{name}: {text}" for name, (_, text) in _all_keywords(job).items() if text]
    if job.table:
        array = f" An array stands for `{name}`." if (name := array_field(job)) else ""
        array += " A list of dicts stands for `rows`." * ("rows" in job.request.names)
        lines.insert(0, f"table: A data frame, or a file's path.{array}")
    listed = "\n".join(
        textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="        ") for line in lines
    )
    return "\n\n".join(filter(None, [*described(job.run), f"Args:\n{listed}"]))
