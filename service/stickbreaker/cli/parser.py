"""What the commands share: one message for bad input, and text that is safe on a terminal."""

import argparse
import re
import sys
from functools import partial
from typing import Any, NoReturn


def printable(text: str) -> str:
    """With escapes in place of anything that a terminal might obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def fail(message: str) -> NoReturn:
    print(f"stickbreaker: {printable(message)}", file=sys.stderr)
    sys.exit(2)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str = "", **options: Any) -> None:
        options.setdefault("prog", f"stickbreaker {command}".strip())
        super().__init__(formatter_class=partial(argparse.HelpFormatter, max_help_position=30), **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # its own takes -1e-3 for a flag

    def error(self, message: str) -> NoReturn:
        fail(f"{message}. See `{self.prog} --help`.")
