"""The Python door: a function for each job, with no server and no size limits."""

import warnings
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stickbreaker.core.cpus import available_cpus
from stickbreaker.core.errors import InputError, StickbreakerWarning
from stickbreaker.core.work import Work
from stickbreaker.jobs import load
from stickbreaker.jobs.job import Job
from stickbreaker.library.arguments import call_of
from stickbreaker.library.signatures import docstring_of, signature_of
from stickbreaker.limits import NO_LIMITS
from stickbreaker.schemas.results import Reply, TableReply

if TYPE_CHECKING:
    from stickbreaker.schemas.mixture import MixtureModel


def function_of(name: str) -> Callable[..., Reply]:
    job, threads = load(name), available_cpus()

    def function(*data: Any, **fields: Any) -> Reply:
        try:
            reply = Work(threads).run(_answer, job, data, fields)
        except InputError as error:
            raise error.with_traceback(None) from None  # the fault is in the call, so show no more than that
        for warning in getattr(reply, "warnings", ()):
            warnings.warn(StickbreakerWarning(warning.message, warning.code), stacklevel=2)
        return reply

    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "stickbreaker", docstring_of(job)
    function.__signature__ = signature_of(job)  # type: ignore[attr-defined]
    return function


def _answer(job: Job[Any, Any], data: tuple[Any, ...], fields: dict[str, Any]) -> Reply:
    if len(data) > bool(job.table):
        takes = "only its data" if job.table else "nothing"
        raise TypeError(f"{job.name}() takes {takes} by position. Give the rest as keywords.")
    call = call_of(job, data[0] if data else None, fields)
    if draws := call.request.sampled:
        draws.keep()
    reply = call.answer()
    if isinstance(reply, TableReply):
        reply.keep()
    return reply.tabled_by(partial(job.per_row, call.request)) if job.per_row else reply


def load_model(path: str | PathLike[str]) -> "MixtureModel":
    """Read a mixture's model: one that `model.save` wrote, or a whole fit reply from any door."""
    from stickbreaker.schemas.mixture import MixtureModel

    return MixtureModel.read(Path(path).read_bytes(), NO_LIMITS)
