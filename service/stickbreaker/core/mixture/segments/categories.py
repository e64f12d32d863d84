"""A column of categories, cluster by cluster. Every row is counted, so "always" and "never" are exact."""

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.segments.groups import Groups, Tally, share, totals_by
from stickbreaker.core.mixture.segments.profiles import Profile, Reading, if_clear
from stickbreaker.core.mixture.segments.relevance import relevance
from stickbreaker.core.mixture.segments.wording import MOSTLY, level_text, percent, short

MOST_LEVELS = 10


def read_category(heading: Heading, cells: Floats, groups: Groups, totals: Tally) -> Reading:
    """Read a column whose cells are in the order of `groups.rows`."""
    n_levels = len(heading.levels)
    codes = np.fmin(cells, n_levels).astype(np.int64)  # a missing cell comes after every level
    whole = totals_by(codes, groups.weights, n_levels + 1)[:n_levels]
    profiles, words, differences = [], [], np.zeros(len(groups))
    for cluster, mass in enumerate(groups.masses):
        work.check()
        span = groups.span(cluster)
        masses = totals_by(codes[span], groups.weights[span], n_levels + 1)[:n_levels]
        own, others = masses / mass, share(whole - masses, groups.masses.sum() - mass).clip(0, 1)
        profiles.append(_profile(heading, own, float(totals.missing[cluster])))
        differences[cluster], phrase = _contrast(heading, own, others) if own.any() else (0, "")
        words.append(phrase)
    strengths = if_clear(differences, np.diff(groups.starts).astype(np.float64))
    return Reading(profiles, words, strengths, relevance(codes, groups.weights, groups.starts))


def _profile(heading: Heading, shares: Floats, missing: float) -> Profile:
    held = np.flatnonzero(shares)
    held = held[np.argsort(-shares[held], kind="stable")]
    levels = {level_text(heading.levels[place]): float(shares[place]) for place in held[:MOST_LEVELS]}
    rest = float(shares[held[MOST_LEVELS:]].sum())
    return Profile(heading.name, heading.type, missing, None, len(held) == 1, levels, rest)


def _contrast(heading: Heading, own: Floats, others: Floats) -> tuple[float, str]:
    """The greatest difference in the share of a level, or of two, and the words for it.

    What a cluster has is easier to picture than what it lacks, and one level than two, so those are
    preferred unless the difference is half as large again.
    """

    def name(place: np.integer) -> str:
        return short(level_text(heading.levels[place]))

    def against(place: np.integer) -> str:
        return f"{name(place)} ({percent(own[place])} against {percent(others[place])})"

    gaps = own - others
    first, lacked = gaps.argmax(), gaps.argmin()
    second = np.where(np.arange(len(gaps)) == first, -np.inf, gaps).argmax()
    if own[first] == 1:
        return gaps[first], f"always {name(first)}"
    if own[first] >= MOSTLY:
        return gaps[first], f"mostly {name(first)}"
    if gaps[second] > gaps[first] / 2 > 0 and own[first] + own[second] >= MOSTLY:
        return gaps[first] + gaps[second], f"mostly {name(first)} or {name(second)}"
    if -gaps[lacked] > 1.5 * gaps[first]:
        words = f"less often {against(lacked)}" if own[lacked] else f"never {name(lacked)}"
        return -gaps[lacked] * own.sum(), words  # a level is not lacked by being missing
    return gaps[first], f"more often {against(first)}"
