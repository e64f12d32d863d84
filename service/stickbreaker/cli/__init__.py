"""The `stickbreaker` command: a subcommand for each job, and the server."""

import os
import signal
import sys

from stickbreaker import __version__
from stickbreaker.cli.parser import Parser, fail
from stickbreaker.core.errors import InputError
from stickbreaker.jobs import JOBS, load

COMMANDS = {name.replace("_", "-"): name for name in JOBS}


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    try:
        _dispatch(command, arguments)
    except InputError as error:
        fail(" ".join(f"{each.field}: {each.advice}".removeprefix(": ") for each in error.errors))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except MemoryError:
        fail("There is not enough memory for this. Ask for less.")


def _dispatch(command: str, arguments: list[str]) -> None:
    """Each command imports only what it needs."""
    if command == "serve":
        # Before anything slow is imported, since process 1 ignores a signal that it has no handler for. An
        # exception would not do: the compiler's callbacks swallow them. The server takes over once it is up.
        signal.signal(signal.SIGTERM, lambda number, frame: os._exit(0))
    if command in COMMANDS:
        from stickbreaker.cli.job import run

        run(load(COMMANDS[command]), arguments)
    elif command in ("serve", "openapi"):
        from stickbreaker.cli import service

        (service.serve if command == "serve" else service.print_openapi)(arguments)
    elif command == "--version":
        print(__version__)
    elif command in ("-h", "--help"):
        _print_help()
    else:
        fail(
            f"There is no command {command!r}. The commands are {', '.join([*COMMANDS, 'serve', 'openapi'])}."
        )


def _print_help() -> None:
    from stickbreaker.jobs.job import described

    parser = Parser(description="The Dirichlet process. Each command has its own --help.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command, name in COMMANDS.items():
        commands.add_parser(command, help=described(load(name).run)[0])
    commands.add_parser("serve", help="Serve the REST API and the playground.")
    commands.add_parser("openapi", help="Print the OpenAPI document.")
    parser.print_help()
