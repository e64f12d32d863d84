"""Simulating by adversarial random forests. The training rows must be complete."""

import warnings

import numpy as np
from arfpy.arf import arf
from errand import SIMULATED_ROWS, Errand

TIMED_ROWS = 5000


def fit(train):
    forest = arf(train, verbose=False)
    forest.forde()
    forest.params["sd"] = forest.params["sd"].fillna(0).clip(lower=1e-12)  # SciPy refuses a spread of 0
    return forest


warnings.simplefilter("ignore")
np.random.seed(1)  # noqa: NPY002, since arfpy draws from the global state
errand = Errand()
forest = errand.time("fit", fit, errand.read("train"))
errand.write(simulated=forest.forge(errand.n_simulated))
if errand.is_timed:
    errand.time("simulate", forest.forge, TIMED_ROWS, scale=SIMULATED_ROWS / TIMED_ROWS)
