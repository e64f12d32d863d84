"""The stub from which editors and type checkers learn the functions. Running this module prints it."""

import textwrap
from inspect import Parameter
from typing import Any

from stickbreaker.jobs import JOBS, load
from stickbreaker.jobs.job import Job
from stickbreaker.library.arguments import array_field
from stickbreaker.library.signatures import docstring_of, keywords_of, positional

_STUB = '''\
# Written by `make generated`.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, overload

from numpy.typing import ArrayLike

from stickbreaker.core.errors import InputError as InputError
from stickbreaker.core.errors import StickbreakerWarning as StickbreakerWarning
from stickbreaker.schemas.mixture import MixtureModel
{imports}

__version__: str

class _Frame(Protocol):
    @property
    def columns(self) -> Any: ...
    def __arrow_c_stream__(self, *arguments: Any, **keywords: Any) -> Any: ...

Table = _Frame | str | PathLike[str]

def load_model(path: str | PathLike[str]) -> MixtureModel:
    """Read a mixture's model: one that `model.save` wrote, or a whole fit reply from any door."""
'''


def _definition(
    job: Job[Any, Any], first: list[Parameter], keywords: dict[str, tuple[Parameter, str]], reply: type
) -> str:
    listed = [*map(str, first), *["/"] * len(first), "*", *(str(keyword) for keyword, _ in keywords.values())]
    parameters = "".join(f"    {each},\n" for each in listed)
    docstring = textwrap.indent('r"""' + docstring_of(job) + '\n"""', "    ")
    return f"def {job.name}(\n{parameters}) -> {reply.__name__}:\n{docstring}\n"


def stub() -> str:
    definitions, replies = [], list[type]()
    for job in map(load, JOBS):
        first, array = [], array_field(job) if job.table else None
        if job.table:
            table, reply = [positional("table", "Table")], job.table.reply
            definitions.append("@overload\n" + _definition(job, table, keywords_of(job.table.form), reply))
            first = [positional("array", "ArrayLike | Sequence[Any] | None", None)] if array else []
            replies.append(reply)
        definitions.append(
            "@overload\n" * bool(job.table)
            + _definition(job, first, keywords_of(job.request, array), job.reply)
        )
        replies.append(job.reply)
    imports = sorted(f"from {reply.__module__} import {reply.__name__}" for reply in replies)
    return "\n".join([_STUB.format(imports="\n".join(imports)), *definitions])


if __name__ == "__main__":
    print(stub(), end="")
