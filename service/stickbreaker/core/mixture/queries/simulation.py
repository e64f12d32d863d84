"""Rows from a fitted mixture's posterior predictive."""

import math

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Ints, Matrices, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.scales import LARGEST
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import NEW, Model, Terms
from stickbreaker.core.mixture.queries.densities import evaluate
from stickbreaker.core.mixture.sampler.blocks import draw_normal
from stickbreaker.core.mixture.sampler.state import Codes
from stickbreaker.core.streams import stream


def simulate_cells(coding: Coding, terms: Terms, n: int) -> Matrix:
    """Always the same rows, shared among the terms in proportion. A level with no value is infinite."""
    cumulative = np.cumsum(terms.weights)
    picks = np.searchsorted(cumulative, (np.arange(n) + 0.5) / n * cumulative[-1])
    points, codes = np.empty((n, *terms.means.shape[1:])), np.empty((n, len(coding.factors)), np.int16)
    _simulate(stream(0), terms, picks, np.cumsum(terms.clusters == NEW) - 1, coding.starts, points, codes)
    return coding.decode(np.nan_to_num(points).reshape(n, -1).clip(-LARGEST, LARGEST), codes)


def simulate_rows(model: Model, n: int) -> tuple[Table, Ints]:
    """Rows that show what the model is like, and their likeliest clusters."""
    cells = simulate_cells(model.coding, model.terms, n)
    found = evaluate(model.terms, model.coding.encode(cells), model.divisions)
    labels = np.where(found.new > 0.5, NEW, found.shares.argmax(axis=1))
    return Table(model.headings, np.where(np.isinf(cells), np.nan, cells)), labels


@kernel
def _simulate(
    rng: Generator, terms: Terms, picks: Ints, draws: Ints, starts: Ints, points: Matrices, codes: Codes
) -> None:
    """Draw one row from each picked term. `draws` gives the draw of each NEW term."""
    for row in range(len(picks)):
        term = picks[row]
        for block in range(points.shape[1]):
            spread, one = 1.0, slice(block, block + 1)
            if terms.clusters[term] == NEW:
                chi_square = 2 * rng.standard_gamma((terms.dfs[draws[term]] + 1 - points.shape[2]) / 2)
                spread = math.sqrt((1 + 1 / terms.mean_precisions[draws[term]]) / chi_square)
            draw_normal(rng, terms.means[term, one], terms.whiteners[term, one], spread, points[row, one])
        for factor in range(codes.shape[1]):
            level, left = starts[factor], rng.random()
            left -= math.exp(terms.log_shares[term, level])
            while left > 0 and level < starts[factor + 1] - 1:
                level += 1
                left -= math.exp(terms.log_shares[term, level])
            codes[row, factor] = level
