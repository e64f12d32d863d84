"""From components to clusters: dips in the density, the merge tree and its cuts."""

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from stickbreaker.core.mixture.columns import warps
from stickbreaker.core.mixture.labels import dips, tree
from stickbreaker.core.mixture.model.fitted import NEW, SHARED, Terms
from stickbreaker.core.mixture.queries.scoring import score
from tests.core.mixture.examples import blobs, codes, exact_cells, fit, sizes, table

QUICK = {"chains": 2, "sweeps": 60}


def found_dips(means, variances, counts):
    """Of one draw in one column, whose rows are just as it foretells."""
    whiteners = np.reshape([*variances, 1], (-1, 1, 1, 1)) ** -0.5
    clusters, weights = np.array([*[SHARED] * len(means), NEW]), np.array([*counts, 1e-9]) / sum(counts)
    centres, no_levels = np.reshape([*means, 0.0], (-1, 1, 1)), np.zeros((len(clusters), 1))
    terms = Terms(clusters, weights, centres, whiteners, no_levels, np.ones(1), np.ones(1))
    laws = zip(means, np.sqrt(variances), counts, strict=True)
    rows = np.concatenate(
        [stats.norm.ppf((np.arange(n) + 0.5) / n, mean, spread) for mean, spread, n in laws]
    )
    seats = np.repeat(range(len(counts)), counts).astype(np.uint8)
    return dips.find_dips(terms, exact_cells(rows.reshape(-1, 1, 1)), [seats])[0]


@pytest.mark.parametrize(
    ("means", "variances", "counts", "groups"),
    [
        ([0, 2], [1, 1], [500, 400], [0, 0]),
        ([0, 3.4], [1, 1], [500, 400], [0, 1]),
        ([0, 2.6, 5.2, 7.8], [1, 1, 1, 1], [500, 400, 500, 400], [0, 0, 0, 0]),
        ([0, 3, 8], [1, 4, 16], [500, 200, 50], [0, 0, 0]),
        ([0, 9, 4], [1, 1, 100], [300, 200, 400], [0, 1, 0]),
        ([0, 12], [1, 1], [500, 5], [0, 1]),
        ([0, 6], [1, 1], [500, 1], [0, 0]),
    ],
    ids=[
        "one mode",
        "a clear dip",
        "a plateau",
        "a long tail",
        "a diffuse bridge",
        "a small group",
        "one row",
    ],
)
def test_components_are_parted_only_by_a_dip(means, variances, counts, groups):
    depths = found_dips(means, variances, counts).depths
    assert np.array_equal(depths < tree.TYPICAL_DEPTH, np.equal.outer(groups, groups))


def test_a_dip_is_the_fall_in_log_density_from_the_lower_mode():
    grid = np.linspace(0, 5, 501)
    logs = np.log(0.7 * stats.norm.pdf(grid) + 0.3 * stats.norm.pdf(grid, 5))
    found = found_dips([0, 5], [1, 1], [700, 300]).depths[0, 1]
    assert 1 / (1 / found - 1 / dips.DEEPEST) == pytest.approx(logs[-1] - logs.min(), rel=0.1)


def test_only_a_component_under_several_modes_is_a_background():
    assert found_dips([0, 9, 4], [1, 1, 100], [300, 200, 400]).is_background.tolist() == [False, False, True]
    assert not found_dips([0, 30, 1], [1, 1, 16], [300, 200, 400]).is_background.any()


def test_the_comparisons_of_partitions_match_their_definitions():
    first, second = np.random.default_rng(0).integers([[3], [5]], size=(2, 200))
    second[:120] = first[:120]
    assert tree.adjusted_rand_index(first, second) == pytest.approx(adjusted_rand_score(first, second))
    joint, own, theirs = (stats.entropy(np.bincount(each)) for each in (5 * first + second, first, second))
    assert tree._variations(first[None], second[None])[0, 0] == pytest.approx(2 * joint - own - theirs)


def test_splits_on_which_the_draws_disagree_are_dropped():
    seats = np.random.default_rng(5).integers(2, size=(16, 400))
    seats[:, 300:] = 2
    labels = tree.Tree(seats, [1 - np.eye(3)] * 16).steadiest_cut().labels
    assert sorted(np.bincount(labels)) == [100, 300]


