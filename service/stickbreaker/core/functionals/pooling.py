"""Simulating Dirichlet-weighted sums over many units from a few dozen variates.

Units that bear alike on the statistic are pooled into a block. The weight of a block is exactly a Dirichlet
variate, and is independent of how it is shared within. Only that sharing is approximated, by a normal with
its exact covariance. Blocks are narrow, so this is a small share of the variance, and an outlier has a block
to itself. Every sum keeps its exact mean and variance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.dirichlet import sample_dirichlet
from stickbreaker.core.linear import add_product, upper_cholesky
from stickbreaker.core.values import Tally
from stickbreaker.core.work import Operation

EXACT_UP_TO = 128  # units, or total concentration
EXTREMES = 4  # the concentration at each end that has no say in the width of a block


@dataclass(frozen=True)
class Blocks:
    """`means` has a row for each term and a column for each block. `spread` times normals is the sharing."""

    concentrations: Floats
    means: Matrix
    spread: Matrix

    @property
    def variates(self) -> int:
        """How many one simulation takes."""
        n_terms, n_blocks = len(self.means), len(self.concentrations)
        return n_blocks + n_terms + n_terms * (n_blocks + n_terms) // 64

    def simulate(self, rng: Generator, size: int, others: Sequence[float] = ()) -> tuple[Matrix, Matrix]:
        """The weighted sum of each term, and the weights of `others`, which join the same Dirichlet."""
        concentrations = np.append(self.concentrations, others)
        weights = np.ascontiguousarray(sample_dirichlet(rng, concentrations, size).T)
        sums, n_blocks = np.zeros((len(self.means), size)), len(self.concentrations)
        add_product(self.means, weights[:n_blocks], sums)
        if self.spread.any():
            total = float(concentrations.sum())
            add_product(self.spread / math.sqrt(total * (total + 1)), rng.standard_normal(sums.shape), sums)
        return sums, weights[n_blocks:]

    def per_gamma(self, rng: Generator, size: int) -> Floats:
        """The weight of a further unit whose gamma variate is 1, as a weight is a gamma over their sum."""
        return 1 / rng.standard_gamma(self.concentrations.sum(), size)


def is_pooled(concentrations: Floats) -> bool:
    return len(concentrations) > EXACT_UP_TO and bool(concentrations.sum() > EXACT_UP_TO)


def block_numbers(keys: Floats, tallied: Tally) -> Ints:
    """Each unit's block, from a key that is centred on 0, and the keys' tally."""
    starts = _block_starts(tallied.values, tallied.counts)
    if keys is tallied.values:
        return np.repeat(np.arange(len(starts) + 1), np.diff(starts, prepend=0, append=len(keys)))
    return np.searchsorted(tallied.values[starts], keys, "right")


@kernel
def _block_starts(values: Floats, counts: Floats) -> Ints:
    """Where each block but the first starts."""
    low, high = 0, len(values) - 1
    below, above = counts[low], counts[high]
    while below <= EXTREMES and low < high:
        low += 1
        below += counts[low]
    while above <= EXTREMES and low < high:
        high -= 1
        above += counts[high]
    squares = 0.0
    for index in range(low, high + 1):
        squares += counts[index] * values[index] ** 2
    width = min(math.sqrt(squares) / 24, (values[high] - values[low]) / 12)
    starts, n_starts, start = np.empty(len(values), np.int64), 0, values[0]
    for index in range(1, len(values)):
        if values[index] - start > width:
            starts[n_starts], start = index, values[index]
            n_starts += 1
    return starts[:n_starts].copy()


def pool(concentrations: Floats, blocks: Ints, parts: list[tuple[Ints, Matrix]]) -> Blocks:
    """Pool units into the given blocks. Each part has some units, in order, and a row for each term.

    A unit's terms are 0 in a part that does not have it.
    """
    totals, is_shared = _block_totals(concentrations, blocks, int(blocks.max(initial=-1)) + 1)
    is_used = totals > 0
    means = np.concatenate([_block_sums(concentrations, blocks, len(totals), *part) for part in parts])
    means = np.ascontiguousarray(means[:, is_used] / totals[is_used])
    n_terms = len(parts[0][1])
    scatter = np.zeros((len(parts), n_terms, len(parts), n_terms))  # its upper triangle
    if is_shared.any():
        for first, second in combinations_with_replacement(range(len(parts)), 2):
            work.count(Operation.ARITHMETIC, n_terms * parts[second][1].size)
            scatter[first, :, second] = _products(
                concentrations, blocks, is_shared, *parts[first], *parts[second]
            )
    within = scatter.reshape(len(means), len(means))
    add_product(-means * (totals * is_shared)[is_used], np.ascontiguousarray(means.T), within)
    return Blocks(totals[is_used], means, np.ascontiguousarray(upper_cholesky(within).T))


@kernel
def _block_totals(concentrations: Floats, blocks: Ints, n_blocks: int) -> tuple[Floats, Flags]:
    """Each block's concentration, and whether it has several units."""
    totals, is_shared = np.zeros(n_blocks), np.zeros(n_blocks, np.bool_)
    for unit in range(len(blocks)):
        block = np.uint64(blocks[unit])
        is_shared[block] = totals[block] > 0
        totals[block] += concentrations[unit]
    return totals, is_shared


@kernel
def _block_sums(concentrations: Floats, blocks: Ints, n_blocks: int, units: Ints, terms: Matrix) -> Matrix:
    sums = np.zeros((len(terms), n_blocks))
    for index in range(len(units)):
        unit = np.uint64(units[index])
        for term in range(len(terms)):
            sums[term, np.uint64(blocks[unit])] += concentrations[unit] * terms[term, index]
    return sums


@kernel
def _products(
    concentrations: Floats,
    blocks: Ints,
    is_shared: Flags,
    units: Ints,
    terms: Matrix,
    others: Ints,
    theirs: Matrix,
) -> Matrix:
    """Over the units in both parts that share a block, the sums of concentration times a term from each."""
    products, other = np.zeros((len(terms), len(theirs))), 0
    for index in range(len(units)):
        unit = units[index]
        while other < len(others) - 1 and others[other] < unit:
            other += 1
        if others[other] == unit and is_shared[blocks[unit]]:
            for first in range(len(terms)):
                weighted = concentrations[unit] * terms[first, index]
                for second in range(len(theirs)):
                    products[first, second] += weighted * theirs[second, other]
    return products
