"""Whole fits: published values, known groups, and the kinds of input that break other tools."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.model import storage
from stickbreaker.core.mixture.sampler import chain
from stickbreaker.core.work import StoppedError, Work
from tests.core.mixture.examples import blobs, codes, fit, galaxies, sizes, tilted


def test_the_number_of_components_in_galaxies_matches_bnpmix():
    """BNPmix 1.2.3's two samplers give 6.56 and 6.54, each with a Monte Carlo error of 0.04."""
    velocities = galaxies()
    data = (velocities - velocities.mean()) / velocities.std(ddof=1)
    found = fit(
        data, alpha=1, base=FixedBase(np.zeros(1), 0.1, 4, np.array([[0.5]])), chains=1, sweeps=20_000
    )
    assert found.cluster_count.support @ found.cluster_count.probabilities == pytest.approx(6.55, abs=0.12)
    assert found.diagnostics.ess_clusters > 2000


def test_the_three_fastest_galaxies_are_a_cluster():
    assert [sizes(fit(galaxies(), seed)) for seed in (1, 2, 3)] == [[72, 7, 3]] * 3


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_real_groups_are_found(load):
    data, truth = load(return_X_y=True)
    found = fit(data)
    assert adjusted_rand_score(truth, found.labels) > 0.9
    assert found.diagnostics.converged


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e9), (1e-150, 0), (1e90, 0)])
def test_units_do_not_matter(factor, offset):
    data, truth = blobs([90, 60])
    units = np.array([factor, 1])
    found = fit(data * units + offset, sweeps=200)
    assert np.array_equal(found.labels, truth)
    for number, cluster in enumerate(found.clusters):
        assert (cluster.mean - offset) / units == pytest.approx(data[truth == number].mean(axis=0), abs=0.1)
        covariance = cluster.covariance / np.outer(units, units)
        assert covariance == pytest.approx(np.cov(data[truth == number].T), abs=0.25)
        assert cluster.weight == pytest.approx(np.mean(truth == number), abs=0.02)


def test_one_informative_column_decides_beside_loud_noise():
    signal, truth = blobs([120, 80], columns=1)
    noise = np.random.default_rng(1).normal(0, 1e4, (200, 5))
    assert np.array_equal(fit(np.hstack([noise, signal])).labels, truth)


@pytest.mark.parametrize("columns", [1, 4])
def test_one_normal_is_one_cluster(columns):
    found = fit(blobs([2000], columns)[0])
    assert (sizes(found), found.warnings) == ([2000], [])


@pytest.mark.parametrize("columns", [20, 256])
def test_three_far_groups_in_many_columns(columns):
    data, truth = blobs([50, 40, 30], columns, gap=3 * columns**0.5)
    assert np.array_equal(fit(data, chains=2).labels, truth)


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng, size: rng.lognormal(0, 0.6, size),
        lambda rng, size: rng.standard_t(4, size),
        lambda rng, size: rng.uniform(-2, 2, size),
    ],
    ids=["skewed", "heavy-tailed", "flat"],
)
def test_groups_that_take_several_components_are_still_found(noise):
    data, truth = blobs([600, 400], gap=14, noise=noise)
    found = fit(data, sweeps=200)
    assert found.cluster_count.support[0] > 2
    assert adjusted_rand_score(truth, found.labels) > 0.93


def test_a_small_group_is_not_swallowed():
    data, truth = blobs([800, 40, 10], columns=3)
    assert np.array_equal(fit(data, sweeps=200).labels, truth)


def test_constant_columns_change_nothing():
    data, _ = blobs([60, 40], gap=5)
    plain, padded = fit(data), fit(np.insert(data, [0, 1], [7.0, 0.0], axis=1))
    assert np.array_equal(plain.labels, padded.labels)
    assert padded.clusters[0].mean[[0, 2]] == pytest.approx([7, 0])
    assert padded.clusters[0].mean[[1, 3]] == pytest.approx(plain.clusters[0].mean)


def test_collinear_columns():
    data, truth = blobs([90, 60])
    found = fit(np.column_stack([data, data[:, 0], data @ [2, -3]]))
    assert np.array_equal(found.labels, truth)
    thin = np.array([1, 0, -1, 0])
    assert 0 < thin @ found.clusters[0].covariance @ thin < 1e-6


def test_a_column_computed_from_others_does_not_cut_groups_up():
    data, truth = blobs([150, 100], gap=8)
    data += 30
    assert adjusted_rand_score(truth, fit(np.column_stack([data, data[:, 0] / data[:, 1]])).labels) > 0.95


def test_repeating_every_row_gives_no_cluster_per_row():
    data, _ = blobs([60, 40], columns=3)
    assert 2 <= len(fit(np.repeat(data, 3, axis=0), sweeps=300).clusters) <= 4


def test_close_groups_stay_apart_beside_a_very_far_one():
    data, truth = blobs([100, 80, 60], columns=1)
    data[truth == 2] += 1e4
    assert np.array_equal(fit(data).labels, truth)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([5.0], [1]),
        ([[1.0, 2.0]] * 2, [2]),
        ([[0.0, 3.0]] * 50, [50]),
        ([0.0] * 100 + [1.0] * 100, [100, 100]),
        (np.round(blobs([1000], 1)[0]), [1000]),
        (np.round(blobs([300, 200])[0]), [300, 200]),
    ],
    ids=["one row", "two copies", "identical rows", "zeros and ones", "rounded normal", "rounded groups"],
)
def test_ties_cause_no_collapse_and_no_cluster_per_value(data, expected):
    found = fit(data)
    assert sizes(found) == expected
    assert all(np.linalg.eigvalsh(cluster.covariance).min() > 0 for cluster in found.clusters)


