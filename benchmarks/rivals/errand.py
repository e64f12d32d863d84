"""What the peers' scripts share: a folder of tables in and out, and a clock. It needs only pandas."""

import json
import sys
import time
from pathlib import Path

import pandas as pd

SIMULATED_ROWS, IMPUTED_ROWS = 1_000_000, 100_000


def clocked(function, *arguments):
    """The function's result, and its CPU and wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    result = function(*arguments)
    return result, [time.process_time() - cpu, time.perf_counter() - wall]


class Errand:
    def __init__(self):
        self.folder, self.n_simulated, self.seconds = Path(sys.argv[1]), int(sys.argv[2]), {}
        self.is_timed = (self.folder / "many.csv").exists()

    def read(self, name):
        return pd.read_csv(self.folder / f"{name}.csv", float_precision="round_trip")

    def write(self, **tables):
        for name, table in tables.items():
            table.to_csv(self.folder / f"{name}.csv", index=False)

    def time(self, task, function, *arguments, scale=1):
        """`scale` is the whole task over the part that is run. Of several ways, the fastest counts."""
        result, seconds = clocked(function, *arguments)
        seconds = [scale * each for each in seconds]
        self.seconds[task] = min(seconds, self.seconds.get(task, seconds))
        (self.folder / "seconds.json").write_text(json.dumps(self.seconds))
        return result
