"""The Dirichlet-categorical part of a component: one vector of probabilities for each factor.

Its prior is Dirichlet(strength * shares), where `shares` are the levels' shares in the whole table. So a
level seen c times among a component's t cells has predictive probability (c + strength * share) / (t +
strength).
"""

import math

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.compiled import inlined, lean
from stickbreaker.core.mixture.sampler.state import Base, Codes, Posteriors


def predictive_shares(counts: Matrix, totals: Matrix, base: Base) -> Matrix:
    """For each of some slots, the probability of each level. That of a missing cell is 1."""
    factors = np.repeat(np.arange(len(base.strengths)), np.diff(base.starts))
    shares, strengths = np.ones(counts.shape), base.strengths[factors]
    shares[:, 1:] = (counts[:, 1:] + strengths * base.shares[1:]) / (totals[:, factors] + strengths)
    return shares


@inlined
def count_levels(posteriors: Posteriors, slot: int, codes: Codes, row: int, weight: float) -> None:
    for factor in range(codes.shape[1]):
        level = codes[row, factor]
        if level > 0:
            posteriors.counts[slot, level] += weight
            posteriors.totals[slot, factor] += weight


@inlined
def log_levels_predictive(
    posteriors: Posteriors, base: Base, slot: int, codes: Codes, row: int, member: bool
) -> float:
    """The log probability of a row's levels, given the slot's other rows."""
    total, product = 0.0, 1.0  # one logarithm serves many factors
    for factor in range(codes.shape[1]):
        level = codes[row, factor]
        if level > 0:
            strength = base.strengths[factor]
            product *= posteriors.counts[slot, level] - member + strength * base.shares[level]
            product /= posteriors.totals[slot, factor] - member + strength
            if product < 1e-200:
                total, product = total + math.log(product), 1.0
    return total + math.log(product)


@lean
def log_factor_evidence(posteriors: Posteriors, base: Base, slot: int, factor: int, strength: float) -> float:
    """The log marginal likelihood of one factor's cells in a slot."""
    total = math.lgamma(strength) - math.lgamma(strength + posteriors.totals[slot, factor])
    for level in range(base.starts[factor], base.starts[factor + 1]):
        count = posteriors.counts[slot, level]
        if count > 0:
            total += math.lgamma(strength * base.shares[level] + count) - math.lgamma(
                strength * base.shares[level]
            )
    return total


@lean
def draw_shares(rng: Generator, counts: Floats, base: Base, log_shares: Floats) -> None:
    """Draw each factor's log probabilities. Gamma(a) is Gamma(a + 1) U^(1/a), whose log cannot underflow."""
    for factor in range(len(base.strengths)):
        levels, largest, total = range(base.starts[factor], base.starts[factor + 1]), -math.inf, 0.0
        for level in levels:
            shape = base.strengths[factor] * base.shares[level] + counts[level]
            log_shares[level] = math.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential() / shape
            largest = max(largest, log_shares[level])
        for level in levels:
            total += math.exp(log_shares[level] - largest)
        for level in levels:
            log_shares[level] = log_shares[level] - largest - math.log(total)