def test_a_spike_of_zeros_does_not_blind_the_fit_to_other_groups():
    data, _ = blobs([150, 100], columns=1)
    assert sizes(fit(np.append(data + 20, np.zeros(200)))) == [200, 150, 100]


def test_identical_rows_get_one_label():
    data = np.round(blobs([300, 300], columns=1, gap=4.5)[0])[:, 0]
    labels = fit(data).labels
    assert len(set(labels)) == 2
    assert len(set(zip(data, labels, strict=True))) == len(set(data))


@pytest.mark.parametrize("factor", [1e6, 1e90])
def test_a_mistyped_value_stands_alone_and_the_rest_stay(factor):
    data, _ = load_iris(return_X_y=True)
    mistyped = data[20] * [1, factor, 1, 1]
    clean, found = fit(data), fit(np.vstack([data, mistyped]))
    assert np.array_equal(found.labels, [*clean.labels, 3])
    assert found.clusters[3].mean == pytest.approx(mistyped)
    assert codes(found) == ["stray_rows"]


def test_two_seeds_give_nearly_the_same_labels_with_the_same_numbers():
    data, _ = blobs([150, 100, 50], columns=3, gap=5)
    assert np.mean(fit(data, seed=1).labels == fit(data, seed=2).labels) > 0.98


@pytest.mark.parametrize("covariance_type", ["full", "diagonal"])
def test_rows_with_missing_cells_are_kept(covariance_type):
    data, truth = blobs([150, 100], columns=5, gap=20)
    data[np.random.default_rng(2).random(data.shape) < 0.15] = np.nan
    data[-1] = np.nan
    found = fit(data, covariance_type=covariance_type)
    assert np.mean(found.labels == truth) > 0.98
    assert found.label_probabilities[-1] == pytest.approx(0.6, abs=0.15)  # it can only go by the weights
    assert np.median(found.label_probabilities) == 1


def test_label_probabilities_are_low_only_between_clusters():
    data, _ = blobs([300, 300], columns=1, gap=4.5)
    probabilities = fit(data).label_probabilities
    assert probabilities[np.abs(data[:, 0] - 2.25) < 0.2].mean() < 0.8
    assert probabilities[np.abs(data[:, 0] - 2.25) > 1.5].mean() > 0.97


def test_many_rows_with_a_rare_cluster_and_missing_cells():
    data, truth = tilted(20_000, 5, 6)
    data[:15], truth[:15] = data[:15] / 10 + 25, 6
    data[100::20, 2] = np.nan
    found = fit(data)
    assert adjusted_rand_score(truth, found.labels) > 0.98
    assert sizes(found)[6:] == [15]


def test_chains_that_disagree_say_so():
    found = fit(
        np.random.default_rng(0).random((1500, 2)), n_clusters=5, sweeps=20
    )  # any five tiles would do
    assert (found.diagnostics.converged, codes(found)) == (False, ["not_converged"])


def test_so_do_planes_that_another_seed_would_lay_elsewhere():
    round_group = blobs([5000], columns=6)[0]
    assert codes(fit(round_group, n_clusters=4)) == ["not_converged"]
    assert codes(fit(round_group[:, :1], n_clusters=2)) == []


def test_the_limit_on_components_is_reported():
    found = fit(blobs([400], 1)[0], alpha=1e6, chains=1, sweeps=4, burn_in=4)
    assert found.cluster_count.support.max() == 250
    assert "component_limit" in codes(found)


@pytest.mark.parametrize("n", [100, 3000])
def test_threads_do_not_change_the_result(n):
    data, _ = tilted(n, 4, 3)
    data[::7, 1] = np.nan
    alone, together = fit(data, sweeps=20), fit(data, sweeps=20, work=Work(threads=3))
    assert storage.encode(together.model) == storage.encode(alone.model)
    assert np.array_equal(together.labels, alone.labels)


@pytest.mark.parametrize("n", [100, 500])
def test_a_sweep_cut_into_pieces_is_the_same_sweep(n, monkeypatch):
    data, _ = tilted(n, 4, 3)
    whole = fit(data, sweeps=20, burn_in=5)
    monkeypatch.setattr(chain, "STRIDE_EFFORT", 50 * n)
    assert storage.encode(fit(data, sweeps=20, burn_in=5).model) == storage.encode(whole.model)


def test_progress_rises_to_its_total():
    reports = []
    fit(blobs([50, 50])[0], work=Work(threads=2, report=lambda done, total: reports.append((done, total))))
    done, totals = zip(*reports, strict=True)
    assert list(done) == sorted(done)
    assert len(set(done)) > 20
    assert set(totals) == {done[-1]}


def test_a_stopped_fit_does_not_run_on():
    work = Work(threads=2)
    work.report = lambda done, total: setattr(work, "stopped", done > 0)
    with pytest.raises(StoppedError):
        fit(blobs([50, 50])[0], work=work, burn_in=10_000, sweeps=100_000)
