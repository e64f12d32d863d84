"""Who computes where, and how much is let in.

Work is sorted by its estimated time. The very smallest runs on the event loop, where a thread would cost
more than the work. The rest goes to the first lane that is long enough for it. Each lane has threads of
its own, so a small job never waits behind a large one. A request holds a thread only while it computes.
Only memory is asked for from other threads than the event loop's, so only that has a lock.
"""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from starlette.types import Receive

from stickbreaker.core.work import Meter, Work
from stickbreaker.limits import MIB, Limits
from stickbreaker.web.meter import LimitMeter
from stickbreaker.web.metrics import Metrics
from stickbreaker.web.problems import ProblemError

Result = TypeVar("Result")

INLINE_SECONDS = 0.001
SMALL_MEMORY = 16 * MIB  # requests that need no more may use a reserve, which large ones cannot take
RESERVE = 1 / 8
MEMORY_STEP = 2**16  # less than this is no more than a connection itself takes


def _busy(reason: str) -> ProblemError:
    return ProblemError("busy", f"{reason} Try again shortly.", headers={"Retry-After": "1"})


class Lane:
    def __init__(self, name: str, seconds: float, threads: int, queue: int, metrics: Metrics) -> None:
        self.name = name
        self.seconds = seconds
        self.places = threads + queue
        self.taken = 0  # by requests that are computing here, or waiting to
        self.pool = ThreadPoolExecutor(threads, name)
        self._gauge = metrics.places.labels(name)

    def take(self, places: int) -> None:
        self.taken += places
        self._gauge.set(self.taken)


class Scheduler:
    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self.limits = limits
        self.metrics = metrics
        self.memory = 0
        self.memory_lock = threading.Lock()
        self.job_lanes = [
            Lane("small", 0.05, limits.threads, 16 * limits.max_queue, metrics),
            Lane("medium", 2.0, limits.threads, 16 * limits.max_queue, metrics),
            Lane("large", math.inf, limits.threads, limits.max_queue, metrics),
        ]
        # Parsing holds the GIL, so a second thread would only keep the event loop waiting twice as long.
        self.body_lanes = [self.job_lanes[0], Lane("bodies", math.inf, 1, 2 * limits.max_queue, metrics)]


class Ticket:
    """One request's share of the server: its memory, its lane and its unfinished tasks."""

    def __init__(self, scheduler: Scheduler, receive: Receive) -> None:
        meter = LimitMeter(scheduler.limits, lambda memory: self.hold(max(memory, self.memory)))
        self.work = Work(scheduler.limits.threads, meter)
        self._scheduler = scheduler
        self._receive = receive
        self.memory = 0
        self._lane: Lane | None = None
        self._tasks: dict[asyncio.Future[Any], Future[Any]] = {}
        self._watcher: asyncio.Task[None] | None = None

    def require_room(self, memory: float) -> None:
        """Refuse if this request could not hold `memory` now. One that is alone always can."""
        others = self._scheduler.memory - self.memory
        cap = self._scheduler.limits.max_total_memory_bytes * (1 + RESERVE * (memory <= SMALL_MEMORY))
        if memory > self.memory and others + memory > cap and others > min(SMALL_MEMORY, cap / 64):
            raise _busy("Other requests hold all the memory.")

    def hold(self, memory: float) -> None:
        """Hold this much memory in all."""
        memory = int(memory) // MEMORY_STEP * MEMORY_STEP
        if memory != self.memory:
            with self._scheduler.memory_lock:
                self.require_room(memory)
                self._scheduler.memory += memory - self.memory
                self.memory = memory
                self._scheduler.metrics.memory.set(self._scheduler.memory)

    def enter(self, lanes: list[Lane], seconds: float) -> None:
        """Choose where the next tasks run, or refuse if the queue there is full."""
        self._lane = None
        if seconds > INLINE_SECONDS:
            self._lane = next(lane for lane in lanes if seconds <= lane.seconds)
            if self._lane.taken >= self._lane.places:
                raise _busy(f"The queue of {self._lane.name} jobs is full.")
            self._watcher = self._watcher or asyncio.create_task(self._stop_on_disconnect())

    def submit(self, function: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        """Start a task. Its result must be fetched with `result`."""
        self.work.check()
        if self._lane is None:
            done: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
            done.set_result(self.work.run(function, *arguments))
            return done
        task = self._lane.pool.submit(self.work.run, function, *arguments)
        self._tasks[future := asyncio.wrap_future(task)] = task
        return future

    async def wait(self, future: asyncio.Future[Any], timeout: float | None = None) -> None:
        """Only a request that waits for its task takes a place in the lane; one that is sending does not."""
        if self._lane and not future.done():
            self._lane.take(1)
            try:
                await asyncio.wait([future], timeout=timeout)
            finally:
                self._lane.take(-1)
        self.work.check()

    async def result(self, future: asyncio.Future[Result]) -> Result:
        await self.wait(future)
        self._tasks.pop(future, None)
        return future.result()

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._lane is None:
            return self.work.run(function, *arguments)
        return await self.result(self.submit(function, *arguments))

    async def _stop_on_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._stop()

    def _stop(self) -> None:
        self.work.stopped = True
        for task in self._tasks.values():
            task.cancel()  # only one that has not started; the others notice `work.stopped`

    async def close(self) -> None:
        """Stop what is left, and give the memory back once no thread is using it."""
        try:
            if self._watcher:
                self._watcher.cancel()
                self._stop()
                await asyncio.gather(*self._tasks, return_exceptions=True)
        finally:
            self._tasks.clear()
            self.hold(0)
            self.work.meter = (
                Meter()
            )  # the old one refers to this ticket, and a cycle waits for the collector
