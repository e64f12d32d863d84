"""Sampling missing cells, which are taken to be missing at random, given the components' Gaussians."""

import math

from numpy.random import Generator

from stickbreaker.core.arrays import Matrices, Matrix
from stickbreaker.core.mixture.blocks import lean, whiten_block
from stickbreaker.core.mixture.gibbs import choose_slot
from stickbreaker.core.mixture.state import EMPTY, FIRST, Prior, Scratch, State, census

RESEAT_CHANCE = 0.25  # reseating costs one conditional law per component, so it is not done every time


@lean
def impute(rng: Generator, state: State, prior: Prior, start: int, stop: int) -> None:
    """Redraw the missing cells of some rows, and sometimes their seats, from the observed cells alone.

    A cell drawn from one component holds its row there during a scan. Drawing the seat with the
    missing cells integrated out sets the row free.
    """
    rows, posteriors, (means, whiteners, log_determinants), scratch = state
    sizes = posteriors.sizes
    _, end = census(sizes)
    for row in range(start, stop):
        if not rows.incomplete[row]:
            continue
        observed, point, seat = rows.observed[row], rows.values[row], int(rows.assignments[row])
        if seat == EMPTY or (sizes[seat] > 1 and rng.random() < RESEAT_CHANCE):
            sizes[seat] -= seat != EMPTY
            for slot in range(FIRST, end):
                if sizes[slot] > 0:
                    log_density = _complete(rng, observed, means[slot], whiteners[slot], point, scratch)
                    scratch.by_slot[slot] = log_determinants[slot] + log_density
            seat, _total = choose_slot(rng, scratch.by_slot, sizes, end, prior.discount, 0.0)
            sizes[seat] += 1
            rows.assignments[row] = seat
        _complete(rng, observed, means[seat], whiteners[seat], point, scratch)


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
