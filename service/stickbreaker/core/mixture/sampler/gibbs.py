"""Two Gibbs scans that reseat one row at a time (Neal 2000, algorithms 3 and 2).

A row joins a component with weight (size - discount) times its density there, or opens a new one
with weight (alpha + discount * components) times its predictive density under the base.
Each scan returns the log likelihood of the rows it visited, each given the seats of all the others.
"""

import math

from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import inlined, lean
from stickbreaker.core.mixture.sampler.conjugate import (
    clear,
    draw_component,
    log_evidence,
    log_predictive,
    settle,
    update,
)
from stickbreaker.core.mixture.sampler.process import Process, log_total_weight, opening_weight
from stickbreaker.core.mixture.sampler.state import EMPTY, FIRST, LEFT, TILE, Base, State, census, free_slot
from stickbreaker.core.mixture.sampler.tiles import (
    add_levels,
    load_tile,
    log_gaussians,
    log_students,
    subtract_widths,
)

NEGLIGIBLE = -40.0  # a log density this far below the best adds nothing to a sum of doubles


@inlined
def choose_slot(
    rng: Generator,
    log_densities: Floats,
    sizes: Ints,
    end: int,
    discount: float,
    opening: float,
    sums: Floats,
) -> tuple[int, float]:
    """Draw a slot, EMPTY for a new one, and give the log of the total weight. `sums` is scratch."""
    best = log_densities[EMPTY] if opening > 0 else -math.inf
    for slot in range(FIRST, end):
        if sizes[slot] > 0:
            best = max(best, log_densities[slot])
    total = new = opening * math.exp(log_densities[EMPTY] - best) if opening > 0 else 0.0
    for slot in range(FIRST, end):
        if sizes[slot] > 0 and log_densities[slot] - best > NEGLIGIBLE:
            total += (sizes[slot] - discount) * math.exp(log_densities[slot] - best)
        sums[slot] = total
    target, chosen = rng.random() * total, EMPTY
    if target >= new:
        chosen = FIRST
        for slot in range(FIRST, end - 1):
            chosen += sums[slot] <= target
    return chosen, best + math.log(total)


@lean
def collapsed_scan(
    rng: Generator, state: State, process: Process, base: Base, start: int, stop: int
) -> float:
    """Reseat rows with the components integrated out. This mixes best.

    Where cells have widths, the Gibbs weights are approximate, so each move is a Metropolis-Hastings
    proposal.
    """
    rows, posteriors, _, scratch = state
    sizes, log_densities = posteriors.sizes, scratch.by_slot
    count, end = census(sizes)
    log_likelihood = 0.0
    for row in range(start, stop):
        old = int(rows.assignments[row])
        stay = EMPTY if sizes[old] == 1 else old
        choice, log_total = _propose(rng, state, process, base, row, count, end)
        log_likelihood += log_total
        if choice == stay:
            continue
        new = free_slot(sizes) if choice == EMPTY else choice
        log_ratio = log_total - log_densities[choice] + _move(state, base, row, new)
        count, end = census(sizes)
        if len(rows.variances):
            _, log_total = _propose(rng, state, process, base, row, count, end)
            if not -rng.standard_exponential() < log_ratio + log_densities[stay] - log_total:
                _move(state, base, row, old)
                count, end = census(sizes)
    return log_likelihood - (stop - start) * log_total_weight(process, len(rows.values))


@lean
def _propose(
    rng: Generator, state: State, process: Process, base: Base, row: int, count: int, end: int
) -> tuple[int, float]:
    """Choose a slot by the row's predictive densities, which are left in the scratch."""
    rows, posteriors, _, scratch = state
    sizes, own = posteriors.sizes, rows.assignments[row]
    for slot in range(end):
        if slot == EMPTY or (slot >= FIRST and sizes[slot] > (slot == own)):
            scratch.by_slot[slot] = log_predictive(posteriors, base, slot, rows, row, slot == own)
    sizes[own] -= 1
    opening = opening_weight(process, count - (sizes[own] == 0))
    found = choose_slot(rng, scratch.by_slot, sizes, end, process.discount, opening, scratch.weights)
    sizes[own] += 1
    return found