def overlapping_groups():
    """Fifteen heavy-tailed groups, whose tails fill the space between them."""
    rng, truth = np.random.default_rng(0), np.repeat(range(15), 200)
    centres = np.column_stack([truth % 5, truth // 5]) + rng.uniform(-0.12, 0.12, (15, 2))[truth]
    spreads = np.where(rng.random((3000, 1)) < 0.45, 0.09, 0.4)
    return centres + spreads * rng.standard_normal((3000, 2)), truth


def wings():
    """Two slabs side by side, each densest at the end where the other is thinnest."""
    rng = np.random.default_rng(0)
    half = np.column_stack([0.15 + 1.6 * rng.random(500) ** 1.5, 2.4 * rng.random(500) ** 1.8])
    return np.vstack([half, [0, 2.4] - half]), np.repeat([0, 1], 500)


def flame():
    """A round group in the hollow of a curved one."""
    rng = np.random.default_rng(0)
    angles, radii = rng.uniform(-1.2, 1.2, 160), rng.uniform(1.5, 2.5, 160)
    turns, lengths = rng.uniform(0, 2 * np.pi, 90), np.sqrt(rng.random(90))
    cup, ball = radii * [np.sin(angles), -np.cos(angles)], lengths * [np.sin(turns), np.cos(turns)]
    return np.hstack([cup, ball]).T, np.repeat([0, 1], [160, 90])


def test_overlapping_groups_do_not_chain_and_their_tails_are_shared_out(monkeypatch):
    data, truth = overlapping_groups()
    found = fit(data)
    assert 14 <= len(found.clusters) <= 16
    assert adjusted_rand_score(truth, found.labels) > 0.55
    monkeypatch.setattr(dips, "WITHIN", 0)  # so that no component is a background
    assert adjusted_rand_score(truth, fit(data).labels) < 0.45


@pytest.mark.parametrize(
    ("data", "truth"),
    [wings(), flame(), datasets.make_circles(600, noise=0.05, factor=0.5, random_state=0)],
    ids=["wings", "flame", "rings"],
)
def test_flat_and_curved_groups_are_whole_and_apart(data, truth):
    found = fit(data)
    assert len(found.clusters) == 2
    assert adjusted_rand_score(truth, found.labels) > 0.85


def test_a_flat_cube_is_one_cluster_since_its_rows_show_no_dip(monkeypatch):
    cube = np.random.default_rng(0).random((300, 5))
    assert [sizes(fit(cube, seed)) for seed in (1, 2, 3)] == [[300]] * 3
    monkeypatch.setattr(dips, "log_excesses", lambda *_: 0)
    assert len(fit(cube).clusters) > 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_few_rows_from_the_fringe_of_a_heavy_tailed_group_are_no_cluster(seed, monkeypatch):
    rng = np.random.default_rng(1)
    student = rng.standard_normal((150, 8)) / np.sqrt(rng.chisquare(5, (150, 1)) / 5)
    assert sizes(fit(student, seed, **QUICK)) == [150]
    monkeypatch.setattr(dips, "_prominences", dips._prominences.py_func)  # the kernel has FRINGE compiled in
    monkeypatch.setattr(dips, "FRINGE", 0)
    assert len(fit(student, seed, **QUICK).clusters) > 1


def test_a_broad_group_that_touches_a_tight_one_is_parted_from_it(monkeypatch):
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [215, 35])
    data = rng.standard_normal((250, 4))
    data[215:] = data[215:] * [20, 1, 1, 1] + [26, 2, 2, 0]
    monkeypatch.setattr(warps, "LEAST_GAIN", np.inf)
    assert adjusted_rand_score(truth, fit(data).labels) > 0.8
    monkeypatch.setattr(dips, "UNLIKE", np.inf)
    assert sizes(fit(data)) == [250]


def test_a_broad_group_is_no_shoulder_of_a_tight_one_in_many_columns():
    data, truth = blobs([300, 200], columns=20, gap=14)
    data[300:] = data[300:].mean(axis=0) + 4 * np.random.default_rng(1).standard_normal((200, 20))
    assert adjusted_rand_score(truth, fit(data).labels) > 0.95


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_broad_group_close_to_a_tight_one_needs_its_volume_tempered(seed, monkeypatch):
    """Farther apart, their unlike volumes alone would part them."""
    data, truth = np.random.default_rng(3).standard_normal((250, 8)), np.repeat([0, 1], [100, 150])
    data[100:] = 4 * data[100:] + 2
    assert adjusted_rand_score(truth, fit(data, seed, **QUICK).labels) > 0.95
    monkeypatch.setattr(dips, "PEAK_DIMENSIONS", np.inf)
    assert sizes(fit(data, seed, **QUICK)) == [250]


@pytest.mark.parametrize(("columns", "ratio"), [(6, 20), (16, 9)])
def test_a_group_too_diffuse_for_one_component_is_one_cluster(columns, ratio, monkeypatch):
    truth = np.repeat([0, 1], [120, 50])
    data = np.random.default_rng(2).normal(size=(170, columns)) * np.array([1, ratio])[truth, None]
    data += 2 * ratio * truth[:, None] / np.sqrt(columns)
    assert adjusted_rand_score(truth, fit(data, sweeps=20, burn_in=20).labels) > 0.95
    monkeypatch.setattr(dips, "LONE_SHARE", 2)
    assert len(fit(data, sweeps=20, burn_in=20).clusters) != 2


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7])
def test_any_number_of_clusters_can_be_asked_for_and_the_density_stays(count):
    data, truth = blobs([120, 80, 60], columns=1)
    data[truth == 2] += 15
    free, found = fit(data, sweeps=100), fit(data, sweeps=100, n_clusters=count)
    assert len(found.clusters) == count
    assert count > 3 or adjusted_rand_score([truth * 0, truth == 2, truth][count - 1], found.labels) == 1
    scores = [score(each.model, table(data), 0.95) for each in (free, found)]
    assert np.array_equal(scores[0].log_density, scores[1].log_density)
    assert np.array_equal(scores[1].probabilities.argmax(axis=1), found.labels)


def test_extra_clusters_are_cut_from_the_groups_and_never_across_them():
    data, truth = blobs([200] * 3, gap=20)
    labels = fit(data, sweeps=40, n_clusters=5).labels
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == 5


def test_outliers_do_not_use_up_the_count():
    data, truth = blobs([200, 150], gap=6)
    found = fit(np.vstack([data, [[40, 40], [-45, 30], [1e9, 0]]]), n_clusters=2)
    assert adjusted_rand_score(truth, found.labels[:350]) > 0.95
    assert (sizes(found)[2:], codes(found)) == ([1], ["stray_rows"])


def test_more_clusters_than_distinct_rows_is_a_warning():
    found = fit([0.0] * 10 + [1.0] * 10, n_clusters=3)
    assert (sizes(found), codes(found)) == ([10, 10], ["fewer_clusters"])
