"""Exact laws, and the one way that samples are held to them. Nothing here imports the service."""

import math
from collections import Counter

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-4  # the chance that one check fails on a correct sampler, for a fresh seed


def partitions(n):
    """Every partition of n items, as labels numbered in order of first appearance."""
    found = [(0,)]
    for _ in range(n - 1):
        found = [(*labels, table) for labels in found for table in range(max(labels) + 2)]
    return found


def partition_probability(labels, alpha, discount=0.0):
    """Pitman's sampling formula; Ewens's when the discount is 0."""
    sizes = Counter(labels).values()
    opened = math.prod(alpha + discount * k for k in range(1, len(sizes)))
    joined = math.prod(j - discount for size in sizes for j in range(1, size))
    return opened * joined / math.prod(alpha + i for i in range(1, len(labels)))


def partition_law(n, alpha, discount=0.0):
    return {labels: partition_probability(labels, alpha, discount) for labels in partitions(n)}


def assert_follows(outcomes, law):
    """Chi-square test of independent hashable outcomes against {outcome: probability}."""
    seen = Counter(outcomes)
    assert set(seen) <= set(law), f"impossible outcomes: {set(seen) - set(law)}"
    observed = np.array([seen[outcome] for outcome in law], float)
    expected = np.array(list(law.values())) * observed.sum()
    rare = expected < 5
    if expected[rare].sum() > 0:
        observed = np.append(observed[~rare], observed[rare].sum())
        expected = np.append(expected[~rare], expected[rare].sum())
    else:
        assert not observed[rare].any(), "an outcome of probability 0 occurred"
        observed, expected = observed[~rare], expected[~rare]
    p_value = stats.chi2.sf(((observed - expected) ** 2 / expected).sum(), len(expected) - 1)
    assert p_value > FALSE_ALARM, f"chi-square p = {p_value:.2g}"


def assert_distributed(samples, cdf):
    """Kolmogorov-Smirnov test of independent numbers against a continuous CDF."""
    p_value = stats.kstest(samples, cdf).pvalue
    assert p_value > FALSE_ALARM, f"Kolmogorov-Smirnov p = {p_value:.2g}"


def assert_same_law(first, second):
    """Kolmogorov-Smirnov test that two independent samples share a law."""
    p_value = stats.ks_2samp(first, second, method="asymp").pvalue
    assert p_value > FALSE_ALARM, f"Kolmogorov-Smirnov p = {p_value:.2g}"


def assert_mean(samples, expected):
    """The mean of independent numbers is within Monte Carlo error of `expected`."""
    error = stats.norm.isf(FALSE_ALARM / 2) * stats.sem(samples)
    assert abs(np.mean(samples) - expected) <= error, f"{np.mean(samples)} is not {expected} +- {error}"
