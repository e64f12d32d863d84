"""Running one job from the shell."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from stickbreaker.cli import flags, outputs
from stickbreaker.cli.parser import printable
from stickbreaker.cli.progress import progress_bar
from stickbreaker.core.cpus import available_cpus
from stickbreaker.core.work import Work
from stickbreaker.formats import json_out
from stickbreaker.formats.replies import JSON, PICTURES
from stickbreaker.jobs.job import Job


def run(job: Job[Any, Any], arguments: list[str]) -> None:
    Work(available_cpus()).run(_run, job, flags.parser_of(job).parse_intermixed_args(arguments))


def _run(job: Job[Any, Any], given: Namespace) -> None:
    paths, saved = [Path(each) for each in given.output], getattr(given, "save_model", None)
    inputs = [Path(each) for name in ("file", "request", "model") if (each := getattr(given, name, None))]
    outputs.check(
        job, paths, saved and Path(saved), [each for each in inputs if not str(each).startswith("{")]
    )
    call, out, is_terminal = flags.call_of(job, given), sys.stdout.buffer, sys.stdout.isatty()
    with progress_bar():
        reply = call.answer()
        for path in paths:
            outputs.write(call, reply, path)
        if saved:
            reply.fields()["model"].save(saved)
        if not is_terminal:  # draws and simulated rows that went to a file are not repeated
            has_draws = all(outputs.FORMATS[path.suffix.lower()] in PICTURES for path in paths)
            rest = reply.fields() if call.request.streamed is None else {"seed": reply.fields()["seed"]}
            out.writelines(outputs.pieces(call, JSON, reply) if has_draws else json_out.pieces(rest))
            out.write(b"\n")
            out.flush()
    if is_terminal:
        from stickbreaker.cli import summary

        summary.show(reply)
    if sys.stderr.isatty():
        for warning in getattr(reply, "warnings", ()):
            print(f"Warning ({warning.code}): {printable(warning.message)}", file=sys.stderr)
