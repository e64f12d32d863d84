"""Prometheus metrics. With several workers, each writes to files that any of them adds up."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        options = {"namespace": "stickbreaker", "registry": self._registry}
        requests = Counter("requests", "Requests that have ended.", ["route", "status"], **options)  # type: ignore[arg-type]
        seconds = Histogram("request_seconds", "First to last byte.", ["route"], buckets=SECONDS, **options)  # type: ignore[arg-type]
        self.requests = cache(requests.labels)
        self.seconds = cache(seconds.labels)
        options["multiprocess_mode"] = "livesum"
        self.in_flight = Gauge("requests_in_flight", "Requests under way.", **options)  # type: ignore[arg-type]
        self.memory = Gauge("admitted_memory_bytes", "Estimated memory of admitted work.", **options)  # type: ignore[arg-type]
        self.places = Gauge("lane_requests", "Requests computing or queued.", ["lane"], **options)  # type: ignore[arg-type]

    def exposition(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def close(self) -> None:
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            multiprocess.mark_process_dead(os.getpid())  # type: ignore[no-untyped-call]
