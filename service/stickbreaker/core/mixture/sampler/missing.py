"""Sampling missing cells, which are taken to be missing at random, given the components' Gaussians."""

import math

from numpy.random import Generator

from stickbreaker.core.arrays import Matrices, Matrix
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.blocks import whiten_block
from stickbreaker.core.mixture.sampler.conjugate import clear, draw_gaussian
from stickbreaker.core.mixture.sampler.gibbs import choose_slot
from stickbreaker.core.mixture.sampler.process import Process, opening_weight
from stickbreaker.core.mixture.sampler.state import (
    EMPTY,
    FIRST,
    Base,
    Scratch,
    State,
    census,
    free_slot,
)

RESEAT_CHANCE = 0.25  # reseating costs one conditional law per component, so it is not done every time


@lean
def impute(
    rng: Generator, state: State, process: Process, base: Base, reseat: bool, start: int, stop: int
) -> None:
    """Redraw the missing cells of some rows and, with `reseat`, sometimes their seats first."""
    rows, _, (means, whiteners, _), scratch = state
    for row in range(start, stop):
        if rows.incomplete[row]:
            if reseat and (rows.assignments[row] == EMPTY or rng.random() < RESEAT_CHANCE):
                _reseat(rng, state, process, base, row)
            seat = rows.assignments[row]
            _complete(rng, rows.observed[row], means[seat], whiteners[seat], rows.values[row], scratch)


@lean
def _reseat(rng: Generator, state: State, process: Process, base: Base, row: int) -> None:
    """Seat a row by its observed cells alone: Neal's (2000) algorithm 8, with one spare component.

    A cell drawn from one component holds its row there during a scan. This sets the row free.
    """
    rows, posteriors, gaussians, scratch = state
    sizes, spare = posteriors.sizes, int(rows.assignments[row])
    sizes[spare] -= spare != EMPTY
    count, end = census(sizes)
    opening = opening_weight(process, count)
    if opening > 0 and (
        spare == EMPTY or sizes[spare] > 0
    ):  # a row that sat alone keeps its own as the spare
        spare = free_slot(sizes)
        clear(posteriors, spare)
        draw_gaussian(rng, posteriors, base, spare, gaussians)
    for choice in range(end):
        if (choice == EMPTY and opening > 0) or (choice >= FIRST and sizes[choice] > 0):
            slot = spare if choice == EMPTY else choice
            mean, whitener = gaussians.means[slot], gaussians.whiteners[slot]
            log_density = _complete(rng, rows.observed[row], mean, whitener, rows.values[row], scratch)
            scratch.by_slot[choice] = gaussians.log_determinants[slot] + log_density
    seat, _ = choose_slot(rng, scratch.by_slot, sizes, end, process.discount, opening)
    seat = spare if seat == EMPTY else seat
    sizes[seat] += 1
    rows.assignments[row] = seat


@lean
def _complete(
    rng: Generator, observed: Matrix, mean: Matrix, whitener: Matrices, point: Matrix, scratch: Scratch
) -> float:
    """Draw the missing cells of `point`. Return the observed cells' log density, less log|W| and a constant.

    Let r = W (x - mean) with the missing cells at their means, and M be their columns of W. They have
    precision M'M and are shifted by -(M'M)^-1 M'r. With V the whitener of M'M and y = V M'r, the
    observed cells have log density log|W| + log|V| - (|r|^2 - |y|^2) / 2.
    """
    residual, slope, noise = scratch.vectors[0], scratch.vectors[1], scratch.vectors[2]
    columns, precision, inner = scratch.matrices[0, 0], scratch.matrices[1, 0], scratch.matrices[2, 0]
    width = mean.shape[1]
    log_density = 0.0
    for block in range(len(mean)):
        for i in range(width):
            residual[i] = 0.0
            for j in range(i + 1):
                if not math.isnan(observed[block, j]):
                    residual[i] += whitener[block, i, j] * (observed[block, j] - mean[block, j])
            log_density -= residual[i] ** 2 / 2

        gaps = 0
        for j in range(width):
            if math.isnan(observed[block, j]):
                slope[gaps] = 0.0
                for i in range(width):
                    columns[gaps, i] = whitener[block, i, j]
                    slope[gaps] += columns[gaps, i] * residual[i]
                for gap in range(gaps + 1):
                    precision[gaps, gap] = 0.0
                    for i in range(j, width):
                        precision[gaps, gap] += columns[gaps, i] * columns[gap, i]
                gaps += 1
        log_density += whiten_block(precision, inner, gaps)
        for gap in range(gaps):
            whitened = 0.0
            for other in range(gap + 1):
                whitened += inner[gap, other] * slope[other]
            log_density += whitened**2 / 2
            noise[gap] = rng.standard_normal() - whitened

        gap = 0
        for j in range(width):
            if math.isnan(observed[block, j]):
                point[block, j] = mean[block, j]
                for other in range(gap, gaps):
                    point[block, j] += inner[other, gap] * noise[other]
                gap += 1
    return log_density
