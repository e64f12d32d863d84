"""The process: how rows are seated, whatever their values."""

import math
from typing import NamedTuple

from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS


class Process(NamedTuple):
    alpha: float
    discount: float


@lean
def opening_weight(process: Process, count: int) -> float:
    """The restaurant's weight for a new component beside `count` others."""
    if count == 0:
        return 1.0
    return process.alpha + process.discount * count if count < MAX_COMPONENTS else 0.0


@lean
def log_total_weight(process: Process, n: int) -> float:
    """That of every seat, for one of n rows."""
    return math.log(n - 1 + process.alpha) if n > 1 else 0.0


@lean
def log_seating(process: Process, size: int) -> float:
    """A component's factor in a partition's prior: (1 - discount)_(size - 1)."""
    return math.lgamma(size - process.discount) - math.lgamma(1 - process.discount)
