"""Sampling missing numbers, which are taken to be missing at random. A missing level needs no sampling."""

import math

from numpy.random import Generator

from stickbreaker.core.compiled import inlined, lean
from stickbreaker.core.mixture.sampler.blocks import condition, squared_distance
from stickbreaker.core.mixture.sampler.conjugate import clear, draw_component
from stickbreaker.core.mixture.sampler.gibbs import choose_slot
from stickbreaker.core.mixture.sampler.process import Process, opening_weight
from stickbreaker.core.mixture.sampler.state import EMPTY, FIRST, Base, State, census, free_slot

RESEAT_CHANCE = 0.25  # reseating costs one conditional law per component, so it is not done every time


@lean
def impute(
    rng: Generator, state: State, process: Process, base: Base, reseat: bool, start: int, stop: int
) -> None:
    """Redraw the missing numbers of some rows and, with `reseat`, sometimes their seats first."""
    rows = state.rows
    for row in range(start, stop):
        if rows.incomplete[row]:
            if reseat and (rows.assignments[row] == EMPTY or rng.random() < RESEAT_CHANCE):
                _reseat(rng, state, process, base, row)
            _complete(rng, state, row, rows.assignments[row], True)


@lean
def _reseat(rng: Generator, state: State, process: Process, base: Base, row: int) -> None:
    """Seat a row by its observed cells alone: Neal's (2000) algorithm 8, with one spare component.

    A cell drawn from one component holds its row there during a scan. This sets the row free.
    """
    rows, posteriors, components, scratch = state
    sizes, spare = posteriors.sizes, int(rows.assignments[row])
    sizes[spare] -= spare != EMPTY
    count, end = census(sizes)
    opening = opening_weight(process, count)
    was_alone = spare != EMPTY and sizes[spare] == 0  # then its own component is the spare
    if opening > 0 and not was_alone:
        spare = free_slot(sizes)
        clear(posteriors, spare)
        draw_component(rng, posteriors, base, spare, components)
    for choice in range(end):
        if (choice == EMPTY and opening > 0) or (choice >= FIRST and sizes[choice] > 0):
            scratch.by_slot[choice] = _complete(rng, state, row, spare if choice == EMPTY else choice, False)
    seat, _ = choose_slot(rng, scratch.by_slot, sizes, end, process.discount, opening, scratch.weights)
    seat = spare if seat == EMPTY else seat
    sizes[seat] += 1
    rows.assignments[row] = seat


@inlined
def _complete(rng: Generator, state: State, row: int, slot: int, is_drawn: bool) -> float:
    """Set a row's missing numbers to a component's means, or draw them from it.

    Returns the log density of the observed cells there, less a constant.
    """
    rows, _, components, scratch = state
    observed, point, mean = rows.observed[row], rows.values[row], components.means[slot]
    offsets, pulls, spare = scratch.vectors[0], scratch.vectors[1], scratch.matrices
    log_density = components.log_determinants[slot]
    for factor in range(rows.codes.shape[1]):
        log_density += components.log_shares[slot, rows.codes[row, factor]]
    for block in range(len(mean)):
        precision, n_gaps = components.precisions[slot, block], 0
        for j in range(mean.shape[1]):
            if math.isnan(observed[block, j]):
                point[block, j], scratch.gaps[n_gaps] = mean[block, j], j
                n_gaps += 1
            offsets[j] = point[block, j] - mean[block, j]
            log_density -= rows.variances[row, block, j] * precision[j, j] / 2 if len(rows.variances) else 0.0
        gaps, root = scratch.gaps[:n_gaps], spare[1, 0]
        log_determinant, fall = condition(precision, offsets, gaps, spare[0, 0], root, pulls)
        distance = squared_distance(components.whiteners[slot], point, mean, block)
        log_density += log_determinant - (distance - fall) / 2
        for gap in range(n_gaps if is_drawn else 0):
            noise = rng.standard_normal() - pulls[gap]
            for other in range(gap + 1):
                point[block, gaps[other]] += root[gap, other] * noise
    return float(log_density)
