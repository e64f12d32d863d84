"""How many new tables the next m customers open: the law of the table count, and of unseen kinds.

From n customers at k tables, write `opening` for alpha + k discount and `seated` for n - k discount.
With j new tables after i more customers, the next opens another with probability

    (opening + j discount) / (opening + seated + i).

The prior's count of tables is 1 plus this, from n = k = 1.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # which imports `optimize` on first use

from stickbreaker.core.arrays import Floats
from stickbreaker.core.compiled import kernel, step
from stickbreaker.core.errors import InputError
from stickbreaker.core.harmonic import harmonic

NEGLIGIBLE = 1e-19  # dropped from each end of the exact law at each step
SUMMED_TERMS = 40  # of a long sum; the rest is integrated
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(32)


class Room(NamedTuple):
    """The state of a restaurant, as far as new tables are concerned."""

    opening: float
    seated: float
    discount: float


def room_after(n: float, kinds: float, alpha: float, discount: float) -> Room:
    return Room(float(alpha + kinds * discount), float(n - kinds + kinds * (1 - discount)), float(discount))


@kernel
def mean_new(room: Room, m: float) -> float:
    """(opening / discount) ((total + discount)_m / (total)_m - 1): Favaro, Lijoi, Mena and Pruenster 2009."""
    length = harmonic(room.opening + room.seated, room.discount, m)
    growth = room.discount * length
    return min(m, room.opening * length * (math.expm1(growth) / growth if growth > 1e-17 else 1.0))


@kernel
def log_new_probability(room: Room, m: float) -> float:
    """The log probability that the customer after the next m opens a table."""
    total, rest = room.opening + room.seated, 1 - room.discount
    now = math.log(room.opening / total) if room.opening < room.seated else math.log1p(-room.seated / total)
    return now - rest * harmonic(total + room.discount, rest, m)


@step
def _variance_from(room: Room, i: float, m: float) -> float:
    """What customer i adds to the variance after m: p (1 - p), amplified by each later customer."""
    log_p, twice = log_new_probability(room, i), 2 * room.discount
    later = twice * harmonic(room.opening + room.seated + i + 1, twice, m - i - 1)
    return -math.expm1(log_p) * math.exp(log_p + later)


@step
def _end_correction(room: Room, i: float, m: float) -> float:
    """Euler-Maclaurin's terms for the midpoint rule at i - 1/2, from differences."""
    inner = _variance_from(room, i, m) - _variance_from(room, i - 1, m)
    outer = _variance_from(room, i + 1, m) - _variance_from(room, i - 2, m)
    return inner / 24 - (outer - 3 * inner) * 17 / 5760


@kernel
def variance_new(room: Room, m: float) -> float:
    """A sum of positive terms. The textbook form subtracts squares that agree in all their digits."""
    summed = m if m <= 2 * SUMMED_TERMS else SUMMED_TERMS
    variance = 0.0
    for i in range(int(summed)):
        variance += _variance_from(room, float(i), m)
    if summed == m:
        return variance
    origin = room.opening + room.seated + summed - 0.5
    length = math.log1p((m - summed) / origin)  # the terms are smooth in log(total + i)
    for node in range(len(_NODES)):
        stretch = math.expm1(length * (_NODES[node] + 1) / 2)
        term = _variance_from(room, summed - 0.5 + origin * stretch, m)
        variance += _NODE_WEIGHTS[node] * length / 2 * origin * (1 + stretch) * term
    return variance + _end_correction(room, summed, m) - _end_correction(room, m, m)


@kernel
def advance(room: Room, start: int, stop: int, least: int, law: Floats) -> tuple[int, Floats]:
    """Take the exact law from customer `start` to `stop`. `law[j]` is the probability of `least + j`."""
    size = len(law) + stop - start + 1
    now, then = np.zeros(size), np.zeros(size)  # entry j + 1 is for least + j; entry 0 stays 0
    opens, joins = np.empty(size), np.empty(size)
    for j in range(size):
        opens[j] = room.opening + room.discount * (least + j - 1)
        joins[j] = room.discount * (least + j - 1)
    for j in range(len(law)):
        now[j + 1] = law[j]
    low, high = 1, len(law) + 1
    for i in range(start, stop):
        seated, scale = room.seated + i, 1 / (room.opening + room.seated + i)
        now[low - 1] = now[high] = 0.0
        high += 1
        for j in range(np.uint64(low), np.uint64(high)):
            before = j - np.uint64(1)
            then[j] = (now[j] * (seated - joins[j]) + now[before] * opens[before]) * scale
        now, then = then, now
        while now[low] < NEGLIGIBLE:
            low += 1
        while now[high - 1] < NEGLIGIBLE:
            high -= 1
    return least + low - 1, now[low:high].copy()


def expected_clusters(n: int, alpha: float, discount: float) -> float:
    return 1 + mean_new(room_after(1, 1, alpha, discount), n - 1.0)


def alpha_for(n: int, clusters: float, discount: float, largest: float) -> float:
    """The alpha with which n customers are expected to fill `clusters` tables."""

    def excess(log_opening: float) -> float:
        return mean_new(Room(math.exp(log_opening), 1 - discount, discount), n - 1.0) - (clusters - 1)

    low, high = math.log(max(1e-300, 1e-15 * discount)), math.log(largest)
    if not 1 < clusters < n or excess(low) > 0 or excess(high) < 0:
        raise InputError("expected_clusters", f"Use a number strictly between 1 and n, which is {n:,}.")
    return min(largest, math.exp(scipy.optimize.brentq(excess, low, high, xtol=1e-15)) - discount)
