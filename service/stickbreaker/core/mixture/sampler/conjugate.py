"""The conjugate posterior of a component, its predictive density and its evidence.

After n rows with mean x and scatter matrix Q (Murphy 2007, "Conjugate Bayesian analysis of the
Gaussian distribution"):

    precision_n = mean_precision + n
    mean_n = (mean_precision mean + n x) / precision_n
    df_n = df + n
    scale_n = scale + Q + (mean_precision n / precision_n) (x - mean)(x - mean)'

A cell with a width enters by the average of the log density over it. That adds its variance to the diagonal
of Q, and changes nothing else.
"""

import math

from numpy.random import Generator

from stickbreaker.core.arrays import Matrices, Matrix
from stickbreaker.core.compiled import inlined, lean
from stickbreaker.core.mixture.sampler.blocks import (
    ROUNDING,
    add_outer,
    copy,
    draw_normal,
    draw_wishart,
    log_multigamma,
    squared_distance,
    unwhiten_precision,
    whiten,
)
from stickbreaker.core.mixture.sampler.levels import (
    count_levels,
    draw_shares,
    log_factor_evidence,
    log_levels_predictive,
)
from stickbreaker.core.mixture.sampler.state import (
    EMPTY,
    FIRST,
    MERGED,
    Base,
    Components,
    Posteriors,
    Rows,
    census,
)


@lean
def rebuild(posteriors: Posteriors, base: Base, rows: Rows) -> None:
    """Compute every posterior afresh from its rows, which also clears any rounding drift.

    Any weights of the rows must average 1 in each slot.
    """
    sizes, means, scales = posteriors.sizes, posteriors.means, posteriors.scales
    values, assignments, is_weighted = rows.values, rows.assignments, len(rows.weights) > 0
    _, blocks, width = values.shape
    sizes.fill(0)
    for row in range(len(values)):
        slot, weight = assignments[row], rows.weights[row] if is_weighted else 1.0
        if sizes[slot] == 0:
            means[slot].fill(0.0)
        sizes[slot] += 1
        for block in range(blocks):
            for i in range(width):
                means[slot, block, i] += weight * (values[row, block, i] - base.mean[block, i])
    sizes[EMPTY] = 0
    means[EMPTY].fill(0.0)

    # Taken about mean_n, scale_n is a sum of squares, so nothing cancels.
    _, end = census(sizes)
    for slot in range(end):
        if slot == EMPTY or sizes[slot] > 0:
            for block in range(blocks):
                copy(base.scale[block], scales[slot, block])
                for i in range(width):
                    shift = means[slot, block, i] / (base.mean_precision + sizes[slot])
                    means[slot, block, i] = base.mean[block, i] + shift
            add_outer(scales[slot], base.mean_precision, base.mean, means[slot])
            posteriors.counts[slot].fill(0.0)
            posteriors.totals[slot].fill(0.0)
    for row in range(len(values)):
        slot, weight = assignments[row], rows.weights[row] if is_weighted else 1.0
        if slot >= FIRST:
            add_outer(scales[slot], weight, values[row], means[slot])
            if len(rows.variances):
                _add_diagonal(scales[slot], weight, rows.variances[row])
            if rows.codes.shape[1]:
                count_levels(posteriors, slot, rows.codes, row, weight)
    for slot in range(end):
        if slot == EMPTY or sizes[slot] > 0:
            settle(posteriors, slot)


@inlined
def _add_diagonal(matrix: Matrices, weight: float, diagonal: Matrix) -> None:
    for block in range(diagonal.shape[0]):
        for i in range(diagonal.shape[1]):
            matrix[block, i, i] += weight * diagonal[block, i]


@lean
def settle(posteriors: Posteriors, slot: int) -> None:
    """Compute all that follows from the slot's scale, in time cubic in the width."""
    whitener, diagonal = posteriors.whiteners[slot], posteriors.inverse_diagonals[slot]
    posteriors.log_determinants[slot] = whiten(posteriors.scales[slot], whitener)
    for block in range(len(whitener)):
        for i in range(whitener.shape[1]):
            diagonal[block, i] = 0.0
            for j in range(i + 1):
                diagonal[block, j] += whitener[block, i, j] ** 2


