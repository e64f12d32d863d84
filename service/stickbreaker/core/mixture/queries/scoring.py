"""Scoring rows against a fitted mixture: their density, how unusual they are, and their cluster."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit, xlogy

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrices, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.columns.preparation import LARGEST
from stickbreaker.core.mixture.model.fitted import NEW, Model, Tails, Terms
from stickbreaker.core.mixture.sampler.blocks import draw_normal
from stickbreaker.core.mixture.sampler.gibbs import NEGLIGIBLE
from stickbreaker.core.mixture.sampler.schedule import STRIDE_EFFORT, density_effort
from stickbreaker.core.mixture.sampler.state import TILE
from stickbreaker.core.mixture.sampler.tiles import load_tile, log_gaussians, log_students
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Operation

SIMULATIONS = 2**14  # behind the tail probabilities that a model stores
PATTERN_SIMULATIONS = 2**10  # behind those of each pattern of missing cells
TAIL_LEVELS = 512
LOWEST = -1e300  # stands for a density that underflows even as a logarithm


@dataclass(frozen=True)
class Scores:
    log_density: Floats
    log_density_lower: Floats
    log_density_upper: Floats
    tail_probability: Floats
    labels: Ints
    probabilities: Matrix
    new_cluster_probability: Floats


def score(model: Model, data: Matrix, level: float) -> Scores:
    """Score rows in the caller's units. A row with NaN cells is scored on its other columns."""
    values = model.units.standardise(data)
    logs, shares = np.empty((3, len(data))), np.empty((len(data), model.n_clusters + 1))
    tails = np.ones(len(data))
    for present, rows in patterns(data):
        terms = model.terms if present.all() else model.terms.marginal(present)
        found, shares[rows] = _evaluate(terms, values[rows].compress(present, 1), level)
        logs[:, rows] = found - xlogy(1, model.units.spread[present]).sum()
        if present.any():
            table = model.tails if present.all() else simulate_tails(terms, PATTERN_SIMULATIONS)
            tails[rows] = _look_up(table, found[0])
    likeliest = shares.argmax(axis=1)
    labels = np.where(likeliest == model.n_clusters, NEW, likeliest)
    return Scores(logs[0], logs[1], logs[2], tails, labels, shares[:, :-1].copy(), shares[:, -1].copy())


def pattern_keys(data: Matrix) -> NDArray[np.void]:
    packed = np.packbits(np.isnan(data), axis=1)
    return packed.view(f"V{packed.shape[1]}")[:, 0]


def patterns(data: Matrix) -> list[tuple[Flags, Ints]]:
    """Each distinct set of present columns, with the rows that have it."""
    present = ~np.isnan(data)
    if present.all():
        return [(present[0], np.arange(len(data)))]
    _, which, counts = np.unique(pattern_keys(data), return_inverse=True, return_counts=True)
    return [(present[rows[0]], rows) for rows in np.split(np.argsort(which), np.cumsum(counts)[:-1])]


def row_effort(terms: Terms) -> float:
    _, blocks, width = terms.means.shape
    return len(terms.weights) * density_effort(blocks, width) + len(terms.dfs) * (30 + int(blocks))


def simulate_tails(terms: Terms, simulations: int) -> Tails:
    """The law of the log density of a row from the mixture itself, kept finely in its lower tail."""
    cumulative = np.cumsum(terms.weights)
    picks = np.searchsorted(cumulative, (np.arange(simulations) + 0.5) / simulations * cumulative[-1])
    points = np.empty((simulations, *terms.means.shape[1:]))
    _simulate(stream(0), terms, picks, np.cumsum(terms.clusters == NEW) - 1, points)
    logs, _ = _evaluate(terms, np.clip(np.nan_to_num(points), -LARGEST, LARGEST), 0.5)
    ranks = np.unique((np.square(np.linspace(0, 1, TAIL_LEVELS)) * (simulations - 1)).astype(np.int64))
    return Tails(np.sort(logs[0])[ranks], (ranks + 1) / (simulations + 1))


def _look_up(tails: Tails, log_densities: Floats) -> Floats:
    """Below the lowest simulation, the probability falls about as the density does, to keep rows in order."""
    beyond = 2 * tails.probabilities[0] * expit(log_densities - tails.levels[0])
    within = np.interp(log_densities, tails.levels, tails.probabilities)
    return np.where(log_densities < tails.levels[0], beyond, within)


