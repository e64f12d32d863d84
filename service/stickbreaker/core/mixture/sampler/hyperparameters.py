"""Learning alpha and the base from the components, for data in standard units.

    alpha ~ Exponential(ALPHA_RATE)
    mean_precision ~ Uniform(0, PRIOR_ROWS / (n + PRIOR_ROWS))
    log(df - width - 1) ~ Normal(log(width + DF_EXTRA), DF_SPREAD^2), up to n above its median
    scale ~ Wishart(width + SCALE_EXTRA, .), with mean df * TYPICAL_VARIANCE * I
    log(strength) ~ Normal(log(levels), STRENGTH_SPREAD^2), for each factor

`scale / df` is the covariance that components have in common, and `df` is how closely they keep to it.
A small `mean_precision` makes each component pay for its place, which stops every bump of a real,
not quite Gaussian group from getting one. More rows reveal more bumps, so its bound falls with n.
"""

import math

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints, Matrices
from stickbreaker.core.compiled import lean
from stickbreaker.core.mixture.sampler.blocks import (
    add_gram,
    copy,
    draw_wishart,
    log_multigamma,
    squared_distance,
    whiten,
)
from stickbreaker.core.mixture.sampler.levels import log_factor_evidence
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Posteriors, State, census

ALPHA_RATE = 2.0
PRIOR_ROWS = 10.0
DF_EXTRA, DF_SPREAD = 2.0, 1.0
SCALE_EXTRA, TYPICAL_VARIANCE = 1.0, 0.5
STRENGTH_SPREAD = 2.0
METROPOLIS_STEPS = 2


def first_base(n: int, blocks: int, width: int, shares: Floats, starts: Ints) -> Base:
    """Where a chain that learns the base begins."""
    df = 2 * width + 1 + DF_EXTRA
    scale = np.tile(df * TYPICAL_VARIANCE * np.eye(width), (blocks, 1, 1))
    return Base(
        np.zeros((blocks, width)),
        PRIOR_ROWS / (n + PRIOR_ROWS),
        df,
        scale,
        shares,
        starts,
        np.diff(starts).astype(float),
    )


@lean
def _log_alpha_density(alpha: float, discount: float, count: int, n: int) -> float:
    """The posterior of log(alpha): its prior times Pitman's sampling formula."""
    total = math.log(alpha) - ALPHA_RATE * alpha + math.lgamma(alpha + 1) - math.lgamma(alpha + n)
    for opened in range(1, count):
        total += math.log(alpha + discount * opened)
    return total


@lean
def draw_alpha(rng: Generator, process: Process, count: int, n: int) -> float:
    """Random-walk Metropolis on log(alpha), given `count` components among n rows."""
    alpha = process.alpha
    current = _log_alpha_density(alpha, process.discount, count, n)
    stride = 2.4 / math.sqrt(count) + process.discount
    for _ in range(METROPOLIS_STEPS):
        proposal = alpha * math.exp(stride * rng.standard_normal())
        proposed = _log_alpha_density(proposal, process.discount, count, n)
        if -rng.standard_exponential() < proposed - current:
            alpha, current = proposal, proposed
    return alpha


@lean
def _log_strength_density(posteriors: Posteriors, base: Base, factor: int, strength: float) -> float:
    """The posterior of log(strength), given the partition alone."""
    n_levels = base.starts[factor + 1] - base.starts[factor]
    total = -((math.log(strength / n_levels) / STRENGTH_SPREAD) ** 2) / 2
    for slot in range(FIRST, len(posteriors.sizes)):
        if posteriors.sizes[slot] > 0:
            total += log_factor_evidence(posteriors, base, slot, factor, strength)
    return float(total)


@lean
def draw_strengths(rng: Generator, posteriors: Posteriors, base: Base) -> None:
    """A Metropolis step for each factor, in place. One with no bearing on the rest gets a high strength."""
    for factor in range(len(base.strengths)):
        strength = base.strengths[factor]
        proposal = strength * math.exp(0.7 * rng.standard_normal())
        current = _log_strength_density(posteriors, base, factor, strength)
        if -rng.standard_exponential() < _log_strength_density(posteriors, base, factor, proposal) - current:
            base.strengths[factor] = proposal