@lean
def clear(posteriors: Posteriors, slot: int) -> None:
    """Make `slot` a component with no rows."""
    posteriors.sizes[slot] = 0
    posteriors.log_determinants[slot] = posteriors.log_determinants[EMPTY]
    posteriors.counts[slot].fill(0.0)
    posteriors.totals[slot].fill(0.0)
    copy(posteriors.means[EMPTY], posteriors.means[slot])
    copy(posteriors.inverse_diagonals[EMPTY], posteriors.inverse_diagonals[slot])
    for block in range(posteriors.means.shape[1]):
        copy(posteriors.scales[EMPTY, block], posteriors.scales[slot, block])
        copy(posteriors.whiteners[EMPTY, block], posteriors.whiteners[slot, block])


@inlined
def update(
    posteriors: Posteriors, base: Base, slot: int, rows: Rows, row: int, sign: int, spare: Matrix
) -> None:
    """Add (`sign` 1) or remove (`sign` -1) one row, in time quadratic in the width.

    The scale gains c v v', with v = point - mean. With p = W v, the new whitener is W times the
    whitener of I + c p p' on the left, which has a closed form (Gill, Golub, Murray and Saunders 1974).
    Cells' widths reach the whitener only at the next `settle`, so the scale is kept up for their sake.
    """
    point, mean, whitener = rows.values[row], posteriors.means[slot], posteriors.whiteners[slot]
    precision = base.mean_precision + posteriors.sizes[slot]
    posteriors.sizes[slot] += sign
    pull = sign / (base.mean_precision + posteriors.sizes[slot])
    if rows.codes.shape[1]:
        count_levels(posteriors, slot, rows.codes, row, float(sign))
    if len(rows.variances):
        add_outer(posteriors.scales[slot], precision * pull, point, mean)
        _add_diagonal(posteriors.scales[slot], float(sign), rows.variances[row])
    for block in range(point.shape[0]):
        growth = 1.0  # of the determinant of the leading rows
        for i in range(point.shape[1]):
            whitened = 0.0
            for j in range(i + 1):
                whitened += whitener[block, i, j] * (point[block, j] - mean[block, j])
            lean_on = precision * pull * whitened / growth
            ratio = max(1 + lean_on * whitened, ROUNDING)
            shrink = 1 / math.sqrt(ratio)
            spare[0, i] = 0.0  # the sum over earlier rows k of p[k] W[k]
            for j in range(i + 1):
                entry = whitener[block, i, j]
                whitener[block, i, j] = shrink * (entry - lean_on * spare[0, j])
                spare[0, j] += whitened * entry
            growth *= ratio
        posteriors.log_determinants[slot] -= math.log(growth) / 2
        for i in range(point.shape[1]):
            mean[block, i] += pull * (point[block, i] - mean[block, i])


@lean
def log_student_constant(mean_precision: float, df: float, blocks: int, width: int) -> float:
    """The log of the predictive density at its mean, for a scale of determinant 1."""
    gammas = math.lgamma((df + 1) / 2) - math.lgamma((df + 1 - width) / 2)
    return blocks * (gammas + width / 2 * math.log(mean_precision / (mean_precision + 1) / math.pi))


@inlined
def _log_growth(whitener: Matrices, point: Matrix, mean: Matrix, weight: float) -> float:
    """How much log|scale| grows when weight (point - mean)(point - mean)' is added to it."""
    total, product = 0.0, 1.0  # one logarithm serves many blocks
    for block in range(len(point)):
        product *= max(1 + weight * squared_distance(whitener, point, mean, block), ROUNDING)
        if not 1e-50 < product < 1e50:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@inlined
