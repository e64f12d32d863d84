"""PyMC and NIMBLE

Each needs an environment of its own: set PYMC_PYTHON to a Python that has PyMC, and have an Rscript with
NIMBLE on the PATH. Their times leave out importing and compiling.
"""

import os
import subprocess

from benchmarks import measure
from benchmarks.measure import ARROW, over_http, versus

PYMC = """
import timeit, pymc as pm
weights = pm.StickBreakingWeights.dist(10.0, 199, size=10_000)
draw = pm.compile([], [weights, pm.Normal.dist(size=(10_000, 200))])
print(sorted(timeit.repeat(draw, number=1, repeat=7))[3])
"""
NIMBLE = "suppressMessages(library(nimble)); cat(system.time(rCRP(1, conc = 10, size = 30000))[['elapsed']])"


def run(server, options):
    measure.heading(*measure.VERSUS)
    ours = over_http(server, "/sample/stick", {"alpha": 10, "truncation": 200, "draws": 10_000}, ARROW)
    theirs = float(subprocess.check_output([os.environ["PYMC_PYTHON"], "-c", PYMC]))
    versus(
        "Sticks, 10,000 draws of 200 atoms, Arrow",
        ours,
        "PyMC `StickBreakingWeights` and `Normal`",
        theirs,
        "2x",
    )
    ours = over_http(server, "/sample/crp", {"n": 30_000, "alpha": 10})
    versus(
        "Restaurant, n = 30,000",
        ours,
        "NIMBLE `rCRP`",
        float(subprocess.check_output(["Rscript", "-e", NIMBLE])),
        "2x",
    )
