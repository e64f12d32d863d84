"""How a long computation uses threads, counts what it does, reports progress and is stopped.

Whoever starts a computation runs it under a `Work`, and the functions here act on the one in force, as
`np.errstate` does. So no loop, however deep, can leave its request's limits. Results never depend on it.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Operation(IntEnum):
    """What is counted."""

    ARITHMETIC = auto()  # a few multiplications in a dense kernel
    TABLE_CELL = auto()  # one update of one probability in a recursion
    LABEL = auto()  # one customer, seated and written out
    VARIATE = auto()  # one random number, drawn and summed
    NUMBER = auto()  # one random number, drawn and written out
    LOG_BETA = auto()  # one value of the log Beta function
    CDF = auto()  # one value of a special function, at ordinary parameters
    QUANTILE = auto()  # one inversion of the Beta CDF


class Meter:
    """Is told of work as it is done, and may refuse it by raising. This one allows everything."""

    def count(self, operation: Operation, times: float) -> None:
        """Is called from several threads at once."""

    def foresee(self, operation: Operation, times: float) -> None:
        """So many operations are sure to follow, and will be counted as they are done."""

    def require_room(self, atoms: int, numbers: float) -> None:
        """A draw of random length has reached `atoms`, and its block this many numbers."""

    def require_table(self, n_bytes: float, n_cells: float, n_rows: float) -> None:
        """A file is about to become, or has so far become, a table of this size."""


class StoppedError(Exception):
    """Nobody is waiting for the answer any more."""


@dataclass
class Work:
    """`Work()` is one thread that nobody watches."""

    threads: int = 1
    meter: Meter = field(default_factory=Meter)
    report: Callable[[int, int], None] = field(default=lambda done, total: None)
    stopped: bool = False

    def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call `function` with this work in force."""
        token = _current.set(self)
        try:
            return function(*arguments)
        finally:
            _current.reset(token)

    def check(self) -> None:
        if self.stopped:
            raise StoppedError


_UNWATCHED = Work()
_current = ContextVar("work", default=_UNWATCHED)
_pooled = threading.local()  # a map within a map stays on its thread


def check() -> None:
    """Raise if the work was stopped. Long loops call this, or `count`, several times a second."""
    _current.get().check()


def count(operation: Operation, times: float) -> None:
    """Count some operations, and raise if the work was stopped or has passed its limit."""
    work = _current.get()
    work.check()
    work.meter.count(operation, times)


def foresee(operation: Operation, times: float) -> None:
    """Raise now if these operations would pass the limit later."""
    _current.get().meter.foresee(operation, times)


def require_room(atoms: int, numbers: float) -> None:
    _current.get().meter.require_room(atoms, numbers)


def require_table(n_bytes: float, n_cells: float, n_rows: float) -> None:
    _current.get().meter.require_table(n_bytes, n_cells, n_rows)


def watch(report: Callable[[int, int], None]) -> None:
    """Have the work in force report its progress to this function."""
    _current.get().report = report


def report(done: int, total: int) -> None:
    _current.get().report(done, total)


def pieces(n_items: int, operation: Operation, each: float, length: int = 2**15) -> Iterator[slice]:
    """Cut items that take `each` operations into runs of about `length` operations, counting each first."""
    step = max(1, int(length / each) if each else n_items)
    for start in range(0, n_items, step):
        count(operation, each * min(step, n_items - start))
        yield slice(start, start + step)


def map(
    function: Callable[[Item], Result], items: Iterable[Item], *, worth_threads: bool = True
) -> list[Result]:
    """Apply `function` to each item, in order, on the work's threads, checking before each."""
    work, items = _current.get(), list(items)
    results: list[Any] = [None] * len(items)
    waiting = deque(range(len(items)))

    def take_turns() -> None:
        """One task for each thread, and not for each item, of which there may be a million."""
        try:
            while (index := _next_of(waiting)) is not None:
                work.check()
                results[index] = function(items[index])
        finally:
            waiting.clear()  # after a failure, the other threads start nothing new

    threads = min(work.threads, len(items))
    if threads < 2 or not worth_threads or getattr(_pooled, "is_so", False):
        take_turns()
    else:
        with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_pooled, "is_so", True)) as pool:
            try:
                for task in [pool.submit(copy_context().run, take_turns) for _ in range(threads)]:
                    task.result()
            except KeyboardInterrupt:
                work.stopped = True  # or leaving the pool would wait for the items under way
                raise
    return results


def _next_of(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
