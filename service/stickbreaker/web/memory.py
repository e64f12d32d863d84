"""Tuning a worker process so that its memory is reused while it is busy, and given back afterwards."""

import ctypes
import gc
import platform
import threading
import time

from stickbreaker.limits import MIB
from stickbreaker.web.scheduler import Scheduler

TIDY_SECONDS = 10
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def manage_memory(scheduler: Scheduler) -> None:
    gc.freeze()  # what is loaded by now is never garbage, so collections need not walk it
    gc.set_threshold(50_000, 20, 100)  # a parsed body is millions of objects, and has no cycles
    glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    if glibc:  # by default it hands each block's buffers back to the kernel, and pays for their pages again
        for option, value in ((_TRIM_THRESHOLD, 16 * MIB), (_MMAP_THRESHOLD, 5 * MIB), (_ARENA_MAX, 4)):
            glibc.mallopt(option, value)

    def tidy() -> None:
        while True:
            time.sleep(TIDY_SECONDS)
            if not scheduler.body_lanes[-1].taken:
                gc.collect()  # pictures are cycles
            if glibc:
                glibc.malloc_trim(0)

    threading.Thread(target=tidy, name="tidy", daemon=True).start()
