"""What one Markov chain knows, laid out for compiled code.

Components live in numbered slots, and a row's assignment is a slot. The first slots are special:
EMPTY always holds the base itself, and three more hold the components of a proposed split or merge.
A row assigned to EMPTY has not been seated yet.
"""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Flags, Floats, Ints, Labels, Matrices, Matrix
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.blocks import MatrixStack

EMPTY, LEFT, RIGHT, MERGED, FIRST = range(5)
MAX_COMPONENTS = 250  # so that a slot fits in a byte
TILE = 128  # rows whose densities are computed together


class Base(NamedTuple):
    """The law of a component: S ~ inverse-Wishart(df, scale), centre ~ N(mean, S / mean_precision)."""

    mean: Matrix
    mean_precision: float
    df: float
    scale: Matrices  # only its lower triangle is kept up


class Rows(NamedTuple):
    observed: Matrices  # NaN in a missing cell
    incomplete: Flags
    values: Matrices  # with the missing cells as last sampled
    assignments: Labels


class Posteriors(NamedTuple):
    """Each slot's Normal-inverse-Wishart posterior. Its df and mean precision follow from its size."""

    sizes: Ints
    means: Matrices
    scales: MatrixStack  # as of the last `rebuild`; single rows update only the whiteners
    whiteners: MatrixStack
    log_determinants: Floats  # of the whiteners
    log_constants: Floats  # of the predictive density, by size; NaN until needed


class Gaussians(NamedTuple):
    means: Matrices
    whiteners: MatrixStack
    log_determinants: Floats


class Scratch(NamedTuple):
    by_slot: Floats
    by_row: Labels
    sides: Labels
    vectors: Matrix
    matrices: MatrixStack
    tile: Matrices  # (blocks, width, TILE): rows transposed
    tile_sums: Matrix
    tile_densities: Matrix  # (slots, TILE)


class State(NamedTuple):
    rows: Rows
    posteriors: Posteriors
    gaussians: Gaussians
    scratch: Scratch


def new_state(observed: Matrices) -> State:
    """A state with no row seated, and 0 in each missing cell."""
    n, blocks, width = observed.shape
    slots = FIRST + min(n, MAX_COMPONENTS)
    points, matrices = (slots, blocks, width), (slots, blocks, width, width)
    incomplete = np.asarray(np.isnan(observed).any(axis=(1, 2)))
    values = np.nan_to_num(observed) if incomplete.any() else observed
    return State(
        Rows(observed, incomplete, values, np.full(n, EMPTY, np.int32)),
        Posteriors(
            np.zeros(slots, np.int64),
            np.zeros(points),
            np.zeros(matrices),
            np.zeros(matrices),
            np.zeros(slots),
            np.zeros(n + 1),
        ),
        Gaussians(np.zeros(points), np.zeros(matrices), np.zeros(slots)),
        Scratch(
            np.zeros(slots),
            np.zeros(n, np.int32),
            np.zeros(n, np.int32),
            np.zeros((3, width)),
            np.zeros((3, blocks, width, width)),
            np.zeros((blocks, width, TILE)),
            np.zeros((3, TILE)),
            np.zeros((slots, TILE)),
        ),
    )


@lean
def census(sizes: Ints) -> tuple[int, int]:
    """The number of components, and the slot after the last of them."""
    count, end = 0, FIRST
    for slot in range(FIRST, len(sizes)):
        if sizes[slot] > 0:
            count, end = count + 1, slot + 1
    return count, end


@lean
def free_slot(sizes: Ints) -> int:
    slot = FIRST
    while sizes[slot] > 0:
        slot += 1
    return slot
