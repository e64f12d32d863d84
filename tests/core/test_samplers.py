"""Each sampler against its exact law, and against a slightly wrong one to show that the test can fail."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from stickbreaker.core.composite import Categorical
from stickbreaker.core.draws import Draws
from stickbreaker.core.families import Normal, Uniform
from stickbreaker.core.marginal import by_edges
from stickbreaker.core.posterior import PosteriorMeasures, update
from stickbreaker.core.predictive import Futures
from stickbreaker.core.restaurant import Restaurant
from stickbreaker.core.sticks import Sticks, finest_tolerance
from stickbreaker.core.streams import stream
from stickbreaker.core.urn import Urn
from stickbreaker.core.values import tally
from tests.laws import assert_distributed, assert_follows, assert_mean, partition_law, partition_probability

PROCESSES = [(1.5, 0.0), (1.5, 0.4), (-0.3, 0.6), (0.0, 0.5)]


def rows(sampler, field, count):
    draws = Draws(sampler, seed=1, first=0, count=count)
    return np.concatenate([draws.block(number)[field].values for number in draws.block_numbers]).reshape(
        count, -1
    )


def pattern(values):
    order = {}
    return tuple(order.setdefault(value, len(order)) for value in values)


def mass_below(block, point):
    atoms, weights = block["atoms"], block["weights"]
    return np.add.reduceat(weights.values * (atoms.values <= point), atoms.offsets[:-1])


def assert_is_pitman_yor(partitions, alpha, discount):
    assert_follows(partitions, partition_law(len(partitions[0]), alpha, discount))
    with pytest.raises(AssertionError):
        assert_follows(
            partitions, partition_law(len(partitions[0]), alpha + 0.1 * (alpha + discount), discount)
        )


@pytest.mark.parametrize(("alpha", "discount"), PROCESSES)
def test_the_restaurant_gives_every_partition_its_probability(alpha, discount):
    seatings = rows(Restaurant(5, alpha, discount), "assignments", 60_000)
    assert_is_pitman_yor(list(map(tuple, seatings.tolist())), alpha, discount)


@pytest.mark.parametrize(("alpha", "discount"), PROCESSES)
def test_the_urn_has_tied_values_from_the_base(alpha, discount):
    urn = Urn(4, alpha, discount, Normal(3, 2))
    values, tables = rows(urn, "values", 60_000), rows(urn, "assignments", 60_000)
    partitions = list(map(pattern, values.tolist()))
    assert partitions == list(map(tuple, tables.tolist()))
    assert_is_pitman_yor(partitions, alpha, discount)
    assert_distributed(values[:, -1], stats.norm(3, 2).cdf)


def test_sizes_count_the_assignments():
    block = Restaurant(50, 3.0, 0.5).sample(stream(1), 100)
    for draw in range(100):
        assert block["sizes"][draw].tolist() == np.bincount(block["assignments"][draw]).tolist()


def test_the_partition_formula_has_the_value_in_nimbles_tests():
    assert partition_probability((0, 0, 1, 0, 0, 1), 1.0) == pytest.approx(1 / 120)
    seatings = rows(Restaurant(6, 1.0, 0.0), "assignments", 100_000)
    assert_mean((seatings == [0, 0, 1, 0, 0, 1]).all(axis=1), 1 / 120)


@pytest.mark.parametrize("alpha", [0.5, 3.0, 200.0])
def test_sticks_give_a_set_a_beta_mass(alpha):
    masses = mass_below(
        Sticks(alpha, 0.0, Uniform(), 1e-30 if alpha < 1 else 1e-8).sample(stream(2), 3000), 0.3
    )
    assert_distributed(masses, stats.beta(0.3 * alpha, 0.7 * alpha).cdf)
    assert_mean(masses, 0.3)
    assert_mean((masses - 0.3) ** 2, 0.3 * 0.7 / (alpha + 1))
    with pytest.raises(AssertionError):
        assert_distributed(masses, stats.beta(0.3 * 1.6 * alpha, 0.7 * 1.6 * alpha).cdf)


@pytest.mark.parametrize(("alpha", "discount"), PROCESSES)
def test_each_break_has_its_beta_law(alpha, discount):
    weights = rows(Sticks(alpha, discount, Normal(), truncation=5), "weights", 30_000)
    left = weights[:, ::-1].cumsum(axis=1)[:, ::-1]
    for k in range(4):
        shares = weights[:, k] / left[:, k]
        assert_distributed(shares, stats.beta(1 - discount, alpha + (k + 1) * discount).cdf)
        with pytest.raises(AssertionError):
            assert_distributed(shares, stats.beta(1 - discount, 1.15 * (alpha + (k + 1) * discount)).cdf)


def test_discounted_sticks_have_the_pitman_yor_variance():
    masses = mass_below(Sticks(1.0, 0.3, Uniform(), 1e-4).sample(stream(3), 10_000), 0.3)
    assert_mean(masses, 0.3)
    assert_mean((masses - 0.3) ** 2, 0.3 * 0.7 * (1 - 0.3) / 2)
    with pytest.raises(AssertionError):
        assert_mean((masses - 0.3) ** 2, 0.3 * 0.7 / 2)


@pytest.mark.parametrize(("alpha", "discount"), [(2.0, 0.0), (0.1, 0.6)])
def test_breaking_stops_at_the_first_chance(alpha, discount):
    block = Sticks(alpha, discount, Normal(), 0.01).sample(stream(4), 500)
    for draw, residual in enumerate(block["residual"]):
        weights = block["weights"][draw]
        assert 0 <= residual == weights[-1] <= 0.01 < weights[-2:].sum()
        assert weights.sum() == pytest.approx(1, abs=1e-13)


def test_the_atom_bound_is_safe_and_tight():
    for alpha, atoms in product([0.01, 3.0, 2e6], [100, 10**7]):
        tolerance = max(finest_tolerance(alpha, 0.0, atoms), 1e-300)
        assert stats.poisson.sf(atoms - 2, -alpha * math.log(tolerance)) <= 1e-12
    assert stats.poisson.sf(10**7 - 2, -2e6 * math.log(finest_tolerance(2e6, 0.0, 10**7))) > 1e-16
    tolerance = finest_tolerance(1.0, 0.5, 2000)
    assert (
        200
        < np.diff(Sticks(1.0, 0.5, Normal(), tolerance).sample(stream(5), 20_000)["atoms"].offsets).max()
        < 2000
    )


@pytest.mark.parametrize("alpha", [0.15, 4.0, 1e6])
def test_marginal_masses_are_dirichlet(alpha):
    masses = rows(by_edges(alpha, Uniform(), np.array([0.2, 0.5])), "masses", 30_000)
    assert_distributed(masses[:, 0] / 2, lambda half: stats.beta(0.2 * alpha, 0.8 * alpha).cdf(2 * half))
    assert_mean(masses[:, 0] * masses[:, 1], 0.2 * 0.3 * alpha / (alpha + 1))
    with pytest.raises(AssertionError):
        assert_distributed(masses[:, 0], stats.beta(0.26 * alpha, 1.04 * alpha).cdf)


@pytest.mark.parametrize("alpha", [0.0, 3.0])
def test_posterior_draws_are_dirichlet_on_a_partition(alpha):
    data = tally(np.array([0.1, 0.4, 0.9]), np.array([2.0, 1.0, 4.0]))
    block = PosteriorMeasures(update(alpha, Uniform(), data), 1e-8).sample(stream(6), 10_000)
    first, second = mass_below(block, 0.25), mass_below(block, 0.5) - mass_below(block, 0.25)
    a, b, c = 0.25 * alpha + 2, 0.25 * alpha + 1, 0.5 * alpha + 4
    assert_distributed(first, stats.beta(a, b + c).cdf)
    assert_distributed(second / (1 - first), stats.beta(b, c).cdf)
    with pytest.raises(AssertionError):
        assert_distributed(first, stats.beta(a + 0.2, b + c).cdf)


def sequence_law(counts, alpha, discount, steps):
    """By the predictive rule, with new values named in order from 10."""
    law = {(): 1.0}
    for _ in range(steps):
        grown = {}
        for past, chance in law.items():
            seen = Counter(counts) + Counter(past)
            total = alpha + seen.total()
            grown |= {(*past, value): chance * (times - discount) / total for value, times in seen.items()}
            grown[(*past, 10 + len(seen) - len(counts))] = chance * (alpha + discount * len(seen)) / total
        law = grown
    return law


@pytest.mark.parametrize(("alpha", "discount"), [*PROCESSES, (0.0, 0.0)])
def test_a_future_is_exchangeable_and_not_independent(alpha, discount):
    data = tally(np.array([2.0, 3.0, 3.0]))
    futures = []
    for row in rows(Futures(update(alpha, Uniform(), data, discount), 3), "values", 50_000).tolist():
        names = {2.0: 2, 3.0: 3}
        futures.append(tuple(names.setdefault(value, 8 + len(names)) for value in row))
    assert_follows(futures, sequence_law({2: 1, 3: 2}, alpha, discount, 3))
    assert_mean([(future == (2, 3, 3)) - (future == (3, 3, 2)) for future in futures], 0)
    with pytest.raises(AssertionError):
        assert_mean([future[:2] == (3, 3) for future in futures], ((2 - discount) / (3 + alpha)) ** 2)


def test_a_future_counts_the_mass_of_a_categorical_base():
    base = Categorical(np.array(["a", "b"], object), np.array([0.25, 0.75]))
    futures = rows(Futures(update(4.0, base, tally(np.array(["a"], object))), 2), "values", 20_000)
    law = {("a", "a"): 6 / 30, ("a", "b"): 6 / 30, ("b", "a"): 6 / 30, ("b", "b"): 12 / 30}
    assert_follows(map(tuple, futures.tolist()), law)
