"""What one Markov chain knows, laid out for compiled code.

Components live in numbered slots, and a row's assignment is a slot. The first slots are special:
EMPTY always holds the base itself, and three more hold the components of a proposed split or merge.
A row assigned to EMPTY has not been seated yet.
"""

from typing import Annotated, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from stickbreaker.core.arrays import Flags, Floats, Ints, Labels, Matrices, Matrix
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.blocks import MatrixStack

EMPTY, LEFT, RIGHT, MERGED, FIRST = range(5)
MAX_COMPONENTS = 250  # so that a slot fits in a byte
TILE = 128  # rows whose densities are computed together

# The levels of all the factors are numbered in one run, from 1. Level 0 is a missing cell of any of them.
Codes = Annotated[NDArray[np.int16], numba.int16[:, ::1]]  # (rows, factors)


class Base(NamedTuple):
    """The law of a component.

    Its Gaussian has S ~ inverse-Wishart(df, scale) and centre ~ N(mean, S / mean_precision). Each factor's
    probabilities are Dirichlet(strength * shares).
    """

    mean: Matrix
    mean_precision: float
    df: float
    scale: Matrices  # only its lower triangle is kept up
    shares: Floats = np.ones(1)  # by level
    starts: Ints = np.ones(1, np.int64)  # each factor's first level, and the end of the last
    strengths: Floats = np.ones(0)  # by factor


class Cells(NamedTuple):
    """The rows as the chains see them."""

    points: Matrices  # NaN in a missing cell
    variances: Matrices  # of a value spread evenly over each cell; with no rows if all cells are points
    codes: Codes


class Rows(NamedTuple):
    observed: Matrices
    variances: Matrices
    codes: Codes
    incomplete: Flags
    values: Matrices  # with the missing cells as last sampled
    assignments: Labels
    weights: Floats  # empty, but while a draw is taken from weighted rows


class Posteriors(NamedTuple):
    """Each slot's conjugate posterior. Its df and mean precision follow from its size."""

    sizes: Ints
    means: Matrices
    scales: MatrixStack
    whiteners: MatrixStack  # of the scales
    log_determinants: Floats  # of the whiteners
    inverse_diagonals: Matrices  # of the scales, as of the last `settle`
    counts: Matrix  # (slots, levels)
    totals: Matrix  # (slots, factors): the cells that are not missing
    log_constants: Floats  # of the predictive density, by size; NaN until needed


class Components(NamedTuple):
    """A Gaussian for the numbers, and a probability for each level."""

    means: Matrices
    whiteners: MatrixStack
    log_determinants: Floats
    precisions: MatrixStack
    log_shares: Matrix


class Scratch(NamedTuple):
    by_slot: Floats
    weights: Floats  # by slot too
    by_row: Labels
    sides: Labels
    gaps: Labels
    vectors: Matrix
    matrices: MatrixStack
    tiles: MatrixStack  # (2, blocks, width, TILE): the values and variances of some rows, transposed
    tile_sums: Matrix
    tile_densities: Matrix  # (slots, TILE)


class State(NamedTuple):
    rows: Rows
    posteriors: Posteriors
    components: Components
    scratch: Scratch


def new_state(cells: Cells, n_levels: int = 1) -> State:
    """A state with no row seated, and 0 in each missing cell."""
    n, blocks, width = cells.points.shape
    slots = FIRST + min(n, MAX_COMPONENTS) + 1
    points, matrices = (slots, blocks, width), (slots, blocks, width, width)
    incomplete = np.asarray(np.isnan(cells.points).any(axis=(1, 2)))
    values = np.nan_to_num(cells.points) if incomplete.any() else cells.points
    by_slot, by_level, by_factor = (slots,), (slots, n_levels), (slots, cells.codes.shape[1])
    return State(
        Rows(*cells, incomplete, values, np.full(n, EMPTY, np.int32), np.zeros(0)),
        Posteriors(
            np.zeros(slots, np.int64),
            *(
                np.zeros(shape)
                for shape in (points, matrices, matrices, by_slot, points, by_level, by_factor, (n + 1,))
            ),
        ),
        Components(*(np.zeros(shape) for shape in (points, matrices, by_slot, matrices, by_level))),
        Scratch(
            by_slot=np.zeros(slots),
            weights=np.zeros(slots),
            by_row=np.zeros(n, np.int32),
            sides=np.zeros(n, np.int32),
            gaps=np.zeros(width, np.int32),
            vectors=np.zeros((3, width)),
            matrices=np.zeros((3, blocks, width, width)),
            tiles=np.zeros((2, blocks, width, TILE)),
            tile_sums=np.zeros((3, TILE)),
            tile_densities=np.zeros((slots, TILE)),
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
