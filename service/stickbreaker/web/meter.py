"""Holding a request to the limits as it runs, in case its estimate was wrong.

Work is counted and never timed, and is added up in whole numbers, so threads and other traffic have no say
in whether a request passes.
"""

import threading
from collections.abc import Callable

from stickbreaker.core.errors import OverLimitError
from stickbreaker.core.work import Meter, Operation
from stickbreaker.costs.cost import PRICES, Cost
from stickbreaker.costs.draws import NUMBER_BYTES
from stickbreaker.costs.reading import memory_for_table
from stickbreaker.limits import Limits


class LimitMeter(Meter):
    def __init__(self, limits: Limits, hold_at_least: Callable[[float], None]) -> None:
        self._limits = limits
        self._hold_at_least = hold_at_least
        self._nanoseconds = 0
        self._lock = threading.Lock()

    def count(self, operation: Operation, times: float) -> None:
        with self._lock:
            self._nanoseconds += int(1e9 * PRICES[operation] * times)
        self.foresee(operation, 0)

    def foresee(self, operation: Operation, times: float) -> None:
        if self._nanoseconds + 1e9 * PRICES[operation] * times > 1e9 * self._limits.max_request_seconds:
            raise passed("max_request_seconds", self._limits, "Send less data, or ask for less.")

    def require_room(self, atoms: int, numbers: float) -> None:
        advice = "The sticks are breaking too slowly. Lower alpha, or raise the tolerance."
        if atoms > self._limits.max_draw_size:
            raise passed("max_draw_size", self._limits, advice)
        if NUMBER_BYTES * numbers > self._limits.max_request_memory_bytes:
            raise passed("max_request_memory_bytes", self._limits, advice)

    def require_table(self, n_bytes: float, n_cells: float, n_rows: float) -> None:
        memory = memory_for_table(n_bytes, n_cells, n_rows)
        Cost(memory=memory).check(self._limits)
        self._hold_at_least(memory)


def passed(name: str, limits: Limits, advice: str) -> OverLimitError:
    """It says nothing of how far the work had come, which threads can change."""
    return OverLimitError("", f"The work passed `{name}`, which is {getattr(limits, name):,.12g}. {advice}")
