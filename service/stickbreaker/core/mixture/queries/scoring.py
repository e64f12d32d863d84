"""Scoring rows against a fitted mixture: their density, how unusual they are, and their cluster."""

from dataclasses import dataclass

import numpy as np

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import NEW, Model
from stickbreaker.core.mixture.queries.densities import evaluate
from stickbreaker.core.mixture.queries.tails import heights_of, tail_probabilities


@dataclass(frozen=True)
class Scores:
    log_density: Floats
    log_density_lower: Floats
    log_density_upper: Floats
    tail_probability: Floats
    labels: Ints
    probabilities: Matrix
    new_cluster_probability: Floats


def score(model: Model, table: Table, level: float) -> Scores:
    """Score rows in the caller's units. A row with missing cells is scored on its other columns."""
    cells = model.coding.cells_of(table)
    rows = model.coding.encode(cells)
    found = evaluate(model.terms, rows, model.divisions, level)
    probabilities = found.shares
    probabilities *= 1 - found.new[:, None]
    return Scores(
        log_density=found.logs + rows.log_slopes,
        log_density_lower=found.lower + rows.log_slopes,
        log_density_upper=found.upper + rows.log_slopes,
        tail_probability=tail_probabilities(model, cells, heights_of(found.logs, rows)),
        labels=np.where(found.new > probabilities.max(axis=1), NEW, probabilities.argmax(axis=1)),
        probabilities=probabilities,
        new_cluster_probability=found.new,
    )