@lean
def _move(state: State, base: Base, row: int, new: int) -> float:
    """Move a row to another slot, and return the rise in the log evidence if its cells have widths."""
    rows, posteriors, _, scratch = state
    has_widths, rise = len(rows.variances) > 0, 0.0
    if posteriors.sizes[new] == 0:
        clear(posteriors, new)
    for sign in range(1, -2, -2):
        slot = new if sign > 0 else rows.assignments[row]
        rise -= log_evidence(posteriors, base, slot) if has_widths else 0.0
        if posteriors.sizes[slot] + sign == 0:
            posteriors.sizes[slot] = 0
            continue
        update(posteriors, base, slot, rows, row, sign, scratch.vectors)
        if has_widths:
            settle(posteriors, slot)
            rise += log_evidence(posteriors, base, slot)
    rows.assignments[row] = new
    return rise


@lean
def conditional_scan(
    rng: Generator, state: State, process: Process, base: Base, start: int, stop: int
) -> float:
    """Reseat rows given the components as drawn. This is several times cheaper per row.

    The components stay fixed during the scan, so their densities are computed a tile at a time.
    It mixes as well as the collapsed scan once no single row has much pull on its component.
    """
    rows, posteriors, components, scratch = state
    sizes, densities, by_slot = posteriors.sizes, scratch.tile_densities, scratch.by_slot
    count, end = census(sizes)
    log_likelihood = 0.0
    for level in range(len(base.shares)):
        components.log_shares[EMPTY, level] = math.log(base.shares[level])
    for first in range(start, stop, TILE):
        last = min(first + TILE, stop)
        load_tile(rows.values[first:last], scratch.tiles[0])
        load_tile(rows.variances[first:last], scratch.tiles[1])
        for slot in range(end):
            if slot == EMPTY or (slot >= FIRST and sizes[slot] > 0):
                _tile_densities(state, base, slot, first, last)
        for row in range(first, last):
            old = rows.assignments[row]
            if old != EMPTY:
                sizes[old] -= 1
                count -= sizes[old] == 0
            for slot in range(end):
                by_slot[slot] = densities[slot, row - first]
            opening = opening_weight(process, count)
            new, log_total = choose_slot(rng, by_slot, sizes, end, process.discount, opening, scratch.weights)
            if new == EMPTY and len(rows.variances):
                # The base's density left out the widths, so it was too high: this is rejection sampling.
                bound, by_slot[EMPTY] = by_slot[EMPTY], _open(state, base, row, LEFT)
                sizes[LEFT] = 0
                if -rng.standard_exponential() > by_slot[EMPTY] - bound:
                    new, _ = choose_slot(rng, by_slot, sizes, end, process.discount, opening, scratch.weights)
            log_likelihood += log_total
            if new == EMPTY:
                new = free_slot(sizes)
                count, end = count + 1, max(end, new + 1)
                _open(state, base, row, new)
                draw_component(rng, posteriors, base, new, components)
                _tile_densities(state, base, new, first, last)
            else:
                sizes[new] += 1
            rows.assignments[row] = new
    return log_likelihood - (stop - start) * log_total_weight(process, len(rows.values))


@lean
def _open(state: State, base: Base, row: int, slot: int) -> float:
    """Give a slot the posterior of this row alone, and return its log evidence."""
    clear(state.posteriors, slot)
    update(state.posteriors, base, slot, state.rows, row, 1, state.scratch.vectors)
    if len(state.rows.variances):
        settle(state.posteriors, slot)
    return log_evidence(state.posteriors, base, slot)


@lean
def _tile_densities(state: State, base: Base, slot: int, first: int, last: int) -> None:
    rows, posteriors, (means, whiteners, log_determinants, precisions, log_shares), scratch = state
    tile, spare, out = scratch.tiles[0], scratch.tile_sums, scratch.tile_densities[slot]
    if slot == EMPTY:
        whitener, log_determinant = posteriors.whiteners[EMPTY], posteriors.log_determinants[EMPTY]
        log_students(tile, base.mean, whitener, log_determinant, base.mean_precision, base.df, spare, out)
    else:
        log_gaussians(tile, means[slot], whiteners[slot], log_determinants[slot], spare, out)
        if len(rows.variances):
            subtract_widths(scratch.tiles[1], precisions[slot], out)
    add_levels(rows.codes[first:last], log_shares[slot], out)
