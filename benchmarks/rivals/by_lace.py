"""Imputing and simulating by lace.

Its `predict` gives a mode, and the median of its conditional draws has the smaller absolute error. So the
draws are scored, and the faster of the two ways is timed.
"""

import lace
import numpy as np
import pandas as pd
from errand import IMPUTED_ROWS, SIMULATED_ROWS, Errand

DRAWS = 200
TIMED_SIMULATED_ROWS, TIMED_IMPUTED_ROWS = 100_000, 1000


def fit(train):
    engine = lace.Engine.from_df(train.rename_axis("ID"), n_states=4, rng_seed=1)
    engine.update(300, transitions="sams", quiet=True)  # its default moves mix far worse
    return engine


def questions(rows):
    for row in rows.to_dict("records"):
        given = {name: cell for name, cell in row.items() if pd.notna(cell)}
        yield given, [name for name in row if name not in given]


def by_modes(rows):
    return [
        {name: engine.predict(name, given, with_uncertainty=False) for name in wanted}
        for given, wanted in questions(rows)
    ]


def by_draws(rows):
    """The filled rows, and the ends of their 95% intervals."""
    filled, lower, upper = [], [], []
    for given, wanted in questions(rows):
        middle, low, high = dict(given), dict(given), dict(given)
        for draws in engine.simulate(wanted, given, n=DRAWS) if wanted else ():
            name = draws.name
            if draws.dtype.is_numeric():
                low[name], middle[name], high[name] = np.quantile(
                    draws, [0.025, 0.5, 0.975], method="weibull"
                )
            else:
                middle[name] = draws.mode().min()
        filled.append(middle)
        lower.append(low)
        upper.append(high)
    return [pd.DataFrame(each, columns=rows.columns) for each in (filled, lower, upper)]


def simulate(n_rows):
    return engine.simulate(list(train), n=n_rows)


errand = Errand()
train = errand.read("train")  # its numbers are floats, since lace's model of counts can crash
engine = errand.time("fit", fit, train)
filled, lower, upper = by_draws(errand.read("holed"))
errand.write(filled=filled, lower=lower, upper=upper, simulated=simulate(errand.n_simulated).to_pandas())
if errand.is_timed:
    errand.time("simulate", simulate, TIMED_SIMULATED_ROWS, scale=SIMULATED_ROWS / TIMED_SIMULATED_ROWS)
    part = errand.read("many")[:TIMED_IMPUTED_ROWS]
    for way in (by_modes, by_draws):
        errand.time("impute", way, part, scale=IMPUTED_ROWS / TIMED_IMPUTED_ROWS)
