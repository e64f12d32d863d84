"""The Chinese restaurant process (Aldous 1985; Pitman 1995).

With i customers at K tables, the next joins a table of size m with weight m - discount, or opens a new
one with weight alpha + K discount. Written as (m - 1) + (1 - discount), that needs no search: copy a
random earlier customer who did not open a table, or pick a table uniformly. One uniform a customer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints, Labels
from stickbreaker.core.cluster_counts import expected_clusters
from stickbreaker.core.compiled import kernel, step
from stickbreaker.core.draws import Block, DrawSize, Lists

NO_OLD_TABLES = np.zeros(1)


@dataclass(frozen=True)
class Restaurant:
    n: int
    alpha: float
    discount: float

    @property
    def expected_clusters(self) -> float:
        return expected_clusters(self.n, self.alpha, self.discount)

    @property
    def size(self) -> DrawSize:
        return DrawSize(labels=self.n + min(self.n, 1 + abs(self.alpha) + self.n**self.discount))

    def sample(self, rng: Generator, n_draws: int) -> Block:
        assignments, offsets = seat(rng, n_draws, self.n, self.alpha, self.discount, NO_OLD_TABLES)
        return {
            "assignments": Lists.of_length(self.n, assignments),
            "sizes": Lists(_count_sizes(assignments, offsets, self.n), offsets),
        }


@step
def _old_table(old: Floats, weight: float) -> int:
    """The table j with old[j] <= weight < old[j + 1]."""
    low, length = 0, len(old) - 1
    while length > 1:
        half = length // 2
        low += half * (old[low + half] <= weight)
        length -= half
    return low


@kernel
def seat(
    rng: Generator, n_draws: int, n: int, alpha: float, discount: float, old: Floats
) -> tuple[Labels, Ints]:
    """Seat n customers in each of `n_draws` restaurants: their tables, and the running count of new tables.

    `old` is the cumulative weight, from 0, of tables that are open from the start, as after observing
    data. New tables are numbered after those, in order of first appearance.
    """
    assignments = np.empty(n_draws * n, np.int32)
    offsets = np.zeros(n_draws + 1, np.int64)
    joined = np.empty(n, np.int32)  # the table of each customer who did not open one
    n_old, old_weight = len(old) - 1, old[-1]
    for draw in range(n_draws):
        tables = assignments[draw * n : (draw + 1) * n]
        n_new = n_joined = 0
        for customer in range(n):
            point = rng.random() * (alpha + old_weight + customer)
            past_joined = point - n_joined
            past_old = past_joined - old_weight
            if 0 <= point < n_joined:
                table = joined[np.uint64(point)]
            elif past_old < 0 < n_old:
                table = _old_table(old, past_joined)
            elif 0 <= past_old < n_new * (1 - discount):
                table = n_old + min(int(past_old / (1 - discount)), n_new - 1)
            else:
                tables[customer] = n_old + n_new
                n_new += 1
                continue
            tables[customer] = joined[np.uint64(n_joined)] = table
            n_joined += 1
        offsets[draw + 1] = offsets[draw] + n_new
    return assignments, offsets


@kernel
def _count_sizes(assignments: Labels, offsets: Ints, n: int) -> Labels:
    sizes = np.zeros(offsets[-1], np.int32)
    for draw in range(len(offsets) - 1):
        own = sizes[offsets[draw] :]
        for table in assignments[draw * n : (draw + 1) * n]:
            own[np.uint32(table)] += 1
    return sizes
