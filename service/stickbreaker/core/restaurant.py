"""The Chinese restaurant process (Aldous 1985; Pitman 1995).

With i customers at K tables, the next joins a table of size m with weight m - discount, or opens a new
one with weight alpha + K discount. Written as (m - 1) + (1 - discount), that needs no search: copy a
random earlier customer who did not open a table, or pick a table uniformly. One uniform a customer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Ints, Labels
from stickbreaker.core.choice import Ladder, climb
from stickbreaker.core.cluster_counts import expected_clusters
from stickbreaker.core.compiled import kernel, lean
from stickbreaker.core.draws import Block, DrawSize, Lists
from stickbreaker.core.lazy import lazy

NO_OLD_TABLES = Ladder(np.zeros(1), np.zeros(1, np.int64))


@dataclass(frozen=True)
class Restaurant:
    n: int
    alpha: float
    discount: float

    @lazy
    def expected_clusters(self) -> float:
        return expected_clusters(self.n, self.alpha, self.discount)

    @lazy
    def size(self) -> DrawSize:
        sizes = min(self.n, 1 + abs(self.alpha) + self.n**self.discount)
        return DrawSize(labels=self.n + sizes, tables=self.expected_clusters)

    def sample(self, rng: Generator, n_draws: int) -> Block:
        assignments, offsets = seat(rng, n_draws, self.n, self.alpha, self.discount)
        return {
            "assignments": Lists.of_length(self.n, assignments),
            "sizes": Lists(_count_sizes(assignments, offsets, self.n), offsets),
        }


def seat(
    rng: Generator, n_draws: int, n: int, alpha: float, discount: float, old: Ladder = NO_OLD_TABLES
) -> tuple[Labels, Ints]:
    """Seat n customers in each of `n_draws` restaurants: their tables, and the running count of new tables.

    `old` has the weights of tables that are open from the start, as after observing data. New tables are
    numbered after those, in order of first appearance.
    """
    # NumPy asks for huge pages and Numba does not, which helps random reads from a long draw.
    assignments, spare = np.empty(n_draws * n, np.int32), np.empty(n if discount else 0, np.int32)
    return assignments, _seat(rng, assignments, spare, n, alpha, discount, old)


@lean
def _seat_one(
    rng: Generator, tables: Labels, copyable: Labels, alpha: float, discount: float, old: Ladder
) -> int:
    """`copyable` gathers the tables of those who opened none. With no discount anyone may be copied."""
    n_old, old_weight = len(old.rungs) - 1, old.rungs[-1]
    founder_weight = 1 - discount if discount else 0.0
    n_new = n_copyable = 0
    for customer in range(len(tables)):
        point = rng.random() * (alpha + old_weight + customer)
        past_copies = point - n_copyable
        past_old = past_copies - old_weight
        if 0 <= point < n_copyable:
            table = copyable[np.uint64(point)]
        elif past_old < 0 < n_old:
            table = climb(old, past_copies)
        elif 0 <= past_old < n_new * founder_weight:
            table = n_old + min(int(past_old / founder_weight), n_new - 1)
        else:
            tables[customer] = n_old + n_new
            n_new += 1
            n_copyable += discount == 0
            continue
        tables[customer] = copyable[np.uint64(n_copyable)] = table
        n_copyable += 1
    return n_new


@kernel
def _seat(
    rng: Generator, assignments: Labels, spare: Labels, n: int, alpha: float, discount: float, old: Ladder
) -> Ints:
    offsets = np.zeros(len(assignments) // n + 1, np.int64)
    for draw in range(len(offsets) - 1):
        tables = assignments[draw * n : (draw + 1) * n]
        offsets[draw + 1] = offsets[draw] + _seat_one(
            rng, tables, spare if discount else tables, alpha, discount, old
        )
    return offsets


@kernel
def _count_sizes(assignments: Labels, offsets: Ints, n: int) -> Labels:
    sizes = np.zeros(offsets[-1], np.int32)
    for draw in range(len(offsets) - 1):
        first = np.uint64(offsets[draw])
        for customer in range(np.uint64(draw * n), np.uint64((draw + 1) * n)):
            sizes[first + np.uint32(assignments[customer])] += 1
    return sizes
