"""Tail probabilities: the chance that a row from the model has a lower density than this one.

The model keeps the law of a complete row's log density, from simulated rows. A row with missing cells is
first carried over to that law: some simulated rows lose the same cells, and the quantiles of their densities
are matched to those that they had before. Beyond the outer quantiles, the laws are taken to be a Gaussian's.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaincc, gammainccinv

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrices, Matrix
from stickbreaker.core.mixture.columns.coding import Coded, Coding
from stickbreaker.core.mixture.model.fitted import Model, Tails, Terms
from stickbreaker.core.mixture.queries.densities import evaluate, row_effort
from stickbreaker.core.mixture.queries.simulation import simulate_cells

SIMULATIONS, SIMULATION_EFFORT = 2**14, 1e8  # a model that is dear to score gets a quarter as many
TAIL_LEVELS = 512
FEW_COLUMNS = 6  # have so few patterns of missing cells that each can afford many rows and draws
MANY_PROBES, FEW_PROBES, PROBES_A_KNOT = 2048, 32, 16
TIED = 1e-10  # rows of levels and whole numbers share their densities, but for rounding error
PIECE_CELLS = 2**20
FARTHEST_FALL = 500.0  # in log density, whose chance is still a double


def simulate_tails(coding: Coding, terms: Terms, others: Terms) -> Tails:
    """The law of the density under `terms`, for rows from `others`. It is kept finely in its lower tail.

    Those are other draws from the same posterior, if there are any. A row from a draw that the model holds
    would be denser under it than a new row is, most of all in a small component.
    """
    effort = row_effort(terms, len(coding.factors), coding.n_coarse)
    n = int(np.clip(SIMULATION_EFFORT / effort, SIMULATIONS // 4, SIMULATIONS))
    heights = _heights(coding, terms, simulate_cells(coding, others, n))
    ranks = np.unique((np.square(np.linspace(0, 1, TAIL_LEVELS)) * (n - 1)).astype(np.int64))
    return Tails(np.sort(heights)[ranks], (ranks + 1) / (n + 1))


def heights_of(logs: Floats, rows: Coded) -> Floats:
    """The log densities that rank rows. A spike counts as a density here, so that units do not matter."""
    return logs + rows.log_slopes - rows.log_spikes


def tail_probabilities(model: Model, cells: Matrix, heights: Floats) -> Floats:
    """Below the lowest simulation, the probability falls about as the density does, to keep rows in order."""
    is_missing, heights, tails = np.isnan(cells), heights.copy(), model.tails
    if (is_incomplete := is_missing.any(axis=1)).any():
        heights[is_incomplete] = _as_if_complete(model, is_missing[is_incomplete], heights[is_incomplete])
    beyond = 2 * tails.probabilities[0] * expit(heights - tails.levels[0])
    within = np.interp(heights + TIED, tails.levels, tails.probabilities)
    return np.where(is_missing.all(axis=1), 1.0, np.where(heights < tails.levels[0], beyond, within))


def probing(model: Model) -> tuple[Terms, int]:
    """The terms and the number of rows that are spent on each pattern of missing cells.

    Each column fewer halves the number of patterns, and so pays for twice the draws.
    """
    if model.n_columns <= FEW_COLUMNS:
        return model.terms.of_draws(slice(16 * 2 ** (FEW_COLUMNS - model.n_columns))), MANY_PROBES
    return model.terms.of_draws(slice(1)), FEW_PROBES


def distinct_patterns(is_missing: NDArray[np.bool_]) -> tuple[NDArray[np.intp], ...]:
    """The first row with each pattern, and each row's pattern."""
    packed = np.packbits(is_missing, axis=1)
    return np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True)[1:]


def _heights(coding: Coding, terms: Terms, cells: Matrix) -> Floats:
    rows = coding.encode(cells)
    return heights_of(evaluate(terms._replace(clusters=terms.clusters.clip(max=0)), rows).logs, rows)


def _as_if_complete(model: Model, is_missing: NDArray[np.bool_], heights: Floats) -> Floats:
    terms, n_probes = probing(model)
    simulated = simulate_cells(model.coding, terms, MANY_PROBES)
    order, each = np.argsort(_heights(model.coding, terms, simulated), kind="stable"), MANY_PROBES // n_probes
    probes = simulated[order[each // 2 :: each]]  # evenly by density, so that a few stand for all

    def knots_of(cells: Matrices, terms: Terms = terms) -> Matrix:
        found = np.sort(
            _heights(model.coding, terms, cells.reshape(-1, probes.shape[1])).reshape(-1, n_probes)
        )
        return np.asarray(found.reshape(len(found), -1, PROBES_A_KNOT)[..., 2:-2].mean(axis=2))

    firsts, which = distinct_patterns(is_missing)
    piece = 1 + PIECE_CELLS // probes.size
    pieces = [is_missing[firsts[start : start + piece], None] for start in range(0, len(firsts), piece)]
    knots = np.concatenate(work.map(lambda patterns: knots_of(np.where(patterns, np.nan, probes)), pieces))
    # Under all the draws a probe is less dense than under its own, the more so the more cells it has.
    targets, below = knots_of(probes[None], model.terms)[0], np.zeros(len(heights), np.int64)
    knots += np.mean(targets - knots_of(probes[None])[0]) * (
        1 - is_missing[firsts].mean(axis=1, keepdims=True)
    )
    for knot in knots.T[1:-1]:
        below += heights >= knot[which] - TIED
    low, high = knots[which, below], knots[which, below + 1]
    inside = heights.clip(low, high)
    share = np.where(high - low > TIED, (inside - low) / np.maximum(high - low, TIED), heights > low - TIED)
    scales, outer = [scale.column for scale in model.coding.scales], PROBES_A_KNOT / 2 / n_probes
    n_present, chances = (~is_missing[:, scales]).sum(axis=1), np.where(heights < low, outer, 1 - outer)
    fall = _stretched(inside - heights, chances, np.maximum(n_present, 1) / 2, max(len(scales), 1) / 2)
    return np.asarray(targets[below] + share * (targets[below + 1] - targets[below]) - fall)


def _stretched(falls: Floats, chances: Floats, shapes: Floats, whole_shape: float) -> Floats:
    """For rows that lie `falls` below an outer knot, of these tail probabilities: as rare a complete row's.

    Under a Gaussian in d numbers, the log density is a constant less a Gamma(d / 2) variable.
    """
    near = np.minimum(falls, FARTHEST_FALL)
    tails = gammaincc(shapes, np.maximum(gammainccinv(shapes, chances) + near, 0))
    return np.asarray(gammainccinv(whole_shape, tails) - gammainccinv(whole_shape, chances) + (falls - near))
