"""The image

It needs what `make test-system` needs.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import duration, median_of
from tests.system.conftest import run as output_of
from tests.system.image import Container, built


def run(server, options):
    with tempfile.TemporaryDirectory() as store, built(Path(store)) as buildah:
        container = Container(buildah)

        def start():
            began = time.perf_counter()
            with container.serving(stderr=subprocess.DEVNULL):
                return time.perf_counter() - began

        size = output_of("du", "-sm", f"{container.files}/opt").split()[0]
        print(f"It adds {size} MiB to its base and is ready in {duration(median_of(start, 4, 20))}.")
