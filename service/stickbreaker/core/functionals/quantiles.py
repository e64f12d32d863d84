"""Quantiles of G, and its share on one side of a threshold. Both follow from one fact: G(x) has a Beta law.

Lay the posterior's concentration out in order, on a line from 0 to T. The q-quantile lies at or before
position s exactly when Beta(s, T - s) >= q. No weights are drawn, whatever the number of observations.
"""

import math
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import special

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import kernel
from stickbreaker.core.dirichlet import LEAST_ALPHA, beta_laws, beta_quantile, sample_dirichlet
from stickbreaker.core.functionals.estimate import Estimate, Simulator, summary_of
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.posterior import Posterior
from stickbreaker.core.summary import Summary, mean_and_std
from stickbreaker.core.values import Tally

MOST_SEARCH_STEPS = 1000  # each about halves the range, and some 80 reach a float's precision


def quantile_variates(posterior: Posterior) -> float:
    """The work of one simulation, in variates. Off the atoms, it takes 64 CDF values, each worth 50."""
    if posterior.rest is None:
        return 2
    off_atoms = posterior.rest_alpha / posterior.alpha
    return _search_variates(posterior.alpha) + 64 * 50 * off_atoms * posterior.rest.cdf_effort


def _search_variates(alpha: float) -> float:
    return 10 * math.log(alpha + 5)


def share(statistic: Statistic, posterior: Posterior, level: float, simulator: Simulator) -> Estimate:
    inside, outside = posterior.tails(np.array([statistic.at]))[:: 1 if statistic.kind == "below" else -1]
    law = beta_laws(posterior.alpha, inside, outside, level)
    median = beta_quantile(posterior.alpha, inside, outside, 0.5)
    summary = Summary(*(float(x[0]) for x in (law.mean, np.sqrt(law.variance), median, law.lower, law.upper)))
    concentrations = max(posterior.alpha, LEAST_ALPHA) * np.append(inside, outside)
    simulations = simulator.run(lambda rng, size: sample_dirichlet(rng, concentrations, size)[:, 0], 2)
    return Estimate(simulations, summary, concentrations[0] if outside[0] else math.inf)


def quantile(q: float, posterior: Posterior, level: float, simulator: Simulator) -> Estimate:
    if posterior.rest is None:
        return among_atoms(q, posterior.atoms, level, simulator)
    with np.errstate(over="ignore"):
        ends = np.cumsum(posterior.atoms.counts) + posterior.rest_alpha * posterior.rest.cdf(
            posterior.atoms.values
        )
    simulate = partial(_simulate, q, posterior, ends)
    simulations = simulator.run(simulate, quantile_variates(posterior), _search_variates(posterior.alpha))
    return Estimate(simulations, summary_of(simulations, level, posterior.rest.tail_index))


def chance_within(positions: Floats, total: float, q: float) -> Floats:
    """That the q-quantile lies at or before each position on a line of concentration `total`."""
    if (spread := math.sqrt(total * q * (1 - q))) < 1e5:
        return special.betainc(np.maximum(total - positions, 1e-300), positions, 1 - q)
    return special.ndtr((positions - q * total + q - 0.5) / spread)


def among_atoms(q: float, atoms: Tally, level: float, simulator: Simulator) -> Estimate:
    """The exact law. With whole counts, the quantile's rank is 1 + Binomial(n - 1, q)."""
    ends = np.cumsum(atoms.counts)
    total, spread = ends[-1], math.sqrt(ends[-1] * q * (1 - q))
    first, last = np.searchsorted(ends[:-1], q * total + np.array([-1, 1]) * (9 * spread + 40))
    inner, values = ends[first:last], atoms.values[first : last + 1]  # the rest has under 1e-18 of the mass
    cdf = np.append(np.maximum.accumulate(chance_within(inner, total, q)), 1.0)
    tail = (1 - level) / 2
    median, lower, upper = values[np.searchsorted(cdf, [0.5 - 1e-12, tail, 1 - tail])].tolist()
    summary = Summary(*mean_and_std(values, np.diff(cdf, prepend=0.0)), median, lower, upper)
    return Estimate(
        simulator.run(lambda rng, size: values[np.searchsorted(cdf, rng.random(size))], 1), summary
    )


def _simulate(q: float, posterior: Posterior, ends: Floats, rng: Generator, size: int) -> Floats:
    """The least x whose mean CDF reaches each simulated position, by bisection on the floats themselves.

    `ends` is where each atom's share of the line ends.
    """
    shares = _positions(rng, q, posterior.alpha, size)
    reach = np.float64(posterior.base.reach).view(np.int64)
    low, high = np.full(size, -reach - 1), np.full(size, reach)
    atoms = posterior.atoms
    if len(atoms.values):  # most positions fall on an observation, and need no search
        index = np.minimum(np.searchsorted(ends, shares * posterior.alpha), len(ends) - 1)
        depth = ends[index] - shares * posterior.alpha
        is_atom = (depth >= 0) & (depth < atoms.counts[index])
        low[is_atom] = high[is_atom] = _rank(atoms.values[index[is_atom]])
    while len(open_ := np.flatnonzero(low + 1 < high)):
        middle = (low[open_] >> 1) + (high[open_] >> 1) + (low[open_] & high[open_] & 1)
        with np.errstate(over="ignore"):
            is_enough = posterior.base.cdf(_unrank(middle)) >= shares[open_]
        high[open_[is_enough]], low[open_[~is_enough]] = middle[is_enough], middle[~is_enough]
    return _unrank(high)


def _rank(numbers: Floats) -> Ints:
    """Integers in the same order as the floats, with neighbours one apart."""
    return np.where(numbers < 0, -1, 1) * np.abs(numbers).view(np.int64)


def _unrank(ranks: Ints) -> Floats:
    sizes: Floats = np.abs(ranks).view(np.float64)
    return np.where(ranks < 0, -sizes, sizes)


@kernel
def _positions(rng: Generator, q: float, alpha: float, size: int) -> Floats:
    """The q-quantile of DP(alpha, Uniform(0, 1)), exactly, in about 2 log(alpha) steps.

    Break one stick and place its atom. What remains is the same process, whose mass splits to the two
    sides by a Beta law. The quantile is that atom, or a quantile of the process on one side.
    """
    positions = np.empty(size)
    for simulation in range(size):
        start, length, share, place = 0.0, 1.0, q, 0.5
        for _ in range(MOST_SEARCH_STEPS):
            place, concentration = rng.random(), alpha * length
            kept = math.exp(-rng.standard_exponential() / concentration)
            if kept == 0 or place == 0 or length < 1e-17:
                break
            left = kept * rng.beta(concentration * place, concentration * (1 - place))
            right = kept - left
            if share <= left:
                length, share = length * place, share / left
            elif 1 - share < right:
                start, length, share = start + length * place, length * (1 - place), 1 - (1 - share) / right
            else:
                break
        positions[simulation] = start + length * place
    return positions
