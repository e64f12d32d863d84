import warnings

import numpy as np
import pytest
from scipy.signal import lfilter

from stickbreaker.core.mixture.sampler.diagnostics import diagnose, effective_size, r_hat

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # ArviZ announces its next version on import
    import arviz


def autoregression(memory, chains, length):
    return lfilter([1], [1, -memory], np.random.default_rng(4).normal(size=(chains, length)))


TRACES = {
    "independent": autoregression(0, 4, 500),
    "sticky": autoregression(0.95, 4, 1001),
    "antithetic": autoregression(-0.5, 2, 300),
    "counts with ties": np.round(autoregression(0.8, 4, 400) / 2),
    "one chain elsewhere": autoregression(0.5, 4, 200) + np.array([[0], [0], [0], [3]]),
    "one chain wider": autoregression(0.5, 2, 200) * np.array([[1], [4]]),
    "short": autoregression(0.3, 2, 40),
}


@pytest.mark.parametrize("trace", TRACES.values(), ids=TRACES)
def test_r_hat_and_effective_size_match_arviz(trace):
    assert r_hat(trace) == pytest.approx(arviz.rhat(trace), rel=1e-9)
    assert effective_size(trace) == pytest.approx(arviz.ess(trace), rel=1e-9)


def test_one_chain_has_an_effective_size():
    trace = autoregression(0.9, 1, 5000)
    assert effective_size(trace) == pytest.approx(arviz.ess(trace), rel=1e-9)


SCORES = np.random.default_rng(0).normal(0, 3, 100)


def test_a_constant_count_leaves_the_sample_size_to_the_log_likelihood():
    found = diagnose(TRACES["independent"], np.full((4, 500), 3.0), 1.0, SCORES, SCORES)
    assert (found.converged, found.ess_clusters, found.ess) == (
        True,
        None,
        effective_size(TRACES["independent"]),
    )


def test_chains_stuck_at_different_counts_have_a_finite_r_hat_and_may_still_give_one_answer():
    counts = np.repeat([[3.0], [3.0], [4.0], [3.0]], 500, axis=1)
    found = diagnose(TRACES["independent"], counts, 0.95, SCORES, SCORES + 0.2)
    assert found.converged
    assert 10 < found.r_hat < np.inf


@pytest.mark.parametrize(
    ("agreement", "others"), [(0.7, SCORES), (1.0, SCORES[::-1])], ids=["labels", "scores"]
)
def test_halves_that_answer_differently_have_not_converged(agreement, others):
    assert not diagnose(TRACES["independent"], np.full((4, 500), 3.0), agreement, SCORES, others).converged
