"""Whether the counts could have come from independent observations of any population at all.

Whatever the rates are, r! mu_r is their r-th moment under a positive measure, so by Cauchy and Schwarz

    mu_r^2 <= (r + 1) / r * mu_{r-1} mu_{r+1},

with equality for an even population. Counts that were filtered, duplicated or capped break this. Each r
gets a one-sided likelihood ratio test on three Poisson counts, and a share of one false alarm rate.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import Caveat

FALSE_ALARMS = 0.01  # for an even population, the worst case; r's share of it is 1 / (r (r - 1))


@dataclass(frozen=True)
class Verdict:
    caveats: list[Caveat]
    n_removed: int = 0  # kinds seen up to this many times seem to have been taken out of the data


def deviances(counts: Floats) -> Floats:
    """Twice the log likelihood ratio against the inequality, for r from 2; `counts` starts at r = 1.

    Where the counts break it, the likeliest means that do not are (below + s, at - 2 s, above + s),
    with the shift s that makes it an equality: the lesser root of a quadratic.
    """
    below, at, above = counts[:-2], counts[1:-1], counts[2:]
    ratio = 1 + 1 / np.arange(2, len(counts))
    excess = np.maximum(0, at * at - ratio * below * above)
    slope = 4 * at + ratio * (below + above)
    shift = 2 * excess / (slope + np.sqrt(slope * slope - 4 * (4 - ratio) * excess) + 1e-300)
    seen, moved = np.array([below, at, above]), np.array([shift, -2 * shift, shift])
    total: Floats = -2 * special.xlog1py(seen, moved / np.maximum(seen, 1)).sum(axis=0)
    return np.maximum(total, 0)


def check(counts: Floats) -> Verdict:
    """`counts` is the numbers of kinds seen once, twice and so on."""
    times = np.arange(2, len(counts))
    p_values = special.ndtr(-np.sqrt(deviances(counts)))
    failed = times[p_values * times * (times - 1) < FALSE_ALARMS].tolist()
    if not failed:
        return Verdict([])
    r = failed[0]
    below, at, above = (int(count) for count in counts[r - 2 : r + 1])
    finding = (
        f"The numbers of kinds seen {r - 1}, {r} and {r + 1} times are {below:,}, {at:,} and {above:,}. "
        "Independent observations hardly ever give so many in the middle, whatever the population."
    )
    if failed == [r] and above and not counts[: r - 1].any():
        advice = (
            f"Kinds seen fewer than {r} times seem to have been removed, but the rarest kinds say the most "
            "about unseen ones. Send the counts as they were before filtering."
        )
        return Verdict([Caveat("rare_kinds_missing", f"{finding} {advice}")], n_removed=r - 1)
    advice = "Do not trust the forecast: look for rows that were duplicated, filtered or sampled by quota."
    return Verdict([Caveat("implausible_counts", f"{finding} {advice}")])
