"""Joining components into modes, and the search for the partition of least variation of information."""

import numpy as np
import pytest
from scipy.stats import entropy
from stickbreaker.core.mixture.labels.modes import join_modes
from stickbreaker.core.mixture.labels.partition import least_variation

from stickbreaker.core.mixture.sampler.blocks import whiteners_of
from stickbreaker.core.mixture.sampler.state import Gaussians
from tests.laws import partitions


def expected_variation(labels, samples):
    def spread(*parts):
        return entropy(np.bincount(np.ravel_multi_index(parts, [8] * len(parts))))

    return np.mean([2 * spread(labels, other) - spread(labels) - spread(other) for other in samples.T])


def test_the_search_finds_the_best_of_all_partitions_though_no_sample_is_it():
    truth = np.array([0, 0, 0, 1, 1, 1])
    samples = np.tile(truth[:, None], 6).astype(np.uint8)
    np.fill_diagonal(samples, [1, 2, 1, 0, 2, 0])  # each sample misplaces one row
    found = least_variation(samples)
    best = min(expected_variation(np.array(labels), samples) for labels in partitions(6))
    assert expected_variation(found, samples) == pytest.approx(best)
    assert min(expected_variation(sample, samples) for sample in samples.T) > best + 0.01


def test_splits_on_which_the_samples_disagree_are_dropped():
    samples = np.random.default_rng(5).integers(2, size=(400, 30), dtype=np.uint8)
    samples[300:] = 2
    assert sorted(np.unique(least_variation(samples), return_counts=True)[1]) == [100, 300]


@pytest.mark.parametrize(
    ("means", "variances", "sizes", "groups"),
    [
        ([0, 2], [1, 1], [500, 400], [0, 0]),
        ([0, 3.2], [1, 1], [500, 400], [0, 1]),
        ([0, 2.6, 5.2, 7.8], [1, 1, 1, 1], [500, 400, 500, 400], [0, 0, 0, 0]),
        ([0, 3, 8], [1, 4, 16], [500, 200, 50], [0, 0, 0]),
        ([0, 9, 4], [1, 1, 100], [300, 200, 400], [0, 1, 0]),
        ([0, 12], [1, 1], [500, 1], [0, 1]),
    ],
    ids=["one mode", "a clear dip", "a plateau", "a long tail", "a diffuse bridge", "an outlier"],
)
def test_components_join_only_within_a_mode(means, variances, sizes, groups):
    gaussians = Gaussians(
        np.reshape(means, (-1, 1, 1)) * 1.0, *whiteners_of(np.reshape(variances, (-1, 1, 1, 1)) * 1.0)
    )
    found = join_modes(gaussians, np.array(sizes))
    assert np.array_equal(np.equal.outer(found, found), np.equal.outer(groups, groups))
