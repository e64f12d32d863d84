"""A column of numbers, integers or dates, cluster by cluster. All but the tally depends only on ranks."""

import math

import numpy as np
from scipy.constants import golden_ratio

from stickbreaker.core.arrays import Flags, Floats, Ints
from stickbreaker.core.compiled import kernel
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.segments.groups import Groups, Tally, share, totals_by
from stickbreaker.core.mixture.segments.profiles import Profile, Range, Reading, if_clear
from stickbreaker.core.mixture.segments.relevance import relevance

SAMPLED_ROWS = 25_000  # a longer table is thinned to about so many


def read_quantity(heading: Heading, cells: Floats, groups: Groups, totals: Tally) -> Reading:
    """Read a column whose cells are in the order of `groups.rows`."""
    if not totals.counts.any():
        nothing = [Profile(heading.name, heading.type, 1.0)] * len(groups)
        return Reading(nothing, [""] * len(groups), np.zeros(len(groups)), 0.0)
    most = SAMPLED_ROWS if len(cells) <= SAMPLED_ROWS else max(SAMPLED_ROWS // len(groups), 2000)
    steps = np.where(totals.counts > most, totals.masses / most, 0.0)
    absent_steps = np.where(np.diff(groups.starts) - totals.counts > most, totals.missing * groups.masses, 0)
    values, weights, starts = _thin(cells, groups.weights, groups.starts, steps, absent_steps / most)
    present = ~np.isnan(values)
    clusters = np.repeat(np.arange(len(groups)), np.diff(starts))
    ranked = _Ranked(values[present], weights[present], clusters[present], len(groups))

    profiles = [
        Profile(heading.name, heading.type, missing, Range(*quantiles) if count else None, is_constant)
        for missing, quantiles, count, is_constant in zip(
            totals.missing.tolist(),
            ranked.distinct[ranked.quantiles.T].tolist(),
            totals.counts.tolist(),
            (totals.least == totals.greatest).tolist(),
            strict=True,
        )
    ]
    ways = (
        ["early", "late", "earlier", "later"]
        if heading.type == "date"
        else ["low", "high", "lower", "higher"]
    )
    differences = ranked.differences(totals.counts)
    kinds = differences.argmax(axis=0)
    is_slight = (kinds < 2) & ranked.overlaps_most()  # it is high only beside the other clusters
    words = np.array([*ways, "middling", "widely spread"])[kinds + 2 * ((kinds >= 2) | is_slight)].tolist()
    strengths = if_clear(differences.max(axis=0), totals.counts) * (1 - totals.missing)

    bins = np.zeros(len(values), np.int64)  # the first is for missing cells
    bins[present] = 1 + ranked.ranks * min(2 * math.sqrt(present.sum()), present.sum() / 3)
    return Reading(profiles, words, strengths * ranked.remoteness(), relevance(bins, weights, starts))


class _Ranked:
    """Weighted values of several clusters. A value's code is its place among the distinct values."""

    def __init__(self, values: Floats, weights: Floats, clusters: Ints, n_clusters: int) -> None:
        self.distinct, self.codes = np.unique(values + 0.0, return_inverse=True)  # + 0 turns -0 into 0
        self.weights, self.clusters = weights / weights.sum(), clusters
        self.masses = totals_by(clusters, self.weights, n_clusters)
        self.at = totals_by(self.codes, self.weights)
        self.through = self.at.cumsum()
        self.ranks = (self.through - self.at / 2)[self.codes]  # mid-ranks, from 0 to 1

    @lazy
    def quantiles(self) -> Ints:
        """The codes of each cluster's `Range`: the least with 10%, 50% and 90% of its weight at or below."""
        n = len(self.codes)  # keys are made distinct, since CPUs order ties differently
        order = np.sort((self.clusters * len(self.distinct) + self.codes) * n + np.arange(n)) % n
        reached = (self.weights / self.masses[self.clusters])[order].cumsum()
        before = (self.masses > 0).cumsum() - (self.masses > 0)
        places = np.searchsorted(reached, before + np.array([[0.1], [0.5], [0.9]]) - 1e-9)
        return np.asarray(self.codes[order[places.clip(max=n - 1)]], np.int64)

    def differences(self, counts: Floats) -> Floats:
        """By how much each cluster is lower, higher, more central and more spread than the other rows."""
        lower, _, upper = self.quantiles
        rest = self.masses.sum() - self.masses
        own_below = self._sum(self.codes < lower[self.clusters])
        own_above = self._sum(self.codes > upper[self.clusters])
        below = share((self.through - self.at)[lower] - own_below, rest)
        above = share(1 - self.through[upper] - own_above, rest)

        # Cliff's delta: P(own > other) - P(own < other).
        delta = share(share(self._sum(2 * self.ranks - 1), self.masses), rest).clip(-1, 1)
        # The range of a few rows is narrow by chance: n rows span (n - 1) / (n + 1) of their law.
        inside = (1 - share(own_below + own_above, self.masses)) * (counts - 1) / (counts + 1)
        is_between = np.minimum(below, above) >= 0.2
        central = np.where(is_between, np.maximum(inside - (1 - below - above), 0), 0)
        # Ansari and Bradley's scores: how far a rank is from the middle.
        outward = np.abs(2 * self.ranks - 1)
        spread = share(share(self._sum(outward - (self.weights * outward).sum()), self.masses), rest)
        straddles = (self.through[lower] < 0.25) & ((self.through - self.at)[upper] > 0.75)
        return np.array([-delta * ~is_between, delta * ~is_between, central, 1.5 * spread * straddles])

    def overlaps_most(self) -> Flags:
        """Whether a cluster's range holds most of the table's rows."""
        lower, _, upper = self.quantiles
        return np.asarray(self.through[upper] - (self.through - self.at)[lower] > 0.6)

    def remoteness(self) -> Floats:
        """From 1 to 1.1, by a median's distance from the table's. It orders the columns that ranks cannot."""
        lower, median, upper = self.distinct[np.searchsorted(self.through, [0.1, 0.5, 0.9])]
        distances = np.abs(self.distinct[self.quantiles[1]] - median)
        return 1 + share(distances, distances + (upper - lower)) / 10

    def _sum(self, terms: np.ndarray) -> Floats:
        return totals_by(self.clusters, self.weights * terms, len(self.masses))


@kernel
def _thin(
    cells: Floats, weights: Floats, starts: Ints, steps: Floats, absent_steps: Floats
) -> tuple[Floats, Floats, Ints]:
    """A stratified sample of each cluster: one row from each step of its weight, or all if the step is 0.

    Missing cells are sampled apart, so that rare values are kept. The place within a step moves by the
    golden ratio, so that no period in the rows is followed.
    """
    values, masses, ends, n = np.empty(len(cells)), np.empty(len(cells)), np.zeros(len(starts), np.int64), 0
    for cluster in range(len(steps)):
        passed, taken, due = np.zeros(2), np.zeros(2), np.full(2, 0.5)
        for row in range(starts[cluster], starts[cluster + 1]):
            kind = int(math.isnan(cells[row]))
            step = absent_steps[cluster] if kind else steps[cluster]
            mass = 0.0 if step else weights[row]
            passed[kind] += weights[row]
            while step and passed[kind] > due[kind] * step:
                mass += step
                taken[kind] += 1
                due[kind] = taken[kind] + taken[kind] * golden_ratio % 1
            if mass:
                values[n], masses[n] = cells[row], mass
                n += 1
        ends[cluster + 1] = n
    return values[:n], masses[:n], ends
