"""The command, in this process or on a terminal of its own."""

import io
import json
import os
import pty
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from unittest import mock

from stickbreaker.cli import main


@dataclass
class Ran:
    status: int
    output: bytes
    errors: str

    def json(self):
        assert (self.status, self.errors) == (0, "")
        return json.loads(self.output)


def command(*words, given=b""):
    output, errors, status = io.TextIOWrapper(io.BytesIO()), io.StringIO(), 0
    with (
        mock.patch.multiple(
            sys, argv=["stickbreaker", *map(str, words)], stdin=io.TextIOWrapper(io.BytesIO(given))
        ),
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    output.flush()
    return Ran(status, output.buffer.getvalue(), errors.getvalue())


def on_a_terminal(*words, until=None, then=None, **variables):
    """What the terminal was sent, and the exit status. `then` gets the process once `until` has been seen."""
    ours, theirs = pty.openpty()
    environment = {**os.environ, "COLUMNS": "100", "TERM": "xterm", "LANG": "C.UTF-8", **variables}
    with subprocess.Popen(
        list(map(str, words)), stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        seen = b""
        with suppress(OSError):  # the other end has closed
            while chunk := os.read(ours, 4096):
                seen += chunk
                if until and until.encode() in seen:
                    until = then(process) and None
    os.close(ours)
    return seen.decode(), process.returncode
