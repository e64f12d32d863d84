"""The Dirichlet distribution and its Beta margins, for concentrations of any size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.compiled import kernel, lean
from stickbreaker.core.values import Values
from stickbreaker.core.work import Operation

# Below this one cell takes everything, whatever alpha is. As a floor, it keeps alpha H from underflow.
LEAST_ALPHA = 1e-290


@lean
def _relative_gammas(rng: Generator, concentrations: Floats, largest: float, gammas: Floats) -> None:
    """Gamma variates over the largest of them, for shapes so small that all of them may underflow.

    log Gamma(a) = log Gamma(a + 1) - E / a. Logs are held multiplied by `largest`, to stay finite.
    """
    top = -math.inf
    for cell, shape in enumerate(concentrations):
        gammas[cell] = -math.inf
        if shape > 0:
            log_gamma = math.log(rng.standard_gamma(shape + 1))
            gammas[cell] = largest * log_gamma - rng.standard_exponential() / (shape / largest)
            top = max(top, gammas[cell])
    for cell in range(len(gammas)):
        gammas[cell] = math.exp((gammas[cell] - top) / largest)


@lean
def _normalised_gammas(rng: Generator, concentrations: Floats, masses: Matrix) -> None:
    largest = 0.0
    for shape in concentrations:
        largest = max(largest, shape)
    for draw in range(len(masses)):
        gammas = masses[draw]
        if largest < 0.1:
            _relative_gammas(rng, concentrations, largest, gammas)
        else:
            for cell in range(len(gammas)):
                shape = concentrations[cell]
                gammas[cell] = rng.standard_exponential() if shape == 1 else rng.standard_gamma(shape)
        total = 0.0
        for cell in range(len(gammas)):
            total += gammas[cell]
        for cell in range(len(gammas)):
            gammas[cell] /= total


@kernel
def sample_dirichlet(rng: Generator, concentrations: Floats, n_draws: int) -> Matrix:
    """Normalised gamma variates, a row for each draw. A concentration of 0 gets exactly 0."""
    masses = np.empty((n_draws, len(concentrations)))
    _normalised_gammas(rng, concentrations, masses)
    return masses


@dataclass(frozen=True)
class BetaLaws:
    """The law of G(A) for several sets A: Beta(alpha H(A), alpha H(not A)), with an equal-tailed interval."""

    mean: Floats
    variance: Floats
    lower: Floats
    upper: Floats


def beta_laws(alpha: float, inside: Floats, outside: Floats, level: float) -> BetaLaws:
    """`inside` is H(A) and `outside` is H(not A), each given so that neither is found by subtraction."""
    if not len(inside):
        return BetaLaws(inside, inside, inside, inside)
    total = inside + outside
    inside, outside = inside / total, outside / total
    tails = (1 - level) / 2, (1 + level) / 2
    if len(inside) < 100:
        lower, upper = (beta_quantile(alpha, inside, outside, tail) for tail in tails)
    else:  # sets often share a law, and inverting one is the slow part
        laws, index = np.unique(inside + 1j * outside, return_inverse=True)

        def interval(some: Values) -> list[Floats]:
            work.count(Operation.QUANTILE, 2 * len(some))
            return [beta_quantile(alpha, some.real, some.imag, tail) for tail in tails]

        batches = np.array_split(laws, 2 + len(laws) // 2000)
        lower, upper = np.concatenate(work.map(interval, batches), axis=1)[:, index]
    return BetaLaws(inside, inside * outside / (alpha + 1), lower, upper)


def beta_quantile(alpha: float, inside: Floats, outside: Floats, probability: float) -> Floats:
    """SciPy's inverse is slow or fails at extreme parameters, where a limit law is as exact."""
    a, b = alpha * inside, alpha * outside
    if len(a) < 100 and all(1e-18 < shape < 1000 for shape in (*a.tolist(), *b.tolist())):
        return special.betaincinv(a, b, probability)  # the usual small request needs none of the rest
    small, large = np.minimum(a, b), np.maximum(a, b)
    quantiles = np.where(probability > outside, 1.0, 0.0)  # all the mass is at 0 and 1
    quantiles[outside == 0] = 1.0
    spread_out = (small > 1e-300) & (large > 1e-18)

    normal = spread_out & (small > 1e6)  # Cornish-Fisher; the error is about std / small
    if normal.any():
        z, mean, rest = special.ndtri(min(probability, 1 - 1e-16)), inside[normal], outside[normal]
        skew = (rest - mean) * (z * z - 1) / (3 * (alpha + 2))
        quantiles[normal] = mean + z * np.sqrt(mean * rest / (alpha + 1)) + skew

    lopsided = spread_out & ~normal & (large > 1e9 * np.maximum(small, 1))  # the larger gamma is constant
    if lopsided.any():
        first, second, tail = a[lopsided], b[lopsided], min(max(probability, 1e-16), 1 - 1e-16)
        is_first = first < second
        gamma = special.gammaincinv(small[lopsided], np.where(is_first, tail, 1 - tail))
        quantiles[lopsided] = np.where(is_first, gamma, first) / (gamma + large[lopsided])

    plain = spread_out & ~normal & ~lopsided
    a, b = (
        np.where(shape == 1000, 1000 + 2e-13, shape)[plain] for shape in (a, b)
    )  # SciPy 1.17 fails at 1000
    quantiles[plain] = special.betaincinv(a, b, probability)
    return quantiles
