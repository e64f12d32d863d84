"""The `stickbreaker` command."""

import argparse
import json
import os
import signal
import sys

from stickbreaker import __version__

SECRET = {"api_key"}  # only from the environment, since other users can read a command line


def _parser() -> argparse.ArgumentParser:
    from stickbreaker.web.settings import Settings

    parser = argparse.ArgumentParser(prog="stickbreaker", description="The Dirichlet process as a service.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("openapi", help="print the OpenAPI document")
    serve = commands.add_parser(
        "serve",
        help="serve the API",
        epilog="Each option is also an environment variable, such as STICKBREAKER_PORT. "
        "With STICKBREAKER_API_KEY set, jobs need that bearer token.",
    )
    for name, field in sorted(Settings.model_fields.items(), key=lambda item: item[0].startswith("max_")):
        if name not in SECRET:
            default = f" Default: {field.default}." if field.default and name != "threads" else ""
            serve.add_argument(
                f"--{name.replace('_', '-')}", metavar="X", help=f"{field.description}{default}"
            )
    return parser


def main() -> None:
    # Before anything slow is imported, since process 1 ignores a signal that it has no handler for. An
    # exception would not do: the compiler's callbacks swallow them. The server takes over once it is up.
    signal.signal(signal.SIGTERM, lambda number, frame: os._exit(0 if "serve" in sys.argv else 128 + number))
    from pydantic import ValidationError

    from stickbreaker.web.settings import Settings

    parser = _parser()
    options = vars(parser.parse_args())
    if options.pop("command") == "openapi":
        from stickbreaker.web.app import create_app

        print(json.dumps(create_app(Settings.model_construct()).openapi(), indent=1))
        return
    # Worker processes read their settings from the environment.
    os.environ.update({f"STICKBREAKER_{name.upper()}": value for name, value in options.items() if value})
    try:
        settings = Settings()
    except ValidationError as error:
        parser.error("; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()))
    from stickbreaker.web.server import serve

    serve(settings)
