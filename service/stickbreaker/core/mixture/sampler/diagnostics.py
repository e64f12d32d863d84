"""Do the chains agree? Rank-normalised split R-hat and bulk effective sample size.

Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021). A trace has one row for each chain.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.ranks import mid_ranks

AGREEMENT = 0.8  # the least adjusted Rand index between the labels of chains that count as converged
SCORE_GAP = 0.5  # and the most that their log densities differ, as a share of those densities' spread
LARGEST_R_HAT = 100.0  # chains that each stay at a different value would give infinity
FEWEST_SWEEPS = 4


@dataclass(frozen=True)
class Diagnostics:
    chains: int
    sweeps: int
    r_hat: float
    ess: float
    ess_clusters: float | None
    agreement: float
    converged: bool


def diagnose(
    log_likelihoods: Matrix, counts: Matrix, agreement: float, scores: Floats, others: Floats
) -> Diagnostics:
    """R-hat and the sample size are the worst of the two traces; one that never varies says nothing.

    Chains can cover the same groups with different components, so those two do not decide `converged`. What
    does is how two halves of the chains agree: on labels, and on some rows' log densities.
    """
    chains, sweeps = counts.shape
    sizes = [effective_size(trace) for trace in (log_likelihoods, counts)]
    worst = max(r_hat(log_likelihoods), r_hat(counts))
    ess = min((size for size in sizes if size is not None), default=float(counts.size))
    spread = max(float(np.abs(scores - np.median(scores)).mean()), 1.0)
    converged = agreement >= AGREEMENT and float(np.abs(scores - others).mean()) <= SCORE_GAP * spread
    return Diagnostics(chains, sweeps, worst, ess, sizes[1], agreement, converged)


def r_hat(trace: Matrix) -> float:
    """The larger of R-hat for the values and for their distances from the median."""
    halves = _halves(trace)
    ratios = []
    for values in (halves, np.abs(halves - np.median(halves))):
        if np.ptp(values) > 0:
            within, pooled = _variances(_normal_scores(values))
            ratios.append(math.sqrt(pooled / max(within, pooled / LARGEST_R_HAT**2)))
    return max(ratios, default=1.0)


def effective_size(trace: Matrix) -> float | None:
    """Draws over the autocorrelation time, summed by Geyer's initial monotone sequence."""
    halves = _halves(trace)
    if np.ptp(halves) == 0:
        return None
    scores = _normal_scores(halves)
    length = scores.shape[1]
    padded = 1 << (2 * length).bit_length()
    spectrum = np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), padded)
    power = (np.square(spectrum.real) + np.square(spectrum.imag)).mean(axis=0)
    within, pooled = _variances(scores)
    correlations = 1 - (within - np.fft.irfft(power, padded)[:length] / length) / pooled
    correlations[0] = 1
    pairs = correlations[: max(2, (length - 1) // 2 * 2)].reshape(-1, 2).sum(axis=1)
    positive = int(np.argmax(np.append(pairs[:-1], 0) <= 0))
    time = 2 * np.minimum.accumulate(pairs[:positive]).sum() - 1 + max(correlations[2 * positive], 0)
    return float(scores.size / max(time, 1 / math.log10(scores.size)))


def _halves(trace: Matrix) -> Matrix:
    half = trace.shape[1] // 2
    return np.concatenate([trace[:, :half], trace[:, -half:]])


def _normal_scores(values: Matrix) -> Matrix:
    return np.asarray(ndtri((mid_ranks(values) - 3 / 8) / (values.size + 1 / 4)))


def _variances(scores: Matrix) -> tuple[float, float]:
    """The variance within chains, and an estimate of the whole that also counts that between them."""
    length = scores.shape[1]
    within = float(scores.var(axis=1, ddof=1).mean())
    return within, within * (length - 1) / length + float(scores.mean(axis=1).var(ddof=1))
