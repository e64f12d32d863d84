"""Running the application: its processes, and how they start and stop."""

import logging
import os
import sys
import tempfile
from typing import TYPE_CHECKING, Any

import uvicorn
from uvicorn.supervisors import Multiprocess

from stickbreaker.web.logs import log_config
from stickbreaker.web.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI


def serve(settings: Settings) -> None:
    # Jobs have their own threads. These libraries would each start one for every core of the host.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS=str(settings.limits.threads))
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own pool keeps what it has freed
    options: dict[str, Any] = {
        "app": f"{__name__}:{worker.__name__}",
        "factory": True,
        "host": settings.host,
        "port": settings.port,
        "workers": settings.workers,
        "root_path": settings.root_path,
        "http": "stickbreaker.web.connections:Connection",
        "ws": "none",
        "log_config": log_config(settings.log_level),
        "access_log": False,
        "server_header": False,
        "timeout_keep_alive": int(settings.stall_seconds) + 1,
        "timeout_lame_duck": settings.lame_duck_seconds,
        "timeout_graceful_shutdown": settings.shutdown_seconds,
        "timeout_worker_healthcheck": 60,
    }
    # Compile once, and before Uvicorn takes the signals, which it heeds only when it has started.
    from stickbreaker.web.app import compile_everything

    compile_everything()
    if settings.workers == 1:
        uvicorn.run(**options)
        return
    config = uvicorn.Config(**options)
    supervisor = _Supervisor(config, [config.bind_socket()])
    with tempfile.TemporaryDirectory() as os.environ["PROMETHEUS_MULTIPROC_DIR"]:
        supervisor.run()


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        """A worker that was killed could not take its gauges down itself."""
        from prometheus_client import multiprocess

        before = {process.pid for process in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {process.pid for process in self.processes}:
            multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]

    def terminate_all(self) -> None:
        """While any process holds the socket, the kernel takes connections that nobody will answer."""
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def worker() -> "FastAPI":
    """Build one worker process's application, and tune its interpreter."""
    from stickbreaker.web.app import create_app
    from stickbreaker.web.connections import Connection
    from stickbreaker.web.memory import manage_memory

    settings = Settings()
    app = create_app(settings)
    Connection.stall_seconds = settings.stall_seconds
    logging.captureWarnings(True)
    sys.setswitchinterval(0.001)  # the event loop waits this long for the GIL, several times a request
    manage_memory(app.state.scheduler)
    return app
