"""Real tables, and the rules that they need. Where a test takes a rule away, it shows what goes wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from stickbreaker.core.mixture.columns import heaps, preparation, repeats, roles, scales, warps
from stickbreaker.core.mixture.labels import labelling
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.core.work import Meter, Work
from tests.core.mixture.examples import blobs, codes, fit, real, sizes, table, two

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def rng(seed=0):
    return np.random.default_rng(seed)


def components(found):
    return found.cluster_count.support @ found.cluster_count.probabilities


def scores(found, data):
    return score(found.model, table(data), 0.95)


def effort_of(function, *arguments):
    """The arithmetic that is counted."""

    class Tally(Meter):
        total = 0

        def count(self, operation, times):
            self.total += times

    (work := Work(meter=Tally())).run(function, work, *arguments)
    return work.meter.total


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("share", [0.18, 0.22, 0.5])
def test_repeating_some_rows_changes_no_cluster(load, share):
    data, truth = load(return_X_y=True)
    rows = np.append(range(len(data)), rng().choice(len(data), round(len(data) * share / (1 - share))))
    found = fit(data[rows])
    assert sum(size > 0.05 * len(rows) for size in sizes(found)) == 3
    assert adjusted_rand_score(truth[rows], found.labels) > 0.85


def test_copies_of_rows_are_not_evidence(monkeypatch):
    data = np.repeat(two(40)[0], 6, axis=0)
    assert [sizes(fit(data, seed)) for seed in (1, 2, 3)] == [[240, 240]] * 3
    monkeypatch.setattr(
        preparation, "without_copies", lambda cells, weights: (weights, np.arange(len(cells)))
    )
    assert len(fit(data).clusters) > 4


def test_many_identical_rows_of_zeros_are_a_spike_and_no_copies(monkeypatch):
    bought = rng(0).random(500) < 0.4
    amounts = np.column_stack([rng(1).lognormal(3, 1, 500).round(2), 1 + rng(2).poisson(2, 500)])
    data = pd.DataFrame(amounts * bought[:, None])
    assert adjusted_rand_score(bought, fit(data).labels) > 0.95
    monkeypatch.setattr(repeats, "SPIKE_SHARE", 2)
    assert sizes(fit(data)) == [500]


def test_copies_still_count_for_their_weight():
    data, _ = two(60)
    found = fit(np.vstack([data, *[data[:60]] * 3]))
    assert [cluster.weight for cluster in found.clusters] == pytest.approx([0.8, 0.2], abs=0.01)
    assert scores(found, [[np.nan] * 2]).probabilities[0] == pytest.approx([0.8, 0.2], abs=0.03)


def test_a_column_that_is_constant_but_for_rounding_changes_nothing():
    data, truth = two(100)
    ones = rng().dirichlet([2, 2, 2], 200).sum(axis=1)
    assert len(set(ones)) > 2
    for column in (ones, rng().dirichlet([2, 2, 2], 200).astype(np.float32).sum(axis=1)):
        assert np.array_equal(fit(np.column_stack([data, column])).labels, truth)


def test_an_unrelated_category_changes_nothing_even_as_one_hot_columns(monkeypatch):
    (data, truth), kinds = two(100), rng().integers(3, size=200)
    assert np.array_equal(fit(pd.DataFrame(data).assign(kind=np.array(list("abc"))[kinds])).labels, truth)
    for dummies in (np.eye(3)[kinds], np.eye(3)[kinds, 1:]):
        assert np.array_equal(fit(np.hstack([data, dummies])).labels, truth)
    monkeypatch.setattr(roles, "one_hot_groups", lambda columns, cells: [(column,) for column in columns])
    assert len(fit(np.hstack([data, np.eye(3)[kinds]])).clusters) > 2


@pytest.mark.parametrize("count", [4, 12, 60, 1000])
def test_a_random_postcode_changes_nothing(count, monkeypatch):
    penguins = real("palmerpenguins/penguins").dropna()
    data = penguins[MEASUREMENTS].assign(
        postcode=rng().choice(rng().integers(10_000, 99_999, count), len(penguins))
    )
    assert adjusted_rand_score(penguins.species, fit(data).labels) > 0.9
    if count == 12:
        monkeypatch.setattr(roles, "_are_related", lambda first, second: True)
        assert adjusted_rand_score(penguins.species, fit(data).labels) < 0.7


def test_categories_alone_can_make_clusters():
    truth = np.repeat([0, 1, 2], 150)
    answers = np.where(rng().random((450, 8)) < 0.85, truth[:, None], rng(1).integers(3, size=(450, 8)))
    data = pd.DataFrame(np.array(["yes", "no", "maybe"], object)[answers]).mask(rng(2).random((450, 8)) < 0.1)
    assert adjusted_rand_score(truth, fit(data).labels) > 0.95


def test_a_category_with_50_000_levels():
    data, truth = two(30_000)
    found = fit(pd.DataFrame(data).assign(city=[f"c{each % 50_000}" for each in rng().permutation(60_000)]))
    assert adjusted_rand_score(truth, found.labels) > 0.99
    assert found.columns[2].relevance < 0.01
    assert len(found.model.headings[2].levels) == 250


def test_a_skewed_law_needs_its_warp_and_then_has_true_tails(monkeypatch):
    data, new = rng(2).lognormal(0, 2, (500, 4)), rng(3).lognormal(0, 2, (10_000, 4))
    found = fit(data)
    warped = scores(found, new)
    assert (sizes(found), found.warnings) == ([500], [])
    assert 0.005 < np.mean(warped.tail_probability < 0.01) < 0.018
    monkeypatch.setattr(warps, "LEAST_GAIN", np.inf)
    assert scores(fit(data), new).log_density.mean() < warped.log_density.mean() - 0.5


def test_unequal_groups_are_not_taken_for_skew():
    assert not fit(blobs([900, 100], columns=1)[0], sweeps=4).model.coding.scales[0].warp.knee


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_small_groups_on_both_sides_of_a_large_one_are_not_taken_for_heavy_tails(seed, monkeypatch):
    truth = np.repeat(range(4), [150, 15, 30, 15])
    column = rng().normal(np.array([0, 57, -5, -17])[truth], np.array([1, 2, 1, 2])[truth])
    assert adjusted_rand_score(truth, fit(column, seed).labels) > 0.95
    monkeypatch.setattr(warps, "AWAY_FROM_ZERO", 1)  # a warp about the median then tears the large group
    assert adjusted_rand_score(truth, fit(column, seed).labels) < 0.7


def test_a_zero_inflated_column_needs_its_spike(monkeypatch):
    amounts = np.where(rng().random(1000) < 0.4, 0, rng(1).lognormal(4, 1, 1000))
    assert np.exp(scores(fit(amounts), [0]).log_density) == pytest.approx(np.mean(amounts == 0), abs=0.03)
    monkeypatch.setattr(scales, "SPIKE_SHARE", 2)
    assert np.exp(scores(fit(amounts), [0]).log_density) != pytest.approx(0.4, abs=0.1)


def test_unrelated_zeros_do_not_multiply_the_clusters(monkeypatch):
    data, truth = two(500)
    data = np.hstack([data, rng().lognormal(3, 0.5, (1000, 2)) * (rng(1).random((1000, 2)) < 0.6)])
    assert adjusted_rand_score(truth, fit(data).labels) > 0.99
    monkeypatch.setattr(labelling, "spikes_as_levels", lambda terms, coding: terms)
    assert len(fit(data).clusters) > 3


def test_zeros_that_go_together_are_a_cluster():
    is_active = np.arange(600) < 400
    data = np.column_stack([rng().lognormal(3, 0.5, (600, 2)) * is_active[:, None], rng(1).normal(size=600)])
    assert sizes(fit(data)) == [400, 200]


def test_counts_need_their_bound(monkeypatch):
    counts, possible = pd.DataFrame(rng().poisson(0.8, 2000)), np.arange(30)
    assert np.exp(scores(fit(counts), possible).log_density).sum() == pytest.approx(1, abs=0.005)
    monkeypatch.setattr(scales, "BOUND_SHARE", 2)
    assert np.exp(scores(fit(counts), possible).log_density).sum() < 0.99


def test_heaps_at_round_numbers_are_not_clusters(monkeypatch):
    data = rng().normal(1000, 200, (2000, 2))
    data[:1400, 0] = data[:1400, 0].round(-2)
    assert sizes(fit(data.round())) == [2000]
    monkeypatch.setattr(heaps.Heaps, "widen", lambda self, values, widths: widths)
    assert len(fit(data.round()).clusters) > 2


def test_a_computed_column_needs_the_finest_resolution(monkeypatch):
    data, truth = blobs([300, 200], gap=8)
    data = np.column_stack([data + 30, (data[:, 0] + 30) / (data[:, 1] + 30)])
    found = fit(data)
    assert adjusted_rand_score(truth, found.labels) > 0.95
    monkeypatch.setattr(preparation, "RESOLUTION", 1e-6)
    assert components(fit(data)) > 2 * components(found)


def test_rounding_noise_among_repeated_values_is_no_spread(monkeypatch):
    steps = rng().poisson(30, 1000)
    column = (steps / 18 + rng(1).integers(-2, 3, 1000) * 1e-7).round(7)
    assert fit(column, sweeps=4).model.coding.scales[0].spread == pytest.approx(column.std(), rel=0.3)
    monkeypatch.setattr(scales, "_without_single_precision_noise", lambda seen: seen)
    assert fit(column, sweeps=4).model.coding.scales[0].spread < 1e-4


def test_a_few_rows_can_make_clusters():
    assert fit([1, 2, 3, 101, 102, 103]).labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert sizes(fit(np.repeat([1, 5, 9], 3) + np.tile([0, 0.1, 0.2], 3))) == [3, 3, 3]


def test_gross_errors_need_to_be_set_aside(monkeypatch):
    data, truth = load_iris(return_X_y=True)
    data = np.vstack([data, data[20] * [1, 1e90, 1, 1]])
    assert adjusted_rand_score(truth, fit(data).labels[:150]) > 0.9
    monkeypatch.setattr(preparation, "far_values", lambda seen: np.zeros(len(seen.values), bool))
    assert adjusted_rand_score(truth, fit(data).labels[:150]) < 0.6


@pytest.fixture(scope="module")
def credit():
    data = real("modeldata/credit_data").sample(3000, random_state=0)
    return data, fit(data)


def test_a_business_table_has_a_handful_of_segments_and_no_impossible_figure(credit):
    data, found = credit
    assert 3 <= len(found.clusters) <= 8
    assert 30 < sizes(found)[-1] <= sizes(found)[0] < 2400
    assert len({cluster.description for cluster in found.clusters}) == len(found.clusters)
    assert max(column.relevance for column in found.columns if column.type == "category") > 0.1
    numbers = data.select_dtypes("number")
    for cluster in found.clusters:
        assert ((numbers.min() <= cluster.mean) & (cluster.mean <= numbers.max())).all()


def test_scoring_the_fitted_rows_gives_their_labels(credit):
    data, found = credit
    assert np.mean(scores(found, data).labels != found.labels) < 0.01


def test_two_seeds_agree_on_a_business_table():
    data = real("AER/CreditCard")
    first, second = fit(data, 1), fit(data, 2)
    assert adjusted_rand_score(first.labels, second.labels) > 0.95
    assert codes(first) == codes(second) == []


def test_impossible_flights_are_far_odder_than_a_rare_one():
    flights = real("nycflights13/flights")
    data = flights[["dep_delay", "arr_delay", "air_time", "distance"]].dropna()
    honolulu = data[flights.dest.loc[data.index] == "HNL"].median().round()
    found = scores(fit(data.sample(2000, random_state=0)), [honolulu, [0, 0, 30, 2475], [0, 0, -50, 500]])
    assert (found.log_density[1:] < found.log_density[0] - 5).all()
    assert (found.tail_probability[1:] < found.tail_probability[0] / 10).all()


def test_evenly_spaced_timestamps_cost_no_more_than_other_numbers():
    normal = rng().normal(size=(1000, 2))
    stamped = np.column_stack([1.7e9 + 60 * np.arange(1000), normal[:, 1]])
    assert sizes(fit(stamped)) == [1000]
    efforts = [effort_of(lambda work, data: fit(data, work=work), data) for data in (normal, stamped)]
    assert efforts[1] < 2 * efforts[0]


def test_missing_cells_cost_a_few_times_more_to_score():
    data = blobs([300, 200], columns=30, gap=20)[0]
    found, holed = fit(data, sweeps=40), np.where(rng().random(data.shape) < 0.1, np.nan, data)
    efforts = [effort_of(lambda work, rows: scores(found, rows), rows) for rows in (data, holed)]
    assert efforts[1] < 8 * efforts[0]


def test_weights_move_shares_and_means_but_add_no_component():
    data, truth = two(150)
    weights = np.where(truth == 1, 3.0, 1.0) * np.where(data[:, 1] > np.median(data[:150, 1]), 2, 1)
    found = fit(data, weights=weights)
    assert np.array_equal(found.labels, truth)
    assert components(found) == pytest.approx(components(fit(data)), abs=0.2)
    share = np.average(truth, weights=weights)
    assert found.clusters[1].weight == pytest.approx(share, abs=0.01)
    assert scores(found, [[np.nan] * 2]).probabilities[0, 1] == pytest.approx(share, abs=0.02)
    assert found.clusters[0].mean == pytest.approx(np.average(data[:150], axis=0, weights=weights[:150]))
    assert components(fit(data, weights=weights * 2.0**900)) == components(found)


def test_a_row_of_no_weight_has_no_say_but_gets_a_label():
    data, truth = two(80)
    found = fit(np.vstack([data, data[:20] + 1000, data[:1]]), weights=np.repeat([1.0, 0], [160, 21]))
    assert (found.labels[:160].tolist(), len(found.clusters)) in (
        (truth.tolist(), 2),
        ((1 - truth).tolist(), 2),
    )
    assert found.labels[-1] == found.labels[0]
