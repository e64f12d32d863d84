"""A progress bar on a terminal's standard error, for work that turns out to be long."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stickbreaker.core import work

PATIENCE_SECONDS = 1.0  # shorter work shows nothing
REFRESH_SECONDS = 0.1


@contextmanager
def progress_bar() -> Iterator[None]:
    """It fills as the work reports, and pulses for work that cannot tell how far it is."""
    if not sys.stderr.isatty():
        yield
        return
    latest: tuple[int, int | None] = (0, None)
    has_ended = threading.Event()

    def report(done: int, total: int) -> None:
        nonlocal latest
        latest = done, total

    def show() -> None:
        if has_ended.wait(PATIENCE_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)
            while not has_ended.wait(REFRESH_SECONDS):
                bar.update(task, completed=latest[0], total=latest[1])

    work.watch(report)
    (thread := threading.Thread(target=show)).start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
