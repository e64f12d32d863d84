"""From one fitted intensity to the number of new kinds that it expects, with its doubt.

If all rates total T, then m more observations are t = m / T samples' worth, and the new kinds have mean

    U(m) = integral of v(u) exp(-x) (1 - exp(-t x)) du    (Good and Toulmin 1956).

The delta method gives U's posterior standard deviation, but a normal law would let a far horizon bring
fewer kinds than a near one, or more kinds than observations. So the future is cut into stages, and the
doubt is put on the log odds that an observation of each stage is new, in the amount that gives U that
standard deviation. Each normal score then has a curve that rises, ever more slowly.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.compiled import kernel, step
from stickbreaker.core.novelty.laplace import Fit, combine, dot, whiten
from stickbreaker.core.novelty.rates import Model

STAGE = 0.35  # the growth of log(1 + t) in one stage
STAGE_ARITHMETIC = 4000  # about what one stage costs


class Unseen(NamedTuple):
    """The kinds that one fit takes to be missing from the sample."""

    rates: Floats
    masses: Floats  # v(u) exp(-x) du
    total: float  # T
    total_slopes: Floats  # of log T, in each node's log mass
    loadings: Matrix
    factor: Matrix


@kernel
def unseen_of(model: Model, fit: Fit, high_total: float) -> Unseen:
    """T is the unseen kinds' rates, the posterior mean rates of the low counts, and the high counts' total.

    It is near n. Its slopes take out the doubt that a Poisson sample has about its own size.
    """
    rates, masses, slopes = model.rates, fit.masses.copy(), fit.masses.copy()
    for node, rate in enumerate(rates):
        masses[node] *= math.exp(-rate)
        slopes[node] = masses[node] * rate
    total = high_total + dot(masses, rates)
    for r, mean in enumerate(fit.means):
        count, mean_rate = model.counts[r] if model.trust[r] else mean, model.strays[r] * (r + 1) / mean
        for node, rate in enumerate(rates):
            mean_rate += rate * model.poisson[r, node] * fit.masses[node] / mean
        for node, rate in enumerate(rates):
            slopes[node] += count * (rate - mean_rate) * model.poisson[r, node] * fit.masses[node] / mean
        total += count * mean_rate
    for node in range(len(rates)):
        slopes[node] /= total
    return Unseen(rates, masses, total, slopes, fit.loadings, fit.factor)


@step
def _found_between(unseen: Unseen, start: float, stop: float) -> Floats:
    """The kinds of each node that first appear between two times."""
    found = np.empty(len(unseen.rates))
    for node, rate in enumerate(unseen.rates):
        found[node] = -unseen.masses[node] * math.exp(-start * rate) * math.expm1((start - stop) * rate)
    return found


@kernel
def expected_new(unseen: Unseen, m: float) -> float:
    """U(m)."""
    return min(m, float(_found_between(unseen, 0.0, m / unseen.total).sum()))


@kernel
def new_probability(unseen: Unseen, m: float) -> float:
    """The slope of U at m."""
    left = 0.0
    for node, rate in enumerate(unseen.rates):
        left += unseen.masses[node] * rate * math.exp(-m / unseen.total * rate)
    return min(1.0, left / unseen.total)


@kernel
def n_stages(horizon: float) -> int:
    """Under 100, for any horizon up to 10^12 samples."""
    return math.ceil(math.log1p(horizon) / STAGE)


@kernel
def plausible_new(unseen: Unseen, m: float, scores: Floats) -> Floats:
    """The posterior quantiles of U(m) at these normal scores."""
    horizon, total = m / unseen.total, unseen.total
    curves, chances = np.zeros(len(scores)), np.ones(len(scores))
    doubt = np.zeros(len(unseen.factor))  # the whitened slopes of U so far
    start = pull = 0.0
    for stage in range(n_stages(horizon)):
        stop = math.expm1(STAGE * (stage + 1))
        slopes, length = _found_between(unseen, start, stop), (stop - start) * total
        found = slopes.sum()
        if found < 1e-100:
            break
        reached = found if stop <= horizon else _found_between(unseen, start, horizon).sum()

        before, pull = pull, stop * total * new_probability(unseen, stop * total)  # -dU / d log T
        for node in range(len(slopes)):
            slopes[node] -= (pull - before) * unseen.total_slopes[node]
        added = whiten(unseen.factor, combine(slopes, unseen.loadings))
        # |a + b| - |a|, in a form that keeps its digits when b is small.
        std, widening = math.sqrt(dot(doubt, doubt)), 2 * dot(doubt, added) + dot(added, added)
        for i in range(len(doubt)):
            doubt[i] += added[i]
        widening /= std + math.sqrt(dot(doubt, doubt)) + 1e-300

        chance = min(found / length, 1 - 1e-15)
        spread = max(0.0, widening) / (found * (1 - chance))
        for i, score in enumerate(scores):
            chances[i] = min(chances[i], chance / (chance + (1 - chance) * math.exp(-score * spread)))
            curves[i] += min(chances[i] * length * reached / found, (min(stop, horizon) - start) * total)
        start = stop
    return curves
