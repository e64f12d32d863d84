"""Every estimate of time and memory. Only the server asks for them, and no answer depends on one.

A job's own cost is the function of its name, in the module of the same name as the job's.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from stickbreaker.costs.cost import Cost
from stickbreaker.costs.draws import cost_of_draws
from stickbreaker.costs.rows import cost_of_rows
from stickbreaker.formats.replies import ARROW, PICTURES
from stickbreaker.jobs import JOBS
from stickbreaker.jobs.job import Call
from stickbreaker.limits import MIB
from stickbreaker.plots import canvas

PICTURE_SECONDS, PICTURE_MEMORY = 0.2, 12 * MIB  # to draw a figure, whatever it shows


@cache
def _cost_function(name: str) -> Callable[..., Cost]:
    function: Callable[..., Cost] = getattr(import_module(f"{__name__}.{JOBS[name]}"), name)
    return function


def estimate(call: Call, media_type: str, threads: int) -> Cost:
    """What answering in this format will take, once the request has been read."""
    is_picture = media_type in PICTURES
    cost = _cost_function(call.job.name)(call.request, is_picture) if call.job.name in JOBS else Cost()
    if draws := call.request.sampled:
        shown = canvas.few(draws) if is_picture else draws
        cost += cost_of_draws(shown, is_binary=media_type == ARROW, threads=threads)
    if (rows := call.request.streamed) is not None:
        cost += cost_of_rows(rows, media_type, threads)
    if is_picture:  # it sorts and tallies what a reply would only have streamed
        cost += Cost(memory=PICTURE_MEMORY + 1.35 * cost.reply_bytes)
    return cost