def log_predictive(
    posteriors: Posteriors, base: Base, slot: int, rows: Rows, row: int, member: bool
) -> float:
    """The density of a row given the slot's other rows. A `member` is among its rows.

    Its numbers follow a Student t. The effect of their cells' widths is right to first order only, so for
    such rows this serves as a proposal.
    """
    point = rows.values[row]
    size = posteriors.sizes[slot] - member
    precision, df = base.mean_precision + size, base.df + size
    if math.isnan(posteriors.log_constants[size]):
        posteriors.log_constants[size] = log_student_constant(precision, df, point.shape[0], point.shape[1])
    weight = -(precision + 1) / precision if member else precision / (precision + 1)
    growth = _log_growth(posteriors.whiteners[slot], point, posteriors.means[slot], weight)
    if len(rows.variances):
        widening = 0.0
        for block in range(point.shape[0]):
            for i in range(point.shape[1]):
                widening += rows.variances[row, block, i] * posteriors.inverse_diagonals[slot, block, i]
        growth += -widening if member else widening / (1 + widening / 4)
    power = df / 2 if member else -(df + 1) / 2
    log_density = posteriors.log_constants[size] + posteriors.log_determinants[slot] + power * growth
    if rows.codes.shape[1]:
        log_density += log_levels_predictive(posteriors, base, slot, rows.codes, row, member)
    return float(log_density)


@lean
def log_evidence(posteriors: Posteriors, base: Base, slot: int) -> float:
    """The log marginal likelihood of the slot's rows."""
    blocks, width = base.mean.shape
    size = posteriors.sizes[slot]
    df = base.df + size
    gammas = log_multigamma(df / 2, width) - log_multigamma(base.df / 2, width)
    volume = math.log(base.mean_precision / (base.mean_precision + size)) - size * math.log(math.pi)
    determinants = df * posteriors.log_determinants[slot] - base.df * posteriors.log_determinants[EMPTY]
    total = blocks * (gammas + width / 2 * volume) + determinants
    for factor in range(len(base.strengths)):
        total += log_factor_evidence(posteriors, base, slot, factor, base.strengths[factor])
    return float(total)


@lean
def pool(posteriors: Posteriors, base: Base, first: int, second: int) -> None:
    """Put in MERGED the posterior of two slots' rows together, without visiting the rows."""
    sizes, means, scales = posteriors.sizes, posteriors.means, posteriors.scales
    sizes[MERGED] = sizes[first] + sizes[second]
    means[MERGED].fill(0.0)
    scales[MERGED].fill(0.0)
    terms = ((first, 1.0), (second, 1.0), (EMPTY, -1.0))  # each posterior holds the prior once
    for slot, sign in terms:
        share = sign * (base.mean_precision + sizes[slot]) / (base.mean_precision + sizes[MERGED])
        for block in range(means.shape[1]):
            for i in range(means.shape[2]):
                means[MERGED, block, i] += share * means[slot, block, i]
                for j in range(i + 1):
                    scales[MERGED, block, i, j] += sign * scales[slot, block, i, j]
    for slot, sign in terms:
        add_outer(scales[MERGED], sign * (base.mean_precision + sizes[slot]), means[slot], means[MERGED])
    posteriors.log_determinants[MERGED] = whiten(scales[MERGED], posteriors.whiteners[MERGED])
    for tally in (posteriors.counts, posteriors.totals):
        for i in range(tally.shape[1]):
            tally[MERGED, i] = tally[first, i] + tally[second, i]


@lean
def draw_component(rng: Generator, posteriors: Posteriors, base: Base, slot: int, drawn: Components) -> None:
    """Draw the slot's covariance, mean and shares of levels from its posterior."""
    size, whitener = posteriors.sizes[slot], drawn.whiteners[slot]
    drawn.log_determinants[slot] = draw_wishart(rng, base.df + size, posteriors.whiteners[slot], whitener)
    spread = 1 / math.sqrt(base.mean_precision + size)
    draw_normal(rng, posteriors.means[slot], whitener, spread, drawn.means[slot])
    unwhiten_precision(whitener, drawn.precisions[slot])
    draw_shares(rng, posteriors.counts[slot], base, drawn.log_shares[slot])