@lean
def draw_mean_precision(rng: Generator, state: State, base: Base, heat: float) -> float:
    """Its conditional is a Gamma law, cut off at the prior's upper end, which `heat` multiplies."""
    sizes, means, whiteners = state.posteriors.sizes, state.components.means, state.components.whiteners
    shape, rate = 1.0, 0.0
    for slot in range(FIRST, len(sizes)):
        if sizes[slot] > 0:
            shape += base.mean.size / 2
            for block in range(len(base.mean)):
                rate += squared_distance(whiteners[slot], means[slot], base.mean, block) / 2
    highest = min(heat * PRIOR_ROWS / (len(state.rows.values) + PRIOR_ROWS), 1.0)
    uncut = rng.standard_gamma(shape) / rate  # infinite if no column holds numbers
    if uncut <= highest:
        return uncut
    # The chance of coming here does not depend on the present value, so any valid step may follow.
    # This is a slice under exp(-rate x), which mixes well when the law leans against its upper end.
    reach = min(highest, base.mean_precision + rng.standard_exponential() / rate)
    return reach * math.exp(-rng.standard_exponential() / shape)


@lean
def draw_df_and_scale(rng: Generator, state: State, base: Base) -> float:
    """Draw df with the scale integrated out, then the scale, in place, from its Wishart conditional.

    The two are nearly proportional in the posterior, so neither could move far given the other.
    """
    sizes, components = state.posteriors.sizes, state.components
    precisions, spare, whitener = (
        state.scratch.matrices[0],
        state.scratch.matrices[1],
        state.scratch.matrices[2],
    )
    blocks, width = base.mean.shape
    count, end = census(sizes)
    precisions.fill(0.0)
    log_roots = 0.0
    for slot in range(FIRST, end):
        if sizes[slot] > 0:
            add_gram(precisions, components.whiteners[slot])
            log_roots += components.log_determinants[slot]

    df, highest = base.df, 2 * width + 1 + DF_EXTRA + len(state.rows.values)
    current = _log_df_density(df, count, precisions, log_roots, spare, whitener)
    stride = 2.4 / math.sqrt(1 + (count - 1) * blocks * width * (width + 1) / 8)
    for _step in range(METROPOLIS_STEPS):
        proposal = width + 1 + (df - width - 1) * math.exp(stride * rng.standard_normal())
        proposed = _log_df_density(proposal, count, precisions, log_roots, spare, whitener)
        if proposal <= highest and -rng.standard_exponential() < proposed - current:
            df, current = proposal, proposed

    _whiten_scale_rate(df, precisions, spare, whitener)
    draw_wishart(rng, width + SCALE_EXTRA + count * df, whitener, spare)
    base.scale.fill(0.0)
    add_gram(base.scale, spare)
    return df


@lean
def _whiten_scale_rate(df: float, precisions: Matrices, rate: Matrices, whitener: Matrices) -> float:
    """The scale's conditional is Wishart with the inverse of: its prior's rate plus the summed precisions."""
    width = rate.shape[1]
    for block in range(len(rate)):
        copy(precisions[block], rate[block])
        for i in range(width):
            rate[block, i, i] += (width + SCALE_EXTRA) / (df * TYPICAL_VARIANCE)
    return whiten(rate, whitener)


@lean
def _log_df_density(
    df: float, count: int, precisions: Matrices, log_roots: float, spare: Matrices, whitener: Matrices
) -> float:
    """The posterior of log(df - width - 1). `log_roots` sums log|precision| / 2 over the components."""
    blocks, width, _ = precisions.shape
    prior_df = width + SCALE_EXTRA
    pooled_df = prior_df + count * df
    log_prior = -((math.log((df - width - 1) / (width + DF_EXTRA)) / DF_SPREAD) ** 2) / 2
    gammas = log_multigamma(pooled_df / 2, width) - count * log_multigamma(df / 2, width)
    determinants = df * log_roots + pooled_df * _whiten_scale_rate(df, precisions, spare, whitener)
    return float(log_prior + blocks * (gammas - prior_df * width / 2 * math.log(df)) + determinants)
