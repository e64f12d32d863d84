"""The handle through which a long computation uses threads, reports progress and is stopped."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_pooled = threading.local()  # a map within a map stays on its thread


class StoppedError(Exception):
    """Nobody is waiting for the answer any more."""


@dataclass
class Work:
    """Results never depend on anything here. `Work()` is one thread that nobody watches."""

    threads: int = 1
    report: Callable[[int, int], None] = field(default=lambda done, total: None)
    stopped: bool = False

    def check(self) -> None:
        """Raise if the work was stopped. Long loops call this several times a second."""
        if self.stopped:
            raise StoppedError

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, worth_threads: bool = True
    ) -> list[Result]:
        """Apply `function` to each item, in order, on up to `threads` threads, checking before each."""

        def checked(item: Item) -> Result:
            self.check()
            return function(item)

        items = list(items)
        if self.threads == 1 or len(items) < 2 or not worth_threads or getattr(_pooled, "is_so", False):
            return [checked(item) for item in items]
        with ThreadPoolExecutor(self.threads, initializer=setattr, initargs=(_pooled, "is_so", True)) as pool:
            return list(pool.map(checked, items))
