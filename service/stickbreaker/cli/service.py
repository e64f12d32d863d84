"""The commands that are about the REST service."""

import json
import os

from pydantic import ValidationError

from stickbreaker.cli.parser import Parser
from stickbreaker.web.settings import Settings

SECRET = {"api_key"}  # only from the environment, since other users can read a command line


def serve(arguments: list[str]) -> None:
    parser = Parser(
        "serve",
        description="Serve the REST API and the playground.",
        epilog="Each option is also an environment variable, such as STICKBREAKER_PORT. "
        "With STICKBREAKER_API_KEY set, jobs need that bearer token.",
    )
    for name, field in sorted(Settings.model_fields.items(), key=lambda item: item[0].startswith("max_")):
        if name not in SECRET:
            default = f" Default: {field.default}." if field.default and name != "threads" else ""
            parser.add_argument(
                f"--{name.replace('_', '-')}", metavar="X", help=f"{field.description}{default}"
            )
    options = vars(parser.parse_args(arguments))
    # Worker processes read their settings from the environment.
    os.environ.update({f"STICKBREAKER_{name.upper()}": value for name, value in options.items() if value})
    try:
        settings = Settings()
    except ValidationError as error:
        parser.error("; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()))
    from stickbreaker.web import server

    server.serve(settings)


def print_openapi(arguments: list[str]) -> None:
    Parser("openapi", description="Print the OpenAPI document.").parse_args(arguments)
    from stickbreaker.web.app import create_app

    print(json.dumps(create_app(Settings.model_construct()).openapi(), indent=1))
