"""Data with structure on very different scales: crowds of small groups, gross errors and far groups."""

import math

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from stickbreaker.core.mixture.queries.scoring import score
from tests.core.mixture.examples import fit, sizes, table


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


@pytest.mark.parametrize(
    ("groups", "size", "gap", "columns"), [(30, 25, 20, 1), (60, 100, 50, 1), (40, 20, 15, 2)]
)
def test_many_groups_along_a_line(groups, size, gap, columns):
    truth = np.repeat(range(groups), size)
    found = fit(gap * truth[:, None] + noise(len(truth), columns), sweeps=60)
    assert adjusted_rand_score(truth, found.labels) > 0.99


@pytest.mark.parametrize("law", ["standard_normal", "random", "standard_cauchy", "standard_exponential"])
@pytest.mark.parametrize("shape", [(80, 1), (300, 1), (1500, 1), (300, 2)])
def test_a_smooth_density_is_no_crowd(law, shape):
    found = fit(getattr(np.random.default_rng(0), law)(shape), sweeps=100)
    assert sizes(found)[0] > 0.97 * shape[0]


def test_several_mistyped_values_leave_the_clusters_alone():
    data = np.repeat([10.0, 20, 10], [50, 50, 4]) + noise(104)
    data[100:] *= 1e6
    assert sizes(fit(data, sweeps=100)) == [50, 50, 4]


def test_a_code_for_missing_is_one_cluster():
    found = fit(np.append(np.repeat([10.0, 20], 500) + noise(1000), [99_999_999] * 60), sweeps=100)
    assert sizes(found) == [500, 500, 60]
    assert found.clusters[0].covariance[0, 0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("far", [1e7, 1e9])
def test_a_far_group_blurs_no_other(far):
    data = noise(300, 3)
    data[:, 0] += np.repeat([0, 20, far], 100)
    assert sizes(fit(data, sweeps=100)) == [100, 100, 100]
    found = fit(data[:, 0], sweeps=100)
    assert sizes(found) == [100, 100, 100]
    assert [cluster.covariance[0, 0] for cluster in found.clusters] == pytest.approx([1, 1, 1], abs=0.35)


def test_a_small_far_group_keeps_its_own_spread():
    data = noise(1015)
    data[1000:] = 1000 + 30 * data[1000:]
    found = fit(data, sweeps=100)
    assert sizes(found) == [1000, 15]
    assert found.clusters[1].covariance[0, 0] == pytest.approx(data[1000:].var())


def test_groups_ten_million_spreads_apart_in_several_columns_keep_their_own_covariances():
    truth = np.repeat([0, 1, 2], 150)
    data = noise(450, 4) + 1e7 * np.array([[0, 0, 0, 0], [1, 1, 1, 1], [2, -1, 0, 3]])[truth]
    found = fit(data[::2], sweeps=100)
    assert np.array_equal(found.labels, truth[::2])
    for cluster in found.clusters:
        assert cluster.covariance == pytest.approx(np.eye(4), abs=0.45)
    ideal = math.log(1 / 3) - 2 * math.log(2 * math.pi * math.e)
    assert score(found.model, table(data[1::2]), 0.95).log_density.mean() == pytest.approx(ideal, abs=0.35)
