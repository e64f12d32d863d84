"""One sample's default interval, which meets its level in repeated use.

The prior's one observation sits at the low end for `lower` and at the high end for `upper`: the imprecise
Dirichlet process of Benavoli, Mangili, Ruggeri and Zaffalon (2014). For a share that is Clopper and Pearson's
interval, and for a quantile the distribution-free one. The rest of a summary is the data's own.
"""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.dirichlet import beta_quantile
from stickbreaker.core.functionals import normal
from stickbreaker.core.functionals.estimate import require_finite
from stickbreaker.core.functionals.quantiles import chance_within
from stickbreaker.core.functionals.samples import Sample, Support
from stickbreaker.core.functionals.sums import Sums
from stickbreaker.core.functionals.unseen import excesses, extreme, mean_excess, with_unit
from stickbreaker.core.summary import Summary, ranked, summarise
from stickbreaker.core.values import Tally


def effective_size(sample: Sample, sums: Sums, indicator: Floats, level: float | None) -> float:
    """As many independent rows as would tell a share as well (Korn and Graubard 1998).

    With `level`, it allows for the design effect's being estimated from few units.
    """
    n_units, squares = sums.effective_units, (indicator - sums.centre) ** 2
    rows_variance = sample.total(squares) / sums.size
    if sums.variance == 0 and (rows_variance == 0 or n_units < 2):
        return n_units  # nothing shows how alike a unit's rows are, so they are taken to be the same
    if sums.variance == 0:
        return sample.n
    size = min(sample.n, rows_variance / sums.variance)
    if level is None:
        return size
    # A variance that a few units make up has few degrees of freedom (Satterthwaite 1946).
    telling_units = 3 / sums.total((sums.residuals**2 / sums.total(sums.residuals**2)) ** 2)
    telling_rows = 3 * sample.n * rows_variance**2 / (sample.total(squares**2) / sums.size)
    few, many = (
        normal.student(n, level) ** 2 * max(n, 2) / max(n - 1, 1)
        for n in (min(n_units, telling_units), min(sample.n, telling_rows))
    )
    return max(1.0, size * many / few if few > many else size)


def share_interval(share: float, n: float, level: float) -> Summary:
    """The share is Beta(k, n - k + 1) for the lower end, and Beta(k + 1, n - k) for the upper."""
    inside, outside = np.array([n * share]), np.array([n * (1 - share)])

    def end(more_inside: float, more_outside: float, probability: float) -> float:
        total = n + more_inside + more_outside
        shares = (inside + more_inside) / total, (outside + more_outside) / total
        return float(beta_quantile(total, *shares, probability)[0])

    halfway = (n * share + 0.5) / (n + 1)
    std = math.sqrt(halfway * (1 - halfway) / (n + 2))
    return Summary(share, std, end(0, 0, 0.5), end(0, 1, (1 - level) / 2), end(1, 0, (1 + level) / 2))


def quantile_interval(plain: Summary, atoms: Tally, q: float, level: float, support: Support) -> Summary:
    """Where an end falls on the unseen observation, it is found in an exponential tail."""
    ends, tail = np.cumsum(atoms.counts), (1 - level) / 2
    total, ranks = float(ends[-1]), range(len(ends))

    def chance(rank: int, more_below: int) -> float:
        return float(chance_within(ends[rank : rank + 1] + more_below, total + 1, q)[0])

    lower = float(atoms.values[bisect_left(ranks[:-1], tail, key=lambda rank: chance(rank, 1))])
    upper = float(atoms.values[bisect_left(ranks[:-1], 1 - tail, key=lambda rank: chance(rank, 0))])
    unseen = -math.expm1(math.log(tail) / total)  # the most mass that may well lie beyond an extreme
    if unseen > q:
        lower = max(support.low, lower - mean_excess(atoms, -1) * math.log(unseen / q))
    if unseen > 1 - q:
        upper = min(support.high, upper + mean_excess(atoms, 1) * math.log(unseen / (1 - q)))
    require_finite(np.array([lower, upper]))
    return replace(plain, lower=min(lower, plain.lower), upper=max(upper, plain.upper))


def with_tail(sums: Sums, totals: Matrix, weights: Floats, exponentials: Floats, side: int) -> Floats:
    """The statistic, with the unseen unit a random distance beyond the sample's extreme."""
    outermost = extreme(sums.sizes, sums.residuals, side)
    bound = sums.support.high if side > 0 else sums.support.low
    room = (
        abs((bound - sums.centre) * outermost.size - outermost.residual) if math.isfinite(bound) else math.inf
    )
    beyond = side * np.minimum(excesses(sums.tallied, side, exponentials), room)
    return sums.statistic(with_unit(totals, weights, outermost, beyond))


def ratio_interval(sums: Sums, plain: Floats, low: Floats, high: Floats, level: float) -> Summary:
    """The ends are those of the normal model and of the process, averaged by how normal the data look."""
    tail, summary = (1 - level) / 2, summarise(plain, level)
    (lower,), (upper,) = ranked(low, [tail]), ranked(high, [1 - tail])
    share, (least, most) = normal.weight(sums), normal.interval(sums, level)
    lower, upper = lower + share * (least - lower), upper + share * (most - upper)
    mean = summary.mean if sums.is_spread else sums.value
    std = summary.std if sums.is_spread else sums.scale * sums.error
    require_finite(np.array([lower, upper, std]))
    return Summary(mean, std, summary.median, min(lower, summary.median), max(upper, summary.median))


def leaning(sums: Sums) -> float:
    """How many standard errors one more extreme unit would move the statistic, if the data are skewed."""
    if sums.variance == 0 or sums.support.is_binary:
        return 0.0
    side = 1 if sums.skewness > 0 else -1
    reach = abs(sums.tallied.values[0 if side < 0 else -1]) + mean_excess(sums.tallied, side)
    return float((1 - normal.weight(sums)) * reach / (sums.size * math.sqrt(sums.variance)))
