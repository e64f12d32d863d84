"""One merge tree for all the draws, over some rows that stand for the table, and where to cut it.

Two rows are as far apart as the dip between their components, averaged over the draws on a log scale. The
tree joins them by average linkage. How deep a dip must be to part two clusters is itself unsure, so that
depth has a law too. Each draw, cut at each depth, is a vote for the cuts near its partition. The cut that is
reported has the least expected variation of information from the cuts, by their support.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import log1p

from stickbreaker.core import portable, work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.lazy import lazy

Seats = Annotated[NDArray[np.int64], numba.int64[:, ::1]]  # (draws, rows): each row's component

SHALLOW = 0.1  # depths are averaged as log(1 + depth / SHALLOW)
TYPICAL_DEPTH, DEPTH_SPREAD = 0.55, 0.6  # the law of the log depth is Cauchy
NEAR = 0.3  # the variation of information at which a vote counts 1 / e
HANDFUL = 4  # even clusters; more than so many earn a cut no more support
LOG_DEPTHS = np.linspace(-3, 4, 29)  # over the typical depth
OUTLIER_SHARE = 0.1  # a cluster under this share of an even part does not count towards a number asked for


class Cut(NamedTuple):
    labels: Ints
    sureness: float  # its mean adjusted Rand index with all the cuts, by their support


@dataclass(frozen=True)
class Tree:
    seats: Seats
    depths: list[Matrix]  # for each draw, between its components

    def of_draws(self, draws: slice) -> "Tree":
        return Tree(self.seats[draws].copy(), self.depths[draws])

    def steadiest_cut(self) -> Cut:
        depths = TYPICAL_DEPTH * portable.exp(LOG_DEPTHS)
        heights = log1p(depths / SHALLOW)
        _, distinct = np.unique(np.searchsorted(self._links[:, 2], heights, side="right"), return_index=True)
        cuts = _distinct_rows(np.array([self._cut(height) for height in heights[distinct]]))[0]
        votes = np.zeros(len(cuts))
        for seats, between in zip(self.seats, self.depths, strict=True):
            work.check()
            groupings, which = _distinct_rows((between <= depths[:, None, None]).argmax(axis=2))
            chances = np.bincount(which, 1 / (1 + np.square(LOG_DEPTHS / DEPTH_SPREAD)))
            votes += (portable.exp(-_variations(cuts, groupings.take(seats, axis=1)) / NEAR) * chances).sum(
                axis=1
            )
        # A coarse cut has few borders for draws to differ on, and says little, so entropy counts too.
        entropies = _variations(cuts, np.zeros_like(cuts[:1]))[:, 0]
        supports = votes * _cube(votes * (np.minimum(entropies, math.log(HANDFUL)) + 0.3))
        best = cuts[(_variations(cuts, cuts) * supports).sum(axis=1).argmin()]
        return Cut(
            best, float(np.average([adjusted_rand_index(best, each) for each in cuts], weights=supports))
        )

    def cut_into(self, count: int) -> Ints:
        """The highest cut with `count` clusters that are not mere outliers, or else the one with most.

        Rows in none of those clusters get -1.
        """
        links, n = self._links, self.seats.shape[1]
        fewest, sizes = OUTLIER_SHARE * n / count, np.append(np.ones(n), links[:, 3])
        is_branching = sizes[links[:, :2].astype(np.int64)].min(axis=1) >= fewest
        best, most = np.zeros(n, np.int64), 1
        heights = np.append(links[is_branching, 2][::-1], 0)  # each is just under one more branching
        for height in heights[min(count, len(heights)) - 1 : 2 * count + 8]:
            work.check()
            labels = self._cut(height)
            held = np.bincount(labels)
            largest = np.argsort(-held, kind="stable")[: min(count, np.count_nonzero(held >= fewest))]
            if len(largest) > most:
                best, most = np.where(np.isin(labels, largest), labels, -1), len(largest)
            if most == count:
                break
        return best

    @lazy
    def _links(self) -> Matrix:
        """As SciPy gives them."""
        n_draws, n = self.seats.shape
        distances = np.zeros(n * (n - 1) // 2)
        for seats, depths in zip(self.seats, self.depths, strict=True):
            _add_distances(seats, log1p(depths / SHALLOW) / n_draws, distances)
        return np.asarray(linkage(distances, "average")) if n > 1 else np.zeros((0, 4))

    def _cut(self, height: float) -> Ints:
        """Each component goes to the branch with most of its rows, and each row follows its components."""
        if not len(self._links):
            return np.zeros(1, np.int64)
        branches = fcluster(self._links, height, "distance").astype(np.int64) - 1
        labels = _follow_components(self.seats, branches)
        _, firsts, which = np.unique(labels, return_index=True, return_inverse=True)
        return np.asarray(np.argsort(np.argsort(firsts))[which])


def _cube(values: Floats) -> Floats:
    return values * values * values


def _distinct_rows(rows: Seats) -> tuple[Seats, Ints]:
    """And the place of each row among them. For a few long rows this is far quicker than sorting."""
    places: dict[bytes, int] = {}
    which = np.array([places.setdefault(row.tobytes(), len(places)) for row in rows])
    return rows[np.unique(which, return_index=True)[1]], which


def adjusted_rand_index(first: Ints, second: Ints) -> float:
    """Hubert and Arabie (1985): 1 for the same partition, and about 0 for unrelated ones."""

    def pairs(labels: Ints) -> float:
        sizes = np.unique(labels, return_counts=True)[1]
        return float((sizes * (sizes - 1)).sum())

    own, theirs, both = pairs(first), pairs(second), pairs((first + 1) * (second.max() + 2) + second)
    expected = own * theirs / max(len(first) * (len(first) - 1), 1)
    return 1.0 if own == theirs == both else (both - expected) / ((own + theirs) / 2 - expected)


@kernel
def _add_distances(seats: Ints, between: Matrix, distances: Floats) -> None:
    place = 0
    for first in range(len(seats)):
        for second in range(first + 1, len(seats)):
            distances[place] += between[seats[first], seats[second]]
            place += 1


@kernel
def _follow_components(seats: Seats, branches: Ints) -> Ints:
    n_draws, n = seats.shape
    homes, overlaps = (
        np.empty((n, n_draws), np.int64),
        np.zeros((seats.max() + 1, branches.max() + 1), np.int16),
    )
    for draw in range(n_draws):
        best = np.zeros(len(overlaps), np.int64)
        for row in range(n):
            seat, branch = seats[draw, row], branches[row]
            overlaps[seat, branch] += 1
            best[seat] = branch if overlaps[seat, branch] > overlaps[seat, best[seat]] else best[seat]
        for row in range(n):
            homes[row, draw], overlaps[seats[draw, row], branches[row]] = best[seats[draw, row]], 0
    labels, votes = homes[:, 0].copy(), np.zeros(overlaps.shape[1], np.int64)
    for row in range(n):
        for home in homes[row]:
            votes[home] += 1
            labels[row] = home if votes[home] > votes[labels[row]] else labels[row]
        for home in homes[row]:
            votes[home] = 0
    return labels


@kernel
def _variations(firsts: Seats, seconds: Seats) -> Matrix:
    """The variation of information (Meila 2007) between each partition of one list and each of another."""
    n = firsts.shape[1]
    gains = np.zeros(n)  # of x log x, from each count to the next
    for count in range(1, n):
        gains[count] = (count + 1) * math.log(count + 1) - count * math.log(count)
    found = np.zeros((len(firsts), len(seconds)))
    shared = np.zeros((firsts.max() + 2, seconds.max() + 2), np.int16)  # with its margins last
    for i, first in enumerate(firsts):
        for j, second in enumerate(seconds):
            for row in range(n):
                a, b = first[row], second[row]
                found[i, j] += (gains[shared[a, -1]] + gains[shared[-1, b]] - 2 * gains[shared[a, b]]) / n
                shared[a, -1] += 1
                shared[-1, b] += 1
                shared[a, b] += 1
            for row in range(n):
                shared[first[row], second[row]] = shared[first[row], -1] = shared[-1, second[row]] = 0
    return found
