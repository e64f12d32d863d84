"""Two Gibbs scans that reseat one row at a time (Neal 2000, algorithms 3 and 2).

A row joins a component with weight (size - discount) times its density there, or opens a new one
with weight (alpha + discount * components) times its predictive density under the base.
Each scan returns the log likelihood of the rows it visited, each given the seats of all the others.
"""

import math

from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.conjugate import clear, draw_gaussian, log_predictive, update
from stickbreaker.core.mixture.sampler.process import Process, log_total_weight, opening_weight
from stickbreaker.core.mixture.sampler.state import (
    EMPTY,
    FIRST,
    TILE,
    Base,
    State,
    census,
    free_slot,
)
from stickbreaker.core.mixture.sampler.tiles import load_tile, log_gaussians, log_students

NEGLIGIBLE = -50.0  # a log density this far below the best adds nothing to a sum of doubles


@lean
def choose_slot(
    rng: Generator, log_densities: Floats, sizes: Ints, end: int, discount: float, opening: float
) -> tuple[int, float]:
    """Draw a slot, EMPTY for a new one, and give the log of the total weight. Overwrites the densities."""
    best = log_densities[EMPTY] if opening > 0 else -math.inf
    for slot in range(FIRST, end):
        if sizes[slot] > 0:
            best = max(best, log_densities[slot])
    total = opening * math.exp(log_densities[EMPTY] - best) if opening > 0 else 0.0
    log_densities[EMPTY] = total
    for slot in range(FIRST, end):
        if sizes[slot] > 0 and log_densities[slot] - best > NEGLIGIBLE:
            total += (sizes[slot] - discount) * math.exp(log_densities[slot] - best)
        log_densities[slot] = total
    target, chosen = rng.random() * total, EMPTY
    if target >= log_densities[EMPTY]:
        chosen = FIRST
        for slot in range(FIRST, end - 1):
            chosen += log_densities[slot] <= target
    return chosen, best + math.log(total)


@lean
def collapsed_scan(
    rng: Generator, state: State, process: Process, base: Base, start: int, stop: int
) -> float:
    """Reseat rows with the components' means and covariances integrated out. This mixes best."""
    rows, posteriors, _, scratch = state
    sizes, log_densities = posteriors.sizes, scratch.by_slot
    count, end = census(sizes)
    log_likelihood = 0.0
    for row in range(start, stop):
        point, old = rows.values[row], int(rows.assignments[row])
        alone = sizes[old] == 1
        if alone:
            sizes[old], count = 0, count - 1
        for slot in range(end):
            if slot == EMPTY or (slot >= FIRST and sizes[slot] > 0):
                log_densities[slot] = log_predictive(posteriors, base, slot, point, slot == old)
        opening = opening_weight(process, count)
        sizes[old] -= not alone
        new, log_total = choose_slot(rng, log_densities, sizes, end, process.discount, opening)
        sizes[old] += not alone
        log_likelihood += log_total
        if new == old:
            continue
        if not alone:
            update(posteriors, base, old, point, -1, scratch.vectors)
        if new == EMPTY:
            new = free_slot(sizes)
            count, end = count + 1, max(end, new + 1)
            clear(posteriors, new)
        update(posteriors, base, new, point, 1, scratch.vectors)
        rows.assignments[row] = new
    return log_likelihood - (stop - start) * log_total_weight(process, len(rows.values))


@lean
def conditional_scan(
    rng: Generator, state: State, process: Process, base: Base, start: int, stop: int
) -> float:
    """Reseat rows given each component's Gaussian. This is several times cheaper per row.

    The Gaussians stay fixed during the scan, so their densities are computed a tile at a time.
    It mixes as well as the collapsed scan once no single row has much pull on its component.
    """
    rows, posteriors, gaussians, scratch = state
    sizes, tile, spare, densities = posteriors.sizes, scratch.tile, scratch.tile_sums, scratch.tile_densities
    means, whiteners, log_determinants = gaussians
    count, end = census(sizes)
    log_likelihood = 0.0
    for first in range(start, stop, TILE):
        last = min(first + TILE, stop)
        load_tile(rows.values[first:last], tile)
        whitener, log_determinant = posteriors.whiteners[EMPTY], posteriors.log_determinants[EMPTY]
        log_students(
            tile, base.mean, whitener, log_determinant, base.mean_precision, base.df, spare, densities[EMPTY]
        )
        for slot in range(FIRST, end):
            if sizes[slot] > 0:
                log_gaussians(
                    tile, means[slot], whiteners[slot], log_determinants[slot], spare, densities[slot]
                )
        for row in range(first, last):
            old = rows.assignments[row]
            if old != EMPTY:
                sizes[old] -= 1
                count -= sizes[old] == 0
            for slot in range(end):
                scratch.by_slot[slot] = densities[slot, row - first]
            opening = opening_weight(process, count)
            new, log_total = choose_slot(rng, scratch.by_slot, sizes, end, process.discount, opening)
            log_likelihood += log_total
            if new == EMPTY:
                new = free_slot(sizes)
                count, end = count + 1, max(end, new + 1)
                clear(posteriors, new)
                update(posteriors, base, new, rows.values[row], 1, scratch.vectors)
                draw_gaussian(rng, posteriors, base, new, gaussians)
                log_gaussians(tile, means[new], whiteners[new], log_determinants[new], spare, densities[new])
            else:
                sizes[new] += 1
            rows.assignments[row] = new
    return log_likelihood - (stop - start) * log_total_weight(process, len(rows.values))
