import argparse
import importlib
from pathlib import Path

from benchmarks.measure import describe_machine
from tests.servers import serve

USUAL = ["samplers", "answers", "mixture", "files", "doors", "floors", "load"]
ON_REQUEST = ["calibration", "image", "peers", "queries", "segments", "soak"]

parser = argparse.ArgumentParser(prog="make bench ARGS=...")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {USUAL} (the default) and {ON_REQUEST}")
parser.add_argument(
    "--labelled",
    type=Path,
    help="a folder of labelled CSV files, for `mixture`, `segments` and `calibration`",
)
parser.add_argument(
    "--only", default="", help="a part of the names to run, in `floors`, `calibration` or `queries`"
)
options = parser.parse_args()

print(describe_machine())
for name in options.names or USUAL:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n## {module.__doc__.splitlines()[0]}\n", flush=True)
    with serve() as server:
        module.run(server, options)
