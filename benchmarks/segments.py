"""Mixtures on public tables: labels, their steadiness, and odd rows

`--labelled FOLDER` has `clusters/` (Gagolewski's suite: columns x1, x2, ... and label1, label2, ..., where 0
is noise) and `anomalies/` (samples of ADBench, whose column `part` is train, normal or anomaly). Tables
marked * had no say in any default. With LACE_PYTHON set to a Python that has pylace, it is timed too.
"""

import os
import subprocess
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

import stickbreaker as sb
from benchmarks.measure import heading, row
from benchmarks.mixture import swept
from tests.core.mixture.examples import real

MIXED = [
    *("palmerpenguins/penguins", "modeldata/credit_data", "modeldata/mlc_churn", "modeldata/attrition"),
    *("AER/CreditCard", "ISLR/Credit", "ggplot2/diamonds", "modeldata/hpc_data", "ISLR/Wage", "survival/pbc"),
]
SET_ASIDE = {
    *("fcps_chainlink", "fcps_lsun", "fcps_twodiamonds", "sipu_a1", "sipu_compound", "sipu_pathbased"),
    *("sipu_s2", "uci_glass", "cardio", "http", "stamps", "wilt", *MIXED[-3:]),
}
MIXED_ROWS = 2000
LACE = """
import sys, time, lace, pandas
table = pandas.read_csv(sys.argv[1]).rename_axis("ID")
table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))  # its model of counts can crash
start = time.process_time()
lace.Engine.from_df(table, n_states=4, rng_seed=1).update(300, transitions="sams", quiet=True)
print(time.process_time() - start)
"""


def run(server, options):
    warnings.simplefilter("ignore")
    sb.mixture_fit(real(MIXED[0]))  # loads the kernels
    report("Mixed table", ["Clusters", "Two seeds", "Warns", "CPU seconds", "lace's"], mixed())
    if options.labelled:
        columns = [
            "Clusters",
            "ARI",
            "BIC",
            "HDBSCAN",
            "Given the count",
            "Gaussians, given it",
            "Two seeds",
            "Warns",
        ]
        report("Shapes", columns, shapes(options.labelled / "clusters"))
        columns = ["AUC by tail", "By density", "Five neighbours", "Normal rows under 1%"]
        report("Anomalies", columns, anomalies(options.labelled / "anomalies"))


def report(title, columns, results):
    heading(title, *columns)
    found = {}
    for name, figures in results:
        found[name] = figures
        row("* " * (name in SET_ASIDE) + name, *(f"{figure:.3g}" for figure in figures))
    for mean, names in {
        "Mean": found,
        "Others": found.keys() - SET_ASIDE,
        "* Mean": found.keys() & SET_ASIDE,
    }.items():
        row(f"**{mean}**", *(f"{figure:.3f}" for figure in np.mean([found[name] for name in names], axis=0)))
    print()


def steadiness(table, fit):
    other = sb.mixture_fit(table, seed=2)
    warns = np.mean([not each.diagnostics.converged for each in (fit, other)])
    return adjusted_rand_score(fit.labels, other.labels), warns


def standardised(table, by):
    return np.asarray((table - by.mean()) / by.std().replace(0, 1))


def mixed():
    for name in MIXED:
        table = real(name, "ID", "id")
        table = table.sample(min(len(table), MIXED_ROWS), random_state=0).reset_index(drop=True)
        start = time.process_time()
        fit = sb.mixture_fit(table, seed=1)
        seconds = time.process_time() - start
        yield name, [len(fit.clusters), *steadiness(table, fit), seconds, lace_seconds(table)]


def lace_seconds(table):
    if "LACE_PYTHON" not in os.environ:
        return np.nan
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.loc[:, table.nunique() > 1].to_csv(file.name, index=False)
        return float(subprocess.check_output([os.environ["LACE_PYTHON"], "-c", LACE, file.name]))


def shapes(folder):
    for path in sorted(folder.glob("*.csv")):
        frame = pd.read_csv(path)
        table, truths = frame.filter(regex="^x"), frame.filter(regex="^label").to_numpy().T

        def best(labels, truths=truths):
            return max(adjusted_rand_score(truth[truth > 0], labels[truth > 0]) for truth in truths)

        fit, points, count = sb.mixture_fit(table, seed=1), standardised(table, table), truths[0].max()
        free = (
            fit.labels,
            swept(points, 60 if count > 8 else 15).predict(points),
            HDBSCAN().fit_predict(points),
        )
        told = (
            sb.mixture_fit(table, n_clusters=count, seed=1).labels,
            GaussianMixture(count, random_state=0).fit_predict(points),
        )
        yield path.stem, [len(fit.clusters), *map(best, (*free, *told)), *steadiness(table, fit)]


def anomalies(folder):
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path)
        part = table.pop("part")
        seen, unseen, is_odd = (
            table[part == "train"],
            table[part != "train"],
            part[part != "train"] == "anomaly",
        )
        scores = sb.mixture_predict(unseen, model=sb.mixture_fit(seen, seed=1).model)
        distances = NearestNeighbors().fit(standardised(seen, seen)).kneighbors(standardised(unseen, seen))[0]
        oddities = -scores.tail_probability, -scores.log_density, distances.mean(axis=1)
        false_alarms = np.mean(scores.tail_probability[~is_odd] < 0.01)
        yield path.stem, [*(roc_auc_score(is_odd, each) for each in oddities), false_alarms]