def _evaluate(terms: Terms, values: Matrix, level: float) -> tuple[Matrix, Matrix]:
    """Each row's log density with its band, as three rows; and its clusters' shares, with NEW last."""
    n, (_, blocks, width) = len(values), terms.means.shape
    points = np.ascontiguousarray(values).reshape(n, blocks, width)
    ends, log_factors = np.flatnonzero(terms.clusters == NEW) + 1, terms.log_factors()
    logs, shares = np.empty((3, n)), np.zeros((n, terms.clusters.max() + 2))
    outside = int((1 - level) / 2 * len(ends))  # draws left out at each end
    piece = TILE * (1 + int(STRIDE_EFFORT / 4 / row_effort(terms) / TILE))

    def evaluate(start: int) -> None:
        rows = slice(start, start + piece)
        by_draw = np.empty((len(points[rows]), len(ends)))
        work.count(Operation.ARITHMETIC, len(by_draw) * row_effort(terms))
        spare = (
            np.zeros((blocks, width, TILE)),
            np.zeros((6, TILE)),
            np.empty((np.diff(ends, prepend=0).max(), TILE)),
        )
        _densities(terms, log_factors, ends, points[rows], *spare, by_draw, logs[0, rows], shares[rows])
        by_draw.sort(axis=1)
        # Far out, one draw can outweigh all the others. The band always holds their average.
        logs[1, rows] = np.minimum(by_draw[:, outside], logs[0, rows])
        logs[2, rows] = np.maximum(by_draw[:, -1 - outside], logs[0, rows])

    work.map(evaluate, range(0, n, piece))
    return logs, shares


@kernel
def _densities(
    terms: Terms,
    log_factors: Floats,
    ends: Ints,
    points: Matrices,
    tile: Matrices,
    spare: Matrix,
    densities: Matrix,
    by_draw: Matrix,
    average: Floats,
    shares: Matrix,
) -> None:
    """Write the log density under each draw, the log of their average, and each cluster's share of that."""
    clusters, _, means, whiteners, mean_precisions, dfs = terms
    best, unit, total = spare[3], spare[4], spare[5]  # by row; sums are kept in multiples of exp(unit)
    for first in range(0, len(points), TILE):
        rows = min(TILE, len(points) - first)
        load_tile(points[first : first + rows], tile)
        unit.fill(LOWEST)
        total.fill(0.0)
        for draw in range(len(ends)):
            start, stop = ends[draw - 1] if draw else 0, ends[draw]
            best.fill(LOWEST)
            for term in range(start, stop):
                out, mean, whitener = densities[term - start], means[term], whiteners[term]
                if clusters[term] == NEW:
                    log_students(
                        tile, mean, whitener, log_factors[term], mean_precisions[draw], dfs[draw], spare, out
                    )
                    for row in range(TILE):
                        out[row] = out[row] if out[row] > LOWEST else LOWEST
                else:
                    log_gaussians(tile, mean, whitener, log_factors[term], spare, out)
                for row in range(TILE):
                    best[row] = out[row] if out[row] > best[row] else best[row]
            for row in range(rows):
                if best[row] > unit[row]:
                    shrink = math.exp(unit[row] - best[row])
                    unit[row], total[row] = best[row], shrink * total[row]
                    for cluster in range(shares.shape[1]):
                        shares[first + row, cluster] *= shrink
                factor, mass = math.exp(best[row] - unit[row]), 0.0
                for term in range(start, stop):
                    if densities[term - start, row] - best[row] > NEGLIGIBLE:
                        part = math.exp(densities[term - start, row] - best[row])
                        shares[first + row, clusters[term]] += factor * part
                        mass += part
                total[row] += factor * mass
                by_draw[first + row, draw] = best[row] + math.log(mass)
        for row in range(rows):
            average[first + row] = unit[row] + math.log(total[row] / len(ends))
            mass = 0.0
            for cluster in range(shares.shape[1]):
                mass += shares[first + row, cluster]
            for cluster in range(shares.shape[1]):
                shares[first + row, cluster] /= mass


@kernel
def _simulate(rng: Generator, terms: Terms, picks: Ints, draws: Ints, points: Matrices) -> None:
    """Draw one point from each picked term. `draws` gives the draw of each NEW term."""
    for row in range(len(picks)):
        term = picks[row]
        for block in range(points.shape[1]):
            spread, one = 1.0, slice(block, block + 1)
            if terms.clusters[term] == NEW:
                chi_square = 2 * rng.standard_gamma((terms.dfs[draws[term]] + 1 - points.shape[2]) / 2)
                spread = math.sqrt((1 + 1 / terms.mean_precisions[draws[term]]) / chi_square)
            draw_normal(rng, terms.means[term, one], terms.whiteners[term, one], spread, points[row, one])
