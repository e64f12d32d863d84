"""The Polya urn (Blackwell and MacQueen 1973): the restaurant, with a value from H on each table."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Ints, Labels
from stickbreaker.core.cluster_counts import expected_clusters
from stickbreaker.core.compiled import kernel
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.draws import Block, DrawSize, Lists, Strings
from stickbreaker.core.lazy import lazy
from stickbreaker.core.restaurant import seat
from stickbreaker.core.values import Values


@dataclass(frozen=True)
class Urn:
    n: int
    alpha: float
    discount: float
    base: Distribution

    @lazy
    def size(self) -> DrawSize:
        tables = expected_clusters(self.n, self.alpha, self.discount)
        return DrawSize(self.n * self.base.width, self.n, tables, Strings(self.n, self.base.strings))

    def sample(self, rng: Generator, n_draws: int) -> Block:
        assignments, offsets = seat(rng, n_draws, self.n, self.alpha, self.discount)
        dishes = self.base.sample(rng.spawn(1)[0], offsets[-1])
        return {
            "values": Lists.of_length(self.n, serve(dishes, assignments, offsets)),
            "assignments": Lists.of_length(self.n, assignments),
        }


def serve(dishes: Values, assignments: Labels, offsets: Ints, n_old: int = 0) -> Values:
    """Each customer's value. `dishes` has the old tables' values, then each draw's new ones in turn."""
    numbers = assignments if len(offsets) == 2 else _dish_numbers(assignments, offsets, n_old)
    # `take` is faster, but first copies the numbers to 64 bits.
    return dishes.take(numbers, axis=0) if len(numbers) < 2**20 else dishes[numbers]


@kernel
def _dish_numbers(assignments: Labels, offsets: Ints, n_old: int) -> Labels:
    numbers = np.empty_like(assignments)
    n = len(assignments) // (len(offsets) - 1)
    for draw in range(len(offsets) - 1):
        for customer in range(draw * n, (draw + 1) * n):
            table = assignments[customer]
            numbers[customer] = table if table < n_old else table + offsets[draw]
    return numbers
