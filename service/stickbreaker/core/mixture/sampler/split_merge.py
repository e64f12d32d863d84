"""Split one component or merge two, in one Metropolis-Hastings move.

A split is proposed by sequential allocation (Dahl and Newcomb 2022): two anchor rows found the two
sides, and the other rows join one or the other in random order. Components are picked uniformly,
not through their rows, so that small ones are tried as often as large ones.
"""

import math

from numpy.random import Generator

from stickbreaker.core.arrays import Ints, Labels
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.conjugate import (
    clear,
    log_evidence,
    log_predictive,
    pool,
    settle,
    update,
)
from stickbreaker.core.mixture.sampler.process import Process, log_seating, opening_weight
from stickbreaker.core.mixture.sampler.state import (
    FIRST,
    LEFT,
    MAX_COMPONENTS,
    MERGED,
    RIGHT,
    Base,
    Posteriors,
    State,
    census,
    free_slot,
)

SPLIT_CHANCE = 0.25  # most merges are refused without visiting a row, so more of them are tried


@lean
def split_or_merge(rng: Generator, state: State, process: Process, base: Base) -> bool:
    """Try one move. If it is accepted, only the assignments are changed, and the posteriors are stale."""
    rows, posteriors, _, scratch = state
    sizes = posteriors.sizes
    count, _end = census(sizes)
    splitting = rng.random() < SPLIT_CHANCE
    rank = int(rng.random() * count)
    left = right = whole = _component(sizes, rank)
    if splitting and (sizes[left] == 1 or count == MAX_COMPONENTS):
        return False
    if not splitting:
        if count == 1:
            return False
        right = _component(sizes, (rank + 1 + int(rng.random() * (count - 1))) % count)
        pool(posteriors, base, left, right)
        whole, count = MERGED, count - 1
    size, log_uniform = sizes[whole], -rng.standard_exponential()

    # The log odds of the split state against the merged one, but for the terms of the two sides.
    log_odds = math.log(opening_weight(process, count))
    log_odds -= _log_mass(posteriors, process, base, whole)
    log_odds += math.log((1 - SPLIT_CHANCE) / SPLIT_CHANCE * size * (size - 1) / (count + 1))
    if not splitting:
        # The chance of proposing these very sides is at most 1, which bounds the acceptance ratio.
        masses = _log_mass(posteriors, process, base, left) + _log_mass(posteriors, process, base, right)
        if log_uniform > math.log(sizes[left] * sizes[right]) - log_odds - masses:
            return False

    members = scratch.by_row[:size]
    _line_up(rng, rows.assignments, left, right, members)
    log_odds += _allocate(rng, state, process, base, members, left, splitting)
    log_odds -= math.log(sizes[LEFT] * sizes[RIGHT])
    if not log_uniform < (log_odds if splitting else -log_odds):
        return False
    target = free_slot(sizes) if splitting else left
    for position in range(size):
        if scratch.sides[position] == RIGHT:
            rows.assignments[members[position]] = target
    return True


@lean
def _component(sizes: Ints, rank: int) -> int:
    """The slot of the component that has `rank` others before it."""
    slot = FIRST - 1
    while rank >= 0:
        slot += 1
        rank -= sizes[slot] > 0
    return slot


@lean
def _log_mass(posteriors: Posteriors, process: Process, base: Base, slot: int) -> float:
    """A component's factor in a partition's posterior: its seating times its evidence."""
    return log_seating(process, posteriors.sizes[slot]) + log_evidence(posteriors, base, slot)


@lean
def _line_up(rng: Generator, assignments: Labels, left: int, right: int, members: Labels) -> None:
    """List the rows of both slots in random order, after one anchor from `left` and one from `right`."""
    found = 0
    for row in range(len(assignments)):
        if assignments[row] == left or assignments[row] == right:
            position = int(rng.random() * (found + 1))
            members[found] = members[position]
            members[position] = row
            found += 1
    for anchor, slot in enumerate((left, right)):
        position = anchor + int(rng.random() * (found - anchor))
        while assignments[members[position]] != slot:
            position = anchor + int(rng.random() * (found - anchor))
        members[anchor], members[position] = members[position], members[anchor]


@lean
def _allocate(
    rng: Generator, state: State, process: Process, base: Base, members: Labels, left: int, splitting: bool
) -> float:
    """Deal `members` to LEFT and RIGHT: at random for a split, and as they now sit for a merge.

    Returns the log of the two sides' masses over the chance of this deal.
    """
    rows, posteriors, _, scratch = state
    clear(posteriors, LEFT)
    clear(posteriors, RIGHT)
    log_chance = 0.0
    for position in range(len(members)):
        row, goes_left = members[position], position == 0
        if position >= 2:
            log_odds = log_predictive(posteriors, base, RIGHT, rows, row, False)
            log_odds -= log_predictive(posteriors, base, LEFT, rows, row, False)
            odds = (posteriors.sizes[RIGHT] - process.discount) / (posteriors.sizes[LEFT] - process.discount)
            odds *= math.exp(min(log_odds, 600.0))
            goes_left = rng.random() * (1 + odds) < 1 if splitting else rows.assignments[row] == left
            log_chance += math.log((1.0 if goes_left else odds) / (1 + odds))
        side = LEFT if goes_left else RIGHT
        scratch.sides[position] = side
        update(posteriors, base, side, rows, row, 1, scratch.vectors)
        size = posteriors.sizes[side]
        if len(rows.variances) and size >= 16 and size & (size - 1) == 0:
            settle(posteriors, side)
    if len(rows.variances):
        settle(posteriors, LEFT)
        settle(posteriors, RIGHT)
    return (
        _log_mass(posteriors, process, base, LEFT) + _log_mass(posteriors, process, base, RIGHT) - log_chance
    )
